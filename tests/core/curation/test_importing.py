"""Importing a document whose name is already in the project."""

from sample_documents import build_document, build_sample_document, format_event_trees

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.errors import ConflictError


def test_an_import_never_replaces_an_edited_document(editor):
    editor.reject(id="E3")
    corrected = editor.event_trees
    documents = [
        build_sample_document(),
        build_document("other text", name="doc"),
        build_sample_document().drop_annotations(["E1"]),
    ]
    result = import_documents(editor.project, documents)
    assert (result.new, result.existing) == ([], [editor.id])
    assert "other text" in str(result.errors[0])
    assert "other annotations" in str(result.errors[1])
    assert all(isinstance(error, ConflictError) for error in result.errors)
    assert editor.event_trees == corrected


def test_an_import_adds_annotations_to_an_unedited_document(project):
    assert import_documents(project, [eventnest.Document("doc", build_sample_document().text)]).new
    (document_id,) = import_documents(project, [build_sample_document()]).new
    assert project.list_documents() == {document_id: "doc"}
    assert format_event_trees(project.review(document_id).document) == format_event_trees(
        build_sample_document()
    )
