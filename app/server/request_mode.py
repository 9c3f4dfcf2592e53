"""The server mode of the current request."""

import streamlit as st

from eventnest.app.server.mode import ServerMode, resolve_mode

_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")


def get_server_mode() -> ServerMode:
    """A request that came through a reverse proxy is never in SOLO mode."""
    is_proxied = any(header in st.context.headers for header in _PROXY_HEADERS)
    return resolve_mode(st.get_option("server.address"), is_proxied)
