"""Starting Streamlit with the settings of a server mode."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from streamlit.web import cli as streamlit_cli

from eventnest.app.server.auth_config import read_auth_config
from eventnest.app.server.mode import (
    MODE_REQUIRED_MESSAGE,
    MODE_VARIABLE,
    ServerMode,
    is_mode_explicit,
    resolve_mode,
)
from eventnest.app.server.offline import skip_address_lookups
from eventnest.core.curation.access import list_users
from eventnest.core.errors import ValidationError
from eventnest.core.store.database import Database
from eventnest.core.store.location import LOCATION_VARIABLE

_APP_SCRIPT = Path(__file__).parents[1] / "main.py"


def run_server(
    *,
    requested_mode: ServerMode | None,
    database_location: str | None,
    address: str,
    port: int | None,
    hosts: Sequence[str],
    auth_config_path: Path | None,
) -> None:
    """Serve the app until the process ends. `hosts` are the names under which a proxy forwards to it."""
    if requested_mode:
        os.environ[MODE_VARIABLE] = requested_mode
    mode = resolve_mode(address, is_proxied=bool(hosts))
    settings = [f"server.address={address}", *([f"server.port={port}"] if port else [])]
    if mode is ServerMode.TEAM:
        if not auth_config_path:
            raise ValidationError("a server that other machines can reach needs --team FILE, or --demo")
        hosts = [*hosts, str(urlsplit(read_auth_config(auth_config_path)["redirect_uri"]).hostname)]
        settings.append(f"secrets.files={auth_config_path}")
    if mode is ServerMode.DEMO:
        settings.append("server.maxUploadSize=1")
    else:
        _prepare_database(database_location, mode)
    if mode is not ServerMode.SOLO:
        settings += ["server.headless=true", "client.showErrorDetails=none"]
        settings += (f"server.allowedHosts={host}" for host in ("localhost", "127.0.0.1", *hosts))
        settings += (f"server.corsAllowedOrigins=https://{host}" for host in hosts)
    skip_address_lookups()
    arguments = ["run", str(_APP_SCRIPT), *(f"--{setting}" for setting in settings)]
    streamlit_cli.main(arguments, prog_name="streamlit")


def _prepare_database(location: str | None, mode: ServerMode) -> None:
    """Open the database before Streamlit starts, so that an error is reported in the terminal."""
    with closing(Database(location)) as database:
        if mode is ServerMode.TEAM and not any(list_users(database).values()):
            raise ValidationError(f"{database} has no lead yet; add one with: eventnest people --lead EMAIL")
        if mode is ServerMode.SOLO and not is_mode_explicit() and list_users(database):
            raise ValidationError(f"{database} {MODE_REQUIRED_MESSAGE}")
        os.environ[LOCATION_VARIABLE] = database.location
