"""Suggestions are refreshed when entities or the model change, and never override a decision."""

import random

import pytest
from random_edits import ScriptedEngine, apply_random_action, find_nested_pair
from sample_documents import (
    build_document_with_proteins,
    build_sample_document,
    find_span,
    format_event_trees,
    round_trip_standoff,
)

from eventnest.core.documents.document import Document
from eventnest.core.errors import EventnestError
from eventnest.core.formats.schema_conf import load_built_in_schema


@pytest.fixture
def editor(open_editor):
    return open_editor(build_sample_document().strip_events())


def find_inner_id(editor, entity_id):
    return find_nested_pair(editor, entity_id)[0]


def find_outer_id(editor, entity_id):
    return find_nested_pair(editor, entity_id)[1]


def test_tagged_entities_are_editable_and_not_restored_after_removal(open_editor):
    editor = open_editor(Document("doc", build_sample_document().text))
    editor.add_entity(type="Protein", span=find_span(editor.document, "JAK1 binds"))
    editor.generate_suggestions(ScriptedEngine())
    assert [e.text for e in editor.document.given_entities] == ["IL-4", "STAT6", "SOCS1", "CBP", "JAK1 binds"]
    assert (editor.review.stale_sentences, editor.review.has_changed_entities) == ([], True)
    editor.reject(id=editor.document.given_entities[0].id)
    editor.generate_suggestions(ScriptedEngine())
    editor.finish()
    assert [e.text for e in round_trip_standoff(editor.document).given_entities] == [
        "STAT6",
        "SOCS1",
        "CBP",
        "JAK1 binds",
    ]
    assert not any("IL-4" in tree for tree in editor.event_trees)


def test_each_sentence_is_predicted_once(editor):
    assert editor.review.stale_sentences == [0, 1]
    editor.generate_suggestions(ScriptedEngine())
    editor.generate_suggestions(None)
    assert len(editor.event_trees) == 10
    assert set(editor.review.sources.values()) == {"scripted"}


def test_new_entity_refreshes_its_sentence_and_preserves_decisions(editor):
    editor.generate_suggestions(ScriptedEngine())
    editor.reject(id=find_inner_id(editor, "T1"))
    editor.accept(id=find_inner_id(editor, "T2"))
    before = editor.event_trees
    editor.add_entity(type="Protein", span=find_span(editor.document, "cells"))
    assert editor.review.stale_sentences == [0]
    editor.generate_suggestions(ScriptedEngine(is_negated=True))
    assert sorted(set(editor.event_trees) ^ set(before)) == [
        "Phosphorylation@13(Theme=cells@43)!Negation",
        "Regulation@5(Theme=Phosphorylation@13(Theme=cells@43)!Negation)",
    ]
    editor.undo()
    assert (editor.event_trees, editor.review.stale_sentences) == (before, [])


def test_model_change_refreshes_unfinished_sentences_and_preserves_rejections(editor):
    editor.generate_suggestions(ScriptedEngine())
    editor.reject(id=find_inner_id(editor, "T1"))
    editor.finish(sentence=1)
    before, decisions = editor.event_trees, editor.review.decisions
    editor.project.configure(model=editor.project.settings.model)
    assert editor.review.stale_sentences == []
    editor.project.configure(model="graph")
    assert (editor.review.stale_sentences, editor.event_trees) == ([0], before)
    editor.generate_suggestions(ScriptedEngine(outer_score=0.2, trigger_extension=3))
    assert (editor.review.stale_sentences, editor.review.decisions) == ([], decisions)
    assert set(before) ^ set(editor.event_trees) == {"Regulation@5(Theme=Phosphorylation@13(Theme=STAT6@32))"}


def test_accepting_a_rejected_event_preserves_its_negation(editor):
    editor.generate_suggestions(ScriptedEngine(is_negated=True))
    before = editor.event_trees
    editor.reject(id=find_inner_id(editor, "T1"))
    editor.accept(id=find_outer_id(editor, "T1"))
    assert editor.event_trees == before


def test_manually_added_event_is_not_suggested_again(editor):
    id = editor.add_event(type="Phosphorylation", span=(13, 28), arguments=[("Theme", "T2")])
    editor.generate_suggestions(ScriptedEngine())
    assert len(editor.event_trees) == 10
    assert editor.document[find_outer_id(editor, "T2")].arguments == (("Theme", id),)


def test_near_miss_enters_the_draft_only_when_accepted(editor):
    editor.generate_suggestions(ScriptedEngine(outer_score=0.2))
    assert len(editor.event_trees) == 5
    assert editor.statuses[find_outer_id(editor, "T1")] == "near miss"
    editor.accept(id=find_outer_id(editor, "T1"))
    editor.finish()
    assert len(editor.event_trees) == 6


def test_undisplayed_suggestion_does_not_become_gold(editor):
    editor.generate_suggestions(ScriptedEngine())
    editor.finish(sentence=0, seen=[find_inner_id(editor, "T1")])
    assert format_event_trees(editor.document.restrict_to_spans(editor.document.finished)) == [
        "Phosphorylation@13(Theme=IL-4@0)"
    ]


def test_imported_events_are_not_replaced(open_editor):
    editor = open_editor(build_sample_document("other"))
    assert editor.review.stale_sentences == []
    editor.add_entity(type="Protein", span=find_span(editor.document, "cells"))
    editor.generate_suggestions(ScriptedEngine())
    assert set(format_event_trees(build_sample_document())) < set(editor.event_trees)
    assert editor.event_trees.count("Phosphorylation@13(Theme=STAT6@32)") == 1


def test_bundled_model_uses_added_entities(open_editor, engine):
    editor = open_editor(
        build_document_with_proteins("IL-4 induces phosphorylation of STAT6.", "STAT6", name="other")
    )
    editor.generate_suggestions(engine)
    editor.add_entity(type="Protein", span=(0, 4))
    editor.generate_suggestions(engine)
    assert (
        editor.event_trees[-1]
        == "Positive_regulation@5(Theme=Phosphorylation@13(Theme=STAT6@32) Cause=IL-4@0)"
    )


@pytest.mark.sqlite
@pytest.mark.parametrize("seed", range(30))
def test_random_edits_keep_events_valid_and_are_undoable(open_editor, seed):
    rng = random.Random(seed)
    editor = open_editor(build_sample_document() if seed % 2 else build_sample_document().strip_events())
    for _ in range(60):
        if rng.random() < 0.5:
            decisions = editor.review.decisions
            editor.generate_suggestions(
                ScriptedEngine(0.9, rng.choice([0.2, 0.6]), rng.random() < 0.3, rng.choice([0, 3]))
            )
            assert editor.review.decisions == decisions
        if rng.random() < 0.1:
            editor.project.configure(model=rng.choice(["graph", "ensemble"]))
        before, log_length = editor.review, len(editor.review.record.log)
        try:
            if rng.random() < 0.2:
                rng.choice([editor.undo, editor.undo, editor.redo])()
            else:
                apply_random_action(editor, rng)
                if len(editor.review.record.log) > log_length and rng.random() < 0.3:
                    after = editor.document
                    editor.undo()
                    assert editor.document == before.document
                    editor.redo()
                    assert editor.document == after
        except EventnestError:
            assert len(editor.review.record.log) == log_length
        review, document = editor.review, editor.document
        assert format_event_trees(round_trip_standoff(document)) == format_event_trees(document)
        assert not any(
            load_built_in_schema().find_violations(event.type, document.get_argument_types(event))
            for event in document.events
        )
        assert {id for id, status in review.statuses.items() if status not in ("rejected", "near miss")} == {
            e.id for e in document.events
        }
        for event in document.restrict_to_spans(document.finished).events:
            assert review.statuses[event.id] != "suggested"
            assert not load_built_in_schema().find_missing_roles(event)
            assert not review.is_unsure(event.id)
    assert editor.event_trees == format_event_trees(editor.document)
