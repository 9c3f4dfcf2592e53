"""One undo reverts a bulk action in every document that it changed."""

import pytest
from random_edits import ScriptedEngine
from sample_documents import build_sample_document

from eventnest.app.components.editor.handlers import ActionContext, handle_action
from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.errors import ConflictError


@pytest.fixture
def other_editor(editor, open_editor):
    return open_editor(build_sample_document("other"))


def reject_all(editor, events):
    """Send the request as the editor does while it displays `editor`."""
    handle_action(
        ActionContext(editor.project, editor.id, editor.project.origin), "reject_all", {"events": events}
    )


def test_undo_works_in_the_source_document_that_the_action_left_unchanged(editor, other_editor):
    editor.reject(id="E3")
    reject_all(editor, [(other_editor.id, "E3")])
    editor.undo()
    assert (editor.statuses["E3"], other_editor.statuses["E3"]) == ("rejected", "suggested")
    editor.redo()
    assert other_editor.statuses["E3"] == "rejected"


@pytest.mark.sqlite
def test_undo_works_where_the_entity_already_had_the_reference(editor, other_editor):
    editor.set_reference(id="T1", reference="HGNC:6014")
    BulkEditor(editor.project).set_reference_everywhere(editor.id, "T1", "HGNC:6014")
    editor.undo()
    assert (editor.document.get_reference("T1").value, other_editor.document.get_reference("T1")) == (
        "HGNC:6014",
        None,
    )


def test_undo_reopens_and_names_sentences_finished_since(editor, other_editor):
    reject_all(editor, [(editor.id, "E3"), (other_editor.id, "E3")])
    other_editor.finish()
    assert editor.undo().label.endswith("Reopened 1 sentence finished since: other (sentence 2)")
    assert (other_editor.statuses["E3"], other_editor.review.finished) == ("suggested", {0})
    editor.redo()
    assert (other_editor.statuses["E3"], other_editor.review.finished) == ("rejected", {0, 1})


@pytest.mark.sqlite
def test_redo_does_not_finish_a_sentence_edited_after_the_undo(editor, other_editor):
    reject_all(editor, [(other_editor.id, "E3")])
    other_editor.finish()
    editor.undo()
    other_editor.mark_unsure(id="E3")
    for toggle in (editor.redo, editor.undo, editor.redo):
        toggle()
        assert other_editor.review.finished == {0}


@pytest.mark.sqlite
def test_undo_keeps_the_negation_of_an_event_accepted_since(editor, open_editor):
    other_editor = open_editor(build_sample_document("other").strip_events())
    other_editor.generate_suggestions(ScriptedEngine(is_negated=True))
    reject_all(editor, [(other_editor.id, "E1")])
    other_editor.accept(id="E1")
    editor.undo()
    assert other_editor.document.flags("E1") == ("Negation",)


@pytest.mark.sqlite
@pytest.mark.parametrize("unsure_id", ["E1", "E2"])
def test_bulk_rejection_skips_unsure_events(editor, other_editor, unsure_id):
    other_editor.mark_unsure(id=unsure_id)
    reject_all(editor, [(editor.id, "E2"), (other_editor.id, "E2")])
    assert (editor.statuses["E2"], other_editor.review.is_unsure(unsure_id)) == ("rejected", True)


def test_last_bulk_rejection_is_undone_once_despite_later_actions(editor, other_editor):
    assert BulkEditor(editor.project).find_last_bulk_rejection() is None
    reject_all(editor, [(editor.id, "E3"), (other_editor.id, "E3")])
    editor.accept(id="E2")
    other_editor.accept(id="E2")
    document_id, action, undo_entry = BulkEditor(editor.project).find_last_bulk_rejection()
    assert undo_entry is None
    editor.project.undo_action(document_id, action.id)
    with pytest.raises(ConflictError, match="already undone"):
        editor.project.undo_action(document_id, action.id)
    assert (
        editor.statuses == other_editor.statuses == {"E1": "suggested", "E2": "accepted", "E3": "suggested"}
    )
    assert BulkEditor(editor.project).find_last_bulk_rejection().undo_entry.toggled_action_id == action.id
