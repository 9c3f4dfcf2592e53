"""The record keys that mark a document as a prediction, or as gold only in its finished ranges."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from eventnest.core.documents.document import Document, Span
from eventnest.core.errors import ValidationError


def format_provenance(document: Document) -> dict[str, Any]:
    """Return the keys to add to the record of `document`. Gold has none."""
    if document.predicted:
        return {"predicted": True}
    return {} if document.finished is None else {"finished": [list(span) for span in document.finished]}


def apply_provenance(document: Document, record: Mapping[str, Any]) -> Document:
    """Invert `format_provenance`. Values of another type belong to another program, and are ignored."""
    if record.get("predicted") is True:
        return document.mark_predicted()
    if isinstance(ranges := record.get("finished"), list):
        return apply_finished_ranges(document, (Span(int(start), int(end)) for start, end in ranges))
    return document


def apply_finished_ranges(document: Document, ranges: Iterable[Span]) -> Document:
    finished = tuple(ranges)
    if not all(0 <= start <= end <= len(document.text) for start, end in finished):
        raise ValidationError(f"a finished range of {document.name} lies outside its text")
    return replace(document, finished=finished)


def is_draft(document: Document) -> bool:
    """Return whether `document` has annotations that are neither gold nor marked as predictions."""
    if document.predicted or document.finished is None:
        return False
    return not document.finished or document.restrict_to_spans(document.finished) != document
