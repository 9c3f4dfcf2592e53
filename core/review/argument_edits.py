"""Pure transformations of an event's arguments that keep each site paired with its parent argument."""

from dataclasses import replace

from eventnest.core.documents.conventions import PARENT_ROLES
from eventnest.core.documents.document import Argument, Event
from eventnest.core.documents.numbering import group_arguments, number_arguments
from eventnest.core.documents.schema import Roles
from eventnest.core.errors import NotFoundError

type ArgumentGroups = list[list[Argument]]


def get_argument(event: Event, standoff_text: str) -> Argument:
    """Return the argument that an .a2 file writes as `standoff_text`, such as `Theme2:T4`."""
    for argument in event.arguments:
        if ":".join(argument) == standoff_text:
            return argument
    raise NotFoundError(f"{event.id} no longer has the argument {standoff_text}")


def drop_argument(groups: ArgumentGroups, old: Argument) -> ArgumentGroups:
    """Return `groups` without `old` and its sites."""
    return [[a for a in _drop_sites(group, old) if a != old] for group in groups]


def replace_argument(groups: ArgumentGroups, old: Argument, new: Argument) -> ArgumentGroups:
    """Return `groups` with `new` in the position of `old`, and without the sites of `old`."""
    return [[new if a == old else a for a in _drop_sites(group, old)] for group in groups]


def split_off_argument(event: Event, argument: Argument, roles: Roles) -> tuple[Event, Event]:
    """Return `event` without `argument`, and `event` with only `argument` in that role.

    The sites of `argument` move with it. Both events keep the arguments in other roles, and the ID.
    """
    role = argument.base_role
    groups = group_arguments(event.arguments, roles)
    source_group = next(group for group in groups if argument in group)
    moved = [a for a in source_group if a == argument or _is_site_of(a, role)]
    shared = [a for a in event.arguments if a.base_role != role and not _is_site_of(a, role)]
    remaining = [[a for a in group if group is not source_group or a not in moved] for group in groups]
    return rebuild_event(event, remaining, roles), rebuild_event(event, [moved, shared], roles)


def rebuild_event(event: Event, groups: ArgumentGroups, roles: Roles) -> Event:
    """Return `event` with the arguments in `groups`, ordered as in `roles` and renumbered."""
    role_order = list(dict.fromkeys([*roles, *(a.base_role for group in groups for a in group)]))
    arguments = (a for group in groups for a in sorted(group, key=lambda a: role_order.index(a.base_role)))
    return replace(event, arguments=number_arguments(arguments, roles))


def _drop_sites(group: list[Argument], parent: Argument) -> list[Argument]:
    return [a for a in group if not (parent in group and _is_site_of(a, parent.base_role))]


def _is_site_of(argument: Argument, parent_role: str) -> bool:
    return PARENT_ROLES.get(argument.base_role) == parent_role
