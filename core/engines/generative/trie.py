"""The trie of the phrases in a window, from which triggers and predicted entities are copied."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

from eventnest.core.documents.document import Span

MAX_PHRASE_WORDS = 8

type Tokens = tuple[int, ...]


class Word(NamedTuple):
    """A word of the input, or the slot that replaces a marked entity."""

    span: Span
    tokens: Tokens
    is_slot: bool = False


class TrieNode:
    """A token prefix of phrases: sequences of up to `MAX_PHRASE_WORDS` whole words, without a slot.

    Each of `matches` is an occurrence of the prefix: the index of its first word, the index of its last
    word, and the number of that word's tokens that it includes.
    """

    def __init__(self, words: Sequence[Word], matches: Sequence[tuple[int, int, int]]) -> None:
        self._words, self._matches = words, matches
        self._children: dict[int, TrieNode] | None = None

    @classmethod
    def create_root(cls, words: Sequence[Word]) -> Self:
        return cls(words, [(index, index, 0) for index in range(len(words))])

    @property
    def spans(self) -> list[Span]:
        """The spans of the phrases that end at this node."""
        words = self._words
        return [
            Span(words[first].span.start, words[last].span.end)
            for first, last, token_count in self._matches
            if token_count == len(words[last].tokens)
        ]

    @property
    def children(self) -> dict[int, TrieNode]:
        """By next token. They are built lazily, because decoding visits few nodes."""
        if self._children is None:
            words, matches_by_token = self._words, defaultdict(list)
            for first, last, token_count in self._matches:
                if token_count == len(words[last].tokens):
                    last, token_count = last + 1, 0
                if last < min(len(words), first + MAX_PHRASE_WORDS) and not words[last].is_slot:
                    matches_by_token[words[last].tokens[token_count]].append((first, last, token_count + 1))
            self._children = {token: TrieNode(words, matches) for token, matches in matches_by_token.items()}
        return self._children
