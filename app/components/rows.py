"""A list of clickable rows, each of which refers to a document or an event."""

from collections.abc import Sequence
from typing import NamedTuple

import streamlit as st
from pydantic.alias_generators import to_camel

from eventnest.app.components import read_assets, read_bundle
from eventnest.app.state import session
from eventnest.core.store.search_index import SearchHit

_MAX_EVIDENCE_LENGTH = 600

_rows_component = st.components.v2.component(
    "rows", html='<div class="rows"></div>', css=read_assets("theme.css", "rows.css"), js=read_bundle("rows")
)


class Row(NamedTuple):
    """`note` is shown to the right of `title`, and `body` below it. `progress` is a fraction."""

    document_id: int
    title: str
    note: str
    body: str = ""
    event_id: str = ""
    progress: float | None = None


def select_row(rows: Sequence[Row], key: str) -> tuple[int, str] | None:
    """Show `rows`. If a click on one caused this rerun, return its `document_id` and `event_id`."""
    data = [{to_camel(field): value for field, value in row._asdict().items()} for row in rows]
    selection = _rows_component(key=key, data=data, on_selection_change=lambda: None).get("selection")
    return (selection["documentId"], selection["eventId"]) if selection else None


def show_rows(rows: Sequence[Row], key: str) -> None:
    """Show `rows`. A click opens the row's document and event in the editor."""
    if selection := select_row(rows, key):
        session.open_document(*selection)


def show_hits(hits: Sequence[SearchHit], key: str) -> None:
    show_rows([_build_hit_row(hit) for hit in hits], key)


def _build_hit_row(hit: SearchHit) -> Row:
    index_row = hit.row
    status = "unsure" if index_row.is_unsure else index_row.status
    score = "" if index_row.score is None else f"{index_row.score:.0%}"
    note = " · ".join(filter(None, [hit.document_name, status, score]))
    return Row(
        hit.document_id, index_row.description, note, hit.evidence[:_MAX_EVIDENCE_LENGTH], index_row.event_id
    )
