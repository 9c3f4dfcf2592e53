"""Parsing the location of a database: an SQLite file or a PostgreSQL server."""

import os
from pathlib import Path

from platformdirs import user_data_path
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from eventnest.core.errors import StoreError

LOCATION_VARIABLE = "EVENTNEST_DB"
_LOCATION_HINT = "write a path, sqlite:///PATH or postgresql://USER@HOST/DATABASE"


def get_data_directory() -> Path:
    return user_data_path("eventnest", appauthor=False)


def resolve_database_url(location: str | Path | None) -> URL:
    """Return the URL of `location`, by default $EVENTNEST_DB or else a file in the data directory."""
    location = str(location or os.environ.get(LOCATION_VARIABLE) or get_data_directory() / "eventnest.db")
    if "://" in location:
        try:
            url = make_url(location)
        except ArgumentError, ValueError:
            raise StoreError(f"the database URL is malformed; {_LOCATION_HINT}") from None
        if url.get_backend_name() in ("postgresql", "postgres"):
            return url.set(drivername="postgresql+psycopg")
        if url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
            raise StoreError(f"{redact_url(url)} is neither an SQLite file nor PostgreSQL; {_LOCATION_HINT}")
        location = str(url.database)
    return URL.create("sqlite", database=str(Path(location).expanduser().resolve()))


def get_sqlite_path(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def redact_url(url: URL) -> str:
    """Return `url` without its password and without its query, which may also contain a password."""
    return str(URL.create(url.get_backend_name(), url.username, None, url.host, url.port, url.database))
