"""The editor component. It receives its document, and sends its actions, through the transport.

To add an editor action, add a command to commands.js. If it edits one document, add an operation to
core/curation/operations.py; for anything else that needs the server, add a handler to handlers.py.
"""

import streamlit as st

from eventnest.app.components import read_assets, read_bundle
from eventnest.app.components.graph import render_graph_page
from eventnest.core import rendering

_editor_component = st.components.v2.component(
    "event_editor",
    css=read_assets("theme.css") + rendering.read_assets("arcs.css") + read_assets("editor/editor.css"),
    js=read_bundle("editor"),
)


def show_editor() -> None:
    _editor_component(key="event-editor", data={"graphPageHtml": render_graph_page("events")})
