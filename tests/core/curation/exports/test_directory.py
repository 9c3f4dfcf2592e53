"""Exporting into a directory that holds an earlier export."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from output_assertions import list_visible_files, snapshot_directory
from sample_documents import build_sample_document
from sqlalchemy import text

import eventnest
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.exports.exporting import NothingToExportError, export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.errors import OutputExistsError
from eventnest.core.formats.registry import list_output_formats
from eventnest.core.formats.schema_conf import format_schema
from eventnest.core.store.database import Database

pytestmark = pytest.mark.sqlite
FORMAT_NAMES = list(list_output_formats())
MANIFEST = "eventnest-manifest.json"


@pytest.fixture
def output_directory(tmp_path):
    return tmp_path / "out"


def import_gold(project, *names):
    return import_documents(project, map(build_sample_document, names), reviewed=True).new


def assert_refused(project, output_directory, expected_message, format="standoff", draft=False):
    expected_files = snapshot_directory(output_directory)
    with pytest.raises(OutputExistsError, match=expected_message):
        export_project(project, output_directory, format, draft)
    assert snapshot_directory(output_directory) == expected_files


def test_gold_is_not_replaced_by_another_project_a_draft_or_another_format(project, output_directory):
    other = Project.create(project.database, "Other")
    import_gold(project, "a"), import_gold(other, "b")
    export_project(project, output_directory, "standoff", False)
    assert_refused(other, output_directory, "export of Test, not of Other")
    assert_refused(project, output_directory, "a draft would replace", draft=True)
    assert_refused(project, output_directory, "another format", format="brat")
    export_project(other, output_directory, "brat", False, overwrite=True)
    assert list_visible_files(output_directory) == ["annotation.conf", "b.ann", "b.txt", MANIFEST]


def test_a_project_of_the_same_name_in_another_database_is_refused(project, output_directory, tmp_path):
    import_gold(project, "a")
    export_project(project, output_directory, "standoff", False)
    with closing(Database(tmp_path / "other.db")) as database:
        other = Project.create(database, "Test")
        import_gold(other, "b")
        assert_refused(other, output_directory, "other inputs")


@pytest.mark.parametrize("name", ["a.a2", "annotation.conf", "added.txt"])
def test_an_edited_or_added_file_is_kept(project, output_directory, name):
    import_gold(project, "a")
    export_project(project, output_directory, "standoff", False)
    (output_directory / name).write_text("# mine\n")
    assert_refused(project, output_directory, name)
    export_project(project, output_directory, "standoff", False, overwrite=True)
    assert ((output_directory / name).read_text() == "# mine\n") == (name == "added.txt")


@pytest.mark.parametrize("format", FORMAT_NAMES)
def test_a_rerun_equals_a_first_export(editor, output_directory, tmp_path, format):
    deleted_id, _ = import_gold(editor.project, "deleted", "kept")
    export_project(editor.project, output_directory, format, draft=True)
    (output_directory / "README.md").write_text("mine")
    editor.project.remove_document(deleted_id)
    editor.finish(sentence=0)
    for directory in (output_directory, tmp_path / "fresh"):
        export_project(editor.project, directory, format, draft=False)
    (output_directory / "README.md").unlink()
    actual, expected = (snapshot_directory(directory) for directory in (output_directory, tmp_path / "fresh"))
    assert actual | {".eventnest-ledger": None} == expected | {".eventnest-ledger": None}


@pytest.mark.parametrize("format", ["standoff", "jsonl", "pubannotation"])
def test_an_export_with_nothing_finished_invalidates_the_earlier_one(editor, output_directory, format):
    editor.finish()
    export_project(editor.project, output_directory, format, False)
    editor.undo()
    with pytest.raises(NothingToExportError, match="is stale"):
        export_project(editor.project, output_directory, format, False)
    assert [(len(document.events), document.finished) for document in eventnest.read(output_directory)] == [
        (3, ())
    ]
    editor.redo()
    export_project(editor.project, output_directory, format, False)
    assert [document.finished for document in eventnest.read(output_directory)] == [None]


@pytest.mark.parametrize("format", [name for name in FORMAT_NAMES if name != "csv"])
def test_a_draft_is_not_gold_without_its_manifest_or_after_a_rewrite(
    editor, output_directory, tmp_path, format
):
    export_project(editor.project, output_directory, format, draft=True)
    eventnest.write(eventnest.read(output_directory), tmp_path / "copy")
    assert [(document.name, document.finished) for document in eventnest.read(tmp_path / "copy")] == [
        ("doc", ())
    ]
    (output_directory / MANIFEST).unlink()
    assert [document.finished for document in eventnest.read(output_directory)] == [()]


@pytest.mark.parametrize("format", ["standoff", "jsonl"])
def test_long_and_unsafe_names_are_exported_and_read_back(project, output_directory, format):
    names = ["10.1000/abc", "x" * 200 + "1", "x" * 200 + "2"]
    import_gold(project, *names)
    export_project(project, output_directory, format, False)
    assert sorted(document.name for document in eventnest.read(output_directory)) == names


def test_concurrent_exports_all_succeed(project, output_directory):
    import_gold(project, *"abcd")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: export_project(project, output_directory, "standoff", False), range(8)))
    assert eventnest.read(output_directory) == list(map(build_sample_document, "abcd"))


@pytest.mark.parametrize("rename_count", range(6))
def test_a_rerun_completes_an_interrupted_export(editor, output_directory, monkeypatch, rename_count):
    export_project(editor.project, output_directory, "standoff", draft=True)
    editor.reject(id="E3")
    editor.finish(sentence=0)
    rename, remaining = Path.replace, iter(range(rename_count))

    def rename_until_crash(source, target):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return rename(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", rename_until_crash)
        export_project(editor.project, output_directory, "standoff", draft=False)
    export_project(editor.project, output_directory, "standoff", draft=False)
    assert eventnest.read(output_directory) == [editor.document]


def write_legacy_export(project, output_directory, format, documents):
    eventnest.write(documents, output_directory, format)
    (output_directory / "annotation.conf").write_text(format_schema(project.schema))
    (output_directory / MANIFEST).write_text(json.dumps({"version": 1, "draft": False, "finished": {}}))


@pytest.mark.parametrize("format", FORMAT_NAMES[:-1])
def test_an_export_without_a_ledger_is_replaced_if_the_log_reproduces_it(
    editor, output_directory, tmp_path, format
):
    editor.finish()
    write_legacy_export(editor.project, output_directory, format, [editor.document])
    edited = replace(editor.document, annotations=editor.document.annotations[:-1])
    write_legacy_export(editor.project, tmp_path / "edited", format, [edited])
    editor.undo()
    editor.reject(id="E1")
    editor.finish()
    expected_files = snapshot_directory(output_directory)
    export_project(editor.project, output_directory, format, False)
    assert any(
        content != (output_directory / name).read_bytes()
        for name, content in expected_files.items()
        if name != MANIFEST
    )
    assert_refused(editor.project, tmp_path / "edited", "no record that this job wrote it", format)


def test_a_damaged_document_keeps_its_exported_files(project, output_directory):
    damaged_id, _ = import_gold(project, "a", "b")
    export_project(project, output_directory, "standoff", False)
    with project.database.begin_write() as transaction:
        transaction.connection.execute(
            text("UPDATE documents SET annotations = '[' WHERE id = :id"), {"id": damaged_id}
        )
    result = export_project(
        Project(project.database, project.id), output_directory, "standoff", False, skip_corrupt=True
    )
    assert list(result.errors) == ["a"]
    assert eventnest.read(output_directory) == list(map(build_sample_document, "ab"))


def test_a_zip_is_replaced_only_with_overwrite(project, tmp_path):
    import_gold(project, "a")
    (tmp_path / "out.zip").write_text("mine")
    with pytest.raises(OutputExistsError, match="--overwrite"):
        export_project(project, tmp_path / "out.zip", "standoff", False)
    export_project(project, tmp_path / "out.zip", "standoff", False, overwrite=True)
    assert eventnest.read(tmp_path / "out.zip") == [build_sample_document("a")]


def test_a_restored_backup_replaces_an_export_only_if_it_has_all_its_work(
    project, output_directory, tmp_path
):
    def back_up_and_restore(name):
        create_backup(project, tmp_path / f"{name}.backup")
        return restore_backup(tmp_path / f"{name}.backup", Database(tmp_path / f"{name}.db"))

    import_gold(project, "a")
    older_project = back_up_and_restore("older")
    import_gold(project, "b")
    export_project(project, output_directory, "standoff", False)
    import_gold(older_project, "c")
    assert_refused(older_project, output_directory, "work that this database lacks")
    assert (
        export_project(back_up_and_restore("current"), output_directory, "standoff", False).finished_count
        == 2
    )
