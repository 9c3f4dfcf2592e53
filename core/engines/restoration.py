"""Restoration: converts an engine's event trees to annotations with IDs and character offsets."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from eventnest.core.documents.document import (
    Annotation,
    Argument,
    Attribute,
    Document,
    Event,
    IdAllocator,
    Mention,
    Span,
)
from eventnest.core.documents.keys import EventKey, build_event_key
from eventnest.core.documents.numbering import number_arguments
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.event_tree import EntityCandidates, EventTree, Phrase


def restore_events(
    document: Document,
    trees: Iterable[EventTree],
    schema: Schema,
    threshold: float = 0.0,
    calibrate_score: Callable[[float], float] = float,
) -> Document:
    """Add the `trees` whose calibrated score is `threshold` or more to `document`, which has no events.

    Trees that give the same event are merged, and the one with the highest score takes precedence.
    """
    builder = _AnnotationBuilder(document, schema, threshold, calibrate_score)
    for tree in trees:
        builder.add_event(tree)
    return replace(document, annotations=document.annotations + builder.build_annotations(), annotated=True)


class _RestoredEvent(NamedTuple):
    id: str
    trigger_span: Span


class _AnnotationBuilder:
    def __init__(
        self, document: Document, schema: Schema, threshold: float, calibrate_score: Callable[[float], float]
    ) -> None:
        self._text, self._schema = document.text, schema
        self._threshold, self._calibrate_score = threshold, calibrate_score
        self._ids = IdAllocator(document.by_id)
        self._mentions: dict[tuple[str, Span], Mention] = {}
        self._events: dict[EventKey, Event] = {}
        self._flags_by_event_id: dict[str, tuple[str, ...]] = {}

    def build_annotations(self) -> tuple[Annotation, ...]:
        attributes = (
            Attribute(self._ids.allocate("M"), flag, event_id)
            for event_id, flags in self._flags_by_event_id.items()
            for flag in flags
        )
        return (*self._mentions.values(), *self._events.values(), *attributes)

    def add_event(self, tree: EventTree) -> _RestoredEvent | None:
        """Add the nested events of `tree`, then `tree` itself. Return None if it is below the threshold."""
        nested_events = [
            self.add_event(value) if isinstance(value, EventTree) else None for _, value in tree.arguments
        ]
        # An event never scores above a nested one, so all nested events of a kept event are kept.
        score = self._calibrate_score(tree.score)
        if score < self._threshold:
            return None
        argument_spans = [[nested.trigger_span] for nested in nested_events if nested]
        argument_spans += [
            [entity.span for entity in value.candidates]
            for _, value in tree.arguments
            if isinstance(value, EntityCandidates)
        ]
        trigger_span = _select_nearest_span(tree.trigger.spans, argument_spans)
        trigger_id = self._add_mention(tree.trigger.type, trigger_span)
        arguments = []
        for (role, value), nested in zip(tree.arguments, nested_events, strict=True):
            if isinstance(value, EntityCandidates):
                nearest = min(value.candidates, key=lambda entity: entity.span.get_distance(trigger_span))
                arguments.append(Argument(role, nearest.id))
            elif isinstance(value, Phrase):
                span = _select_nearest_span(value.spans, [[trigger_span]])
                arguments.append(Argument(role, self._add_mention(value.type, span)))
            elif nested:
                arguments.append(Argument(role, nested.id))
        key = build_event_key(trigger_id, set(arguments))
        existing = self._events.get(key)
        if not existing or score > (existing.score or 0):
            event_id, event_type = existing.id if existing else self._ids.allocate("E"), tree.trigger.type
            numbered_arguments = number_arguments(arguments, self._schema.events[event_type])
            self._events[key] = Event(
                event_id, event_type, trigger_id, numbered_arguments, score, tree.dissent
            )
            self._flags_by_event_id[event_id] = tree.flags
        return _RestoredEvent(self._events[key].id, trigger_span)

    def _add_mention(self, mention_type: str, span: Span) -> str:
        """Return the ID of the mention, and create it if it is new."""
        key = mention_type, span
        if key not in self._mentions:
            self._mentions[key] = Mention.from_span(self._text, span, self._ids.allocate("T"), mention_type)
        return self._mentions[key].id


def _select_nearest_span(candidates: Sequence[Span], targets: Sequence[Sequence[Span]]) -> Span:
    """Return the candidate with the least total distance to the nearest span of each of `targets`."""
    return min(candidates, key=lambda span: sum(min(map(span.get_distance, spans)) for spans in targets))
