"""The Queue page: the undecided suggestions, least certain first."""

from contextlib import suppress

import streamlit as st

from eventnest.app.components.rows import show_hits
from eventnest.app.state import session
from eventnest.core.curation.bulk_edits import BulkEditor
from eventnest.core.curation.catalog import Catalog
from eventnest.core.errors import ConflictError
from eventnest.core.plural import format_count

MAX_SUGGESTIONS = 50


def show_last_bulk_rejection() -> None:
    """Show Undo and Redo buttons for the user's latest "Reject all like this"."""
    if not (rejection := BulkEditor(project).find_last_bulk_rejection()):
        return
    document_id, action, undo_entry = rejection
    with st.container(key="bulk-rejection", horizontal=True, vertical_alignment="center"):
        # Two fixed buttons: the second click of a double click hits a disabled one.
        is_undo_clicked = st.button("Undo", key=f"undo-{action.id}", shortcut="Z", disabled=bool(undo_entry))
        is_redo_clicked = st.button("Redo", key=f"redo-{action.id}", shortcut="Y", disabled=not undo_entry)
        entry = undo_entry or action
        st.text(f"{entry.timestamp:%Y-%m-%d %H:%M} UTC · {entry.label}", width="stretch")
    if is_undo_clicked or is_redo_clicked:
        with suppress(ConflictError):  # another tab has made the same change
            (project.undo_action if is_undo_clicked else project.redo_action)(document_id, action.id)
        st.rerun()


project = session.get_current_project()
catalog = Catalog(project)
with st.container(key="narrow"):
    st.subheader("Review queue", anchor=False)
    show_last_bulk_rejection()
    event_types = st.multiselect("Event types", list(project.schema.events), placeholder="All")
    suggestion_count, hits = catalog.get_queue(MAX_SUGGESTIONS, event_types)
    if hits:
        limit_note = f" These are the first {MAX_SUGGESTIONS}." if suggestion_count > MAX_SUGGESTIONS else ""
        st.caption(
            f"{format_count(suggestion_count, 'suggestion')} to review, least certain first.{limit_note} "
            "Click one to open it."
        )
        show_hits(hits, "queue")
    else:
        st.success("No suggestions are waiting.")
