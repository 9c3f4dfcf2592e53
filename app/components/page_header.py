"""The header above every page: the project's name, and the count of documents without suggestions."""

from urllib.parse import urlencode

import streamlit as st

from eventnest.app.components import read_bundle
from eventnest.app.components.errors import show_errors
from eventnest.app.state import authentication, session
from eventnest.app.state.workspace import get_suggestion_worker
from eventnest.core.curation.project import Project
from eventnest.core.plural import format_count

_POLL_SECONDS = 2
# The pages that list or count the events of the whole project.
_AGGREGATE_PAGES = frozenset({"documents", "queue", "explore", "progress"})

_project_links = st.components.v2.component("project_links", js=read_bundle("project_links"))


def show_page_header(url_path: str) -> None:
    """Also schedules suggestions for the project's documents. `url_path` is empty for the editor."""
    project = session.get_current_project()
    project_name = project.settings.name
    st.set_page_config(page_title=f"{project_name} · eventnest")
    with st.container(key="project-links-container"):
        data = {
            "query": urlencode(session.get_project_query()),
            "isMissingFromUrl": "project" not in st.query_params,
        }
        _project_links(key="project-links", data=data, height=0)
    get_suggestion_worker().schedule(project)
    # The editor needs the window's height, and names the project in its footer.
    if not url_path and session.get_current_document_id() is not None:
        return
    with st.container(key="page-header"):
        with st.container(key="project-name"):
            st.text(f"Project: {project_name}")
        if url_path in _AGGREGATE_PAGES:
            _show_backlog_notice(session.get_unscoped_project() if url_path == "progress" else project)


def _show_backlog_notice(project: Project) -> None:
    status = get_suggestion_worker().get_status(project)
    if status.is_running:
        _show_backlog_progress(project)
    elif status.stale_count:
        with st.container(key="unread-notice"):
            show_errors(
                f"The model could not read {format_count(status.stale_count, 'document')}, "
                "so suggestions are missing here.",
                *status.errors,
            )
            if st.button("Try again", f"retry suggestions {project.id}"):
                get_suggestion_worker().retry(project)
                st.rerun()


@st.fragment(run_every=_POLL_SECONDS)
@authentication.guard_request
def _show_backlog_progress(project: Project) -> None:
    get_suggestion_worker().schedule(project)
    status = get_suggestion_worker().get_status(project)
    if not status.is_running:
        st.rerun()
    with st.container(key="unread-notice"):
        st.info(
            f"The model has not read {format_count(status.stale_count, 'document')} yet, so suggestions are "
            "missing here. It is reading in the background, and this page updates when it has finished."
        )
