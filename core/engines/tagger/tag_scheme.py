"""The layered BIO tag scheme, and the conversion between tags and segments.

Each layer is a separate tag sequence, so segments of different layers can overlap. In a layer, tag 0 is
outside, tag 1 + 2n begins a segment with the layer's label n, and tag 2 + 2n continues it.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eventnest.core.documents.schema import Schema

TAGGING_TASKS = ("entities", "triggers", "events")
# Not a valid role name, so it cannot collide with one.
TRIGGER_LABEL = "<trigger>"
# The trigger is the first label of an event type's layer.
BEGIN_TRIGGER_TAG = 1


class TagLayer(NamedTuple):
    """The trigger and role labels of `event_type`, or the given entity types if `event_type` is empty.

    An overflow layer holds the segments that overlap one in the type's first layer, such as a second role.
    """

    event_type: str
    labels: tuple[str, ...]
    is_overflow: bool = False


class Segment(NamedTuple):
    """The words from `first_word` to `last_word` inclusive, with an index into the layer's labels."""

    first_word: int
    last_word: int
    label_index: int


def build_tag_layers(tagging_task: str, schema: Schema) -> list[TagLayer]:
    if tagging_task == "entities":
        layers = [TagLayer("", schema.given_entity_types)] if schema.given_entity_types else []
    elif tagging_task == "triggers":
        layers = [TagLayer(event_type, (TRIGGER_LABEL,)) for event_type in schema.events]
    else:
        layers = []
        for event_type, roles in schema.events.items():
            names = [name for name, role in roles.items() if role.targets & schema.predicted_entity_types]
            layers += (
                TagLayer(event_type, (TRIGGER_LABEL, *names), is_overflow) for is_overflow in (False, True)
            )
    if not layers:
        raise ValueError(f"the schema has no {tagging_task} to tag")
    return layers


def write_segment(tags: list[int], segment: Segment) -> bool:
    """Tag the words of `segment`. Return False, and change nothing, if one of them is already tagged."""
    first, last, label_index = segment
    if any(tags[first : last + 1]):
        return False
    tags[first : last + 1] = [1 + 2 * label_index] + [2 + 2 * label_index] * (last - first)
    return True


def read_segments(tags: Sequence[int]) -> Iterator[Segment]:
    for first, tag in enumerate(tags):
        if tag % 2:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                last += 1
            yield Segment(first, last, tag // 2)


def is_valid_transition(previous_tag: int, tag: int) -> bool:
    """A continuation tag must follow a tag of the same label. Use `previous_tag` 0 for the first word."""
    return tag == 0 or tag % 2 == 1 or previous_tag in (tag - 1, tag)
