"""Invariants of the editor over seeded random edit sequences."""

import random
from contextlib import suppress

import pytest
from random_edits import ScriptedEngine, apply_random_action, choose_action
from sample_documents import build_sample_document

from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.documents.document import Event, Note
from eventnest.core.errors import EventnestError

pytestmark = [pytest.mark.sqlite, pytest.mark.parametrize("seed", range(4))]

STEP_COUNT = 50
CONFIRMED_STATUSES = ("accepted", "corrected", "added")
UNDECIDED_STATUSES = ("suggested", "near miss")
NON_CONFIRMING_OPERATIONS = ("reject", "mark_unsure", "set_note", "set_reference", "set_equiv", "reopen")


@pytest.fixture
def rng(seed):
    return random.Random(seed)


@pytest.fixture
def editor(open_editor, seed):
    editor = open_editor(build_sample_document() if seed % 2 else build_sample_document().strip_events())
    editor.generate_suggestions(ScriptedEngine())
    return editor


def suggest_randomly(editor, rng):
    editor.generate_suggestions(ScriptedEngine(0.9, rng.choice([0.2, 0.6]), rng.random() < 0.3))


def edit_randomly(editor, rng):
    with suppress(EventnestError):
        apply_random_action(editor, rng)
    suggest_randomly(editor, rng)


def collect_nested(review, ids):
    """Return `ids` and the IDs that they refer to, transitively."""
    return {
        nested_id
        for id in ids
        for nested_id in (id, *collect_nested(review, review.annotations_by_key[id].references))
    }


def describe_content(document, id):
    """Return the type, span and arguments of an annotation, without IDs."""
    annotation = document[id]
    arguments = annotation.arguments if isinstance(annotation, Event) else ()
    nested = sorted((a.base_role, describe_content(document, a.target)) for a in arguments)
    return annotation.type, document.anchor(id).fragments, tuple(nested)


def capture_state(editor):
    review = editor.review
    events = {
        id: (status, review.is_unsure(id), sorted(review.visible_document.flags(id)))
        for id, status in review.statuses.items()
    }
    return events, review.finished


def test_only_the_target_and_its_nested_events_become_accepted(editor, rng):
    for _ in range(STEP_COUNT):
        before = editor.review
        operation, arguments = choose_action(editor, rng)
        try:
            focus = editor.project.apply(editor.id, operation, **arguments).focus
        except EventnestError:
            continue
        after = editor.review
        if operation == "finish":
            targets = [
                e.id
                for e in before.document.events
                if before.get_sentence_index(e.id) == arguments["sentence"]
            ]
        else:
            targets = (
                [] if operation in NON_CONFIRMING_OPERATIONS else filter(None, [focus, arguments.get("id")])
            )
        accepted = {id for id, status in after.statuses.items() if status in CONFIRMED_STATUSES}
        undecided = {id for id, status in before.statuses.items() if status in UNDECIDED_STATUSES}
        assert accepted & undecided <= collect_nested(after, targets), (operation, arguments)
        suggest_randomly(editor, rng)


def test_rejected_event_is_never_suggested_again(editor, rng):
    rejected = {}
    for _ in range(STEP_COUNT):
        review = editor.review
        suggested = [id for id, status in review.statuses.items() if status == "suggested"]
        if suggested and rng.random() < 0.2:
            id = rng.choice(suggested)
            contents = [describe_content(review.document, event.id) for event in review.document.events]
            if contents.count(content := describe_content(review.document, id)) == 1:
                rejected[id] = content
            editor.reject(id=id)
        elif rng.random() < 0.3 and review.document.given_entities:
            entity = rng.choice(review.document.given_entities)
            with suppress(EventnestError):
                if rng.random() < 0.5:
                    editor.reject(id=entity.id)
                else:
                    editor.set_span(id=entity.id, span=rng.choice([(43, 48), (82, 86)]))
                suggest_randomly(editor, rng)
                editor.add_entity(type=entity.type, span=entity.span)
        else:
            with suppress(EventnestError):
                apply_random_action(editor, rng, excluded_operations=["accept"])
        suggest_randomly(editor, rng)
        review = editor.review
        assert all(review.statuses[id] == "rejected" for id in rejected)
        for id, status in review.statuses.items():
            assert (
                status not in UNDECIDED_STATUSES
                or describe_content(review.visible_document, id) not in rejected.values()
            )
    assert rejected


def test_toggling_twice_restores_the_state(editor, rng):
    for _ in range(STEP_COUNT // 2):
        edit_randomly(editor, rng)
        review, before = editor.review, capture_state(editor)
        if not (ids := [id for id, status in review.statuses.items() if status != "rejected"]):
            continue
        id = rng.choice(ids)
        if review.is_unsure(id) or rng.random() < 0.5:
            is_set = "Negation" in review.visible_document.flags(id)
            for on in (not is_set, is_set):
                editor.set_flag(id=id, flag="Negation", on=on)
        else:
            for on in (True, False):
                editor.mark_unsure(id=id, on=on)
        assert capture_state(editor) == before


def test_one_undo_reverts_a_bulk_rejection_after_other_documents_are_finished(editor, open_editor, rng):
    source = open_editor(build_sample_document("source"))
    for _ in range(STEP_COUNT // 5):
        for _ in range(2):
            edit_randomly(editor, rng)
        before = editor.statuses
        ids = [id for id, status in before.items() if status == "suggested" and rng.random() < 0.5]
        BulkEditor(editor.project).reject_all(
            [(source.id, "E3"), *((editor.id, id) for id in ids)], source_id=source.id
        )
        rejected_ids = [id for id in ids if editor.statuses[id] == "rejected"]
        with suppress(EventnestError):
            editor.finish(sentence=rng.choice([0, 1]))
        if rng.random() < 0.5:
            source.undo()
        else:
            document_id, action, _ = BulkEditor(editor.project).find_last_bulk_rejection()
            editor.project.undo_action(document_id, action.id)
        assert source.statuses["E3"] == "suggested"
        assert all(editor.statuses[id] == "suggested" for id in rejected_ids)


def test_reference_text_equals_the_entity_text(editor, rng):
    for entity in editor.document.given_entities:
        editor.set_reference(id=entity.id, reference="DB:2")
    for _ in range(STEP_COUNT):
        with suppress(EventnestError):
            if rng.random() < 0.3:
                editor.set_span(id=rng.choice(["T1", "T2"]), span=rng.choice([(0, 2), (32, 36), (43, 48)]))
            elif rng.random() < 0.2:
                editor.undo()
            else:
                apply_random_action(editor, rng)
        document = editor.document
        for note in document.get_annotations(Note):
            assert note.type != "Reference" or note.tail == document[note.target].text
