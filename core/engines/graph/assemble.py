"""Decoding a word graph into valid, acyclic events. decompose.py is the inverse."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from heapq import nlargest
from itertools import islice, product
from math import prod
from typing import NamedTuple

from eventnest.core.documents.conventions import PARENT_ROLES
from eventnest.core.documents.document import Span
from eventnest.core.engines.event_tree import MAX_DEPTH, ArgumentValue, EntityCandidates, EventTree, Phrase
from eventnest.core.engines.graph.encoding import LabelSet
from eventnest.core.engines.graph.word_graph import MIN_PROBABILITY, Edge, Trigger, WordGraph

_SECONDARY_ARGUMENT_THRESHOLD = 0.4
_FLAG_THRESHOLD = 0.4
_MAX_ARGUMENTS = 5
_BEAM_SIZE = 64
_MAX_PHRASE_WORDS = 8

# For one trigger: edge index -> the indices of the triggers whose events can fill that edge.
type _NestedTriggers = dict[int, list[int]]


class _Candidate(NamedTuple):
    """A possible value of an edge. `probability` is conditional on the edge."""

    value: ArgumentValue
    probability: float
    depth: int = 0


def assemble_events(graph: WordGraph, labels: LabelSet) -> list[EventTree]:
    """Return the events that score at least `MIN_PROBABILITY`, inner events first."""
    return _EventAssembler(graph, labels).assemble_events()


class _EventAssembler:
    def __init__(self, graph: WordGraph, labels: LabelSet) -> None:
        self._graph, self._labels, self._schema = graph, labels, labels.schema
        self._events_by_trigger: dict[int, list[_Candidate]] = {}

    def assemble_events(self) -> list[EventTree]:
        nested_triggers = self._select_nested_triggers()
        dependencies = {
            outer_index: {index for inner_indices in by_edge.values() for index in inner_indices}
            for outer_index, by_edge in nested_triggers.items()
        }
        for index in TopologicalSorter(dependencies).static_order():
            trigger = self._graph.triggers[index]
            self._events_by_trigger[index] = self._build_events(trigger, nested_triggers[index])
        return [
            event.value
            for events in self._events_by_trigger.values()
            for event in events
            if isinstance(event.value, EventTree)
        ]

    def _select_nested_triggers(self) -> dict[int, _NestedTriggers]:
        """Link triggers greedily, most probable link first, and skip any link that would close a cycle."""
        triggers = self._graph.triggers
        triggers_by_word = defaultdict(list)
        for index, trigger in enumerate(triggers):
            triggers_by_word[trigger.word_index].append(index)
        links = (
            (
                trigger.probability * edge.probability * edge.type_probabilities[triggers[inner_index].type],
                outer_index,
                edge_index,
                inner_index,
            )
            for outer_index, trigger in enumerate(triggers)
            for edge_index, edge in enumerate(trigger.edges)
            for inner_index in triggers_by_word[edge.word_index]
            if triggers[inner_index].type in self._schema.events[trigger.type][edge.role].targets
        )
        selected: dict[int, _NestedTriggers] = {index: defaultdict(list) for index in range(len(triggers))}
        descendants = [{index} for index in range(len(triggers))]
        for probability, outer_index, edge_index, inner_index in sorted(links, reverse=True):
            if probability >= MIN_PROBABILITY and outer_index not in descendants[inner_index]:
                selected[outer_index][edge_index].append(inner_index)
                for reachable in descendants:
                    if outer_index in reachable:
                        reachable |= descendants[inner_index]
        return selected

    def _build_phrase(self, head_index: int, type: str) -> Phrase:
        words, joins_previous = self._graph.words, self._graph.joins_previous

        def is_joined(index: int) -> bool:
            return (
                0 < index < len(words)
                and joins_previous[index]
                and not words[index].entity
                and not words[index - 1].entity
            )

        first = last = head_index
        while is_joined(first) and last - first < _MAX_PHRASE_WORDS - 1:
            first -= 1
        while is_joined(last + 1) and last - first < _MAX_PHRASE_WORDS - 1:
            last += 1
        return Phrase(type, (Span(words[first].span.start, words[last].span.end),))

    def _list_candidates(
        self, trigger: Trigger, edge: Edge, inner_indices: Sequence[int] = ()
    ) -> list[_Candidate]:
        allowed_types = self._schema.events[trigger.type][edge.role].targets
        if entity := self._graph.words[edge.word_index].entity:
            return [_Candidate(EntityCandidates((entity,)), 1)] if entity.type in allowed_types else []
        type_probabilities = edge.type_probabilities
        candidates = [
            event._replace(
                probability=event.probability * type_probabilities[self._graph.triggers[index].type]
            )
            for index in inner_indices
            for event in self._events_by_trigger[index]
            if event.depth < MAX_DEPTH
        ]
        if entity_types := sorted(allowed_types & self._schema.predicted_entity_types):
            type = max(entity_types, key=type_probabilities.__getitem__)
            candidates.append(_Candidate(self._build_phrase(edge.word_index, type), type_probabilities[type]))
        return nlargest(_BEAM_SIZE, candidates, key=lambda candidate: candidate.probability)

    def _build_events(self, trigger: Trigger, nested_triggers: _NestedTriggers) -> list[_Candidate]:
        roles = self._schema.events[trigger.type]
        candidates_by_edge = {
            index: candidates
            for index, edge in enumerate(trigger.edges)
            if not self._labels.is_secondary_role(roles[edge.role])
            and (candidates := self._list_candidates(trigger, edge, nested_triggers[index]))
        }
        phrase = self._build_phrase(trigger.word_index, trigger.type)
        events = []
        for group, group_probability in self._search_edge_groups(trigger, list(candidates_by_edge)):
            edges = [trigger.edges[index] for index in group]
            flags = tuple(
                flag
                for flag in self._schema.get_flags(trigger.type)
                if any(edge.flag_probabilities[flag] >= _FLAG_THRESHOLD for edge in edges)
            )
            for selection in islice(product(*(candidates_by_edge[index] for index in group)), _BEAM_SIZE):
                probability = group_probability * prod(candidate.probability for candidate in selection)
                values = [candidate.value for candidate in selection]
                inner_scores = [value.score for value in values if isinstance(value, EventTree)]
                if (score := min([trigger.probability * probability, *inner_scores])) >= MIN_PROBABILITY:
                    depth = 1 + max((candidate.depth for candidate in selection), default=0)
                    for arguments in self._attach_secondary_arguments(trigger, edges, values):
                        tree = EventTree(phrase, arguments, flags, score)
                        events.append(_Candidate(tree, probability, depth))
        return nlargest(_BEAM_SIZE, events, key=lambda event: event.probability)

    def _search_edge_groups(
        self, trigger: Trigger, edge_indices: list[int]
    ) -> Iterator[tuple[list[int], float]]:
        """Beam search for the sets of edges that form an event.

        Yields each set with the probability that the event has these edges and no others.
        """
        roles, edges = self._schema.events[trigger.type], trigger.edges
        role_order = list(roles)
        edge_indices = sorted(
            edge_indices, key=lambda index: (role_order.index(edges[index].role), edges[index].word_index)
        )
        beam: list[tuple[list[int], float]] = [([], 1.0)]
        for _ in range(_MAX_ARGUMENTS + 1):
            extended = []
            for group, probability in beam:
                role_counts = Counter(edges[index].role for index in group)
                additions = {
                    index: edges[index].probability
                    * min(
                        (trigger.get_pair_probability(edges[index], edges[member]) for member in group),
                        default=1,
                    )
                    for index in edge_indices
                    if index not in group
                    and roles[edges[index].role].has_capacity(role_counts[edges[index].role])
                }
                if all(role_counts[name] >= role.min_count for name, role in roles.items()):
                    yield group, probability * prod(1 - addition for addition in additions.values())
                remaining = edge_indices[edge_indices.index(group[-1]) :] if group else edge_indices
                extended += [
                    ([*group, index], probability * additions[index])
                    for index in remaining
                    if index in additions
                ]
            extended = [item for item in extended if trigger.probability * item[1] >= MIN_PROBABILITY]
            beam = nlargest(_BEAM_SIZE, extended, key=lambda item: item[1])

    def _attach_secondary_arguments(
        self, trigger: Trigger, edges: list[Edge], values: list[ArgumentValue]
    ) -> Iterator[tuple[tuple[str, ArgumentValue], ...]]:
        """Yield argument lists in which each primary argument is followed by its site or location.

        Two sites of one argument give two lists, and so two events.
        """
        roles = self._schema.events[trigger.type]
        # (Index of the primary argument, secondary role) -> alternative values.
        attachments: dict[tuple[int, str], list[ArgumentValue]] = defaultdict(list)
        for secondary in trigger.edges:
            if not self._labels.is_secondary_role(roles[secondary.role]):
                continue
            parents = [
                (secondary.probability * trigger.get_pair_probability(secondary, edge), index)
                for index, edge in enumerate(edges)
                if PARENT_ROLES.get(secondary.role, edge.role) == edge.role
                and isinstance(values[index], EntityCandidates)
            ]
            probability, parent_index = max(parents, default=(0 if edges else secondary.probability, 0))
            has_capacity = roles[secondary.role].has_capacity(
                sum(index != parent_index and role == secondary.role for index, role in attachments)
            )
            if probability >= _SECONDARY_ARGUMENT_THRESHOLD and has_capacity:
                for candidate in self._list_candidates(trigger, secondary):
                    attachments[parent_index, secondary.role].append(candidate.value)
        primary_rows = [
            (index, 0, edge.role, value)
            for index, (edge, value) in enumerate(zip(edges, values, strict=True))
        ]
        for selection in islice(product(*attachments.values()), _MAX_ARGUMENTS):
            secondary_rows = [
                (index, 1, role, value) for (index, role), value in zip(attachments, selection, strict=True)
            ]
            rows = sorted(primary_rows + secondary_rows, key=lambda row: row[:2])
            yield tuple((role, value) for *_, role, value in rows)
