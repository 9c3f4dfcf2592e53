"""The database and the background workers of the server. In DEMO mode each visitor has a database."""

import secrets
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from eventnest.app.server.mode import ServerMode
from eventnest.app.server.request_mode import get_server_mode
from eventnest.core.curation.access import User
from eventnest.core.curation.import_jobs import ImportJobs
from eventnest.core.curation.project import Project
from eventnest.core.curation.samples import create_sample_project
from eventnest.core.curation.suggestion_worker import SuggestionWorker
from eventnest.core.store.database import Database

VISITOR_COOKIE = "eventnest-visitor"
_MAX_VISITORS = 200
_PROJECT_CACHE_SIZE = 256


class Workspace:
    """A database and its open projects. A `Project` is reused, because it caches its loaded documents."""

    def __init__(self, is_temporary: bool) -> None:
        self._directory = TemporaryDirectory(prefix="eventnest-") if is_temporary else None
        self.database = Database(Path(self._directory.name) / "demo.db" if self._directory else None)
        self.get_project = lru_cache(_PROJECT_CACHE_SIZE)(self._open_project)
        create_sample_project(self.database)

    def _open_project(self, project_id: int, user: User, is_assigned_scope: bool) -> Project:
        return Project(self.database, project_id, user, is_assigned_scope)

    def close(self) -> None:
        self.database.close()
        if self._directory:
            self._directory.cleanup()


@st.cache_resource(show_spinner=False)
def get_suggestion_worker() -> SuggestionWorker:
    return SuggestionWorker()


@st.cache_resource(show_spinner=False)
def get_import_jobs() -> ImportJobs:
    return ImportJobs(get_suggestion_worker())


@st.cache_resource(show_spinner="Opening the database…")
def _get_shared_workspace() -> Workspace:
    """Also resumes the suggestions that an earlier process left unfinished, in every project."""
    workspace = Workspace(is_temporary=False)
    for project_id in Project.list_projects(workspace.database).values():
        get_suggestion_worker().schedule(Project(workspace.database, project_id))
    return workspace


@st.cache_resource(show_spinner=False, ttl="12h", max_entries=_MAX_VISITORS, on_release=Workspace.close)
def _get_visitor_workspace(visitor_token: str) -> Workspace:
    """`visitor_token` is only the cache key."""
    return Workspace(is_temporary=True)


def get_visitor_token() -> str | None:
    """Return the token of a demo visitor, or None in another mode.

    The browser stores it in `VISITOR_COOKIE`, so that a reload gets the same workspace.
    """
    if get_server_mode() is not ServerMode.DEMO:
        return None
    cookie = st.context.cookies.get(VISITOR_COOKIE, "")
    return str(st.session_state.setdefault("visitor", cookie if cookie.isalnum() else secrets.token_hex(16)))


def get_workspace() -> Workspace:
    token = get_visitor_token()
    return _get_visitor_workspace(token) if token else _get_shared_workspace()


def get_database() -> Database:
    return get_workspace().database
