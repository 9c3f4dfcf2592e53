"""Validation of the --team file, which Streamlit would check only at the first sign-in."""

import tomllib
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from eventnest.app.server.mode import VERIFICATION_SETTING
from eventnest.core.errors import ValidationError, build_missing_extra_error

_REQUIRED_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_MIN_COOKIE_SECRET_LENGTH = 32


def read_auth_config(path: Path) -> dict[str, Any]:
    """Return the [auth] table of the TOML file at `path`. Raises an error if sign-in would fail."""
    if not find_spec("authlib"):
        raise build_missing_extra_error("sign-in", "Authlib", "team")
    try:
        auth = tomllib.loads(path.read_text(encoding="utf-8")).get("auth", {})
    except ValueError as error:
        raise ValidationError(f"{path} is not TOML: {error}") from None
    except OSError as error:
        raise ValidationError(f"{path} cannot be read: {error.strerror}") from None
    if not isinstance(auth, dict):
        raise ValidationError(f"{path} lacks the table [auth]")
    for key in _REQUIRED_KEYS:
        if not isinstance(auth.get(key), str):
            raise ValidationError(f"{path} lacks {key} under [auth]")
    if len(auth["cookie_secret"]) < _MIN_COOKIE_SECRET_LENGTH:
        raise ValidationError(
            f"the cookie_secret in {path} could be guessed; "
            f"use {_MIN_COOKIE_SECRET_LENGTH} random characters or more"
        )
    if not isinstance(auth.get(VERIFICATION_SETTING, True), bool):
        raise ValidationError(f"{VERIFICATION_SETTING} in {path} must be true or false, without quotes")
    if path.suffix != ".toml":
        raise ValidationError(f"the name of {path} must end in .toml")
    return auth
