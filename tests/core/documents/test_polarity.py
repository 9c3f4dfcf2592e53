from dataclasses import replace

import pytest
from sample_documents import build_document, build_sample_document

from eventnest.core.documents.document import Attribute
from eventnest.core.documents.polarity import compute_polarities, list_qualifiers

# E1 is nested in E2, which is nested in E3.
CHAIN = [
    "T1 Protein A",
    "T2 Regulation x",
    "E1 Regulation:T2 Theme:T1",
    "E2 Regulation:T2 Theme:E1",
    "E3 Regulation:T2 Theme:E2",
]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ([], ["asserted", "asserted", "asserted"]),
        (["Negation E2"], ["inside a negated event", "negated", "about a negated event"]),
        (["Speculation E2"], ["inside a speculated event", "speculated", "about a speculated event"]),
        (["Negation E3"], ["inside a negated event", "inside a negated event", "negated"]),
        (["Negation E1", "Speculation E2"], ["negated", "about a negated event", "about a negated event"]),
        (["Speculation E1", "Negation E3"], ["speculated", "about a speculated event", "negated"]),
    ],
)
def test_flags_propagate_to_enclosing_and_nested_events(flags, expected):
    lines = [f"M{index} {flag}" for index, flag in enumerate(flags, 1)]
    polarities = compute_polarities(build_document("A x", *CHAIN, *lines))
    assert [polarities[id].value for id in ("E1", "E2", "E3")] == expected


def test_negation_affects_enclosing_events_but_not_unrelated_ones():
    document = build_sample_document()
    negation = Attribute("M1", "Negation", "E2")
    assert compute_polarities(replace(document, annotations=(*document.annotations, negation))) == {
        "E1": "about a negated event",
        "E2": "negated",
        "E3": "asserted",
    }


def test_event_is_asserted_if_one_enclosing_event_is():
    document = build_document("A x", *CHAIN, "E4 Regulation:T2 Theme:E1", "M1 Negation E2")
    assert compute_polarities(document)["E1"] == "asserted"


def test_speculation_qualifier_precedes_negation():
    assert list_qualifiers(["Negation", "Other", "Speculation"]) == ["maybe", "not"]
