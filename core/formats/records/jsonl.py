"""eventnest's JSON Lines: a line for each document, with its entities and events."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from eventnest.core.documents.document import Document, Event, Mention, Span
from eventnest.core.documents.polarity import compute_polarities
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.interfaces import Reader, SingleFileFormat
from eventnest.core.formats.records.builder import DocumentBuilder
from eventnest.core.formats.records.entity_types import GIVEN_KEY, format_given_key
from eventnest.core.formats.records.json_stream import JsonObject, format_json_line, scan_json
from eventnest.core.formats.records.status import apply_status, format_status


def _format_mention(mention: Mention) -> dict[str, Any]:
    return {"text": mention.text, "spans": [list(fragment) for fragment in mention.fragments]}


def build_record(document: Document) -> dict[str, Any]:
    """Return the JSON object of `document`, which is also its row in Parquet."""
    polarities = compute_polarities(document)

    def format_entity(entity: Mention) -> dict[str, Any]:
        reference = document.get_reference(entity.id)
        return {
            "id": entity.id,
            "type": entity.type,
            **_format_mention(entity),
            "reference": reference and reference.value,
            **format_given_key(document, entity),
        }

    def format_event(event: Event) -> dict[str, Any]:
        return {
            "id": event.id,
            "type": event.type,
            "trigger": _format_mention(document.anchor(event.id)),
            "arguments": [{"role": role, "target": target} for role, target in event.arguments],
            "flags": list(document.flags(event.id)),
            "polarity": polarities[event.id].value,
            "score": None if event.score is None else round(event.score, 3),
        }

    return {
        "name": document.name,
        "text": document.text,
        "entities": list(map(format_entity, document.entities)),
        "events": list(map(format_event, document.events)) if document.annotated else None,
        **format_status(document, has_event_list=True),
    }


def format_record(document: Document, schema: Schema | None = None) -> str:
    return format_json_line(build_record(document))


@contextmanager
def open_shard(path: Path) -> Iterator[Callable[[Document], object]]:
    with path.open("wb") as stream:
        yield lambda document: stream.write(format_record(document).encode())


def _is_record(value: JsonObject) -> bool:
    return "text" in value


def _parse_spans(mention: JsonObject) -> list[Span]:
    return [Span(int(start), int(end)) for start, end in mention["spans"]]


def _parse_record(record: JsonObject, default_name: str, schema: Schema | None) -> Document:
    name = str(record.get("name") or record.get("id") or default_name)
    builder = DocumentBuilder(name, record["text"], schema)
    for entity in record.get("entities") or ():
        builder.add_entity(
            entity.get("id"),
            entity["type"],
            _parse_spans(entity),
            expected_text=entity.get("text", ""),
            reference=entity.get("reference") or "",
            is_given=entity.get(GIVEN_KEY),
        )
    for event in record.get("events") or ():
        arguments = [(argument["role"], argument["target"]) for argument in event["arguments"]]
        trigger_spans = _parse_spans(event["trigger"])
        builder.add_event(event["id"], event["type"], trigger_spans, arguments, event.get("flags", ()))
    return apply_status(builder.build_document(is_annotated=record.get("events") is not None), record)


# Other JSON formats have a "text" key too, so this detector is tried last.
READER = Reader(scanner=scan_json, markers=("text",), detector=_is_record, priority=-1, parser=_parse_record)
WRITER = SingleFileFormat(suffixes=(".jsonl",), format_record=format_record)
