"""The page for a user who is not admitted."""

import logging
from importlib.util import find_spec

import streamlit as st
from streamlit.errors import StreamlitAuthError

from eventnest.app.components import read_bundle
from eventnest.app.state.authentication import ModeRequiredError, get_auth_settings
from eventnest.core.curation.access import NotAdmittedError, SignInExpiredError

_attempt_tracker = st.components.v2.component("sign_in_attempt", js=read_bundle("sign_in_attempt"))


def track_sign_in_attempt(key: str, *, is_signed_in: bool) -> bool:
    """Return whether this tab has just returned from the OIDC provider without a valid sign-in."""
    state = _attempt_tracker(
        key=key, data={"signedIn": is_signed_in}, on_failed_change=lambda: None, height=0
    )
    return bool(state.get("failed"))


def show_sign_in_page(error: NotAdmittedError) -> None:
    needs_sign_in = isinstance(error, SignInExpiredError) or not str(error)
    with st.container(key="sign-in-page"):
        has_failed = track_sign_in_attempt("refused-attempt", is_signed_in=not needs_sign_in)
        st.title("eventnest", anchor=False)
        st.text(str(error) or "Sign in to curate with your team.")
        if isinstance(error, ModeRequiredError):
            return
        if isinstance(error, SignInExpiredError):
            st.caption("Edits that are not saved yet stay in this tab, and are saved once you sign in here.")
        if not needs_sign_in:
            st.button("Sign out", on_click=st.logout)
        elif st.button("Sign in", key="sign-in", type="primary"):
            _start_sign_in()
        if has_failed:
            st.error(
                "The sign-in did not complete: it was canceled, or the sign-in provider returned an error. "
                "Try again. If it fails again, the server's log has the cause."
            )


def _start_sign_in() -> None:
    if not _is_provider_available():
        st.error("The sign-in provider is unavailable. Try again later. The server's log has the cause.")
        return
    try:
        st.login()
    except StreamlitAuthError:
        st.error("Sign-in is not set up on this server. The manual's page on deployment says how.")


def _is_provider_available() -> bool:
    """Request the provider's metadata. If that fails in `st.login`, the browser gets a bare HTTP 400."""
    settings = get_auth_settings()
    if not (url := settings.get("server_metadata_url")) or not find_spec("authlib"):
        return True  # st.login reports the missing configuration
    from authlib.integrations.httpx_client import OAuth2Client  # type: ignore[import-untyped]

    try:
        with OAuth2Client(**settings.get("client_kwargs", {})) as client:
            client.request("GET", url, withhold_token=True).raise_for_status()
    except Exception as error:  # the class depends on the HTTP library that Authlib has selected
        logging.getLogger(__name__).warning("The request for %s failed: %r", url, error)
        return False
    return True
