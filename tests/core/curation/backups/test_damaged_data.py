"""Damaged and foreign files are named, and cause no traceback and no change."""

from contextlib import closing

import pytest
from sample_documents import build_sample_document
from stored_data import execute_sql, install_release, read_tree, run_command

from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.errors import (
    StoreError,
)
from eventnest.core.store.database import Database

ROW_CORRUPTIONS = [
    "UPDATE documents SET annotations = substr(annotations, 1, 20) WHERE id = 2",
    "UPDATE documents SET text = CAST(x'ff41' AS TEXT) WHERE id = 2",
    "UPDATE decisions SET changes = '{\"decis' WHERE document_id = 2",
    "UPDATE actions SET at = 'yesterday' WHERE id = 2",
]


@pytest.fixture
def database_path(tmp_path):
    with closing(Database(tmp_path / "source.db")) as database:
        documents = map(build_sample_document, ["first", "second", "third"])
        import_documents(Project.create(database, "Test"), documents, reviewed=True)
    return tmp_path / "source.db"


def write_backup(database_path, path):
    with closing(Database(database_path)) as database:
        create_backup(Project.open(database), path)
    return path


def zero_root_page(path, table_name):
    ((page_number,),) = execute_sql(path, "SELECT rootpage FROM sqlite_master WHERE name = ?", table_name)
    ((page_size,),) = execute_sql(path, "PRAGMA page_size")
    with path.open("r+b") as stream:
        stream.seek((page_number - 1) * page_size)
        stream.write(bytes(page_size))


@pytest.mark.parametrize("table_name", ["decisions", "ix_findings_likeness"])
def test_a_damaged_backup_is_named_and_the_target_is_not(database_path, project, tmp_path, table_name):
    backup_path = write_backup(database_path, tmp_path / "backup.db")
    zero_root_page(backup_path, table_name)
    with pytest.raises(StoreError, match=f"{backup_path} cannot be used") as error:
        restore_backup(backup_path, project.database, "Restored")
    assert str(project.database) not in str(error.value)
    assert list(Project.list_projects(project.database)) == ["Test"]


def test_a_damaged_source_is_named_and_no_backup_is_left(database_path, tmp_path):
    zero_root_page(database_path, "decisions")
    result = run_command("backup", tmp_path / "new/backup.db", "--db", database_path)
    assert result.exit_code == 1 and f"{database_path} cannot be used" in result.stderr
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("statement", ROW_CORRUPTIONS)
def test_a_damaged_document_is_named_and_the_others_are_saved(database_path, tmp_path, statement):
    execute_sql(database_path, statement)
    for command in (["backup", tmp_path / "backup.db"], ["export", "-o", tmp_path / "gold"]):
        result = run_command(*command, "--db", database_path)
        assert result.exit_code == 1 and "document second is damaged" in result.stderr
    assert sorted(path.stem for path in (tmp_path / "gold").glob("*.a2")) == ["first", "third"]
    restored = restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db"))
    rows = [(row.name, row.summary.finished_count) for row in Catalog(restored).list_documents()]
    assert rows == [("first", 2), ("third", 2)]


def test_the_versions_of_a_damaged_document_are_named(tmp_path):
    database_path = install_release(tmp_path / "release")
    execute_sql(
        database_path, "UPDATE documents SET sentences = '[' WHERE name LIKE '03-f%' AND curator = ''"
    )
    result = run_command("backup", tmp_path / "backup.db", "--db", database_path, "--project", "Samples")
    assert result.exit_code == 1 and "03-foxp3-regulation (version of curator-b@example.org)" in result.stderr
    assert len(restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db")).list_documents()) == 2


def test_a_damaged_index_row_is_rebuilt_after_a_restore(database_path, tmp_path):
    execute_sql(database_path, "UPDATE findings SET links = '[['")
    restored = restore_backup(
        write_backup(database_path, tmp_path / "backup.db"), Database(tmp_path / "new.db")
    )
    assert [row.summary.event_count for row in Catalog(restored).list_documents()] == [3, 3, 3]


@pytest.mark.parametrize(
    ("damage_backup", "expected_message"),
    [
        (lambda path: path.write_text("not a database at all, just some text"), "not a database"),
        (lambda path: path.write_bytes(b""), "no tables"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (lambda path: execute_sql(path, ROW_CORRUPTIONS[0]), "document second"),
        (lambda path: execute_sql(path, "DELETE FROM documents WHERE id = 2"), "missing row"),
    ],
)
def test_a_failed_restore_leaves_no_database(database_path, tmp_path, damage_backup, expected_message):
    backup_path = write_backup(database_path, tmp_path / "backup.db")
    damage_backup(backup_path)
    expected_files = read_tree(tmp_path)
    result = run_command("restore", backup_path, "--db", tmp_path / "new/target.db")
    assert result.exit_code == 1 and str(backup_path) in result.stderr and expected_message in result.stderr
    assert read_tree(tmp_path) == expected_files
