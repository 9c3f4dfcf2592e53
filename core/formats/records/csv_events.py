"""A CSV row for each event, with its evidence sentence."""

import csv
import io
from collections.abc import Iterable
from dataclasses import replace

from eventnest.core.documents.conventions import CAUSE, THEME
from eventnest.core.documents.document import Document
from eventnest.core.documents.polarity import compute_polarities
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.sentences import find_sentence_span, split_sentences
from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.formats.input_files import BYTE_ORDER_MARK
from eventnest.core.formats.interfaces import SingleFileFormat
from eventnest.core.formats.schema_conf import load_built_in_schema

_COLUMNS = (
    *("document", "event", "reading", "polarity", "score", "type", "trigger", "start", "end"),
    *("theme", "theme_id", "cause", "cause_id", "other", "sentence"),
)
_ROLES_WITH_COLUMNS = (THEME, CAUSE)


def _format_cell(value: object) -> str:
    """Prefix a quote to text that a spreadsheet would evaluate as a formula."""
    text = " ".join(str(value).split())
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _format_rows(rows: Iterable[Iterable[object]]) -> str:
    stream = io.StringIO()
    csv.writer(stream).writerows(map(_format_cell, row) for row in rows)
    return stream.getvalue()


def _add_default_templates(schema: Schema | None) -> Schema:
    """A schema that is inferred, or written for brat, has no templates even for the default types."""
    default_schema = load_built_in_schema()
    if schema is None:
        return default_schema
    return replace(schema, verbalizations=default_schema.verbalizations | schema.verbalizations)


def _format_record(document: Document, schema: Schema | None) -> str:
    if not document.events:
        return ""
    descriptions = verbalize_events(document, _add_default_templates(schema))
    polarities = compute_polarities(document)
    sentences = split_sentences(document)

    def describe_target(id: str) -> str:
        return f"[{descriptions[id]}]" if id in descriptions else document.mentions[id].text

    def get_identifier(id: str) -> str:
        """Return the ID of an event, or the database ID of an entity."""
        return id if id in descriptions else document.get_reference_value(id)

    rows = []
    for event in sorted(document.events, key=lambda event: document.anchor(event.id).span):
        trigger = document.anchor(event.id)
        score = "" if event.score is None else f"{event.score:.3f}"
        row: list[object] = [
            document.name,
            event.id,
            descriptions[event.id],
            polarities[event.id].value,
            score,
        ]
        row += [event.type, trigger.text, *trigger.span]
        for role in _ROLES_WITH_COLUMNS:
            targets = [argument.target for argument in event.arguments if argument.base_role == role]
            identifiers = list(map(get_identifier, targets))
            row += [
                "; ".join(map(describe_target, targets)),
                "; ".join(identifiers) if any(identifiers) else "",
            ]
        other_arguments = (
            f"{argument.role}: {describe_target(argument.target)}"
            for argument in event.arguments
            if argument.base_role not in _ROLES_WITH_COLUMNS
        )
        start, end = find_sentence_span(sentences, trigger.span.start)
        rows.append([*row, "; ".join(other_arguments), document.text[start:end]])
    return _format_rows(rows)


# Without the byte order mark, Excel does not decode the file as UTF-8.
WRITER = SingleFileFormat(
    suffixes=(".csv",), format_record=_format_record, header=BYTE_ORDER_MARK + _format_rows([_COLUMNS])
)
