"""What differs between SQLite and PostgreSQL: connection options, and how a transaction begins."""

import json
import sqlite3
import time
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import DBAPIError

from eventnest.core.errors import CorruptDataError, build_missing_extra_error

_LOCK_TIMEOUT_SECONDS = 60
_LOCK_POLL_MILLISECONDS = 8
# The value is arbitrary, but must be the same in every release that may share a database.
_ADVISORY_LOCK_KEY = 1702258030


def create_sqlite_engine(url: URL) -> Engine:
    engine = create_engine(
        url, connect_args={"timeout": _LOCK_TIMEOUT_SECONDS}, max_overflow=-1, json_deserializer=_parse_json
    )
    event.listen(engine, "connect", _configure_sqlite_connection)
    return engine


def create_postgresql_engine(url: URL) -> Engine:
    try:
        # A prepared statement cannot contain two commands, and `start_write_transaction` sends two.
        options = {"prepare_threshold": None, "connect_timeout": 10}
        return create_engine(url, connect_args=options, pool_pre_ping=True, pool_size=20, max_overflow=-1)
    except ImportError:
        raise build_missing_extra_error("PostgreSQL", "psycopg", "team") from None


def start_read_transaction(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")


def start_write_transaction(connection: Connection) -> None:
    """Acquire the database-wide write lock, which is held until the transaction ends."""
    if connection.dialect.name == "sqlite":
        _acquire_sqlite_write_lock(connection)
    else:
        connection.exec_driver_sql(
            f"SET LOCAL lock_timeout = '{_LOCK_TIMEOUT_SECONDS}s'; "
            f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK_KEY})"
        )


def get_sqlite_error_name(error: DBAPIError) -> str:
    """Return a name such as "SQLITE_BUSY", or "" for an error of another driver."""
    return getattr(error.orig, "sqlite_errorname", "")


def _acquire_sqlite_write_lock(connection: Connection) -> None:
    # SQLite's busy handler backs off to ten attempts a second, and so misses the short intervals between
    # the transactions of an import.
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {_LOCK_POLL_MILLISECONDS}")
    try:
        while True:
            try:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                return
            except DBAPIError as error:
                is_busy = get_sqlite_error_name(error).startswith("SQLITE_BUSY")
                if not is_busy or time.monotonic() > deadline:
                    raise
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * _LOCK_TIMEOUT_SECONDS}")


def _configure_sqlite_connection(connection: sqlite3.Connection, _: object) -> None:
    # By default, the driver begins a transaction only at the first write.
    connection.isolation_level = None
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")


def _parse_json(content: str | bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError as error:
        raise CorruptDataError(f"a stored value is not valid JSON ({error})") from error
