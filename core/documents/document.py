"""Immutable text with entities and events over character offsets."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from eventnest.core.documents.conventions import ALIAS
from eventnest.core.errors import ValidationError

# The characters at which str.splitlines splits.
LINE_BREAKS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_TRIMMED_LINE = re.compile(rf"\S(?:[^{LINE_BREAKS}]*\S)?")
_DIGITS = "0123456789"
_html_renderer: Callable[[Document], str] | None = None


class Span(NamedTuple):
    """A range of code point offsets. `end` is exclusive."""

    start: int
    end: int

    def contains_span(self, other: Span) -> bool:
        return self.start <= other.start and other.end <= self.end

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def get_distance(self, other: Span) -> int:
        """Return the number of characters between the spans, or 0 if they touch or overlap."""
        return max(self.start - other.end, other.start - self.end, 0)


class Argument(NamedTuple):
    """A role with its optional number, such as `Theme2`, and the ID of an entity or event."""

    role: str
    target: str

    @property
    def base_role(self) -> str:
        """The role without its number."""
        return self.role.rstrip(_DIGITS) or self.role

    @property
    def number(self) -> int:
        """The suffix of `role` that pairs `Site2` with `Theme2`. It is 1 if there is no suffix."""
        return int(self.role[len(self.base_role) :] or 1)


@dataclass(frozen=True, slots=True)
class Annotation:
    """One standoff line.

    `given` is true for input annotations, which belong in the .a1 file. `tail` is the free text after the
    last tab.
    """

    id: str
    type: str
    given: bool = field(default=False, kw_only=True)
    tail: str = field(default="", kw_only=True)

    @property
    def references(self) -> tuple[str, ...]:
        """The IDs of the annotations that this one directly depends on."""
        return ()


@dataclass(frozen=True, slots=True)
class Mention(Annotation):
    """An entity or a trigger. `text` is the text of its fragments, joined by spaces."""

    fragments: tuple[Span, ...]
    text: str

    @property
    def span(self) -> Span:
        """The smallest span that covers all fragments."""
        if len(self.fragments) == 1:
            return self.fragments[0]
        return Span(min(f.start for f in self.fragments), max(f.end for f in self.fragments))

    @property
    def normalized_text(self) -> str:
        """`text` with each run of whitespace replaced by one space."""
        return " ".join(self.text.split())

    @classmethod
    def from_span(cls, text: str, span: Span, id: str, type: str, *, given: bool = False) -> Mention:
        """Create a mention with one trimmed fragment for each line of `text` in `span`.

        Raise `ValidationError` if `span` is out of range or contains only whitespace.
        """
        if not 0 <= span.start < span.end <= len(text):
            raise ValidationError(
                f"{span.start} {span.end} is not a span in a text of {len(text)} characters"
            )
        fragments = tuple(Span(*line.span()) for line in _TRIMMED_LINE.finditer(text, *span))
        if not fragments:
            raise ValidationError(f"the span {span.start} {span.end} contains only white space")
        return cls(id, type, fragments, get_covered_text(text, fragments), given=given)


@dataclass(frozen=True, slots=True)
class Event(Annotation):
    """An event. `trigger` is the ID of a mention.

    `score` is a model's confidence, from 0 to 1. `dissent` names the members of an ensemble that would
    not propose the event.
    """

    trigger: str
    arguments: tuple[Argument, ...] = ()
    score: float | None = None
    dissent: tuple[str, ...] = ()

    @property
    def references(self) -> tuple[str, ...]:
        return (self.trigger, *(argument.target for argument in self.arguments))


@dataclass(frozen=True, slots=True)
class Attribute(Annotation):
    """An M or A line on the annotation `target`. One without a `value` is a flag, such as Negation."""

    target: str
    value: str = ""

    @property
    def references(self) -> tuple[str, ...]:
        return (self.target,)


@dataclass(frozen=True, slots=True)
class Note(Attribute):
    """A note (a # line) or a database reference (an N line)."""


@dataclass(frozen=True, slots=True)
class Relation(Annotation):
    """An R line: arguments without a trigger."""

    arguments: tuple[Argument, ...]

    @property
    def references(self) -> tuple[str, ...]:
        return tuple(argument.target for argument in self.arguments)


@dataclass(frozen=True, slots=True)
class Equiv(Annotation):
    """A set of mentions of the same entity. Its ID is always `*`."""

    members: tuple[str, ...]

    @property
    def references(self) -> tuple[str, ...]:
        return self.members


@dataclass(frozen=True, slots=True)
class UnknownAnnotation(Annotation):
    """A line that is preserved but not interpreted. `tail` is everything after its ID."""


@dataclass(frozen=True)
class Document:
    """A text and its annotations, in the order of their lines.

    `annotated` is false if the text has not been annotated for events, as when the .a2 file is missing.
    `finished` lists the spans that are gold, or is None if the whole text is.
    `has_complete_entities` is true if no given entity is missing, as when the .a1 file exists but is empty.
    `predicted` is true for the unreviewed output of a model, in which no span is finished.
    """

    name: str
    text: str
    annotations: tuple[Annotation, ...] = ()
    annotated: bool = False
    finished: tuple[Span, ...] | None = None
    has_complete_entities: bool = field(default=False, compare=False)
    predicted: bool = field(default=False, compare=False, repr=False)

    @cached_property
    def by_id(self) -> dict[str, Annotation]:
        return {a.id: a for a in self.annotations if not isinstance(a, Equiv)}

    def __getitem__(self, id: str) -> Annotation:
        return self.by_id[id]

    def get_annotations[A: Annotation](self, annotation_class: type[A]) -> tuple[A, ...]:
        """Return the instances of `annotation_class`, excluding instances of its subclasses."""
        return tuple(a for a in self.annotations if type(a) is annotation_class)

    @cached_property
    def mentions(self) -> dict[str, Mention]:
        return {mention.id: mention for mention in self.get_annotations(Mention)}

    @cached_property
    def events(self) -> tuple[Event, ...]:
        return self.get_annotations(Event)

    @cached_property
    def entities(self) -> tuple[Mention, ...]:
        """Every mention that is not a trigger."""
        trigger_ids = {event.trigger for event in self.events}
        return tuple(mention for mention in self.mentions.values() if mention.id not in trigger_ids)

    @cached_property
    def given_entities(self) -> tuple[Mention, ...]:
        return tuple(entity for entity in self.entities if entity.given)

    def anchor(self, id: str) -> Mention:
        """Return the mention `id`, or the trigger of the event `id`."""
        annotation = self[id]
        return self.mentions[annotation.trigger if isinstance(annotation, Event) else id]

    def get_events_in(self, span: Span) -> list[Event]:
        """Return the events whose trigger is inside `span`, in text order."""
        entries = self._events_by_position
        first, last = (bisect_left(entries, offset, key=lambda entry: entry[0].start) for offset in span)
        return [event for trigger_span, event in entries[first:last] if span.contains_span(trigger_span)]

    @cached_property
    def _events_by_position(self) -> list[tuple[Span, Event]]:
        entries = ((self.anchor(event.id).span, event) for event in self.events)
        return sorted(entries, key=lambda entry: entry[0])

    def get_argument_types(self, event: Event) -> list[tuple[str, str]]:
        """Return the base role and the target's type for each argument of `event`."""
        return [(argument.base_role, self[argument.target].type) for argument in event.arguments]

    def get_referrers(self, id: str) -> list[Annotation]:
        """Return the annotations that refer directly to `id`."""
        return self._referrers.get(id, [])

    def get_note(self, id: str) -> Note | None:
        """Return the first # line on `id` that is not an alias."""
        notes = (a for a in self.get_referrers(id) if isinstance(a, Note) and a.id[0] == "#")
        return next((note for note in notes if note.type != ALIAS), None)

    def get_reference(self, id: str) -> Note | None:
        """Return the N line that gives the entity `id` its database ID."""
        return next((a for a in self.get_referrers(id) if isinstance(a, Note) and a.id[0] == "N"), None)

    def get_reference_value(self, id: str) -> str:
        """Return the database ID of the entity `id`, or "" if it has none."""
        reference = self.get_reference(id)
        return reference.value if reference else ""

    def flags(self, id: str) -> tuple[str, ...]:
        """Return the types of the valueless attributes of `id`, such as `Negation`."""
        return tuple(
            dict.fromkeys(a.type for a in self.get_referrers(id) if type(a) is Attribute and not a.value)
        )

    @cached_property
    def _referrers(self) -> dict[str, list[Annotation]]:
        referrers = defaultdict(list)
        for annotation in self.annotations:
            for id in annotation.references:
                referrers[id].append(annotation)
        return dict(referrers)

    def get_dependents(self, ids: Iterable[str]) -> set[str]:
        """Return the IDs of the annotations that refer to `ids`, transitively. Equivs are excluded."""
        dependent_ids: set[str] = set()
        stack = list(ids)
        while stack:
            for referrer in self.get_referrers(stack.pop()):
                if referrer.id not in dependent_ids and not isinstance(referrer, Equiv):
                    dependent_ids.add(referrer.id)
                    stack.append(referrer.id)
        return dependent_ids

    def drop_annotations(self, ids: Iterable[str]) -> Document:
        """Return a copy without `ids`, their dependents, and the triggers and sites that only they used."""
        dropped_ids = set(ids)
        if not dropped_ids:
            return self
        dropped_ids |= self.get_dependents(dropped_ids)
        dropped_ids |= {
            id
            for id, referrers in self._referrers.items()
            if id in self.mentions
            and not self[id].given
            and any(isinstance(referrer, Event) for referrer in referrers)
            and all(referrer.id in dropped_ids or isinstance(referrer, Attribute) for referrer in referrers)
        }
        dropped_ids |= self.get_dependents(dropped_ids)
        return replace(self, annotations=tuple(self._iterate_remaining(dropped_ids)))

    def _iterate_remaining(self, dropped_ids: set[str]) -> Iterator[Annotation]:
        for annotation in self.annotations:
            if isinstance(annotation, Equiv) and dropped_ids.intersection(annotation.members):
                members = tuple(id for id in annotation.members if id not in dropped_ids)
                if len(members) > 1:
                    yield replace(annotation, members=members)
            elif annotation.id not in dropped_ids:
                yield annotation

    def restrict_to_spans(self, spans: Iterable[Span] | None) -> Document:
        """Keep given entities, and other annotations only if entirely inside `spans`. None keeps all."""
        if spans is None:
            return self
        mask = build_span_mask(len(self.text), spans)
        outside_ids = {
            mention.id
            for mention in self.mentions.values()
            if any(0 in mask[start:end] for start, end in mention.fragments)
        }
        event_ids = {event.id for event in self.events if outside_ids.intersection(event.references)}
        return self.drop_annotations(event_ids | {id for id in outside_ids if not self[id].given})

    def strip_events(self) -> Document:
        """Return the input for a model: the text and the given annotations, without events."""
        stripped = self.drop_annotations(
            a.id for a in self.by_id.values() if not a.given or isinstance(a, Event)
        )
        given_annotations = tuple(annotation for annotation in stripped.annotations if annotation.given)
        return Document(
            self.name, self.text, given_annotations, has_complete_entities=self.has_complete_entities
        )

    def mark_predicted(self) -> Document:
        return replace(self, predicted=True, finished=())

    def accept_predictions(self) -> Document:
        """Return a prediction as if it were gold, for training on it. Other documents are unchanged."""
        return replace(self, predicted=False, finished=None) if self.predicted else self

    def lacks_entities(self, types: Iterable[str]) -> bool:
        """Return whether the text has yet to be annotated for entities of `types`."""
        return not self.has_complete_entities and {entity.type for entity in self.given_entities}.isdisjoint(
            types
        )

    def _repr_html_(self) -> str | None:
        """Render the document in a notebook. None makes IPython fall back to `repr`."""
        return _html_renderer(self) if _html_renderer else None


def register_html_renderer(renderer: Callable[[Document], str]) -> None:
    """Set the function that displays a `Document` in notebooks. Rendering is in a higher layer."""
    global _html_renderer
    _html_renderer = renderer


class IdAllocator:
    """Allocates, for each one-character prefix, IDs with numbers above those in `used_ids`."""

    def __init__(self, used_ids: Iterable[str]) -> None:
        self._max_numbers: dict[str, int] = defaultdict(int)
        for id in used_ids:
            if match := re.match(r"(\D)(\d{1,18})", id):
                self._max_numbers[match[1]] = max(self._max_numbers[match[1]], int(match[2]))

    def allocate(self, prefix: str) -> str:
        self._max_numbers[prefix] += 1
        return f"{prefix}{self._max_numbers[prefix]}"


def remap_references(annotation: Annotation, id_map: Mapping[str, str]) -> Annotation:
    """Return `annotation` with each referenced ID replaced through `id_map`. Its own ID is unchanged."""

    def remap_arguments(arguments: Iterable[Argument]) -> tuple[Argument, ...]:
        return tuple(Argument(role, id_map[target]) for role, target in arguments)

    match annotation:
        case Event():
            return replace(
                annotation,
                trigger=id_map[annotation.trigger],
                arguments=remap_arguments(annotation.arguments),
            )
        case Relation():
            return replace(annotation, arguments=remap_arguments(annotation.arguments))
        case Attribute():
            return replace(annotation, target=id_map[annotation.target])
        case Equiv():
            return replace(annotation, members=tuple(id_map[member] for member in annotation.members))
    return annotation


def get_covered_text(text: str, fragments: Iterable[Span]) -> str:
    return " ".join(text[start:end] for start, end in fragments)


def build_span_mask(length: int, spans: Iterable[Span]) -> bytearray:
    """Return `length` bytes that are 1 at each offset inside one of `spans`, and 0 elsewhere."""
    mask = bytearray(length)
    for start, end in spans:
        mask[start:end] = b"\1" * (end - start)
    return mask
