"""The curation app: streamlit run app/main.py"""

import gc

import streamlit as st
from streamlit.navigation.page import StreamlitPage

from eventnest.app.components import read_assets
from eventnest.app.components.debounce import start_debounce_interval
from eventnest.app.components.errors import show_errors
from eventnest.app.components.page_header import show_page_header
from eventnest.app.components.sign_in_page import show_sign_in_page, track_sign_in_attempt
from eventnest.app.components.transport import run_transport
from eventnest.app.server.mode import ServerMode
from eventnest.app.server.offline import skip_address_lookups
from eventnest.app.server.request_mode import get_server_mode
from eventnest.app.state import authentication, session
from eventnest.app.state.workspace import get_database
from eventnest.core.curation.access import NotAdmittedError, Permission, list_users
from eventnest.core.errors import EventnestError

skip_address_lookups()
# At the default threshold, a long document triggers a full collection (200 ms) every few saves.
gc.set_threshold(50_000)
# Streamlit would download a named icon from the internet.
st.set_page_config(page_title="eventnest", page_icon=read_assets("icon.svg"), layout="wide")
st.html(f"<style>{read_assets('page.css')}</style>")


def create_pages(*titles: str) -> list[StreamlitPage]:
    return [st.Page(f"views/{title.lower()}.py", title=title) for title in titles]


def build_navigation(
    editor_page: StreamlitPage, permissions: frozenset[Permission]
) -> dict[str, list[StreamlitPage]]:
    """Return the pages by menu section. A page that is not listed cannot be opened by its URL either."""
    is_lead = Permission.SERVER in permissions
    main_pages = [
        editor_page,
        *create_pages("Documents", "Queue", "Explore", "Progress"),
        *(create_pages("Evaluate", "Retrain") if is_lead else []),
        *create_pages("Demo", "Project"),
    ]
    is_team_lead = is_lead and bool(list_users(get_database()))
    team_pages = create_pages("Assign", "Adjudicate", "People") if is_team_lead else []
    if get_server_mode() is ServerMode.TEAM:
        (team_pages or main_pages).append(st.Page(st.logout, title="Sign out", url_path="sign-out"))
    return {"": main_pages} | ({"Team": team_pages} if team_pages else {})


editor_page = st.Page(session.EDITOR_PAGE, title="Curate", default=True)
try:
    permissions = authentication.get_current_permissions()
    authentication.record_permissions(permissions)
    page = st.navigation(build_navigation(editor_page, permissions), position="top")
    with st.container(key="transport-container"):
        if get_server_mode() is ServerMode.TEAM:
            track_sign_in_attempt("admitted-attempt", is_signed_in=True)
        run_transport(session.get_current_document_id() if page.url_path == editor_page.url_path else None)
    show_page_header(page.url_path)
    page.run()
except NotAdmittedError as error:
    st.navigation([st.Page(lambda: None, title="Sign in")], position="hidden")
    show_sign_in_page(error)
except EventnestError as error:
    show_errors("This page cannot be shown.", error)
start_debounce_interval()
