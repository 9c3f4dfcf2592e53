"""The input of the tagger: adjacent sentences, packed into windows."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from eventnest.core.documents.document import LINE_BREAKS, Span
from eventnest.core.engines.windows import MAX_WINDOW_TOKENS, split_into_windows, split_words
from eventnest.core.nn.encoder import WordTokenizer


class EncodedInput(NamedTuple):
    """`sentence_starts` has word indices. `ends_sentence` is False if the next window continues this one."""

    word_spans: Sequence[Span]
    word_texts: list[str]
    tokens: list[int]
    word_ids: list[int]
    sentence_starts: frozenset[int]
    ends_sentence: bool


def encode_windows(text: str, sentences: Iterable[Span], tokenizer: WordTokenizer) -> Iterator[EncodedInput]:
    for group in _group_sentences(text, sentences, tokenizer):
        start_offsets = {sentence[0].start for sentence in group}
        words = [word for sentence in group for word in sentence]
        for window in split_into_windows(text, words, (), tokenizer):
            word_texts = [text[start:end] for start, end in window.words]
            yield EncodedInput(
                window.words,
                word_texts,
                *tokenizer.encode_words(word_texts),
                frozenset(index for index, word in enumerate(window.words) if word.start in start_offsets),
                window.words[-1] == words[-1],
            )


def _group_sentences(
    text: str, sentences: Iterable[Span], tokenizer: WordTokenizer
) -> Iterator[list[list[Span]]]:
    """Yield groups of sentences, as word spans. No group crosses a line break or text outside `sentences`."""
    group: list[list[Span]] = []
    group_token_count = previous_end = 0
    for sentence in sentences:
        words = split_words(text, sentence)
        token_count = sum(len(tokenizer.tokenize_word(text[slice(*word)])) for word in words)
        gap = text[previous_end : sentence.start]
        is_separated = bool(gap.strip()) or any(character in LINE_BREAKS for character in gap)
        if group and (is_separated or group_token_count + token_count > MAX_WINDOW_TOKENS):
            yield group
            group, group_token_count = [], 0
        if words:
            group.append(words)
        group_token_count, previous_end = group_token_count + token_count, sentence.end
    if group:
        yield group
