"""The graph over a window's words: the network's output, and its training target."""

from collections.abc import Sequence
from typing import NamedTuple

from eventnest.core.engines.graph.encoding import Word

# Triggers, edges and events below this probability are discarded, even as near misses.
MIN_PROBABILITY = 0.04

# The word index and role that identify an edge of a trigger.
type EdgeKey = tuple[int, str]


class Edge(NamedTuple):
    """An argument of a trigger. `probability` is conditional on the trigger.

    `type_probabilities` says which event or entity type the word denotes, unless it is a given entity.
    """

    word_index: int
    role: str
    probability: float
    type_probabilities: dict[str, float]
    flag_probabilities: dict[str, float]

    @property
    def key(self) -> EdgeKey:
        return self.word_index, self.role


class Trigger(NamedTuple):
    """`pair_probabilities` has, for each two edges, the probability that they belong to the same event."""

    word_index: int
    type: str
    probability: float
    edges: list[Edge]
    pair_probabilities: dict[frozenset[EdgeKey], float]

    def get_pair_probability(self, first: Edge, second: Edge) -> float:
        return self.pair_probabilities[frozenset({first.key, second.key})]


class WordGraph(NamedTuple):
    """`joins_previous` says for each word whether it continues the phrase of the preceding word."""

    words: Sequence[Word]
    joins_previous: Sequence[bool]
    triggers: list[Trigger]
