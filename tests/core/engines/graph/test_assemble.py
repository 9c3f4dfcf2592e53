"""Event assembly gives valid events for any network output."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st
from sample_documents import build_document_with_proteins, format_event_trees, round_trip_standoff

from eventnest.core.documents.document import Event, Span
from eventnest.core.engines.graph.assemble import assemble_events
from eventnest.core.engines.graph.encoding import LabelSet, Word
from eventnest.core.engines.graph.word_graph import Edge, Trigger, WordGraph
from eventnest.core.engines.restoration import restore_events
from eventnest.core.formats.schema_conf import load_built_in_schema

SCHEMA = load_built_in_schema()
LABELS = LabelSet(SCHEMA)
DOCUMENT = build_document_with_proteins("A one B two six C ten", "A", "B", "C")
SPANS = [Span(0, 1), Span(2, 5), Span(6, 7), Span(8, 11), Span(12, 15), Span(16, 17), Span(18, 21)]
WORDS = [
    Word(span, next((entity for entity in DOCUMENT.entities if entity.span == span), None)) for span in SPANS
]
PROBABILITIES = st.sampled_from([0.1, 0.5, 0.9, 1.0])


def build_edge(word_index, role, probability=1.0):
    return Edge(
        word_index, role, probability, dict.fromkeys(LABELS.tags, 1.0), dict.fromkeys(LABELS.flags, 0.0)
    )


def build_trigger(word_index, type, edges, get_pair_probability=lambda first, second: 1.0):
    pairs = {
        frozenset({first.key, second.key}): get_pair_probability(first, second)
        for first, second in combinations(edges, 2)
    }
    return Trigger(word_index, type, 1.0, edges, pairs)


def predict_events(*triggers, joins_previous=(False,) * 7, threshold=0.5):
    return restore_events(
        DOCUMENT, assemble_events(WordGraph(WORDS, joins_previous, list(triggers)), LABELS), SCHEMA, threshold
    )


@st.composite
def draw_triggers(draw):
    keys = st.tuples(st.sampled_from([1, 3, 4, 6]), st.sampled_from(list(SCHEMA.events)))
    result = []
    for word_index, type in draw(st.lists(keys, max_size=5, unique=True)):
        edge_keys = st.tuples(st.integers(0, 6), st.sampled_from(list(SCHEMA.events[type])))
        edges = [
            build_edge(*key, draw(PROBABILITIES))
            for key in draw(st.lists(edge_keys, max_size=6, unique=True))
        ]
        result.append(build_trigger(word_index, type, edges, lambda first, second: draw(PROBABILITIES)))
    return result


@settings(max_examples=200)
@given(draw_triggers(), st.lists(st.booleans(), min_size=7, max_size=7))
def test_any_graph_gives_valid_acyclic_events(triggers, joins_previous):
    document = predict_events(*triggers, joins_previous=joins_previous, threshold=0)
    assert format_event_trees(round_trip_standoff(document)) == format_event_trees(document)
    for event in document.events:
        assert SCHEMA.allows_event(document, event)
        inner = (document[argument.target] for argument in event.arguments)
        assert all(event.score <= other.score for other in inner if isinstance(other, Event))


def test_arguments_are_grouped_by_pair_probability():
    edges = [build_edge(word_index, "Theme") for word_index in (0, 2, 5)]
    assert format_event_trees(
        predict_events(build_trigger(1, "Binding", edges, lambda first, second: float(first.word_index == 0)))
    ) == [
        "Binding@2(Theme=A@0 Theme2=B@6)",
        "Binding@2(Theme=A@0 Theme2=C@16)",
    ]


def test_a_cycle_is_broken_at_its_least_probable_edge():
    outer = build_trigger(1, "Regulation", [build_edge(3, "Theme")])
    inner = build_trigger(
        3, "Regulation", [build_edge(1, "Theme", 0.9), build_edge(5, "Theme")], lambda first, second: 0.0
    )
    assert format_event_trees(predict_events(outer, inner)) == [
        "Regulation@2(Theme=Regulation@8(Theme=C@16))",
        "Regulation@8(Theme=C@16)",
    ]
