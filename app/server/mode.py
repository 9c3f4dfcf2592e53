"""The server mode, which determines how users are authenticated."""

import os
from enum import StrEnum
from ipaddress import ip_address

MODE_VARIABLE = "EVENTNEST_MODE"
MODE_REQUIRED_MESSAGE = (
    "belongs to a team, so the mode must be explicit: run eventnest serve with --team FILE to require "
    f"sign-in, or with --solo to give every client all permissions (for streamlit run, set ${MODE_VARIABLE})"
)
# A key under [auth] in the --team file.
VERIFICATION_SETTING = "require_email_verified_claim"


class ServerMode(StrEnum):
    """SOLO has no sign-in, TEAM requires OIDC sign-in, and DEMO gives each visitor a temporary database."""

    SOLO = "solo"
    TEAM = "team"
    DEMO = "demo"


def _is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False


def is_mode_explicit() -> bool:
    return bool(os.environ.get(MODE_VARIABLE))


def resolve_mode(address: str | None, is_proxied: bool = False) -> ServerMode:
    """Return the mode in $EVENTNEST_MODE (default: SOLO) for a server that listens on `address`.

    SOLO becomes TEAM if other machines may be able to reach the server. So does an unknown value.
    """
    requested_mode = os.environ.get(MODE_VARIABLE) or ServerMode.SOLO
    if requested_mode == ServerMode.DEMO:
        return ServerMode.DEMO
    is_local = _is_loopback(address) and not is_proxied
    return ServerMode.SOLO if requested_mode == ServerMode.SOLO and is_local else ServerMode.TEAM
