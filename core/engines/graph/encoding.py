"""The input of the graph network, and the labels of its heads."""

from collections.abc import Sequence
from typing import NamedTuple

from eventnest.core.documents.document import Mention, Span
from eventnest.core.documents.schema import Role, Schema
from eventnest.core.engines.windows import Window
from eventnest.core.nn.encoder import WordTokenizer

# Replaces every given entity, which shortens the input and keeps the model from memorizing names.
_ENTITY_PLACEHOLDER = "gene"


class LabelSet:
    """The labels of each head, in the order of its rows.

    `tags` are the types that a word can have: the event types, then the predicted entity types.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.tags = [
            *schema.events,
            *(type for type in schema.entities if type in schema.predicted_entity_types),
        ]
        self.roles = list(dict.fromkeys(role for roles in schema.events.values() for role in roles))
        self.flags = list(dict.fromkeys(flag for type in schema.events for flag in schema.get_flags(type)))
        self.given_entity_types = list(schema.given_entity_types)

    def is_secondary_role(self, role: Role) -> bool:
        """A secondary role, such as a site or a location, is optional and does not affect an event score."""
        return not role.min_count and role.targets <= self.schema.predicted_entity_types


class Word(NamedTuple):
    """A given `entity` counts as one word."""

    span: Span
    entity: Mention | None = None


class EncodedInput(NamedTuple):
    """`word_ids` and `entity_type_ids` have a 1-based index for each token, or 0 where none applies."""

    words: Sequence[Word]
    tokens: list[int]
    word_ids: list[int]
    entity_type_ids: list[int]


def encode_window(window: Window, tokenizer: WordTokenizer) -> EncodedInput:
    entity_fragments = [fragment for entity in window.entities for fragment in entity.fragments]
    words = [Word(entity.span, entity) for entity in window.entities]
    words += (
        Word(span)
        for span in window.words
        if tokenizer.tokenize_word(window.text[span.start : span.end])
        and not any(fragment.contains_span(span) for fragment in entity_fragments)
    )
    words.sort(key=lambda word: word.span.start)
    tokens, word_ids = tokenizer.encode_words(
        [_ENTITY_PLACEHOLDER if entity else window.text[slice(*span)] for span, entity in words]
    )
    given_types = tokenizer.schema.given_entity_types
    type_ids = [0, *(given_types.index(entity.type) + 1 if entity else 0 for _, entity in words)]
    return EncodedInput(words, tokens, word_ids, [type_ids[word_id] for word_id in word_ids])
