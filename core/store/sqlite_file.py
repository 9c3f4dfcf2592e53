"""File-level operations on an SQLite database: permissions, copies and sidecar files."""

import os
import re
import shutil
import sqlite3
import stat
from contextlib import closing, suppress
from pathlib import Path

from eventnest.core.errors import StoreError

PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700
# The magic string, the page size, and the write and read versions, which are 2 in WAL mode.
_WAL_HEADER = re.compile(rb"SQLite format 3\0..\x02\x02", re.DOTALL)


def get_sidecar_paths(path: Path) -> tuple[Path, Path]:
    """Return the paths of the write-ahead log and of its shared-memory index."""
    return path.with_name(f"{path.name}-wal"), path.with_name(f"{path.name}-shm")


def has_write_ahead_log(path: Path) -> bool:
    """Return whether the database at `path` is in use, or was not closed cleanly."""
    return get_sidecar_paths(path.resolve())[0].exists()


def is_working_database(path: Path) -> bool:
    """Return whether `path` is an SQLite database in WAL mode, which a backup is not."""
    if not path.is_file():
        return False
    with path.open("rb") as stream:
        return _WAL_HEADER.match(stream.read(20)) is not None


def is_writable(path: Path) -> bool:
    """WAL mode creates sidecar files, so the directory must be writable too."""
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)


def create_private_file(path: Path) -> None:
    """Create an empty database file unless `path` exists. SQLite gives the sidecar files the same mode."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise StoreError(f"the directory of {path} cannot be created: {error.strerror}") from error
    # SQLite reports any other failure when it opens the file.
    with suppress(OSError):
        path.touch(PRIVATE_FILE_MODE, exist_ok=False)


def restrict_permissions(path: Path) -> None:
    """Revoke the access of the group and of others, except where write access shows deliberate sharing."""
    with suppress(OSError):  # `path` is absent, or belongs to another user
        mode = stat.S_IMODE(path.stat().st_mode)
        for write_bit, class_bits in ((stat.S_IWGRP, stat.S_IRWXG), (stat.S_IWOTH, stat.S_IRWXO)):
            if not mode & write_bit:
                mode &= ~class_bits
        path.chmod(mode)


def disable_write_ahead_log(path: Path) -> None:
    """Make the closed database at `path` readable without sidecar files."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA journal_mode = DELETE")
    except sqlite3.Error as error:
        raise StoreError(f"the database {path} cannot be used: {error}") from error


def copy_snapshot(source: Path, target: Path) -> None:
    """Copy the committed state of `source` to `target`, without writing to the directory of `source`."""
    wal_path, shm_path = get_sidecar_paths(source)
    try:
        if wal_path.exists() and shm_path.exists():  # another process may be writing
            with (
                closing(sqlite3.connect(f"{source.as_uri()}?mode=ro", uri=True)) as source_connection,
                closing(sqlite3.connect(target)) as target_connection,
            ):
                source_connection.backup(target_connection)
            return
        modification_time = source.stat().st_mtime_ns
        shutil.copyfile(source, target)
        if wal_path.exists():
            shutil.copyfile(wal_path, get_sidecar_paths(target)[0])
        if source.stat().st_mtime_ns != modification_time:
            raise StoreError(f"{source} was modified while it was being read; run the command again")
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"the database {source} cannot be used: {error}") from error
