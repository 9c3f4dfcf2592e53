"""The stored JSON of annotations and decisions.

An annotation is [standoff line, given], followed by score and dissent if it is an event.
A decision is [key, annotation], followed by the other fields of `Decision` in their order.
"""

from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from eventnest.core.documents.document import Annotation, Event
from eventnest.core.formats.standoff import format_line, parse_line
from eventnest.core.review.log import Changes, Decision


def convert_to_utc(timestamp: datetime) -> datetime:
    """Normalize a stored `timestamp`: SQLite returns naive UTC, and PostgreSQL the server's time zone."""
    return timestamp.astimezone(UTC) if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


def _encode_annotation(annotation: Annotation) -> list[Any]:
    event_values = [annotation.score, annotation.dissent] if isinstance(annotation, Event) else []
    return [format_line(annotation), annotation.given, *event_values]


def _decode_annotation(stored: list[Any], text: str) -> Annotation:
    line, is_given, *event_values = stored
    annotation = parse_line(line, text, is_given)
    if isinstance(annotation, Event):
        return replace(annotation, score=event_values[0], dissent=tuple(event_values[1]))
    return annotation


def encode_annotations(annotations: Iterable[Annotation]) -> list[list[Any]]:
    return [_encode_annotation(annotation) for annotation in annotations]


def decode_annotations(stored: Iterable[list[Any]], text: str) -> tuple[Annotation, ...]:
    return tuple(_decode_annotation(item, text) for item in stored)


def encode_changes(changes: Changes) -> dict[str, Any]:
    decisions = [
        [key, _encode_annotation(annotation), *values]
        for key, (annotation, *values) in changes.decisions.items()
    ]
    return {"decisions": decisions, "sentences": list(changes.sentences.items())}


def decode_changes(stored: dict[str, Any], text: str) -> Changes:
    decisions = {
        key: Decision(_decode_annotation(annotation, text), *values)
        for key, annotation, *values in stored["decisions"]
    }
    return Changes(decisions, dict(stored["sentences"]))
