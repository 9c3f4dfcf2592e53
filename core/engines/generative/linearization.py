"""Encoding gold events as target sequences, in the format that grammar.py parses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from eventnest.core.documents.document import Argument, Document, Event, Mention, Span
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.numbering import group_arguments
from eventnest.core.engines.event_tree import MAX_DEPTH
from eventnest.core.engines.generative.encoding import EncodedInput
from eventnest.core.engines.generative.grammar import MAX_OUTPUT_TOKENS
from eventnest.core.engines.generative.trie import Tokens
from eventnest.core.engines.task import INVALID_ARGUMENT, UNKNOWN_EVENT_TYPE


class _LinearizedEvent(NamedTuple):
    """`head` is the opening bracket, the trigger and the type. `tokens` is the whole event."""

    event: Event
    head: Tokens
    arguments: list[tuple[Argument, Tokens]]
    tokens: Tokens
    depth: int


class Linearization:
    """The events of `document` in one input's window, as the target sequence of each curriculum stage.

    `complete_ids` has the events that `encode_events` represents completely. `drop_reasons` has the reason
    for each other event of the window, by ID.
    """

    def __init__(
        self, document: Document, encoded_input: EncodedInput, event_order: str = "position"
    ) -> None:
        self._document, self.encoded_input, self._event_order = document, encoded_input, event_order
        self._vocabulary = encoded_input.vocabulary
        self._schema = encoded_input.vocabulary.schema
        self._events: dict[str, _LinearizedEvent] = {}
        self.complete_ids: set[str] = set()
        self.drop_reasons: dict[str, str] = {}
        for event in sort_topologically(document.get_events_in(encoded_input.span)):
            self._add_event(event)
        self._sorted_events = sorted(self._events.values(), key=self._build_sort_key)
        self._argument_ids = {
            argument.target for linearized in self._sorted_events for argument, _ in linearized.arguments
        }
        self._outermost_events = [
            linearized for linearized in self._sorted_events if linearized.event.id not in self._argument_ids
        ]
        self._drop_overflowing_events()

    def _add_event(self, event: Event) -> None:
        vocabulary = self._vocabulary
        if event.type not in self._schema.events:
            self.drop_reasons[event.id] = UNKNOWN_EVENT_TYPE
            return
        trigger = self.encoded_input.encode_phrase(self._get_anchor_span(event.id))
        if trigger is None:
            self.drop_reasons[event.id] = "has a trigger that overlaps a marked entity, or is too long"
            return
        arguments = self._encode_arguments(event)
        role_counts = Counter(argument.base_role for argument, _ in arguments)
        if any(role_counts[name] < role.min_count for name, role in self._schema.events[event.type].items()):
            self.drop_reasons.setdefault(event.id, "lacks an argument that the schema requires")
            return
        head = (vocabulary.open_id, *trigger, vocabulary.event_ids[event.type])
        body = chain.from_iterable(
            (vocabulary.role_ids[argument.base_role], *value) for argument, value in arguments
        )
        flags = (
            vocabulary.flag_ids[flag]
            for flag in self._schema.get_flags(event.type)
            if flag in self._document.flags(event.id)
        )
        tokens = (*head, *body, *flags, vocabulary.close_id)
        inner_events = (self._events.get(argument.target) for argument, _ in arguments)
        depth = 1 + max((inner.depth for inner in inner_events if inner), default=0)
        if depth > MAX_DEPTH or len(tokens) > MAX_OUTPUT_TOKENS:
            self.drop_reasons[event.id] = "is nested too deeply"
            return
        self._events[event.id] = _LinearizedEvent(event, head, arguments, tokens, depth)
        if event.id not in self.drop_reasons:
            self.complete_ids.add(event.id)

    def _encode_arguments(self, event: Event) -> list[tuple[Argument, Tokens]]:
        """Return the arguments that can be represented, and record a drop reason for any other."""
        roles = self._schema.events[event.type]
        arguments: list[tuple[Argument, Tokens]] = []
        for argument in self._sort_arguments(event):
            role, target = roles.get(argument.base_role), self._document[argument.target]
            value = self._encode_value(argument.target)
            role_values = [tokens for other, tokens in arguments if other.base_role == argument.base_role]
            if not role or target.type not in role.targets or not role.has_capacity(len(role_values)):
                self.drop_reasons[event.id] = INVALID_ARGUMENT
            elif not self.encoded_input.span.contains_span(self._get_anchor_span(target.id)):
                self.drop_reasons[event.id] = "has an argument in another sentence"
            elif value is None or value in role_values:
                self.drop_reasons[event.id] = "has an argument that cannot be written"
            else:
                arguments.append((argument, value))
        return arguments

    def _sort_arguments(self, event: Event) -> list[Argument]:
        """Sort by role, then by position. Arguments with the same number (Theme2, Site2) stay adjacent."""
        roles = self._schema.events[event.type]
        role_ranks = {name: rank for rank, name in enumerate(roles)}
        groups = group_arguments(event.arguments, roles)
        groups.sort(
            key=lambda group: (role_ranks.get(group[0].base_role, 0), self._get_anchor_span(group[0].target))
        )
        return list(chain.from_iterable(groups))

    def _encode_value(self, target_id: str) -> Tokens | None:
        target = self._document[target_id]
        if not isinstance(target, Mention):
            return self._events[target_id].tokens if target_id in self._events else None
        if target.given:
            return self.encoded_input.entity_names.get(target)
        if target.type not in self._schema.predicted_entity_types:
            return None
        phrase = self.encoded_input.encode_phrase(target.span)
        return phrase and (*phrase, self._vocabulary.entity_ids[target.type])

    def _get_anchor_span(self, annotation_id: str) -> Span:
        return self._document.anchor(annotation_id).span

    def _build_sort_key(self, linearized: _LinearizedEvent) -> tuple[object, ...]:
        """Types rank as: simple events, then those with a repeatable role, then those that nest events."""
        required_roles = [
            role for role in self._schema.events[linearized.event.type].values() if role.min_count
        ]
        type_rank = (
            any(role.targets & self._schema.events.keys() for role in required_roles),
            any(role.max_count != 1 for role in required_roles),
        )
        span = self._get_anchor_span(linearized.event.id)
        primary_key = (span, type_rank) if self._event_order == "position" else (type_rank, span)
        argument_spans = [self._get_anchor_span(argument.target) for argument, _ in linearized.arguments]
        return (*primary_key, argument_spans, linearized.tokens)

    def _drop_overflowing_events(self) -> None:
        included = _select_within_limit(linearized.tokens for linearized in self._outermost_events)
        for linearized in self._outermost_events:
            if linearized.tokens not in included:
                self.complete_ids.discard(linearized.event.id)
                self.drop_reasons[linearized.event.id] = "is in a sentence with too many events"

    def _build_sequence(self, items: Iterable[Tokens]) -> Tokens:
        return (*chain.from_iterable(_select_within_limit(items)), self._vocabulary.end_id)

    def list_participants(self) -> list[Mention]:
        """Return the given entities that are event arguments, in text order."""
        return [entity for entity in self.encoded_input.entity_names if entity.id in self._argument_ids]

    def label_input_tokens(self) -> Iterator[tuple[int, int]]:
        """Yield (token position, label ID): the type for a trigger, and the role for an entity argument."""
        labeled_spans = set()
        for linearized in self._events.values():
            labeled_spans.add((self._get_anchor_span(linearized.event.id), linearized.head[-1]))
            labeled_spans.update(
                (self._get_anchor_span(argument.target), self._vocabulary.role_ids[argument.base_role])
                for argument, _ in linearized.arguments
                if argument.target not in self._events
            )
        token_spans = (word.span for word in self.encoded_input.words for _ in word.tokens)
        for position, token_span in enumerate(token_spans):
            yield from sorted(
                {(position, label_id) for span, label_id in labeled_spans if span.overlaps(token_span)}
            )

    def encode_participants(self) -> Tokens:
        return self._build_sequence(
            self.encoded_input.entity_names[entity] for entity in self.list_participants()
        )

    def encode_triggers(self) -> Tokens:
        return self._build_sequence(
            (*linearized.head, self._vocabulary.close_id) for linearized in self._sorted_events
        )

    def encode_substructures(self) -> Tokens:
        """Encode each event without nesting: an inner event is denoted by its trigger and type."""

        def flatten_event(linearized: _LinearizedEvent) -> Iterable[int]:
            yield from linearized.head
            for argument, value in linearized.arguments:
                inner = self._events.get(argument.target)
                yield self._vocabulary.role_ids[argument.base_role]
                yield from inner.head[1:] if inner else value
            yield self._vocabulary.close_id

        return self._build_sequence(tuple(flatten_event(linearized)) for linearized in self._sorted_events)

    def encode_events(self) -> Tokens:
        """Encode the outermost events, with the other events nested in them."""
        return self._build_sequence(linearized.tokens for linearized in self._outermost_events)


def _select_within_limit(items: Iterable[Tokens]) -> list[Tokens]:
    """Return the distinct `items`, skipping each that would take their total beyond `MAX_OUTPUT_TOKENS`."""
    selected, capacity = [], MAX_OUTPUT_TOKENS
    for item in dict.fromkeys(items):
        if len(item) <= capacity:
            selected.append(item)
            capacity -= len(item)
    return selected
