"""Opening a database, migrating it to the current revision, and beginning transactions."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from hashlib import blake2b
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import RLock
from weakref import WeakSet

from sqlalchemy import Connection, Engine, MetaData, event, insert, select
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import DataError, DBAPIError

from eventnest.core.errors import CorruptDataError, StoreError, ValidationError
from eventnest.core.store import backends, revisions, sqlite_file
from eventnest.core.store.location import (
    get_data_directory,
    get_sqlite_path,
    redact_url,
    resolve_database_url,
)
from eventnest.core.store.transaction import Transaction
from eventnest.core.store.transfer import COPY_BATCH_SIZE

_CORRUPTION_HINT = "; the file is damaged, so use an earlier backup"
_HINTS_BY_ERROR_NAME = {
    "SQLITE_CANTOPEN": "; is its directory read-only?",
    "SQLITE_IOERR_WRITE": "; is the disk full?",
    "SQLITE_CORRUPT": _CORRUPTION_HINT,
}


class Database:
    """An SQLite file or a PostgreSQL database. `location` is a path or a URL.

    `path` is None for PostgreSQL. `str()` omits the password.

    With `read_only`, the database is never modified, not even by a migration: one that has an old revision
    or is not writable is read through a temporary copy. Without `create`, the database must exist, and an
    SQLite file that is not writable is opened as with `read_only`.
    """

    def __init__(
        self, location: str | Path | None = None, *, create: bool = True, read_only: bool = False
    ) -> None:
        self._url = url = resolve_database_url(location)
        self.path = get_sqlite_path(url)
        self.location = str(self.path or url.render_as_string(hide_password=False))
        create = create and not read_only
        if self.path and create:
            sqlite_file.create_private_file(self.path)
        elif self.path and not self.path.exists():
            raise StoreError(f"there is no database at {self.path}")
        requires_copy = bool(self.path and not create and not sqlite_file.is_writable(self.path))
        # SQLite makes blocked writers poll, so the writers of one process queue on this lock instead.
        self._write_lock = RLock()
        self._driver_errors: WeakSet[BaseException] = WeakSet()
        self._cleanup = ExitStack()
        self._is_read_only = False
        self._use_engine(
            backends.create_sqlite_engine(url) if self.path else backends.create_postgresql_engine(url)
        )
        try:
            if requires_copy:
                self._switch_to_copy()
            revision = self._read_revision()
            if not revision and not create:
                raise StoreError(f"there is no database at {self}: it has no tables")
            if self.path and not read_only:
                with self._connect() as connection:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            if revision != revisions.list_revisions()[0]:
                if read_only and not requires_copy:
                    self._switch_to_copy()
                with self.begin_write() as transaction:
                    revisions.upgrade_schema(transaction.connection)
                if not (read_only or requires_copy):
                    self._restrict_permissions()
        except BaseException:
            self.close()
            raise
        self._is_read_only = read_only or requires_copy

    def __str__(self) -> str:
        return str(self.path or redact_url(self._url))

    @property
    def key(self) -> str:
        """A digest that identifies this database without revealing its location."""
        identity = str(self), self._url.query.get("host"), self._url.query.get("options")
        return blake2b(repr(identity).encode(), digest_size=8).hexdigest()

    @property
    def models_directory(self) -> Path:
        """The directory that contains the rounds directory of each project."""
        return (
            self.path.with_name(f"{self.path.name}-models")
            if self.path
            else get_data_directory() / f"{self.key}-models"
        )

    def list_files(self) -> list[Path]:
        """Return the paths of an SQLite file and its sidecar files, which need not exist."""
        return [self.path, *sqlite_file.get_sidecar_paths(self.path)] if self.path else []

    def get_rounds_directory(self, project_id: int) -> Path:
        """Return the directory of a project's retraining rounds and their models."""
        return self.models_directory / f"project-{project_id}"

    def create_models_directory(self) -> Path:
        """Create `models_directory`, for its owner only: the snapshot of a round contains the gold text."""
        self.models_directory.mkdir(sqlite_file.PRIVATE_DIRECTORY_MODE, parents=True, exist_ok=True)
        return self.models_directory

    def create_rounds_directory(self, project_id: int) -> Path:
        self.create_models_directory()
        directory = self.get_rounds_directory(project_id)
        directory.mkdir(exist_ok=True)
        return directory

    def allocate_project_id(self, transaction: Transaction) -> int:
        """Return the next project ID that has no rounds directory.

        A deleted database with the same location may have left rounds, which a new project must not adopt.
        """
        project_ids = count(transaction.projects.get_next_id())
        return next(
            project_id for project_id in project_ids if not self.get_rounds_directory(project_id).exists()
        )

    @contextmanager
    def begin_read(self) -> Iterator[Transaction]:
        """Open a transaction on a consistent snapshot. It never waits for a writer."""
        with self._connect() as connection:
            backends.start_read_transaction(connection)
            yield Transaction(connection)

    @contextmanager
    def begin_write(self) -> Iterator[Transaction]:
        """Open a transaction that excludes other writers from its start, and is on disk at its end."""
        if self._is_read_only:
            raise StoreError(
                f"the database {self} cannot be used: it is read-only; make it and its directory writable"
            )
        with self._write_lock, self._connect() as connection:
            backends.start_write_transaction(connection)
            yield Transaction(connection)

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        """Commit when the block ends, and convert the errors of this database's driver."""
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            if error not in self._driver_errors:  # it is from an enclosing transaction on another database
                raise
            if isinstance(error, DataError):  # a retry would fail too
                raise ValidationError(f"the database cannot store this value: {error.orig}") from error
            hint = _HINTS_BY_ERROR_NAME.get(backends.get_sqlite_error_name(error), "")
            raise StoreError(f"the database {self} cannot be used: {error.orig}{hint}") from error

    def check_integrity(self) -> None:
        """Raise StoreError if a page of an SQLite file is damaged, or a row refers to a missing row."""
        with self.begin_read() as transaction:
            connection = transaction.connection
            result = connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar_one()
            if result == "ok" and (
                violation := connection.exec_driver_sql("PRAGMA foreign_key_check").first()
            ):
                result = f"a row of {violation.table} refers to a missing row of {violation.parent}"
        if result != "ok":
            raise StoreError(
                f"the database {self} cannot be used: {result.splitlines()[-1]}{_CORRUPTION_HINT}"
            )

    def _use_engine(self, engine: Engine) -> None:
        def record_error(context: ExceptionContext) -> None:
            # The driver's message quotes the whole value, and has no error code.
            if str(context.original_exception).startswith("Could not decode to UTF-8"):
                raise CorruptDataError("a stored value is not valid UTF-8")
            if context.sqlalchemy_exception:
                self._driver_errors.add(context.sqlalchemy_exception)

        event.listen(engine, "handle_error", record_error)
        self._engine = engine

    def _read_revision(self) -> str | None:
        with self.begin_read() as transaction:
            connection = transaction.connection
            revision = revisions.read_revision(connection, str(self))
            if not self.path and connection.exec_driver_sql("SHOW server_encoding").scalar() != "UTF8":
                raise StoreError(f"{self} is not in UTF-8; create a database with createdb --encoding=UTF8")
        return revision

    def _switch_to_copy(self) -> None:
        """Serve all later transactions from a temporary SQLite copy, which `close` deletes."""
        copy_path = Path(self._cleanup.enter_context(TemporaryDirectory())) / "copy.db"
        copy_engine = backends.create_sqlite_engine(resolve_database_url(copy_path))
        if self.path:
            self._engine.dispose()
            sqlite_file.copy_snapshot(self.path, copy_path)
        else:
            with self.begin_read() as source, copy_engine.begin() as target:
                target.exec_driver_sql("BEGIN")
                revisions.upgrade_schema(target, str(revisions.read_revision(source.connection, str(self))))
                _copy_tables(source.connection, target)
            self._engine.dispose()
        self._use_engine(copy_engine)

    def _restrict_permissions(self) -> None:
        """Revision 0001 created its files with the default mode, which lets every local user read them."""
        for path in (*self.list_files(), self.models_directory):
            sqlite_file.restrict_permissions(path)

    def close(self) -> None:
        self._engine.dispose()
        self._cleanup.close()


def _copy_tables(source: Connection, target: Connection) -> None:
    """Copy all rows between two databases of the same revision."""
    reflected_metadata = MetaData()
    reflected_metadata.reflect(target, only=lambda name, _: name != "alembic_version")
    source.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")  # SQLite stores no time zone
    for table in reflected_metadata.sorted_tables:
        query = select(table).order_by(*table.primary_key).execution_options(yield_per=COPY_BATCH_SIZE)
        for rows in source.execute(query).mappings().partitions():
            target.execute(insert(table), [dict(row) for row in rows])
