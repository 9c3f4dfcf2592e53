"""All commands resolve --project in the same way."""

from contextlib import closing

import pytest
from sample_documents import build_sample_document
from stored_data import execute_sql, read_tree, run_command

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database

COMMANDS = {
    "import": ["import", "input", "--no-model"],
    "export": ["export", "-o", "gold"],
    "backup": ["backup", "backup.db"],
    "retrain": ["retrain"],
}


@pytest.fixture(autouse=True)
def two_projects(tmp_path, monkeypatch, isolate_default_database):
    monkeypatch.chdir(tmp_path)
    eventnest.write(build_sample_document("new"), "input")
    with closing(Database()) as database:
        for name in ("First", "Second"):
            import_documents(Project.create(database, name), [build_sample_document(name)], reviewed=True)


@pytest.mark.parametrize("command", COMMANDS)
def test_several_projects_require_a_name(tmp_path, command):
    expected_files = read_tree(tmp_path)
    result = run_command(*COMMANDS[command])
    assert result.exit_code != 0 and "--project: First, Second" in result.stderr
    assert read_tree(tmp_path).keys() - {"default.db-wal", "default.db-shm"} == expected_files.keys()
    assert execute_sql("default.db", "SELECT name FROM documents ORDER BY id") == [("First",), ("Second",)]


@pytest.mark.parametrize("command", ["export", "backup", "retrain"])
def test_an_unknown_name_is_rejected(command):
    result = run_command(*COMMANDS[command], "--project", "Secnod")
    assert result.exit_code == 1 and "no project Secnod; it has First, Second" in result.stderr


def test_import_announces_a_new_project_once():
    command = [*COMMANDS["import"], "--project", "Secnod  try"]
    first_result, second_result = run_command(*command), run_command(*command)
    assert (
        "Created the new project Secnod try" in first_result.stdout
        and "also has: First, Second" in first_result.stdout
    )
    assert second_result.exit_code == 0 and "Created" not in second_result.stdout


def test_an_import_of_only_invalid_files_creates_nothing(tmp_path):
    (tmp_path / "input/new.a1").write_text("T1\tProtein 0 4\tother text\n")
    result = run_command(*COMMANDS["import"], "--db", "new/new.db")
    assert result.exit_code == 1 and "new.a1" in result.stderr
    assert not (tmp_path / "new").exists()


def test_restore_never_writes_into_an_existing_project():
    run_command(*COMMANDS["backup"], "--project", "Second")
    result = run_command("restore", "backup.db")
    assert result.exit_code == 1 and "called Second; choose another name with --project" in result.stderr
    assert "Restored Third" in run_command("restore", "backup.db", "--project", "Third").stdout
