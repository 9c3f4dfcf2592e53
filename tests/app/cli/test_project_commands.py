"""The commands that read or change a database: import, export, people, backup and restore."""

import pytest
from command_line import check_command
from sample_documents import build_sample_document, format_event_trees, write_files

import eventnest
from eventnest.core.curation.project import Project
from eventnest.core.store.database import Database

pytestmark = pytest.mark.usefixtures("gold_directory")


@pytest.mark.parametrize("format_name", ["jsonl", "pubannotation", "bioc"])
def test_a_draft_reads_back_as_unfinished_in_every_format(format_name):
    check_command("import gold")
    check_command(f"export -o out --draft --to {format_name}")
    assert [document.finished for document in eventnest.read("out")] == [()]


def test_reviewed_documents_round_trip_through_import_and_export():
    assert "no database" in check_command("export -o out --db work.db", exit_code=1).stderr
    check_command("import gold --db work.db")
    assert "no text is finished" in check_command("export -o out --db work.db", exit_code=1).stderr
    check_command("import gold --db work.db --reviewed")
    assert "1 was already there" in check_command("import gold --db work.db --reviewed").stdout
    check_command("export -o out --db sqlite:///work.db")
    assert eventnest.read("out") == [build_sample_document("a")]


def test_import_adds_the_model_suggestions():
    eventnest.write(build_sample_document("a").strip_events(), "raw")
    check_command("import raw")
    assert "a draft of 1 document" in check_command("export -o out.zip --draft").stdout
    assert "Phosphorylation@13(Theme=STAT6@32)" in format_event_trees(eventnest.read("out.zip")[0])


def test_a_new_project_gets_the_requested_or_an_inferred_schema(tmp_path):
    write_files(
        tmp_path / "trials",
        {"o.txt": "A glows", "o.a1": "T1\tDrug 0 1\tA", "o.a2": "T2\tGlow 2 7\tglows\nE1\tGlow:T2 Theme:T1"},
    )
    check_command("import gold --schema ge11")
    check_command("import trials --project Trials")
    assert len(Project.open(Database(), "My project").schema.events) == 9
    assert list(Project.open(Database(), "Trials").schema.events) == ["Glow"]
    assert (
        "neither a schema file"
        in check_command("import trials --project Trials --schema ge99", exit_code=1).stderr
    )
    assert "it has My project, Trials" in check_command("export -o out --project Trial", exit_code=1).stderr


def test_backup_and_restore_transfer_documents_and_users():
    check_command("import gold --reviewed")
    assert check_command("people --lead Lead@example.org --curator a@example.org").stdout.split() == [
        *("curator", "a@example.org"),
        *("lead", "lead@example.org"),
    ]
    assert "not an email address" in check_command("people --lead nobody", exit_code=1).stderr
    check_command("backup saved --with-people")
    assert "with 1 document" in check_command("restore saved --db other.db --with-people").stdout
    assert "a@example.org" not in check_command("people --db other.db --remove a@example.org").stdout
    check_command("export -o out --db other.db")
    assert eventnest.read("out") == [build_sample_document("a")]
