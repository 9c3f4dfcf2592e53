"""An engine's output: events as trees of phrases and entities, without annotation IDs."""

from collections.abc import Callable
from typing import NamedTuple

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.nesting import sort_topologically

# The maximum nesting depth of a predicted event.
MAX_DEPTH = 5


class Phrase(NamedTuple):
    """Typed input text. `spans` has each of its occurrences, and restoration selects one."""

    type: str
    spans: tuple[Span, ...]


class EntityCandidates(NamedTuple):
    """A given entity. `candidates` has the mentions with its name, and restoration selects one."""

    candidates: tuple[Mention, ...]


class EventTree(NamedTuple):
    """An event. `score` ignores sites and flags, and never exceeds the score of a nested event."""

    trigger: Phrase
    arguments: tuple[tuple[str, ArgumentValue], ...]
    flags: tuple[str, ...]
    score: float
    # The names of the ensemble members that score the event below their thresholds.
    dissent: tuple[str, ...] = ()


type ArgumentValue = EventTree | Phrase | EntityCandidates


def _build_phrase(phrase_type: str, span: Span) -> Phrase:
    return Phrase(phrase_type, (span,))


def build_event_trees(
    document: Document, build_phrase: Callable[[str, Span], Phrase] = _build_phrase
) -> dict[str, EventTree]:
    """Return the events of `document` by ID, nested ones first. An event without a score gets 1.0."""
    trees: dict[str, EventTree] = {}

    def build_value(target_id: str) -> ArgumentValue:
        if target_id in trees:
            return trees[target_id]
        mention = document.mentions[target_id]
        return EntityCandidates((mention,)) if mention.given else build_phrase(mention.type, mention.span)

    for event in sort_topologically(document.events):
        trigger = build_phrase(event.type, document.mentions[event.trigger].span)
        arguments = tuple(
            (argument.base_role, build_value(argument.target))
            for argument in sorted(event.arguments, key=lambda argument: argument.number)
        )
        score = 1.0 if event.score is None else event.score
        trees[event.id] = EventTree(trigger, arguments, document.flags(event.id), score, event.dissent)
    return trees
