"""Inference windows, with extra ones that keep each item of a long entity list next to its context."""

import logging
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import batched, pairwise

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.engines.windows import (
    MAX_WINDOW_ENTITIES,
    Window,
    WindowTokenizer,
    build_windows,
    split_into_windows,
    split_words,
)

_MIN_LIST_LENGTH = 12
_ITEMS_PER_WINDOW = 8
# These two limits apply to each side of the items.
_MAX_CONTEXT_WORDS = 60
_MAX_CONTEXT_ENTITIES = (MAX_WINDOW_ENTITIES - _ITEMS_PER_WINDOW) // 2
_MAX_DELIMITER_LENGTH = 40
_SEPARATOR = re.compile(r"[,;/、，]|\b(?:and|or|as well as)\b")
_PARENTHESIS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")

_logger = logging.getLogger(__name__)


def build_inference_windows(document: Document, tokenizer: WindowTokenizer) -> list[Window]:
    """Return the windows of all sentences, followed by the list windows of those that exceed one window.

    Logs a warning for each sentence in which an argument may have no window in common with its trigger.
    """
    sentences = split_sentences(document)
    windows = list(build_windows(document, sentences, tokenizer))
    window_starts = [window.words[0].start for window in windows]
    list_windows: list[Window] = []
    for sentence in sentences:
        sentence_windows = windows[
            bisect_left(window_starts, sentence.start) : bisect_left(window_starts, sentence.end)
        ]
        if sentence_windows and not _covers_sentence(sentence_windows[0], sentence, len(sentence_windows)):
            entities = list(
                dict.fromkeys(entity for window in sentence_windows for entity in window.entities)
            )
            added_windows, is_complete = _build_list_windows(document.text, sentence, entities, tokenizer)
            list_windows += added_windows
            if not is_complete:
                _warn_split_sentence(document.name, sentence)
    return windows + list_windows


def _covers_sentence(window: Window, sentence: Span, window_count: int) -> bool:
    prefix = window.text[sentence.start : window.words[0].start]
    suffix = window.text[window.words[-1].end : sentence.end]
    return window_count == 1 and not (prefix + suffix).strip()


@lru_cache(maxsize=4096)  # each member of an ensemble splits the same sentence
def _warn_split_sentence(document_name: str, sentence: Span) -> None:
    _logger.warning(
        "%s: the sentence at offsets %d-%d exceeds the model's input and was read in overlapping windows; "
        "an event whose trigger and argument share no window is not found",
        document_name,
        *sentence,
    )


def _find_lists(text: str, entities: Sequence[Mention]) -> Iterator[range]:
    """Yield the index range in `entities` of each long list.

    The text between two items has no words other than separators, or else has a separator and recurs.
    """
    gaps = [
        _PARENTHESIS.sub("", text[left.span.end : right.span.start]) for left, right in pairwise(entities)
    ]
    gap_counts = Counter(gaps)

    def is_delimiter(gap: str) -> bool:
        remainder, separator_count = _SEPARATOR.subn("", gap)
        is_recurring = separator_count > 0 and gap_counts[gap] > 2 and len(gap) <= _MAX_DELIMITER_LENGTH
        return is_recurring or not any(map(str.isalnum, remainder))

    boundaries = [0, *(index for index, gap in enumerate(gaps, 1) if not is_delimiter(gap)), len(entities)]
    return (range(start, stop) for start, stop in pairwise(boundaries) if stop - start >= _MIN_LIST_LENGTH)


def _build_list_windows(
    text: str, sentence: Span, entities: Sequence[Mention], tokenizer: WindowTokenizer
) -> tuple[list[Window], bool]:
    """Return windows that shorten each list to a few items, and whether they keep the rest of `sentence`."""
    words = split_words(text, sentence, entities)
    word_starts = [word.start for word in words]

    def get_word_range(items: Sequence[Mention]) -> tuple[int, int]:
        end = max(item.span.end for item in items)
        return bisect_left(word_starts, items[0].span.start), bisect_left(word_starts, end)

    windows: list[Window] = []
    is_complete = False
    for indices in _find_lists(text, entities):
        items = entities[indices.start : indices.stop]
        start, stop = get_word_range(items)
        context_start, context_stop = max(0, start - _MAX_CONTEXT_WORDS), stop + _MAX_CONTEXT_WORDS
        first_index, last_index = indices.start - _MAX_CONTEXT_ENTITIES, indices.stop + _MAX_CONTEXT_ENTITIES
        if first_index > 0:
            context_start = max(context_start, get_word_range([entities[first_index]])[0])
        if last_index < len(entities):
            context_stop = min(context_stop, get_word_range([entities[last_index]])[0])
        left_entities, right_entities = (
            [entity for entity in side if context_start <= get_word_range([entity])[0] < context_stop]
            for side in (entities[max(first_index, 0) : indices.start], entities[indices.stop : last_index])
        )
        is_complete = context_start == 0 and context_stop >= len(words)
        for batch in batched(items, _ITEMS_PER_WINDOW, strict=False):
            batch_words = words[slice(*get_word_range(batch))]
            shortened_words = words[context_start:start] + batch_words + words[stop:context_stop]
            batch_windows = list(
                split_into_windows(
                    text, shortened_words, [*left_entities, *batch, *right_entities], tokenizer
                )
            )
            is_complete &= len(batch_windows) == 1
            windows += batch_windows
    return windows, is_complete
