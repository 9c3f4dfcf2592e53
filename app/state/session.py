"""The current project and document of a browser tab. Both are stored in the URL's query."""

from typing import NamedTuple, NoReturn

import streamlit as st

from eventnest.app.server.mode import ServerMode
from eventnest.app.server.request_mode import get_server_mode
from eventnest.app.state.authentication import get_current_permissions, get_current_user
from eventnest.app.state.workspace import get_database, get_workspace
from eventnest.core.curation.access import Permission
from eventnest.core.curation.project import Project
from eventnest.core.errors import NotFoundError

EDITOR_PAGE = "views/curate.py"
DOCUMENTS_PAGE = "views/documents.py"
_SELECTION_KEY = "selected project"
_DOCUMENT_KEY = "document"
# A longer number may overflow the database's integer columns.
_MAX_QUERY_DIGITS = 9


class _ProjectSelection(NamedTuple):
    project_id: int
    is_assigned_scope: bool

    def build_query(self) -> dict[str, str]:
        return {"project": str(self.project_id)} | ({"assigned": "1"} if self.is_assigned_scope else {})


def open_project(project_id: int, is_assigned_scope: bool) -> Project:
    """Open a project as the current user, with the user's assigned versions if `is_assigned_scope`.

    A user without `Permission.MANAGE` always gets the assigned versions.
    """
    is_assigned_scope = Permission.MANAGE not in get_current_permissions() or is_assigned_scope
    return get_workspace().get_project(project_id, get_current_user(), is_assigned_scope)


def _get_query_integer(name: str) -> int | None:
    value = st.query_params.get(name, "")
    return int(value) if value.isdecimal() and len(value) <= _MAX_QUERY_DIGITS else None


def _get_selection() -> _ProjectSelection:
    """Read the project from the URL, which survives Back, a new tab and a server restart.

    The URL has no project on the first visit, or if a link is followed before the page has finished loading.
    """
    project_ids = sorted(Project.list_projects(get_database()).values())
    selection: _ProjectSelection | None = st.session_state.get(_SELECTION_KEY)
    is_assigned_scope = _get_query_integer("assigned") == 1
    if "project" in st.query_params:
        project_id = _get_query_integer("project")
        if project_id is None or project_id not in project_ids:
            raise NotFoundError(
                f"there is no project with the ID {st.query_params['project'][:20]!r}; "
                "choose one on the Project page"
            )
        selection = _ProjectSelection(project_id, is_assigned_scope)
    elif not selection or selection.project_id not in project_ids:
        if Permission.MANAGE not in get_current_permissions():
            project_ids.sort(key=lambda project_id: not has_assigned_documents(project_id))
        selection = _ProjectSelection(project_ids[0], is_assigned_scope)
    st.session_state[_SELECTION_KEY] = selection
    return selection


def has_assigned_documents(project_id: int) -> bool:
    """Return whether a document of the project is assigned to the current user."""
    return open_project(project_id, is_assigned_scope=True).get_initial_document() is not None


def get_project_query() -> dict[str, str]:
    """Return the query parameters that every link from the current page must have."""
    return _get_selection().build_query()


def get_current_project() -> Project:
    """Return the selected project in the selected scope. A lead can switch to the assigned versions."""
    return open_project(*_get_selection())


def get_unscoped_project() -> Project:
    """Return the selected project, ignoring a lead's switch to the assigned versions."""
    return open_project(_get_selection().project_id, is_assigned_scope=False)


def select_project(project_id: int, is_assigned_scope: bool = False) -> None:
    st.query_params.from_dict(_ProjectSelection(project_id, is_assigned_scope).build_query())


def describe_storage_location(project: Project) -> str:
    """Only a user with `Permission.SERVER` sees the database's path or URL."""
    if get_server_mode() is ServerMode.DEMO:
        return "a throwaway workspace, deleted within 12 hours"
    return str(project.database) if project.has_permission(Permission.SERVER) else "the team's database"


def get_current_document_id() -> int | None:
    """Return the document in the URL, or else the last one opened or edited, which is put in the URL."""
    project = get_current_project()
    requested_id = _get_query_integer("document")
    for document_id in (requested_id, st.session_state.get(_DOCUMENT_KEY), project.get_initial_document()):
        if document_id is not None and project.has_document(document_id):
            st.session_state[_DOCUMENT_KEY] = document_id
            if requested_id != document_id or "project" not in st.query_params:
                st.query_params.update(get_project_query() | {"document": str(document_id)})
            return int(document_id)
    return None


def open_document(document_id: int, event_id: str = "") -> NoReturn:
    """Switch to the editor, with the event `event_id` selected."""
    query = get_project_query() | {"document": str(document_id)} | ({"event": event_id} if event_id else {})
    st.switch_page(EDITOR_PAGE, query_params=query)
