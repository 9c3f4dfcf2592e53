"""The record keys for a document's status, which its annotations alone do not determine."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from eventnest.core.documents.document import Document
from eventnest.core.formats.provenance import apply_provenance, format_provenance

_EVENTS_ANNOTATED_KEY = "annotated"
_ENTITIES_ANNOTATED_KEY = "entities_annotated"


def format_status(document: Document, *, has_event_list: bool = False) -> dict[str, Any]:
    """Return the keys to add to the record of `document`.

    `has_event_list` is true for a format that distinguishes an empty list of events from none.
    """
    status = format_provenance(document)
    if document.annotated and not document.events and not has_event_list:
        status[_EVENTS_ANNOTATED_KEY] = True
    if document.has_complete_entities and not document.given_entities:
        status[_ENTITIES_ANNOTATED_KEY] = True
    return status


def apply_status(document: Document, record: Mapping[str, Any]) -> Document:
    """Invert `format_status`."""
    is_annotated = document.annotated or record.get(_EVENTS_ANNOTATED_KEY) is True
    has_complete_entities = record.get(_ENTITIES_ANNOTATED_KEY) is True
    return apply_provenance(
        replace(document, annotated=is_annotated, has_complete_entities=has_complete_entities), record
    )
