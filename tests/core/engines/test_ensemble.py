"""Merging of the events that ensemble members propose."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from sample_documents import build_document, format_event_trees

from eventnest.core.documents.document import Event
from eventnest.core.engines.calibration import sigmoid
from eventnest.core.engines.ensemble import ProposalSet
from eventnest.core.engines.restoration import restore_events
from eventnest.core.formats.schema_conf import load_built_in_schema

TEXT = "IL-4 induces gene expression of IRF1."
PROTEINS = ["T1 Protein IL-4", "T2 Protein IRF1"]
MEMBERS = [SimpleNamespace(name=name, threshold=0.4) for name in ("first", "second")]


def build_prediction(score, *lines):
    document = build_document(TEXT, *PROTEINS, *lines)
    annotations = (
        replace(annotation, score=score) if isinstance(annotation, Event) else annotation
        for annotation in document.annotations
    )
    return replace(document, annotations=tuple(annotations))


def merge_predictions(*predictions):
    trees = ProposalSet(MEMBERS, predictions).merge_trees(
        lambda features: sigmoid((features[0] + features[3]) / 2)
    )
    return restore_events(predictions[0].strip_events(), trees, load_built_in_schema())


def test_overlapping_triggers_are_unified_across_members():
    first = build_prediction(0.9, "T3 Gene_expression expression", "E1 Gene_expression:T3 Theme:T2")
    second = build_prediction(
        0.9,
        *("T3 Gene_expression gene expression", "E1 Gene_expression:T3 Theme:T2"),
        *("T4 Positive_regulation induces", "E2 Positive_regulation:T4 Theme:E1 Cause:T1", "M1 Negation E2"),
    )
    document = merge_predictions(first, second)
    assert format_event_trees(document) == [
        "Gene_expression@18(Theme=IRF1@32)",
        "Positive_regulation@5(Theme=Gene_expression@18(Theme=IRF1@32) Cause=IL-4@0)!Negation",
    ]
    inner, outer = document.events
    assert (inner.dissent, outer.dissent) == ((), ("first",))
    assert inner.score == pytest.approx(0.9, abs=0.01)
    assert outer.score < 0.5


def test_members_that_differ_on_a_site_give_one_event():
    lines = ["T3 Regulation induces", "T4 Entity gene"]
    first, second = (
        build_prediction(0.9, *lines, f"E1 Regulation:T3 Theme:T2{site}") for site in (" Site:T4", "")
    )
    assert format_event_trees(merge_predictions(first, second)) == [
        "Regulation@5(Theme=IRF1@32 Site=gene@13)"
    ]
