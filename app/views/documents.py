"""The Documents page: importing, listing and exporting a project's documents."""

from collections.abc import Callable

import streamlit as st

from eventnest.app.components.downloads import build_export_zip, show_download_button
from eventnest.app.components.pagination import paginate_items
from eventnest.app.components.rows import Row, show_rows
from eventnest.app.components.upload import show_upload_forms
from eventnest.app.state import session
from eventnest.core.curation.access import Permission
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.teams.adjudication import count_gold, describe_disputes
from eventnest.core.formats.registry import list_output_formats
from eventnest.core.plural import format_count
from eventnest.core.review.index_rows import DocumentSummary
from eventnest.core.store.search_index import DocumentListEntry

PAGE_SIZE = 50
FILTERS: dict[str, Callable[[DocumentSummary], bool]] = {
    "All": lambda summary: True,
    "Not started": lambda summary: summary.finished_count == 0 < summary.sentence_count,
    "Under way": lambda summary: 0 < summary.finished_count < summary.sentence_count,
    "Finished": lambda summary: summary.finished_count == summary.sentence_count,
    "Unsure": lambda summary: summary.unsure_count > 0,
}


def show_scope_selector() -> None:
    """Let a lead switch between the project's documents and the lead's assigned versions."""
    is_assigned_scope = bool(project.scope.curator)
    labels = ["The project's documents", "Assigned to me"]
    selected_label = st.segmented_control(
        "Work on",
        labels,
        default=labels[is_assigned_scope],
        required=True,
        key=f"scope {project.id} {is_assigned_scope}",
    )
    if selected_label != labels[is_assigned_scope]:
        session.select_project(project.id, not is_assigned_scope)
        st.rerun()


def show_export_menu() -> None:
    formats = list_output_formats()
    format_name = st.radio("Format", list(formats), horizontal=True, width=360)
    st.caption(formats[format_name].description)
    gold_counts = count_gold(project)
    st.caption(f"Finished text is gold. {gold_counts.document_count:,} of the documents have some.")
    if gold_counts.disputed:
        st.warning(describe_disputes(gold_counts.disputed), width=360)
    if gold_counts.document_count:
        show_download_button(
            "Finished text",
            lambda: build_export_zip(project, format_name, is_draft=False),
            "corpus.zip",
            is_primary=True,
        )
    show_download_button(
        "Everything, as a draft",
        lambda: build_export_zip(project, format_name, is_draft=True),
        "corpus.draft.zip",
    )


def build_document_row(entry: DocumentListEntry) -> Row:
    summary = entry.summary
    notes = [
        "not read by the model yet"
        if summary.has_stale_sentences and not summary.event_count
        else format_count(summary.event_count, "event"),
        f"{summary.pending_count:,} to review" if summary.pending_count else "",
        f"{summary.unsure_count:,} unsure" if summary.unsure_count else "",
        f"{summary.finished_count:,} of {format_count(summary.sentence_count, 'sentence')}",
    ]
    finished_fraction = summary.finished_count / summary.sentence_count if summary.sentence_count else 1
    return Row(entry.id, entry.name, " · ".join(filter(None, notes)), progress=finished_fraction)


project = session.get_current_project()
with st.container(key="narrow"):
    if project.has_permission(Permission.MANAGE) and (
        project.scope.curator or session.has_assigned_documents(project.id)
    ):
        show_scope_selector()
    if not project.scope.curator:
        show_upload_forms(project)

    catalog = Catalog(project)
    all_entries = catalog.list_documents()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.subheader(format_count(len(all_entries), "document"), anchor=False, width="stretch")
        menu = st.popover("Export", icon=":material/download:", disabled=not all_entries, on_change="rerun")
        if menu.open:
            with menu:
                show_export_menu()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Search", placeholder="Words of the name or the text")
        matches_filter = FILTERS[st.segmented_control("Show", list(FILTERS), default="All") or "All"]
    searched_entries = catalog.list_documents(query) if query.strip() else all_entries
    matching_entries = [entry for entry in searched_entries if matches_filter(entry.summary)]
    with paginate_items(matching_entries, PAGE_SIZE) as page_entries:
        show_rows([build_document_row(entry) for entry in page_entries], "documents")
        if all_entries and not matching_entries:
            st.caption("No document matches.")
