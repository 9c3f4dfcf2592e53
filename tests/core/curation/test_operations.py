"""The effect and the validation of each editor operation."""

import pytest
from sample_documents import build_document, build_sample_document, find_span

from eventnest.core.errors import ConflictError, EventnestError, NotFoundError, ValidationError
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.core.review.log import ActionOrigin


def format_a2(editor):
    return format_standoff_files(editor.document)[".a2"]


def test_unedited_document_is_exported_unchanged(editor):
    assert format_standoff_files(editor.document) == format_standoff_files(build_sample_document())
    assert set(editor.statuses.values()) == {"suggested"}


def test_accept_includes_nested_events(editor):
    editor.accept(id="E1")
    assert editor.statuses == {"E1": "accepted", "E2": "accepted", "E3": "suggested"}


def test_reject_cascades_to_dependent_events_and_drops_their_triggers(editor):
    editor.reject(id="E2")
    assert format_a2(editor) == "T8\tBinding 55 60\tbinds\nE3\tBinding:T8 Theme:T3 Theme2:T4\n"
    editor.accept(id="E1")
    assert format_a2(editor) == format_standoff_files(build_sample_document())[".a2"]


def test_correcting_a_nested_event_preserves_the_nesting(editor):
    editor.set_type(id="E2", type="Acetylation")
    editor.set_argument(id="E2", role="Theme", target="T3", replaces="Theme:T2")
    assert editor.event_trees[-1] == "Positive_regulation@5(Theme=Acetylation@13(Theme=JAK1@50) Cause=IL-4@0)"
    assert "Phosphorylation" not in format_a2(editor)
    assert editor.statuses["E2"] == "corrected"


def test_added_event_links_across_sentences_and_gets_new_ids(editor):
    id = editor.add_event(
        type="Regulation", span=find_span(editor.document, "in B"), arguments=[("Theme", "E3")]
    )
    editor.set_argument(id=id, role="Cause", target="E2")
    assert "T9\tRegulation 38 42\tin B\nE4\tRegulation:T9 Theme:E3 Cause:E2\n" in format_a2(editor)
    assert editor.statuses == {"E1": "suggested", "E2": "accepted", "E3": "accepted", "E4": "added"}


def test_id_is_not_reused_after_undo(editor):
    assert editor.add_entity(type="Protein", span=find_span(editor.document, "cells")) == "T9"
    editor.undo()
    assert editor.add_entity(type="Protein", span=find_span(editor.document, "tail")) == "T10"


@pytest.mark.parametrize(
    ("operation", "arguments", "message"),
    [
        ("set_argument", {"id": "E2", "role": "Theme", "target": "T1"}, "at most 1 Theme"),
        ("set_argument", {"id": "E3", "role": "Theme", "target": "E2"}, "cannot be of type Phosphorylation"),
        ("set_argument", {"id": "E3", "role": "Cause", "target": "T1"}, "Binding has no role Cause"),
        ("set_argument", {"id": "E3", "role": "Theme", "target": "T3"}, "already has this argument"),
        ("set_argument", {"id": "E2", "role": "Cause", "target": "E1"}, "cycle"),
        ("set_argument", {"id": "E2", "role": "Cause", "target": "T99"}, "no longer in this document"),
        (
            "set_argument",
            {"id": "E1", "role": "Cause", "target": "T8", "replaces": "Cause:T1"},
            "is a trigger",
        ),
        ("set_argument", {"id": "E2", "role": "Cause", "target": ("Protein", (41, 42))}, "mark it as"),
        ("set_type", {"id": "E3", "type": "Transcription"}, "at most 1 Theme"),
        ("set_type", {"id": "E3", "type": "Nonsense"}, "no event type Nonsense"),
        ("add_event", {"type": "Binding", "span": (45, 54)}, "end of a sentence"),
        ("add_event", {"type": "Binding", "span": (4, 5)}, "only white space"),
        ("add_entity", {"type": "Protein", "span": (0, 4)}, "already marked"),
        ("add_entity", {"type": "Entity", "span": (0, 2)}, "no given entity type"),
        ("set_flag", {"id": "E1", "flag": "Rumour"}, "does not allow Rumour"),
        ("set_reference", {"id": "T1", "reference": "P05112"}, "has a colon"),
        ("split", {"id": "E2", "argument": "Theme:T2"}, "nothing to split"),
        ("finish", {"sentence": 2}, "no sentence 3"),
    ],
)
def test_invalid_operation_raises_and_logs_nothing(editor, operation, arguments, message):
    with pytest.raises(EventnestError, match=message):
        editor.project.apply(editor.id, operation, **arguments)
    assert editor.review.record.log == ()


@pytest.mark.parametrize(
    ("operation", "arguments", "error_class"),
    [
        ("accept", {"id": "E99"}, NotFoundError),
        ("remove_argument", {"id": "E2", "argument": "Theme:T1"}, NotFoundError),
        ("reopen", {"sentence": 2}, NotFoundError),
        ("set_type", {"id": "E3", "type": "Nonsense"}, ValidationError),
        ("set_argument", {"id": "E2", "role": "Cause", "target": "E1"}, ValidationError),
        ("add_entity", {"type": "Protein", "span": (0, 4)}, ConflictError),
    ],
)
def test_error_class_identifies_the_cause(editor, operation, arguments, error_class):
    with pytest.raises(error_class):
        editor.project.apply(editor.id, operation, **arguments)


def test_site_stays_paired_with_its_theme(editor):
    editor.set_argument(
        id="E3", role="Site", target=("Entity", find_span(editor.document, "tail")), beside="Theme2:T4"
    )
    editor.set_argument(id="E3", role="Theme", target="T5")
    assert "Binding:T8 Theme:T3 Theme2:T4 Site2:T9 Theme3:T5\n" in format_a2(editor)
    editor.remove_argument(id="E3", argument="Theme:T3")
    assert "Binding:T8 Theme:T4 Site:T9 Theme2:T5\n" in format_a2(editor)
    editor.remove_argument(id="E3", argument="Theme:T4")
    assert "Binding:T8 Theme:T5\n" in format_a2(editor)
    assert "tail" not in format_a2(editor)


def test_set_argument_changes_a_role_or_copies_the_event(editor):
    editor.remove_argument(id="E1", argument="Theme:E2")
    editor.set_argument(id="E1", role="Theme", target="T1", replaces="Cause:T1")
    editor.set_flag(id="E2", flag="Negation")
    editor.set_argument(id="E2", role="Theme", target="T1", replaces="Theme:T2", copy=True)
    assert editor.event_trees[1:] == [
        "Phosphorylation@13(Theme=IL-4@0)!Negation",
        "Phosphorylation@13(Theme=STAT6@32)!Negation",
        "Positive_regulation@5(Theme=IL-4@0)",
    ]


def test_split_copies_dependent_events(editor):
    editor.set_argument(id="E1", role="Theme", target="E3", replaces="Theme:E2")
    editor.set_flag(id="E3", flag="Speculation")
    editor.split(id="E3", argument="Theme2:T4")
    bindings = ["Binding@55(Theme=JAK1@50)!Speculation", "Binding@55(Theme=SOCS1@61)!Speculation"]
    assert editor.event_trees[:2] == bindings
    assert editor.event_trees[3:] == [
        f"Positive_regulation@5(Theme={tree} Cause=IL-4@0)" for tree in bindings
    ]


def test_moving_a_shared_trigger_affects_only_one_event(editor):
    event_id = editor.add_event(
        type="Binding", span=find_span(editor.document, "binds"), arguments=[("Theme", "T5")]
    )
    assert editor.document[event_id].trigger == "T8"
    editor.set_span(id=event_id, span=find_span(editor.document, "and"))
    assert editor.event_trees[:2] == ["Binding@55(Theme=JAK1@50 Theme2=SOCS1@61)", "Binding@67(Theme=CBP@71)"]


def test_entity_span_equiv_reference_and_removal_are_exported(editor):
    editor.set_equiv(id="T4", other="T3")
    editor.set_equiv(id="T5", other="T4")
    assert "*\tEquiv T3 T4 T5\n" in format_a2(editor)
    assert not editor.review.has_changed_entities
    editor.set_equiv(id="T3", other=None)
    assert "*\tEquiv T4 T5\n" in format_a2(editor)
    editor.set_reference(id="T1", reference="HGNC:6014")
    editor.set_span(id="T2", span=(32, 36))
    editor.reject(id="T4")
    a1 = format_standoff_files(editor.document)[".a1"]
    assert "T2\tProtein 32 36\tSTAT\n" in a1
    assert a1.endswith("T5\tProtein 71 74\tCBP\nN1\tReference T1 HGNC:6014\tIL-4\n")
    assert "Binding" not in format_a2(editor)
    assert "Equiv" not in format_a2(editor)
    assert editor.review.has_changed_entities
    with pytest.raises(EventnestError, match="was removed"):
        editor.accept(id="E3")


def test_note_is_normalized_to_one_line_and_removed_when_blank(editor):
    editor.set_note(id="E1", text="see\nE9\tBinding:T8")
    assert format_a2(editor).endswith("#1\tAnnotatorNotes E1\tsee E9 Binding:T8\n")
    editor.set_note(id="E1", text=" ")
    assert "#" not in format_a2(editor)


def test_finish_accepts_the_suggestions_of_one_sentence(editor):
    editor.reject(id="E1")
    editor.finish(sentence=0)
    assert editor.statuses == {"E1": "rejected", "E2": "accepted", "E3": "suggested"}
    assert editor.document.finished == ((0, 50),)
    editor.finish()
    assert editor.document.finished is None
    editor.reopen(sentence=0)
    assert editor.document.finished == ((50, len(editor.document.text)),)


def test_unsure_or_incomplete_event_blocks_finish(editor):
    editor.finish()
    editor.mark_unsure(id="E1")
    id = editor.add_event(type="Localization", span=find_span(editor.document, "at the"))
    assert editor.review.finished == set()
    with pytest.raises(EventnestError, match="unsure"):
        editor.finish(sentence=0)
    with pytest.raises(EventnestError, match="needs a Theme"):
        editor.finish(sentence=1)
    editor.accept(id="E1")
    editor.set_argument(id=id, role="Theme", target="T5")
    editor.finish()
    assert editor.review.is_finished


def test_annotations_outside_the_schema_are_preserved(open_editor):
    document = build_document(
        "A glows", "T1 Protein A", "T2 Glow glows", "T3 Anaphora A", "E1 Glow:T2", "X1 odd line"
    )
    editor = open_editor(document)
    editor.finish()
    assert editor.document == document


def test_undo_and_redo_restore_states_and_append_to_the_log(editor):
    states = [editor.event_trees]
    for operation, arguments in [("reject", {"id": "E3"}), ("set_flag", {"id": "E1", "flag": "Negation"})]:
        editor.project.apply(editor.id, operation, **arguments)
        states.append(editor.event_trees)
    assert editor.undo().label == "Undid: Marked Negation on Positive_regulation “induces”"
    for toggle, state_index in [(editor.undo, 0), (editor.redo, 1), (editor.redo, 2), (editor.undo, 1)]:
        toggle()
        assert editor.event_trees == states[state_index]
    editor.accept(id="E2")
    with pytest.raises(EventnestError, match="nothing to redo"):
        editor.redo()
    assert len(editor.review.record.log) == 8


def test_retransmitted_action_is_applied_once(editor):
    editor.reject(id="E1")
    editor.reject(id="E3")
    for _ in range(2):
        editor.project.undo(editor.id, ActionOrigin("a", "tab", 1))
    assert editor.statuses["E1"] == "rejected"


def test_conflicting_action_from_a_stale_client_is_rejected(editor):
    editor.project.apply(
        editor.id,
        "set_type",
        ActionOrigin("a", "first", 1, last_seen_action_id=0),
        id="E2",
        type="Acetylation",
    )
    for operation, arguments in [("reject", {"id": "E2"}), ("finish", {"sentence": 0})]:
        with pytest.raises(EventnestError, match="changed in another tab"):
            editor.project.apply(
                editor.id, operation, ActionOrigin("a", "second", 1, last_seen_action_id=0), **arguments
            )
    editor.project.apply(editor.id, "reject", ActionOrigin("a", "second", 2, last_seen_action_id=0), id="E3")
    assert editor.statuses == {"E1": "suggested", "E2": "corrected", "E3": "rejected"}


@pytest.mark.parametrize("arguments", [{}, {"id": "E1", "reason": "wrong"}])
def test_missing_or_unknown_arguments_raise_a_validation_error(editor, arguments):
    with pytest.raises(ValidationError, match="invalid arguments for the operation reject"):
        editor.project.apply(editor.id, "reject", **arguments)
