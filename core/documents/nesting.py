"""Topological order of nested events, with checks for cycles and excessive depth."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

from eventnest.core.documents.document import Event
from eventnest.core.errors import ValidationError
from eventnest.core.limits import MAX_NESTING

_MAX_REPORTED_CYCLE_LENGTH = 20


class NestingError(ValidationError):
    """The event `id` is part of a cycle, or is nested more than `MAX_NESTING` levels deep."""

    def __init__(self, id: str, message: str) -> None:
        super().__init__(message)
        self.id = id


def sort_topologically(events: Iterable[Event]) -> list[Event]:
    """Order `events` so that each follows the events nested in it, or raise `NestingError`."""
    by_id = {event.id: event for event in events}
    nested_ids = {id: [a.target for a in event.arguments if a.target in by_id] for id, event in by_id.items()}
    try:
        sorted_ids = list(TopologicalSorter(nested_ids).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1][:_MAX_REPORTED_CYCLE_LENGTH]
        raise NestingError(cycle[0], f"events form a cycle: {' → '.join(cycle)}") from None
    depths: dict[str, int] = {}
    for id in sorted_ids:
        depths[id] = 1 + max((depths[nested_id] for nested_id in nested_ids[id]), default=0)
        if depths[id] > MAX_NESTING:
            raise NestingError(id, f"{id} nests events more than {MAX_NESTING} deep")
    return [by_id[id] for id in sorted_ids]
