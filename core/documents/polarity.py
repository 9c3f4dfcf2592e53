"""Whether the text asserts an event. Negation and speculation also affect enclosing and nested events."""

from collections.abc import Container
from enum import StrEnum
from typing import NamedTuple

from eventnest.core.documents.conventions import NEGATION, SPECULATION
from eventnest.core.documents.document import Document, Event
from eventnest.core.documents.nesting import sort_topologically

# The word that each flag adds in front of an event's label, in display order.
FLAG_QUALIFIERS = {SPECULATION: "maybe", NEGATION: "not"}


class Polarity(StrEnum):
    """The `polarity` values of the output formats.

    An event is "about" a flagged event that is nested in it. It is "inside" a flagged event if it would
    otherwise be asserted, but none of the events that have it as an argument is.
    """

    ASSERTED = "asserted"
    NEGATED = "negated"
    SPECULATED = "speculated"
    ABOUT_NEGATED = "about a negated event"
    ABOUT_SPECULATED = "about a speculated event"
    INSIDE_NEGATED = "inside a negated event"
    INSIDE_SPECULATED = "inside a speculated event"

    @property
    def contains_negation(self) -> bool:
        """Whether the event or an event nested in it is negated."""
        return self in (Polarity.NEGATED, Polarity.ABOUT_NEGATED)


class Modality(NamedTuple):
    """The negation and speculation flags of one event. Unlike `Polarity`, it ignores other events."""

    is_negated: bool
    is_speculated: bool

    @classmethod
    def from_flags(cls, flags: Container[str]) -> Modality:
        return cls(NEGATION in flags, SPECULATION in flags)


def list_qualifiers(flags: Container[str]) -> list[str]:
    """Return the words that precede the label of an event with `flags`, such as ["maybe", "not"]."""
    return [qualifier for flag, qualifier in FLAG_QUALIFIERS.items() if flag in flags]


def compute_polarities(document: Document) -> dict[str, Polarity]:
    """Return the polarity of each event by ID. Negation takes precedence over speculation.

    In "A did not induce phosphorylation of B", the phosphorylation is `Polarity.INSIDE_NEGATED`.
    """
    events = sort_topologically(document.events)
    polarities: dict[str, Polarity] = {}
    for event in events:
        nested = {polarities[id] for id in event.references if id in polarities}
        polarities[event.id] = _combine_with_nested(Modality.from_flags(document.flags(event.id)), nested)
    for event in reversed(events):
        if polarities[event.id] is Polarity.ASSERTED:
            referrers = document.get_referrers(event.id)
            enclosing = {polarities[referrer.id] for referrer in referrers if isinstance(referrer, Event)}
            polarities[event.id] = _inherit_from_enclosing(enclosing)
    return polarities


def _combine_with_nested(modality: Modality, nested: set[Polarity]) -> Polarity:
    if modality.is_negated:
        return Polarity.NEGATED
    if any(polarity.contains_negation for polarity in nested):
        return Polarity.ABOUT_NEGATED
    if modality.is_speculated:
        return Polarity.SPECULATED
    return Polarity.ABOUT_SPECULATED if nested - {Polarity.ASSERTED} else Polarity.ASSERTED


def _inherit_from_enclosing(enclosing: set[Polarity]) -> Polarity:
    if not enclosing or Polarity.ASSERTED in enclosing:
        return Polarity.ASSERTED
    if Polarity.INSIDE_NEGATED in enclosing or any(polarity.contains_negation for polarity in enclosing):
        return Polarity.INSIDE_NEGATED
    return Polarity.INSIDE_SPECULATED
