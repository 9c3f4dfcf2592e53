"""`eventnest.write` preserves existing files, and the status and name of each document."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
from output_assertions import list_visible_files, snapshot_directory
from sample_documents import build_sample_document, write_files

import eventnest
from eventnest.core.documents.document import Document, Span
from eventnest.core.errors import OutputExistsError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.registry import list_output_formats

READABLE_FORMATS = [name for name in list_output_formats() if name != "csv"]


@pytest.mark.parametrize("format", list_output_formats())
def test_a_file_changes_only_with_overwrite(tmp_path, format):
    eventnest.write([build_sample_document("b")], tmp_path, format)
    initial_snapshot = snapshot_directory(tmp_path)
    eventnest.write([build_sample_document("b")], tmp_path, format)
    changed_documents = [build_sample_document("a"), build_sample_document("b").drop_annotations(["E3"])]
    with pytest.raises(OutputExistsError, match="overwrite=True"):
        eventnest.write(changed_documents, tmp_path, format)
    assert snapshot_directory(tmp_path) == initial_snapshot
    eventnest.write(changed_documents, tmp_path, format, overwrite=True)
    assert snapshot_directory(tmp_path) != initial_snapshot


@pytest.mark.parametrize(
    "old_document", [build_sample_document(), replace(build_sample_document(), finished=())]
)
@pytest.mark.parametrize("old_format", ["standoff", "brat"])
def test_the_files_of_a_document_are_replaced_together(tmp_path, old_document, old_format):
    eventnest.write(old_document, tmp_path, old_format)
    with pytest.raises(OutputExistsError):
        eventnest.write(Document("doc", "Another text."), tmp_path)
    eventnest.write(Document("doc", "Another text."), tmp_path, overwrite=True)
    assert list_visible_files(tmp_path) == ["doc.txt"]


def test_identical_predictions_do_not_relabel_gold(tmp_path):
    eventnest.write(build_sample_document(), tmp_path)
    with pytest.raises(OutputExistsError):
        eventnest.write(build_sample_document().mark_predicted(), tmp_path)
    assert eventnest.read(tmp_path) == [build_sample_document()]


@pytest.mark.parametrize("format", READABLE_FORMATS)
def test_finished_ranges_round_trip(tmp_path, format):
    ranges = {"unread": (), "gold": None, "gold.draft": None, "partial": (Span(0, 50),)}
    documents = [replace(build_sample_document(name), finished=finished) for name, finished in ranges.items()]
    eventnest.write(documents, tmp_path, format)
    assert {document.name: document.finished for document in eventnest.read(tmp_path)} == ranges


@pytest.mark.parametrize("format", READABLE_FORMATS)
def test_names_round_trip(tmp_path, format):
    names = {"10.1000/abc", "10.1000_abc", "a", "A", "é" * 100 + "1", "é" * 100 + "2", "eventnest-manifest"}
    eventnest.write(map(build_sample_document, sorted(names)), tmp_path, format)
    assert {document.name for document in eventnest.read(tmp_path)} == names


def test_an_empty_ann_is_unannotated_unless_it_is_known_to_be_reviewed(tmp_path):
    write_files(tmp_path / "brat", {"a.txt": "No events.", "a.ann": "\n"})
    assert not eventnest.read(tmp_path / "brat")[0].annotated
    assert Corpus([tmp_path / "brat"], reviewed=True).read_all()[0].annotated
    documents = [Document("a", "No events.", annotated=True), build_sample_document("b").strip_events()]
    eventnest.write(documents, tmp_path / "out", "brat")
    assert eventnest.read(tmp_path / "out") == documents


def test_concurrent_writers_keep_each_others_manifest_entries(tmp_path):
    documents = [build_sample_document(name).mark_predicted() for name in "abcdef"]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda document: eventnest.write(document, tmp_path / "out"), documents))
    assert eventnest.read(tmp_path / "out") == documents


@pytest.mark.parametrize("rename_count", range(5))
def test_a_crash_leaves_neither_mismatched_files_nor_false_gold(tmp_path, monkeypatch, rename_count):
    old_document = Document("doc", "Another text.", annotated=True)
    eventnest.write(old_document, tmp_path)
    rename, remaining = Path.replace, iter(range(rename_count))

    def rename_until_crash(source, target):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", rename_until_crash)
    prediction = build_sample_document().mark_predicted()
    if rename_count < 4:
        with pytest.raises(KeyboardInterrupt):
            eventnest.write(prediction, tmp_path, overwrite=True)
    else:
        eventnest.write(prediction, tmp_path, overwrite=True)
    (document,) = eventnest.read(tmp_path)
    assert document == old_document or (
        document.predicted and (document == prediction or not document.annotated)
    )
