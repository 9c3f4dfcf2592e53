"""Hashable keys that define when two annotations are equal, regardless of their own IDs and scores."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import Any, NamedTuple

from eventnest.core.documents.document import Annotation, Attribute, Event, Mention

type RoleFilter = Callable[[str], bool]


class EventKey(NamedTuple):
    """A trigger and a multiset of arguments, stored as ((role, value), count) pairs."""

    trigger: Hashable
    argument_counts: frozenset[tuple[tuple[str, Any], int]]


def build_event_key(
    trigger: Hashable, arguments: Iterable[tuple[str, Hashable]], role_filter: RoleFilter | None = None
) -> EventKey:
    """Return a key that is equal for events with equal triggers and equal arguments in any order.

    `trigger` identifies both the event type and the trigger. `arguments` are (base role, value) pairs,
    where a value is an ID, a mention or the key of a nested event. Roles that `role_filter` rejects are
    ignored. A repeated pair is significant; pass a set to ignore repetition.
    """
    counts = Counter(argument for argument in arguments if role_filter is None or role_filter(argument[0]))
    return EventKey(trigger, frozenset(counts.items()))


def build_annotation_key(annotation: Annotation, role_filter: RoleFilter | None = None) -> Hashable:
    """Return a key that compares annotations of one document. References are compared by ID."""
    match annotation:
        case Mention():
            return annotation.type, annotation.fragments
        case Event():
            arguments = ((argument.base_role, argument.target) for argument in annotation.arguments)
            return build_event_key((annotation.type, annotation.trigger), arguments, role_filter)
        case Attribute():
            return annotation.type, annotation.target, annotation.value, annotation.tail
    return annotation
