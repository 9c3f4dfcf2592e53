"""Edits accept only the events that they target, rejections persist, and toggles are reversible."""

import pytest
from random_edits import ScriptedEngine, find_nested_pair
from sample_documents import ROOT, build_document, build_sample_document, find_span

from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.errors import ConflictError
from eventnest.core.formats import standoff

pytestmark = pytest.mark.sqlite


def read_sample_document(name):
    path = ROOT / "sample_data" / name
    layers = [
        standoff.Layer(suffix, path.with_suffix(suffix).read_text(), suffix == ".a1")
        for suffix in (".a1", ".a2")
    ]
    return standoff.parse_document(name, path.with_suffix(".txt").read_text(), layers)


def find_ids_by_status(editor, *statuses):
    return {id for id, status in editor.statuses.items() if status in statuses}


@pytest.fixture
def predicted_editor(open_editor):
    editor = open_editor(build_sample_document("predicted").strip_events())
    editor.generate_suggestions(ScriptedEngine())
    return editor


def test_split_leaves_outer_suggestions_and_their_copies_undecided(open_editor):
    editor = open_editor(read_sample_document("02-ikba-degradation"))
    editor.set_flag(id="E6", flag="Negation")
    copy_id = editor.split(id="E6", argument="Theme2:T8")
    assert find_ids_by_status(editor, "accepted", "corrected", "added") == {"E6", copy_id}
    assert len(find_ids_by_status(editor, "suggested")) == 19 + 2
    editor.finish(sentence=3)
    assert sum(tree.startswith("Negative_regulation") for tree in editor.event_trees) == 6


def test_split_copies_the_status_of_each_outer_event(open_editor):
    editor = open_editor(read_sample_document("02-ikba-degradation"))
    editor.accept(id="E18")
    editor.mark_unsure(id="E20")
    copy_id = editor.split(id="E6", argument="Theme2:T8")
    copies = [event.id for event in editor.document.get_referrers(copy_id)]
    states = sorted((editor.statuses[id], editor.review.is_unsure(id)) for id in copies)
    assert states == [("added", False), ("suggested", True)]


def test_note_and_unsure_mark_accept_nothing(editor):
    editor.set_note(id="E1", text="check the figure")
    editor.mark_unsure(id="E1")
    assert set(editor.statuses.values()) == {"suggested"}


def test_finish_raises_for_an_imported_suggestion_that_was_not_displayed(editor):
    with pytest.raises(ConflictError, match="Positive_regulation “induces” in sentence 1"):
        editor.finish(sentence=0, seen=["E2"])


@pytest.mark.parametrize("outer_score", [0.6, 0.2])
def test_toggling_unsure_twice_restores_every_status(open_editor, outer_score):
    editor = open_editor(build_sample_document().strip_events())
    editor.generate_suggestions(ScriptedEngine(inner_score=outer_score, outer_score=outer_score))
    before, (_, outer_id) = editor.statuses, find_nested_pair(editor, "T1")
    editor.mark_unsure(id=outer_id)
    assert editor.statuses[outer_id] == "suggested"
    editor.mark_unsure(id=outer_id, on=False)
    assert editor.statuses == before


def test_toggling_unsure_twice_leaves_a_finished_sentence_finished(editor):
    editor.finish()
    editor.mark_unsure(id="E1")
    editor.mark_unsure(id="E1", on=False)
    assert editor.review.is_finished


def test_interleaved_flag_toggles_restore_every_status(editor):
    for flag, on in [("Negation", True), ("Speculation", True), ("Negation", False)]:
        editor.set_flag(id="E1", flag=flag, on=on)
        assert find_ids_by_status(editor, "accepted") == {"E1", "E2"}
    editor.set_flag(id="E1", flag="Speculation", on=False)
    assert set(editor.statuses.values()) == {"suggested"}


@pytest.mark.parametrize(
    ("operation", "arguments"), [("accept", {"id": "E1"}), ("finish", {"sentence": 0, "seen": []})]
)
def test_acceptance_between_two_flag_toggles_persists(editor, operation, arguments):
    editor.set_flag(id="E1", flag="Negation")
    editor.project.apply(editor.id, operation, **arguments)
    editor.set_flag(id="E1", flag="Negation", on=False)
    assert find_ids_by_status(editor, "accepted") == {"E1", "E2"}


def test_rejection_persists_when_its_protein_is_removed_and_marked_again(predicted_editor):
    inner_id, outer_id = find_nested_pair(predicted_editor, "T2")
    predicted_editor.reject(id=outer_id)
    before = predicted_editor.event_trees
    predicted_editor.reject(id="T2")
    predicted_editor.generate_suggestions(ScriptedEngine())
    predicted_editor.add_entity(type="Protein", span=find_span(predicted_editor.document, "STAT6"))
    predicted_editor.generate_suggestions(ScriptedEngine())
    assert (predicted_editor.statuses[inner_id], predicted_editor.statuses[outer_id]) == (
        "suggested",
        "rejected",
    )
    predicted_editor.finish()
    assert predicted_editor.event_trees == before


def test_marking_a_removed_protein_reopens_a_sentence_finished_without_it(editor):
    editor.accept(id="E2")
    editor.reject(id="T2")
    editor.finish(sentence=0)
    editor.add_entity(type="Protein", span=find_span(editor.document, "STAT6"))
    assert (editor.statuses["E1"], editor.statuses["E2"], editor.review.finished) == (
        "suggested",
        "accepted",
        set(),
    )


def test_rejection_persists_when_another_protein_takes_the_span(predicted_editor):
    predicted_editor.reject(id=find_nested_pair(predicted_editor, "T2")[1])
    predicted_editor.set_span(id="T2", span=find_span(predicted_editor.document, "cells"))
    predicted_editor.add_entity(type="Protein", span=find_span(predicted_editor.document, "STAT6"))
    predicted_editor.generate_suggestions(ScriptedEngine())
    predicted_editor.finish()
    assert [tree for tree in predicted_editor.event_trees if "STAT6" in tree] == [
        "Phosphorylation@13(Theme=STAT6@32)"
    ]


def test_rejecting_a_duplicate_keeps_the_original(editor):
    editor.reject(id=editor.add_event(type="Phosphorylation", span=(13, 28), arguments=[("Theme", "T2")]))
    assert find_ids_by_status(editor, "suggested") == {"E1", "E2", "E3"}


@pytest.mark.parametrize(
    ("operation", "arguments"),
    [
        ("mark_unsure", {"id": "E3"}),
        ("set_flag", {"id": "E3", "flag": "Negation"}),
        ("remove_argument", {"id": "E3", "argument": "Theme:T3"}),
        ("set_span", {"id": "E3", "span": (67, 70)}),
        ("set_argument", {"id": "E1", "role": "Theme", "target": "E3", "replaces": "Theme:E2"}),
    ],
)
def test_editing_or_linking_a_rejected_event_raises(editor, operation, arguments):
    editor.reject(id="E3")
    with pytest.raises(ConflictError, match="Binding “binds” is rejected; accept it first"):
        editor.project.apply(editor.id, operation, **arguments)


def test_reference_text_follows_the_entity_span(editor):
    editor.set_reference(id="T2", reference="HGNC:11368")
    editor.set_span(id="T2", span=(32, 36))
    assert "N1\tReference T2 HGNC:11368\tSTAT\n" in standoff.format_standoff_files(editor.document)[".a1"]
    editor.undo()
    assert editor.document.get_reference("T2").tail == "STAT6"


def test_imported_reference_text_follows_the_span_unless_it_is_a_database_name(open_editor):
    lines = ["T1 Protein p53", "T2 Protein p65", "N1 Reference T1 DB:1\tp53", "N2 Reference T2 DB:2\tRELA"]
    editor = open_editor(build_document("p53 protein and p65 subunit", *lines))
    editor.set_span(id="T1", span=(0, 11))
    editor.set_span(id="T2", span=(16, 27))
    assert [editor.document.get_reference(id).tail for id in ("T1", "T2")] == ["p53 protein", "RELA"]


def test_undoing_a_bulk_reference_removes_it_from_a_moved_entity(editor, open_editor):
    other = open_editor(build_sample_document("other"))
    BulkEditor(editor.project).set_reference_everywhere(editor.id, "T2", "HGNC:11368")
    other.set_span(id="T2", span=(32, 36))
    editor.undo()
    assert other.document.get_reference("T2") is None


def test_source_is_the_model_that_produced_the_score(predicted_editor):
    inner_id, outer_id = find_nested_pair(predicted_editor, "T1")
    predicted_editor.accept(id=inner_id)
    retrained = ScriptedEngine(inner_score=0.8, outer_score=0.7)
    retrained.name = "retrained"
    predicted_editor.project.configure(model="graph")
    predicted_editor.generate_suggestions(retrained)
    review = predicted_editor.review
    attributions = [(review.sources[id], review.annotations_by_key[id].score) for id in (inner_id, outer_id)]
    assert attributions == [("scripted", 0.9), ("retrained", 0.7)]


def test_prediction_is_discarded_if_the_model_changes_concurrently(open_editor):
    editor = open_editor(build_sample_document().strip_events())

    class ModelSwitchingEngine(ScriptedEngine):
        def predict(self, documents, threshold):
            editor.project.configure(model="graph")
            return super().predict(documents, threshold)

    editor.generate_suggestions(ModelSwitchingEngine())
    assert (editor.review.stale_sentences, editor.statuses) == ([0, 1], {})
