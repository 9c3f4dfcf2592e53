"""The rows that the search index stores for a document, so that lists and searches need not load it."""

from collections import Counter
from typing import NamedTuple

from eventnest.core.documents.document import Document, Event
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.polarity import compute_polarities
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.grounding.lexicon import MAX_KEY_LENGTH, normalize_name
from eventnest.core.review.state import EventStatus, Review
from eventnest.core.statements.links import Link, derive_links


class DocumentSummary(NamedTuple):
    """The counts in the document list.

    `event_count` excludes rejected events and near misses. `pending_count` counts undecided suggestions.
    `has_stale_sentences` is true if a sentence needs a new prediction.
    """

    sentence_count: int
    finished_count: int
    event_count: int
    pending_count: int
    unsure_count: int
    has_stale_sentences: bool


class EventIndexRow(NamedTuple):
    """One event. `start` and `end` delimit its sentence.

    `is_negated` is true if the event or a nested event is negated. `signature` is from
    `build_event_signature`. `entity_tags` concatenates `format_entity_tag` of the normalized name and the
    database ID of each entity in the event, at any depth.
    """

    event_id: str
    sentence_index: int
    start: int
    end: int
    type: str
    status: str
    score: float | None
    is_unsure: bool
    is_negated: bool
    description: str
    signature: str
    entity_tags: str
    links: list[Link] | None


class DocumentIndex(NamedTuple):
    """`entities` has the (normalized name, database ID) pair of each given entity."""

    summary: DocumentSummary
    event_rows: list[EventIndexRow]
    entities: set[tuple[str, str]]


def format_entity_tag(key: str) -> str:
    """Delimit `key` with spaces for a substring search. A normalized name contains no whitespace."""
    return f" {key} "


def build_event_signature(document: Document, event: Event) -> str:
    """Return a string that is equal for similar events: same type, trigger text, roles and argument types."""
    arguments = sorted(f"{role}:{type}" for role, type in document.get_argument_types(event))
    return " ".join([event.type, normalize_name(document.anchor(event.id).text), *arguments])[:MAX_KEY_LENGTH]


def build_document_index(review: Review, schema: Schema) -> DocumentIndex:
    rows = _build_event_rows(review, schema)
    status_counts = Counter(row.status for row in rows)
    summary = DocumentSummary(
        len(review.sentences),
        len(review.finished),
        len(rows) - status_counts[EventStatus.REJECTED],
        status_counts[EventStatus.SUGGESTED],
        sum(row.is_unsure for row in rows),
        bool(review.stale_sentences),
    )
    entities = {
        (normalize_name(entity.text), review.visible_document.get_reference_value(entity.id))
        for entity in review.document.given_entities
    }
    return DocumentIndex(summary, rows, entities)


def _build_event_rows(review: Review, schema: Schema) -> list[EventIndexRow]:
    """Return a row for each event that has a status other than near miss, nested events first."""
    document = review.visible_document
    descriptions = verbalize_events(document, schema)
    polarities = compute_polarities(document)
    links = derive_links(document)
    search_keys = {
        entity.id: {
            normalize_name(name) for name in (entity.text, document.get_reference_value(entity.id)) if name
        }
        for entity in document.given_entities
    }
    rows = []
    for event in sort_topologically(document.events):
        search_keys[event.id] = set().union(*(search_keys.get(a.target, ()) for a in event.arguments))
        status = review.statuses.get(event.id)
        if status in (None, EventStatus.NEAR_MISS):
            continue
        sentence_index = review.get_sentence_index(event.id)
        rows.append(
            EventIndexRow(
                event.id,
                sentence_index,
                *review.sentences[sentence_index],
                event.type,
                str(status),
                event.score,
                review.is_unsure(event.id),
                polarities[event.id].contains_negation,
                descriptions[event.id],
                build_event_signature(document, event),
                "".join(map(format_entity_tag, sorted(search_keys[event.id]))),
                links[event.id],
            )
        )
    return rows
