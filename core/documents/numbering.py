"""Role numbers, which pair `Site2` with `Theme2`. The arguments with one number form a group."""

from collections import Counter
from collections.abc import Iterable

from eventnest.core.documents.document import Argument
from eventnest.core.documents.schema import Roles


def group_arguments(arguments: Iterable[Argument], roles: Roles) -> list[list[Argument]]:
    """Group `arguments` by number, each group in the order of `roles`.

    A role that repeats with the same number starts another group.
    """
    role_indices = {name: index for index, name in enumerate(roles)}
    groups: dict[tuple[int, int], list[Argument]] = {}
    occurrences: Counter[tuple[str, int]] = Counter()
    for argument in sorted(arguments, key=lambda a: role_indices.get(a.base_role, len(roles))):
        numbered_role = argument.base_role, argument.number
        occurrences[numbered_role] += 1
        groups.setdefault((argument.number, occurrences[numbered_role]), []).append(argument)
    return [groups[key] for key in sorted(groups)]


def number_arguments(arguments: Iterable[Argument], roles: Roles) -> tuple[Argument, ...]:
    """Number `arguments`, which must be ordered by group. A repeated role starts the next group.

    The first group, and roles that allow only one argument, get no number.
    """
    group_number = 1
    last_group_numbers: dict[str, int] = {}
    numbered = []
    for argument in arguments:
        role = argument.base_role
        if last_group_numbers.get(role) == group_number:
            group_number += 1
        last_group_numbers[role] = group_number
        is_unnumbered = group_number == 1 or (role in roles and roles[role].max_count == 1)
        numbered.append(Argument(role if is_unnumbered else f"{role}{group_number}", argument.target))
    return tuple(numbered)
