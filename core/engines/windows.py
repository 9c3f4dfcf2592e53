"""An engine's input: each sentence as one window of words, or as overlapping windows if it is long."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, pairwise
from typing import NamedTuple, Protocol

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.schema import Schema

MAX_WINDOW_TOKENS = 200
MAX_WINDOW_ENTITIES = 32

# A word is a run of letters and digits, or any other single character. Each Chinese character is a word.
_WORD = re.compile(r"[^\W_\u3400-\u9fff\U00020000-\U0003ffff]{1,40}|\S")


class WindowTokenizer(Protocol):
    """The schema and the tokenization that determine an engine's windows."""

    schema: Schema

    def tokenize_word(self, word: str, /) -> Sequence[int]: ...


class Window(NamedTuple):
    """The words and given entities of one model input. `text` is the whole document."""

    text: str
    words: Sequence[Span]
    entities: Sequence[Mention]


def build_windows(
    document: Document, sentences: Iterable[Span], tokenizer: WindowTokenizer
) -> Iterator[Window]:
    """Yield one window for each sentence, or overlapping ones if it exceeds the window limits."""
    schema = tokenizer.schema
    supported_entities = (
        entity for entity in document.given_entities if entity.type in schema.given_entity_types
    )
    entities = sorted(supported_entities, key=lambda entity: (entity.span.start, -entity.span.end))
    entity_starts = [entity.span.start for entity in entities]
    # If every event type requires a given entity, a window without one cannot contain an event.
    requires_entity = not any(
        all(not role.min_count or role.targets & schema.predicted_entity_types for role in roles.values())
        for roles in schema.events.values()
    )
    for sentence in sentences:
        contained_entities = entities[
            bisect_left(entity_starts, sentence.start) : bisect_left(entity_starts, sentence.end)
        ]
        if contained_entities or not requires_entity:
            words = split_words(document.text, sentence, contained_entities)
            windows = split_into_windows(document.text, words, contained_entities, tokenizer)
            yield from (window for window in windows if window.entities or not requires_entity)


def split_words(text: str, sentence: Span, entities: Sequence[Mention] = ()) -> list[Span]:
    """Return the words of `sentence`. No word crosses a boundary of one of `entities`."""
    offsets = {offset for entity in entities for fragment in entity.fragments for offset in fragment}
    boundaries = sorted({*sentence, *(offset for offset in offsets if offset < sentence.end)})
    return [
        Span(*word.span()) for start, end in pairwise(boundaries) for word in _WORD.finditer(text, start, end)
    ]


def split_into_windows(
    text: str, words: list[Span], entities: Sequence[Mention], tokenizer: WindowTokenizer
) -> Iterator[Window]:
    """Yield windows within the token and entity limits, each overlapping a quarter of the previous one."""
    word_ends = [word.end for word in words]
    entities_by_first_word: dict[int, list[Mention]] = defaultdict(list)
    for entity in entities:
        entities_by_first_word[bisect_left(word_ends, entity.span.start + 1)].append(entity)
    start = 0
    while start < len(words):
        stop, token_count = start, 0
        contained_entities: list[Mention] = []
        while stop < len(words):
            token_count += len(tokenizer.tokenize_word(text[slice(*words[stop])]))
            if stop > start and (
                token_count > MAX_WINDOW_TOKENS
                or len(contained_entities) + len(entities_by_first_word[stop]) > MAX_WINDOW_ENTITIES
            ):
                break
            contained_entities += entities_by_first_word[stop]
            stop += 1
        # The entity limit is exceeded only if that many entities start in one word.
        for batch in list(batched(contained_entities, MAX_WINDOW_ENTITIES, strict=False)) or [()]:
            yield Window(text, words[start:stop], list(batch))
        start = stop if stop == len(words) else stop - (stop - start) // 4
