"""A readable trace of the generative engine's decoding, for the demo page."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.cues import add_cue_flags
from eventnest.core.engines.generative.engine import GenerativeEngine
from eventnest.core.engines.generative.grammar import EventGuide
from eventnest.core.engines.generative.network import WORD_START_MARKER, GenerativeNetwork


class DecodingStep(NamedTuple):
    chosen: str
    probability: float
    allowed: list[str]


class DecodingTrace(NamedTuple):
    input_text: str
    output_text: str
    steps: list[DecodingStep]


def build_document_with_names(text: str, names: Iterable[str], schema: Schema) -> Document:
    """Make each whole-word occurrence of `names` a given entity. Of overlapping names, the longer is used."""
    longest_first = sorted({name.strip() for name in names} - {""}, key=len, reverse=True)
    pattern = rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)"
    entities = (
        Mention.from_span(text, Span(*match.span()), f"T{index}", schema.given_entity_types[0], given=True)
        for index, match in enumerate(re.finditer(pattern, text) if longest_first else (), 1)
    )
    return Document("sentence", text, tuple(entities))


def trace_extraction(model: GenerativeEngine, document: Document) -> tuple[Document, list[DecodingTrace]]:
    """Return `document` with its predicted events, and the trace of each window."""
    (guides,) = model.decode_documents([document])
    prediction = model.build_prediction(document, model.collect_trees(guides), model.threshold)
    return add_cue_flags(prediction, model.schema), [_trace_window(model.network, guide) for guide in guides]


def _trace_window(network: GenerativeNetwork, guide: EventGuide) -> DecodingTrace:
    encoded_input = guide.encoded_input
    word_internal_pairs = {
        pair
        for word in encoded_input.words
        for pair in pairwise(word.tokens)
        if pair[1] < network.vocabulary.first_symbol_id
    }

    def format_sequence(tokens: Sequence[int]) -> str:
        """Join the subword tokens of each word, and omit the end token."""
        return "".join(
            ("" if pair in word_internal_pairs else " ") + _format_token(network, pair[1])
            for pair in pairwise([-1, *tokens[:-1]])
        ).strip()

    allowed_by_step = EventGuide(encoded_input).force_tokens(guide.tokens)
    steps = [
        DecodingStep(
            _format_token(network, token), probability, [_format_token(network, id) for id in allowed]
        )
        for token, probability, allowed in zip(
            guide.tokens, guide.probabilities, allowed_by_step, strict=True
        )
    ]
    return DecodingTrace(format_sequence(encoded_input.build_tokens()), format_sequence(guide.tokens), steps)


def _format_token(network: GenerativeNetwork, token: int) -> str:
    vocabulary = network.vocabulary
    if token < vocabulary.first_symbol_id:
        return str(network.tokenizer.id_to_token(token)).replace(WORD_START_MARKER, "")
    if token in vocabulary.slot_ids:
        return f"<{vocabulary.slot_ids.index(token) + 1}>"
    if occurrence := next((count for count, id in vocabulary.occurrence_ids.items() if id == token), None):
        return f"#{occurrence}"
    return vocabulary.labels_by_id.get(token) or vocabulary.symbol_names[token - vocabulary.first_symbol_id]
