"""Authentication of each request."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import streamlit as st

from eventnest.app.server.mode import (
    MODE_REQUIRED_MESSAGE,
    VERIFICATION_SETTING,
    ServerMode,
    is_mode_explicit,
)
from eventnest.app.server.request_mode import get_server_mode
from eventnest.app.state.workspace import get_database
from eventnest.core.curation.access import (
    VISITOR,
    NotAdmittedError,
    Permission,
    SignInExpiredError,
    User,
    get_local_user,
    list_users,
    parse_user,
)
from eventnest.core.errors import StoreError, ValidationError

_PERMISSIONS_KEY = "rendered permissions"


class ModeRequiredError(NotAdmittedError):
    """The database lists users, and the server was started without a mode."""


def get_current_user() -> User:
    """Return the user of this request, or raise `NotAdmittedError`."""
    match get_server_mode():
        case ServerMode.DEMO:
            return VISITOR
        case ServerMode.SOLO:
            if not is_mode_explicit() and list_users(get_database()):
                raise ModeRequiredError(f"This server's database {MODE_REQUIRED_MESSAGE}.")
            return get_local_user()
    if not st.user.get("is_logged_in"):
        raise NotAdmittedError
    return _authenticate_user()


def _authenticate_user() -> User:
    """Validate the ID token's claims. Streamlit keeps them in a cookie for 30 days, whatever `exp` is."""
    expires_at = st.user.get("exp")
    if not isinstance(expires_at, int | float):
        raise SignInExpiredError
    try:
        user = parse_user(str(st.user.get("email") or ""))._replace(expires_at=expires_at)
    except ValidationError:
        raise NotAdmittedError("Your sign-in provider did not give your email address.") from None
    user.check_expiry()
    verified_claim = st.user.get("email_verified")
    if verified_claim is None:
        if get_auth_settings().get(VERIFICATION_SETTING) is not False:
            raise NotAdmittedError(
                "Your sign-in provider did not say whether your email address is verified. If it verifies "
                f"every address, the administrator can set {VERIFICATION_SETTING} = false under [auth]."
            )
    elif str(verified_claim).lower() != "true":  # some providers send a string
        raise NotAdmittedError("Your sign-in provider has not verified your email address.")
    return user


def get_auth_settings() -> Mapping[str, Any]:
    """Return the [auth] table of the --team file, or {} if there is none."""
    return st.secrets.get("auth", {}) if st.secrets.load_if_toml_exists() else {}


def get_current_permissions() -> frozenset[Permission]:
    """Return the permissions of the current user. Raises `NotAdmittedError` if there are none."""
    user = get_current_user()
    if permissions := user.get_permissions(get_database()):
        return permissions
    raise NotAdmittedError(f"{user.name} is not on this server's list of people. Ask a lead to add you.")


def record_permissions(permissions: frozenset[Permission]) -> None:
    """Store the permissions for which the page is rendered. `guard_request` compares against them."""
    st.session_state[_PERMISSIONS_KEY] = permissions


def guard_request[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Decorate a fragment, dialog or callback, which Streamlit runs without the checks in main.py.

    If the sign-in has expired or the user's permissions have changed, the whole app reruns instead.
    """

    @wraps(function)
    def run_guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            if _have_permissions_changed():
                st.rerun()
            return function(*args, **kwargs)
        except NotAdmittedError:
            st.rerun()

    return run_guarded


def _have_permissions_changed() -> bool:
    try:
        permissions = get_current_user().get_permissions(get_database())
    except StoreError:  # the guarded function gets the same error, and reports it
        return False
    rendered_permissions: frozenset[Permission] = st.session_state.get(_PERMISSIONS_KEY, permissions)
    return permissions != rendered_permissions
