"""The Assign page: assigning documents to curators, and withdrawing assignments."""

import math
from typing import NoReturn

import streamlit as st

from eventnest.app.components.debounce import accept_click
from eventnest.app.state import session
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.teams import assignment
from eventnest.core.curation.teams.assignment_overview import AssignmentOverview
from eventnest.core.plural import format_count
from eventnest.core.store.assignments import DocumentVersion
from eventnest.core.store.search_index import DocumentListEntry

MAX_ASSIGNEES_BY_FILTER = {"Unassigned": 0, "With one person at most": 1, "All": math.inf}


def show_document_filter() -> list[DocumentListEntry]:
    """Return the matching documents."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input("Search", placeholder="Words of the name or the text")
        filter_name = st.segmented_control(
            "Show", list(MAX_ASSIGNEES_BY_FILTER), default="Unassigned", required=True
        )
    return [
        entry
        for entry in Catalog(project).list_documents(query)
        if overview.count_assignees(entry.id) <= MAX_ASSIGNEES_BY_FILTER[filter_name]
    ]


def show_assignment_form(entries: list[DocumentListEntry]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        limit = st.number_input("The first", 0, value=None, placeholder="All", key="assign limit", width=140)
        document_ids = [entry.id for entry in entries[:limit]]
        emails = st.multiselect(
            "To", overview.listed_emails, placeholder="One person, or two to compare", key="assignees"
        )
        is_clicked = st.button(
            f"Assign {format_count(len(document_ids), 'document')}",
            f"assign {project.id}",
            type="primary",
            disabled=not (document_ids and emails),
        )
        if is_clicked and accept_click():
            assignment_count = assignment.assign_documents(project, document_ids, emails)
            rerun_with_message(f"Made {format_count(assignment_count, 'assignment')}.")


def show_document_table(entries: list[DocumentListEntry]) -> None:
    if not entries:
        st.caption("No document matches.")
        return
    # The table's toolbar floats over this line, and would otherwise cover the Assign button.
    st.caption(f"{format_count(len(entries), 'matching document')}, in the order in which they are assigned.")
    rows = [
        {
            "Document": entry.name,
            "Sentences": entry.summary.sentence_count,
            "Assigned to": ", ".join(map(describe_version, overview.get_versions(entry.id))),
        }
        for entry in entries
    ]
    st.dataframe(rows, hide_index=True)


def describe_version(version: DocumentVersion) -> str:
    suffix = ", closed" if overview.is_closed(version.curator) else ""
    return f"{version.curator} ({version.finished_count:,} finished{suffix})"


def show_withdrawal_form(assignees: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        email = st.selectbox("Take back what a person has not begun", assignees, None, placeholder="Choose")
        is_clicked = st.button("Take back", f"take back {project.id}", disabled=not email)
    if is_clicked and email:
        message = f"Took back {format_count(assignment.withdraw_assignments(project, email), 'document')}."
        if kept_count := len(assignment.open_curator_view(project, email).list_documents()):
            message += f" Kept {format_count(kept_count, 'version')} with decisions."
            if overview.is_closed(email):
                message += " A removed person's versions are closed, and Merge does not wait for them."
        rerun_with_message(message)


def rerun_with_message(message: str) -> NoReturn:
    results["message"] = message
    st.rerun()


project = session.get_unscoped_project()
overview = AssignmentOverview(project)
# A later click can interrupt the script at any access to st.session_state, but not at one to this dict.
results = st.session_state.setdefault("assignment results", {})
with st.container(key="narrow"):
    st.subheader("Assign", anchor=False)
    st.caption("Each person gets a version of their own, and does not see the others'.")
    if message := results.pop("message", None):
        st.success(message)
    matching_entries = show_document_filter()
    show_assignment_form(matching_entries)
    show_document_table(matching_entries)
    if assignees := overview.list_assignees():
        show_withdrawal_form(assignees)
