"""Exporting a project as gold or as a draft."""

import shutil
from dataclasses import replace

import pytest
from sample_documents import build_sample_document, format_event_trees, write_files

import eventnest
from eventnest.core.curation.exports.exporting import (
    NothingToExportError,
    build_standalone_files,
    export_project,
)
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.errors import OutputExistsError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.schema_conf import format_schema, parse_schema


@pytest.mark.parametrize("name", ["out", "out.zip"])
@pytest.mark.parametrize("format", ["standoff", "brat"])
def test_only_finished_text_is_gold(editor, tmp_path, name, format):
    import_documents(
        editor.project,
        [build_sample_document("whole"), build_sample_document("unread").strip_events()],
        reviewed=True,
    )
    editor.finish(sentence=0)
    result = export_project(editor.project, tmp_path / name, format, draft=False)
    assert (result.finished_count, result.partial_count, result.unfinished_count) == (1, 1, 1)
    corpus = Corpus([tmp_path / name])
    assert corpus.read_all() == [
        replace(build_sample_document().drop_annotations(["E3"]), finished=((0, 50),)),
        build_sample_document("whole"),
    ]
    assert corpus.schema == editor.project.schema


def test_finished_ranges_round_trip_into_another_project(editor, tmp_path):
    editor.finish(sentence=1)
    export_project(editor.project, tmp_path / "out", "standoff", draft=True)
    other = Project.create(editor.project.database, "Other")
    (document_id,) = import_documents(other, Corpus([tmp_path / "out"]), reviewed=True).new
    assert other.review(document_id).statuses == editor.review.statuses
    assert other.review(document_id).finished == {1}


def test_a_draft_is_marked_and_reads_back_as_unfinished(editor, tmp_path):
    with pytest.raises(NothingToExportError, match="no text is finished"):
        export_project(editor.project, tmp_path / "out", "standoff", draft=False)
    assert not (tmp_path / "out").exists()
    export_project(editor.project, tmp_path / "out", "standoff", draft=True)
    assert '"draft": true' in (tmp_path / "out/eventnest-manifest.json").read_text()
    assert eventnest.read(tmp_path / "out/doc.draft.txt") == [replace(build_sample_document(), finished=())]


def test_single_files_of_a_draft_read_back_as_unfinished(editor, tmp_path):
    write_files(
        tmp_path / "in",
        {f"doc.draft{suffix}": text for suffix, text in build_standalone_files(editor.review).items()},
    )
    (document,) = eventnest.read(tmp_path / "in")
    assert (format_event_trees(document), document.finished) == (
        format_event_trees(build_sample_document()),
        (),
    )


def test_standalone_files_omit_the_a2_after_an_entity_change(editor):
    assert list(build_standalone_files(editor.review)) == [".txt", ".a1", ".a2"]
    editor.add_entity(type="Protein", span=(43, 48))
    assert ".a2" not in build_standalone_files(editor.review)


def test_exporting_again_leaves_no_stale_gold(editor, tmp_path):
    import_documents(editor.project, [build_sample_document("whole")], reviewed=True)
    editor.finish()
    export_project(editor.project, tmp_path / "out", "standoff", draft=False)
    editor.undo()
    export_project(editor.project, tmp_path / "out", "standoff", draft=False)
    assert {document.name: document.finished for document in eventnest.read(tmp_path / "out")} == {
        "whole": None
    }


@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_a_csv_export_uses_the_verbalizations_of_the_project_schema(editor, tmp_path, name):
    schema_text = format_schema(editor.project.schema) + "# read Binding as: docks with, docking\n"
    editor.project.configure(schema=parse_schema(schema_text))
    editor.finish()
    export_project(editor.project, tmp_path / name, "csv", draft=False)
    if name.endswith(".zip"):
        shutil.unpack_archive(tmp_path / name, tmp_path / "out")
    assert "docking of JAK1" in (tmp_path / "out/events.csv").read_text()


def test_other_files_are_not_overwritten(editor, tmp_path):
    write_files(tmp_path, {"gold/doc.a2": "user data", "old.zip": "user data"})
    for name in ("gold", "old.zip"):
        with pytest.raises(OutputExistsError, match="choose an"):
            export_project(editor.project, tmp_path / name, "standoff", draft=True)


def test_unsafe_and_colliding_names_get_distinct_files(project, tmp_path):
    import_documents(
        project, [build_sample_document(name) for name in ("../x", "a", "A", "b:c", "b?c")], reviewed=True
    )
    export_project(project, tmp_path / "deep/out", "standoff", draft=False)
    assert len(eventnest.read(tmp_path / "deep/out")) == 5
    assert [path.name for path in (tmp_path / "deep").iterdir()] == ["out"]


@pytest.mark.parametrize("name", ["ge13", "cg13"])
@pytest.mark.sqlite
def test_a_public_corpus_round_trips_through_the_database(project, extract_public_archive, tmp_path, name):
    documents = eventnest.read(extract_public_archive(f"corpora/{name}") / name / "devel")
    assert import_documents(project, documents, reviewed=True).errors == []
    export_project(project, tmp_path / "out", "standoff", draft=False)
    exported = eventnest.read(tmp_path / "out")
    assert [
        (document.name, document.text, set(document.annotations), document.finished) for document in exported
    ] == [(document.name, document.text, set(document.annotations), None) for document in documents]
