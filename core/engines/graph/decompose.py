"""Encoding gold events as a word graph. assemble.py is the inverse."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from eventnest.core.documents.document import Document, Event, Mention, Span
from eventnest.core.engines.graph.encoding import LabelSet, Word
from eventnest.core.engines.graph.word_graph import Edge, EdgeKey, Trigger, WordGraph
from eventnest.core.engines.task import INVALID_ARGUMENT, UNKNOWN_EVENT_TYPE

# (Type, lowercase text) -> the number of mentions in the training corpus.
type MentionCounts = Counter[tuple[str, str]]


class GraphTarget(NamedTuple):
    """`entity_tags` has the word index and type of each predicted entity.

    The join head is trained only on `join_indices`: the words of a mention, and the word after it.
    """

    graph: WordGraph
    entity_tags: list[tuple[int, str]]
    join_indices: list[int]


def count_mentions(documents: Iterable[Document]) -> MentionCounts:
    return Counter(
        (mention.type, mention.text.lower())
        for document in documents
        for mention in document.mentions.values()
    )


class EventDecomposer:
    """Builds the target of one window, which must have a word.

    It updates `drop_reasons` (event ID -> reason) for the events of the window: it removes an event that
    the graph represents completely, and sets the reason for any other.
    """

    def __init__(
        self,
        document: Document,
        words: Sequence[Word],
        labels: LabelSet,
        mention_counts: MentionCounts,
        drop_reasons: dict[str, str],
    ) -> None:
        self._document, self._words, self._labels = document, words, labels
        self._mention_counts, self._drop_reasons = mention_counts, drop_reasons
        self._joins_previous = [False] * len(words)
        self._join_indices: set[int] = set()
        self._entity_tags: set[tuple[int, str]] = set()

    def build_target(self) -> GraphTarget:
        window_span = Span(self._words[0].span.start, max(word.span.end for word in self._words))
        events_by_trigger = defaultdict(list)
        for event in self._document.get_events_in(window_span):
            if event.type not in self._labels.schema.events:
                self._drop_reasons[event.id] = UNKNOWN_EVENT_TYPE
            elif (word_index := self._align_mention(self._document.anchor(event.id))) is None:
                self._drop_reasons[event.id] = "has a trigger inside a given entity"
            else:
                events_by_trigger[word_index, event.type].append(event)
        triggers = [self._build_trigger(*key, events) for key, events in events_by_trigger.items()]
        graph = WordGraph(self._words, self._joins_previous, [trigger for trigger in triggers if trigger])
        return GraphTarget(graph, sorted(self._entity_tags), sorted(self._join_indices))

    def _align_mention(self, mention: Mention) -> int | None:
        """Record the joins of `mention`, and return the index of its head word, if the window has one.

        The head is the word that is most often a one-word mention of the same type. Ties go to the last
        alphanumeric word.
        """
        words = self._words
        if mention.given:
            return next((index for index, word in enumerate(words) if word.entity == mention), None)
        indices = [
            index for index, word in enumerate(words) if not word.entity and word.span.overlaps(mention.span)
        ]
        if not indices:
            return None
        self._join_indices.update(range(max(indices[0], 1), min(indices[-1] + 2, len(words))))
        for index in indices[1:]:
            self._joins_previous[index] = True

        def rank_head(index: int) -> tuple[int, bool, int]:
            text = self._document.text[slice(*words[index].span)].lower()
            return self._mention_counts[mention.type, text], text.isalnum(), index

        return max(indices, key=rank_head)

    def _align_arguments(self, event: Event) -> list[tuple[EdgeKey, str]]:
        """Return the edge and the target type of each argument that the graph can represent."""
        roles = self._labels.schema.events[event.type]
        self._drop_reasons.pop(event.id, None)
        arguments = []
        for argument in event.arguments:
            role, target_type = roles.get(argument.base_role), self._document[argument.target].type
            if not role or target_type not in role.targets:
                self._drop_reasons[event.id] = INVALID_ARGUMENT
            elif (word_index := self._align_mention(self._document.anchor(argument.target))) is None:
                self._drop_reasons[event.id] = "has an argument in another sentence, or inside a given entity"
            else:
                arguments.append(((word_index, role.name), target_type))
                if target_type in self._labels.schema.predicted_entity_types:
                    self._entity_tags.add((word_index, target_type))
        return arguments

    def _build_trigger(self, word_index: int, type: str, events: Sequence[Event]) -> Trigger | None:
        """Return None if each of `events` lacks a required argument."""
        labels = self._labels
        required_roles = {name for name, role in labels.schema.events[type].items() if role.min_count}
        target_types: dict[EdgeKey, set[str]] = defaultdict(set)
        event_flags: dict[EdgeKey, list[tuple[str, ...]]] = defaultdict(list)
        grouped_pairs = set()
        has_valid_event = False
        for event in events:
            arguments = self._align_arguments(event)
            keys = [key for key, _ in arguments]
            if not required_roles <= {role for _, role in keys}:
                continue
            has_valid_event = True
            grouped_pairs |= set(map(frozenset, combinations(keys, 2)))
            for key, target_type in arguments:
                target_types[key].add(target_type)
                event_flags[key].append(self._document.flags(event.id))
        if not has_valid_event:
            return None
        # An edge has a flag if all of its events do: in "A but not B binds C", only the edge to B.
        edges = [
            Edge(
                *key,
                1.0,
                {tag: float(tag in target_types[key]) for tag in labels.tags},
                {flag: float(all(flag in flags for flags in event_flags[key])) for flag in labels.flags},
            )
            for key in sorted(target_types)
        ]
        pairs = map(frozenset, combinations(sorted(target_types), 2))
        return Trigger(word_index, type, 1.0, edges, {pair: float(pair in grouped_pairs) for pair in pairs})
