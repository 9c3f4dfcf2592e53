"""Event scoring by the rules of the BioNLP GENIA evaluator."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from eventnest.core.documents.conventions import CAUSE, SECONDARY_ROLES, THEME, is_core_role
from eventnest.core.documents.document import (
    Attribute,
    Document,
    Equiv,
    Event,
    Mention,
    Span,
    build_span_mask,
)
from eventnest.core.documents.keys import RoleFilter
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.span_metrics import (
    count_duee_matches,
    count_entity_matches,
    count_flat_matches,
)

TASKS = ("1", "2", "3", "all", "triggers", "entities", "duee")
_OFFICIAL_TASKS = ("1", "2", "3")
_GENIA_ROLES = frozenset({THEME, CAUSE, *SECONDARY_ROLES})
# Scores every role but sites and locations, like `Event.score`. On GENIA it equals task 1.
CORE_TASK = "core"
_ROLE_FILTERS: dict[str, RoleFilter] = {
    "1": lambda role: role in (THEME, CAUSE),
    "2": lambda role: role in _GENIA_ROLES,
    "3": lambda role: role in (THEME, CAUSE),
    "all": lambda role: True,
    "triggers": lambda role: False,
    CORE_TASK: is_core_role,
}
_WORD_DELIMITERS = frozenset(" .!?,\"'")


@dataclass(frozen=True)
class Scores:
    """`ignored_counts` has, in tasks 1 to 3, the number of predictions of each type that the gold lacks.

    The official evaluator ignores them. In the other tasks they are false positives in `by_type`.
    """

    by_type: dict[str, Counts]
    ignored_counts: dict[str, int]
    total: Counts

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the types that occur in the gold."""
        f1_scores = [counts.f1 for counts in self.by_type.values() if counts.gold]
        return sum(f1_scores) / max(len(f1_scores), 1)


def find_non_genia_roles(gold: Document) -> set[str]:
    """Return the roles in the finished text of `gold` that tasks 1 to 3 ignore."""
    events = gold.restrict_to_spans(gold.finished).events
    return {argument.base_role for event in events for argument in event.arguments} - _GENIA_ROLES


def compute_scores(
    pairs: Iterable[tuple[Document, Document]], task: str = "1", is_strict: bool = False
) -> Scores:
    """Score (gold, prediction) pairs on `task`. Only the finished spans of each gold document count.

    If `strict` is true, spans and nested events must match exactly. For "duee", `by_type` has exact matches
    by argument category, and `total` is the official metric.
    """
    totals: dict[str, Counts] = defaultdict(Counts)
    duee_total = Counts()
    for gold, prediction in pairs:
        if task == "duee":
            finished_pair = _restrict_to_finished(gold, prediction)
            counts_by_type = count_flat_matches(*finished_pair)
            duee_total += count_duee_matches(*finished_pair)
        elif task == "entities":
            counts_by_type = count_entity_matches(gold, prediction)
        else:
            counts_by_type = _EventMatcher(gold, prediction, task, is_strict).count_matches()
        for type, counts in counts_by_type.items():
            totals[type] += counts
    by_type = {
        type: counts for type, counts in sorted(totals.items()) if counts.gold or task not in _OFFICIAL_TASKS
    }
    ignored_counts = {
        type: counts.predicted for type, counts in sorted(totals.items()) if type not in by_type
    }
    return Scores(by_type, ignored_counts, duee_total if task == "duee" else sum(by_type.values(), Counts()))


class EventMatches(NamedTuple):
    """Each distinct gold and predicted event, and whether it has a match in the other document."""

    gold: list[tuple[Event, bool]]
    predicted: list[tuple[Event, bool]]


def match_events(gold: Document, prediction: Document, task: str = "1") -> EventMatches:
    """Match events approximately. In task 3, which scores flags, only flagged events can match."""
    matcher = _EventMatcher(gold, prediction, task, is_strict=False)
    matches = [
        match for indices in matcher.group_by_type().values() for match in matcher.find_matches(*indices)
    ]
    matched_gold, matched_predicted = {index for index, _ in matches}, {index for _, index in matches}
    return EventMatches(
        [(event, index in matched_gold) for index, event in enumerate(matcher.gold.source_events)],
        [(event, index in matched_predicted) for index, event in enumerate(matcher.predicted.source_events)],
    )


def build_span_expander(gold: Document) -> Callable[[Span], Span]:
    """Return a function that extends a gold span to the limit of an approximate match.

    The limit is about one word on each side. The extension stops at another mention of `gold`.
    """
    mention_mask = build_span_mask(len(gold.text), (mention.span for mention in gold.mentions.values()))

    def can_extend_to(offset: int) -> bool:
        return (
            0 <= offset < len(gold.text)
            and not mention_mask[offset]
            and gold.text[offset] not in _WORD_DELIMITERS
        )

    @cache
    def expand_span(span: Span) -> Span:
        start, end = span.start - 1, span.end + 1
        while can_extend_to(start - 1):
            start -= 1
        while can_extend_to(end):
            end += 1
        return Span(start, end)

    return expand_span


def _restrict_to_finished(gold: Document, prediction: Document) -> tuple[Document, Document]:
    return gold.restrict_to_spans(gold.finished), prediction.restrict_to_spans(gold.finished)


# A mention, or the index of a nested event in `_DistinctEvents.events`.
type _ArgumentValue = Mention | int


class _ScoredEvent(NamedTuple):
    """An event with only the arguments that the task scores."""

    type: str
    trigger: Mention
    arguments: tuple[tuple[str, _ArgumentValue], ...]


class _DistinctEvents:
    """The events and flags of `document`, with duplicates merged by the official evaluator's rule.

    `source_events` has the first `Event` for each of `events`. `flags` are (flag, event index) pairs.
    `representatives` maps each member of an Equiv to one member.
    """

    def __init__(
        self,
        document: Document,
        role_filter: RoleFilter,
        representatives: dict[Mention, Mention],
        positional_roles: Container[str],
    ) -> None:
        self.events: list[_ScoredEvent] = []
        self.source_events: list[Event] = []
        indices_by_id: dict[str, int] = {}
        indices_by_key: dict[object, int] = {}

        def resolve_target(id: str) -> _ArgumentValue:
            if id not in document.mentions:
                return indices_by_id[id]
            mention = _strip_entity_id(document.mentions[id])
            return representatives.get(mention, mention)

        for event in sort_topologically(document.events):
            arguments = tuple(
                (
                    f"{a.base_role}{a.number}" if a.base_role in positional_roles else a.base_role,
                    resolve_target(a.target),
                )
                for a in event.arguments
                if role_filter(a.base_role)
            )
            trigger = document.mentions[event.trigger]
            key = event.type, trigger, frozenset(arguments)
            if key not in indices_by_key:
                indices_by_key[key] = len(self.events)
                self.events.append(_ScoredEvent(event.type, trigger, arguments))
                self.source_events.append(event)
            indices_by_id[event.id] = indices_by_key[key]
        flags = (a for a in document.get_annotations(Attribute) if not a.value and a.target in indices_by_id)
        self.flags = list(dict.fromkeys((flag.type, indices_by_id[flag.target]) for flag in flags))


def _strip_entity_id(mention: Mention) -> Mention:
    """Given entities are compared by span, because a prediction with its own .a1 may use other IDs."""
    return replace(mention, id="") if mention.given else mention


def _find_positional_roles(gold: Document) -> set[str]:
    """Return the roles whose number is significant: `Arg1` and `Arg2`, but not `Product` and `Product2`."""
    arguments = (argument for event in gold.events for argument in event.arguments)
    return {a.base_role for a in arguments if a.role != a.base_role and a.number <= 1} - _GENIA_ROLES


class _EventMatcher:
    """Matches the events of one document pair. Events are identified by index in `gold` and `predicted`."""

    def __init__(self, gold: Document, prediction: Document, task: str, is_strict: bool) -> None:
        gold, prediction = _restrict_to_finished(gold, prediction)
        representatives: dict[Mention, Mention] = {}
        for equiv in gold.get_annotations(Equiv):
            members = [_strip_entity_id(gold.mentions[id]) for id in equiv.members if id in gold.mentions]
            representatives |= dict.fromkeys(members, members[0])
        self._is_flag_task, self._is_strict = task == "3", is_strict
        positional_roles = _find_positional_roles(gold)
        self.gold, self.predicted = (
            _DistinctEvents(document, _ROLE_FILTERS[task], representatives, positional_roles)
            for document in (gold, prediction)
        )
        self._expand_span = build_span_expander(gold)
        self._is_event_match = cache(self._compare_events)

    def group_by_type(self) -> dict[str, tuple[list[int], list[int]]]:
        """Return the gold indices and the predicted indices for each event type, or each flag in task 3."""
        groups: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for position, distinct in enumerate((self.gold, self.predicted)):
            event_types = ((event.type, index) for index, event in enumerate(distinct.events))
            for type, index in distinct.flags if self._is_flag_task else event_types:
                groups[type][position].append(index)
        return groups

    def find_matches(self, gold_indices: list[int], predicted_indices: list[int]) -> list[tuple[int, int]]:
        """Return every matching (gold index, predicted index) pair."""
        sorted_indices = sorted(predicted_indices, key=self._get_predicted_start)
        return [
            (gold_index, predicted_index)
            for gold_index in gold_indices
            for predicted_index in self._select_candidates(gold_index, sorted_indices)
            # Task 3 matches a flagged event by the rule for nested events.
            if self._is_event_match(gold_index, predicted_index, self._is_flag_task)
        ]

    def count_matches(self) -> dict[str, Counts]:
        counts = {}
        for type, (gold_indices, predicted_indices) in self.group_by_type().items():
            matches = self.find_matches(gold_indices, predicted_indices)
            gold_matched = len({index for index, _ in matches})
            predicted_matched = len({index for _, index in matches})
            # The official evaluator does not count surplus predictions that match the same gold events.
            surplus = max(0, predicted_matched - gold_matched)
            counts[type] = Counts(
                len(gold_indices), gold_matched, len(predicted_indices) - surplus, predicted_matched - surplus
            )
        return counts

    def _get_predicted_start(self, index: int) -> int:
        return self.predicted.events[index].trigger.span.start

    def _select_candidates(self, gold_index: int, sorted_indices: list[int]) -> list[int]:
        """Return the predictions whose trigger starts inside the expanded span of the gold trigger."""
        span = self._expand_span(self.gold.events[gold_index].trigger.span)
        first, last = (bisect_left(sorted_indices, offset, key=self._get_predicted_start) for offset in span)
        return sorted_indices[first:last]

    def _compare_events(self, gold_index: int, predicted_index: int, is_nested: bool) -> bool:
        """In approximate matching, only the Themes of a nested event are compared."""
        gold, predicted = self.gold.events[gold_index], self.predicted.events[predicted_index]
        if gold.type != predicted.type or not self._is_span_match(gold.trigger, predicted.trigger):
            return False
        gold_arguments, predicted_arguments = (
            [
                (role, value)
                for role, value in event.arguments
                if self._is_strict or not is_nested or role == THEME
            ]
            for event in (gold, predicted)
        )
        if len(gold_arguments) != len(predicted_arguments):
            return False
        match_matrix = [
            [
                role == gold_role and self._is_value_match(gold_value, value)
                for role, value in predicted_arguments
            ]
            for gold_role, gold_value in gold_arguments
        ]
        return all(map(any, match_matrix)) and all(map(any, zip(*match_matrix, strict=True)))

    def _is_value_match(self, gold: _ArgumentValue, predicted: _ArgumentValue) -> bool:
        if isinstance(gold, int) and isinstance(predicted, int):
            return self._is_event_match(gold, predicted, True)
        if isinstance(gold, int) or isinstance(predicted, int):
            return False
        if gold.given:
            return gold == predicted
        return gold.type == predicted.type and self._is_span_match(gold, predicted)

    def _is_span_match(self, gold: Mention, predicted: Mention) -> bool:
        if self._is_strict:
            return gold.span == predicted.span
        return self._expand_span(gold.span).contains_span(predicted.span)
