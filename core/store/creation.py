"""Opening a database for a command that must leave no new file behind if it fails."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from eventnest.core.errors import EventnestError
from eventnest.core.store.database import Database
from eventnest.core.store.location import get_sqlite_path, resolve_database_url


@contextmanager
def open_or_create_database(location: str | Path | None) -> Iterator[Database]:
    """Close the database afterwards. An SQLite file that was created here and is still empty is deleted."""
    path = get_sqlite_path(resolve_database_url(location))
    new_paths = list(takewhile(lambda ancestor: not ancestor.exists(), [path, *path.parents])) if path else []
    database = Database(location)
    try:
        yield database
    finally:
        should_delete = bool(new_paths) and _is_empty(database)
        database.close()
        if should_delete:
            new_paths[0].unlink(missing_ok=True)
            for directory in new_paths[1:]:
                with suppress(OSError):
                    directory.rmdir()


def _is_empty(database: Database) -> bool:
    with suppress(EventnestError), database.begin_read() as transaction:
        return not (transaction.projects.list_projects() or transaction.users.list_users())
    return False
