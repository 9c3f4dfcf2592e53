"""Linearization, the grammar and restoration, with a toy vocabulary and no model."""

from zlib import crc32

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sample_documents import (
    build_document,
    build_document_with_proteins,
    build_sample_document,
    format_event_trees,
    round_trip_standoff,
)

import eventnest
from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.generative.grammar import MAX_OUTPUT_TOKENS, EntityGuide, EventGuide
from eventnest.core.engines.generative.linearization import Linearization
from eventnest.core.engines.generative.task import GenerativeTask
from eventnest.core.engines.generative.vocabulary import Vocabulary
from eventnest.core.engines.restoration import restore_events
from eventnest.core.engines.windows import MAX_WINDOW_ENTITIES, MAX_WINDOW_TOKENS, build_windows
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.formats.schema_conf import load_built_in_schema, parse_schema
from eventnest.train.tasks.generative.curriculum import build_curriculum

CUSTOM_SCHEMA = parse_schema(
    "[entities]\nProtein\nDrug\nPlace\n# found with events: Place\n[events]\n"
    "Mix\tPart{2-3}:Protein|Drug, At*:Place\nDose\tTheme:Drug\nMove\tTo:Place|Protein\nDeath\n"
    "Chain\tTheme{2}:<EVENT>, Cause?:<ANY>\n[attributes]\nNegation\tArg:Mix|Chain\n"
)


def build_vocabulary(schema=None):
    """Split words into tokens of four characters, so that one word can be a prefix of another."""

    def tokenize_word(word):
        return [crc32(word[offset : offset + 4].encode()) for offset in range(0, len(word), 4)]

    return Vocabulary(schema or load_built_in_schema(), 2**32, tokenize_word, 1)


def build_task(input_form="B", schema=None):
    return GenerativeTask(build_vocabulary(schema), input_form)


def encode_sentence(document, input_form="B", schema=None):
    """Return the input of the event pass. In form C, every second entity is a participant."""
    task = build_task(input_form, schema)
    (encoded_input,) = task.encode_input(document, [Span(0, len(document.text))])
    if task.has_participant_pass:
        return task.mark_participants(encoded_input, encoded_input.window.entities[::2])
    return encoded_input


def run_round_trip(document, input_form="B", event_order="position"):
    """Return the restored document and the counts of drop reasons."""
    curriculum = build_curriculum([document], build_task(input_form), event_order)
    return curriculum.round_trip[0][1], curriculum.dropped_event_counts


CASES = {
    "one trigger with two types, one event inside the other": build_document(
        "NIK can phosphorylate IKK",
        *["T1 Protein NIK", "T2 Protein IKK", "T3 Phosphorylation phosphorylate"],
        *["T4 Positive_regulation phosphorylate", "E1 Phosphorylation:T3 Theme:T2"],
        "E2 Positive_regulation:T4 Theme:E1 Cause:T1",
    ),
    "a Binding with three Themes": build_document(
        "A, B and C form a complex",
        *["T1 Protein A", "T2 Protein B", "T3 Protein C", "T4 Binding form a complex"],
        "E1 Binding:T4 Theme:T1 Theme2:T2 Theme3:T3",
    ),
    "two Bindings on one trigger, one's Themes a subset of the other's": build_document(
        "A binds DNA and B",
        *["T1 Protein A", "T2 Protein B", "T3 Binding binds"],
        *["E1 Binding:T3 Theme:T1", "E2 Binding:T3 Theme:T1 Theme2:T2"],
    ),
    "a repeated trigger word, where the nearest is the wrong one": build_document(
        "Its expression rose, unlike other expression patterns, as P shows",
        *["T1 Protein P", "T2 Gene_expression expression", "E1 Gene_expression:T2 Theme:T1"],
    ),
    "a short repeated trigger, resolved by its argument": build_document(
        "X is made by cells and driven by P",
        "T1 Protein X",
        "T2 Protein P",
        "T3 Regulation by#2",
        "E1 Regulation:T3 Theme:T2",
    ),
    "only one of a trigger's events is nested": build_document(
        "Expression of A and B: only the latter is blocked",
        *["T1 Protein A", "T2 Protein B", "T3 Gene_expression Expression", "T4 Negative_regulation blocked"],
        *[
            "E1 Gene_expression:T3 Theme:T1",
            "E2 Gene_expression:T3 Theme:T2",
            "E3 Negative_regulation:T4 Theme:E2",
        ],
    ),
    "a second Theme's site, and flags": build_document(
        "A may not bind the SH2 domain of B",
        *["T1 Protein A", "T2 Protein B", "T3 Binding bind", "T4 Entity SH2 domain"],
        *["E1 Binding:T3 Theme:T1 Theme2:T2 Site2:T4", "M1 Negation E1", "M2 Speculation E1"],
    ),
    "words that end at a hyphen, a slash and a protein's edge": build_document(
        "IL-4-induced phosphoSTAT6/binding",
        *[
            "T1 Protein IL-4",
            "T2 Protein STAT6",
            "T3 Positive_regulation induced",
            "T4 Phosphorylation phospho",
        ],
        *[
            "T5 Binding binding",
            "E1 Phosphorylation:T4 Theme:T2",
            "E2 Positive_regulation:T3 Theme:E1 Cause:T1",
        ],
        "E3 Binding:T5 Theme:T2",
    ),
}


@pytest.mark.parametrize("event_order", ["position", "type"])
@pytest.mark.parametrize("input_form", "ABC")
@pytest.mark.parametrize("case", CASES)
def test_round_trip_preserves_gold_events(case, input_form, event_order):
    restored, drop_counts = run_round_trip(CASES[case], input_form, event_order)
    assert (format_event_trees(restored), drop_counts) == (format_event_trees(CASES[case]), {})


def test_dropped_events_are_counted_by_reason():
    document = build_document(
        "A is a kinase. It binds B. It is expressed.",
        *["T1 Protein A", "T2 Protein B", "T3 Binding binds", "T4 Gene_expression expressed", "T5 Odd binds"],
        *["E1 Binding:T3 Theme:T1 Theme2:T2", "E2 Gene_expression:T4 Theme:T1", "E3 Odd:T5 Theme:T2"],
    )
    assert run_round_trip(document)[1] == {
        "has an argument in another sentence": 1,
        "has no given entity in its sentence, or spans sentences": 1,
        "has a type that the schema lacks": 1,
    }


def test_target_sequences_match_each_stage_and_event_order():
    document = build_document(
        "A blocks B binding, C and D expression",
        *[
            "T1 Protein A",
            "T2 Protein B",
            "T3 Protein C",
            "T4 Protein D",
            "T5 Regulation blocks",
            "T6 Binding binding",
        ],
        *["T7 Gene_expression expression", "E1 Regulation:T5 Cause:T1 Theme:E2", "E2 Binding:T6 Theme:T2"],
        "E3 Gene_expression:T7 Theme:T4",
    )
    encoded_input = encode_sentence(document)
    vocabulary = encoded_input.vocabulary

    def format_symbols(tokens):
        return " ".join(
            vocabulary.symbol_names[token - vocabulary.first_symbol_id].split()[-1]
            for token in tokens
            if token >= vocabulary.first_symbol_id
        )

    linearization = Linearization(document, encoded_input)
    assert format_symbols(linearization.encode_participants()) == "0 1 3 end"
    assert (
        format_symbols(linearization.encode_triggers())
        == "( Regulation ) ( Binding ) ( Gene_expression ) end"
    )
    assert format_symbols(linearization.encode_substructures()).startswith(
        "( Regulation Theme Binding Cause 0 ) ( Binding Theme 1 )"
    )
    outer, simple = "( Regulation Theme ( Binding Theme 1 ) Cause 0 )", "( Gene_expression Theme 3 )"
    assert format_symbols(linearization.encode_events()) == f"{outer} {simple} end"
    assert (
        format_symbols(Linearization(document, encoded_input, "type").encode_events())
        == f"{simple} {outer} end"
    )


def test_the_trie_allows_only_whole_words_and_schema_roles():
    encoded_input = encode_sentence(build_document_with_proteins("P expresses", "P"))
    vocabulary, guide = encoded_input.vocabulary, EventGuide(encoded_input)
    first, middle, last = vocabulary.tokenize_word("expresses")
    allowed_by_step = guide.force_tokens(
        [
            vocabulary.open_id,
            first,
            middle,
            last,
            vocabulary.event_ids["Transcription"],
            vocabulary.role_ids["Theme"],
            vocabulary.slot_ids[0],
        ]
    )
    assert allowed_by_step[1:4] == [[first], [middle], [last]]
    assert allowed_by_step[5:] == [[vocabulary.role_ids["Theme"]], [vocabulary.slot_ids[0]]]
    assert set(guide.allowed_tokens) == {vocabulary.close_id, *vocabulary.flag_ids.values()}
    with pytest.raises(ValueError, match="not allowed"):
        guide.advance(vocabulary.end_id)


def test_an_outer_event_scores_no_higher_than_an_inner_one():
    document = CASES["one trigger with two types, one event inside the other"]
    encoded_input = encode_sentence(document)
    guide = EventGuide(encoded_input)
    for token in Linearization(document, encoded_input).encode_events():
        guide.advance(token, 0.95)
    inner, outer = restore_events(document.strip_events(), guide.result, load_built_in_schema()).events
    assert (inner.score, outer.score) == (pytest.approx(0.95**9), pytest.approx(0.95**19))
    assert restore_events(document.strip_events(), guide.result, load_built_in_schema(), 0.5).events == (
        inner,
    )


def test_a_site_does_not_lower_the_score():
    document = CASES["a second Theme's site, and flags"]
    encoded_input = encode_sentence(document)
    guide = EventGuide(encoded_input)
    for token in Linearization(document, encoded_input).encode_events():
        guide.advance(token, 0.5 if token == encoded_input.vocabulary.role_ids["Site"] else 1.0)
    assert guide.result[0].score == 1


@pytest.mark.parametrize(
    "text", ["word " * 3000 + "P", "P and " * 200, "x" * 5000 + " P", "P " + "long " * 400 + "P"]
)
def test_windows_cover_a_long_sentence(text):
    document = build_document_with_proteins(text, "P")
    vocabulary = build_vocabulary(CUSTOM_SCHEMA)
    windows = list(build_windows(document, [Span(0, len(text))], vocabulary))
    assert {entity for window in windows for entity in window.entities} == set(document.entities)
    assert sum(end - start for start, end in {word for window in windows for word in window.words}) == len(
        "".join(text.split())
    )
    assert all(len(window.entities) <= MAX_WINDOW_ENTITIES for window in windows)
    assert all(
        sum(len(vocabulary.tokenize_word(text[start:end])) for start, end in window.words)
        <= MAX_WINDOW_TOKENS
        for window in windows
    )


@st.composite
def draw_sentence(draw):
    word_choices = ["bind", "binding", "binds", "of", "of", "IL-4", "a/b", "(", ")", "</s>", "𝛼", "x\ny"]
    text = " ".join(draw(st.lists(st.sampled_from(word_choices), min_size=1, max_size=8)))
    entities = []
    for index in range(draw(st.integers(1, 4))):
        start = draw(
            st.sampled_from([offset for offset, character in enumerate(text) if not character.isspace()])
        )
        span = Span(start, min(len(text), start + draw(st.integers(1, 7))))
        type = draw(st.sampled_from(["Protein", "Drug"])) if index else "Protein"
        entities.append(Mention.from_span(text, span, f"T{index + 1}", type, given=True))
    return Document("d", text, tuple(entities))


@settings(max_examples=300)
@given(
    draw_sentence(),
    st.sampled_from("ABC"),
    st.sampled_from([load_built_in_schema(), CUSTOM_SCHEMA]),
    st.randoms(use_true_random=True),
    st.booleans(),
)
def test_any_allowed_sequence_restores_to_valid_acyclic_events(
    document, input_form, schema, rng, avoids_closing
):
    encoded_input = encode_sentence(document, input_form, schema)
    vocabulary, guide = encoded_input.vocabulary, EventGuide(encoded_input)
    while guide.allowed_tokens:
        assert len(guide.tokens) < 3 * MAX_OUTPUT_TOKENS
        continuations = [
            token for token in guide.allowed_tokens if token not in (vocabulary.end_id, vocabulary.close_id)
        ]
        guide.advance(
            rng.choice(continuations if avoids_closing and continuations else guide.allowed_tokens),
            rng.uniform(0.9, 1),
        )
    assert guide.tokens[-1] == vocabulary.end_id
    assert guide.tokens.count(vocabulary.open_id) == guide.tokens.count(vocabulary.close_id)
    restored = restore_events(document, guide.result, schema, rng.choice([0, 0.3]))
    assert format_event_trees(round_trip_standoff(restored)) == format_event_trees(
        restored
    )  # the parser rejects cycles and dangling references
    boundaries = {offset for word in encoded_input.words for offset in word.span}
    for event in restored.events:
        assert schema.allows_event(restored, event)
        assert set(restored.flags(event.id)) <= set(schema.get_flags(event.type))
        assert set(restored.anchor(event.id).span) <= boundaries
        assert 0 <= event.score <= 1


@given(draw_sentence(), st.sampled_from("BC"), st.randoms(use_true_random=True))
def test_any_allowed_sequence_lists_each_entity_at_most_once(document, input_form, rng):
    (encoded_input,) = build_task(input_form, CUSTOM_SCHEMA).encode_input(
        document, [Span(0, len(document.text))]
    )
    guide = EntityGuide(encoded_input)
    while guide.allowed_tokens:
        guide.advance(rng.choice(guide.allowed_tokens))
    assert len(set(guide.result)) == len(guide.result)
    assert set(guide.result) <= set(document.entities)


def test_unfinished_sentences_are_not_examples():
    partly_finished = Document(
        "d", build_sample_document().text, build_sample_document().annotations, True, (Span(0, 50),)
    )
    assert len(build_curriculum([partly_finished], build_task()).stages["events"]) == 1


def test_round_trip_f1_on_ge11_devel_exceeds_the_published_format(extract_public_archive):
    documents = eventnest.read(extract_public_archive("corpora/ge11") / "ge11/devel")
    assert compute_scores(build_curriculum(documents, build_task()).round_trip).total.f1 > 95


def test_round_trip_supports_an_inferred_schema(extract_public_archive):
    documents = eventnest.read(extract_public_archive("corpora/pc13") / "pc13/train")[:60]
    curriculum = build_curriculum(documents, build_task(schema=Schema.infer(documents)))
    assert compute_scores(curriculum.round_trip, "all").total.f1 > 85
