"""DuEE's JSON Lines of flat events."""

from typing import Any

from eventnest.core.documents.conventions import ALIAS
from eventnest.core.documents.document import Argument, Document, Event, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ValidationError
from eventnest.core.formats import duee_schema
from eventnest.core.formats.interfaces import Reader, SingleFileFormat
from eventnest.core.formats.provenance import apply_provenance, format_provenance
from eventnest.core.formats.records.builder import DocumentBuilder
from eventnest.core.formats.records.json_stream import JsonObject, format_json_line, scan_json


def _is_record(value: JsonObject) -> bool:
    return "text" in value and "event_list" in value


def _find_span(text: str, mention_text: str, start: int | None) -> Span:
    """A missing or incorrect `start` is tolerated if `mention_text` occurs exactly once in `text`."""
    if start is None or start < 0 or not text.startswith(mention_text, start):
        if not mention_text or text.count(mention_text) != 1:
            raise ValidationError(
                f"the record expects {mention_text[:200]!r} at index {start}, but the text differs there"
            )
        start = text.index(mention_text)
    return Span(start, start + len(mention_text))


def _parse_record(record: JsonObject, default_name: str, schema: Schema | None) -> Document:
    builder = DocumentBuilder(str(record.get("id") or default_name), record["text"], schema)
    for index, event in enumerate(record["event_list"] or ()):
        arguments = []
        for argument in event["arguments"]:
            span = _find_span(builder.text, argument["argument"], argument.get("argument_start_index"))
            builder.add_entity(span, duee_schema.ARGUMENT_TYPE, [span], is_given=False)
            for alias in argument.get("alias") or ():
                builder.add_alias(span, alias)
            arguments.append((argument["role"], span))
        trigger_span = _find_span(builder.text, event["trigger"], event.get("trigger_start_index"))
        flags, event_class = event.get("flags", ()), event.get("class", "")
        builder.add_event(index, event["event_type"], [trigger_span], arguments, flags, tail=event_class)
    return apply_provenance(builder.build_document(is_annotated=True), record)


def _format_argument(document: Document, argument: Argument) -> dict[str, Any]:
    """An argument that is an event is written as its trigger."""
    start, end = document.anchor(argument.target).span
    aliases = (note.tail for note in document.get_referrers(argument.target) if note.type == ALIAS)
    return {
        "argument_start_index": start,
        "role": argument.base_role,
        "argument": document.text[start:end],
        "alias": list(dict.fromkeys(aliases)),
    }


def _format_event(document: Document, event: Event) -> dict[str, Any]:
    """`flags`, such as negation, is an extension of the format."""
    start, end = document.anchor(event.id).span
    flags = document.flags(event.id)
    return {
        "event_type": event.type,
        "trigger": document.text[start:end],
        "trigger_start_index": start,
        "arguments": [_format_argument(document, argument) for argument in event.arguments],
        "class": event.tail or duee_schema.get_event_class(event.type),
    } | ({"flags": flags} if flags else {})


def _format_record(document: Document, schema: Schema | None) -> str:
    record: dict[str, Any] = {"text": document.text, "id": document.name}
    if document.annotated:
        record["event_list"] = [_format_event(document, event) for event in document.events]
    return format_json_line(record | format_provenance(document))


def _format_schema_files(schema: Schema) -> dict[str, str]:
    return {duee_schema.FILE_NAME: duee_schema.format_schema(schema)}


READER = Reader(scanner=scan_json, markers=("text",), detector=_is_record, parser=_parse_record)
WRITER = SingleFileFormat(
    suffixes=(".duee.json",), format_record=_format_record, schema_formatter=_format_schema_files
)
