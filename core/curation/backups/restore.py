"""Adding the project of a backup to a database."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from uuid import uuid4

from eventnest.core.curation.backups.model_bundle import ModelBundle, collect_bundle, load_stored_bundle
from eventnest.core.curation.project import Project, validate_project_name
from eventnest.core.errors import ConflictError, CorruptDataError, ValidationError
from eventnest.core.store import sqlite_file, transfer
from eventnest.core.store.database import Database
from eventnest.core.store.location import resolve_database_url
from eventnest.core.store.transaction import Transaction


class RestoreResult(NamedTuple):
    """`omitted_users` are in the backup but not in the target. `missing_models` were not found."""

    project: Project
    added_users: list[str]
    omitted_users: list[str]
    missing_models: list[str]


def restore_backup(
    path: Path, database: Database, name: str | None = None, *, with_people: bool = False
) -> Project:
    """Add the project of the backup at `path` to `database`, and return it."""
    with open_backup(path) as backup:
        return restore_project(backup, database, name, with_people=with_people).project


def check_restore_target(path: Path, location: str | None) -> None:
    """Raise `ValidationError` if the database at `location` is the backup at `path`."""
    if resolve_database_url(location).database == str(path.resolve()):
        raise ValidationError(f"{path} is both the backup and the target; give another database with --db")


@contextmanager
def open_backup(path: Path) -> Iterator[Project]:
    """Verify the backup at `path` and yield its project. The file is only read."""
    if sqlite_file.has_write_ahead_log(path):
        raise ValidationError(f"{path} is a database in use, not a backup; make one with eventnest backup")
    with closing(Database(path, read_only=True)) as backup:
        try:
            backup.check_integrity()
            if len(Project.list_projects(backup)) != 1:
                raise ValidationError(
                    f"{path} is not a backup of one project; make one with eventnest backup"
                )
            yield Project.open(backup)
        except CorruptDataError as error:
            raise CorruptDataError(
                f"the backup {path} is damaged: {error}. Nothing was restored; use an earlier backup, "
                f"or save its intact documents with: eventnest backup NEW-FILE --db {path}"
            ) from error


def restore_project(
    backup: Project, database: Database, name: str | None = None, *, with_people: bool = False
) -> RestoreResult:
    """Add the project that `open_backup` yielded to `database`, atomically."""
    settings = backup.settings
    with database.begin_read() as transaction:
        name = _validate_name(transaction, name or settings.name)
    with backup.database.begin_read() as source:
        stored_bundle = load_stored_bundle(backup.database, source, settings)
        # A backup of revision 0001 holds no models: its users copied them to the target themselves.
        bundle = stored_bundle or collect_bundle(backup.database, settings, _list_orphaned_rounds(database))
        with _stage_files(bundle, database) as staging_directory, ExitStack() as rollback:
            with database.begin_write() as target:
                # Without a bundle, an existing rounds directory may be the one that the user copied.
                has_bundle = bool(stored_bundle or bundle.files)
                project_id = (
                    database.allocate_project_id(target) if has_bundle else target.projects.get_next_id()
                )
                rounds_directory = database.get_rounds_directory(project_id)
                is_fork = name != settings.name or any(
                    existing.uuid == settings.uuid for existing in target.projects.list_projects()
                )
                overrides = {
                    "name": _validate_name(target, name),
                    "uuid": uuid4().hex if is_fork else settings.uuid,
                    **bundle.resolve_references(rounds_directory),
                }
                _copy_project(source, backup.id, target, project_id, overrides)
                roles = source.users.list_users()
                added_users = target.users.add_missing_users(roles) if with_people else []
                omitted_users = sorted(roles.keys() - target.users.list_users().keys())
                if staging_directory:
                    staging_directory.rename(rounds_directory)
                    rollback.callback(shutil.rmtree, rounds_directory, ignore_errors=True)
            rollback.pop_all()
    return RestoreResult(Project(database, project_id), added_users, omitted_users, bundle.missing_models)


def _validate_name(transaction: Transaction, name: str) -> str:
    try:
        return validate_project_name(transaction, name)
    except (ConflictError, ValidationError) as error:
        raise type(error)(f"{error}; choose another name with --project") from None


def _copy_project(
    source: Transaction, source_id: int, target: Transaction, target_id: int, overrides: dict[str, str]
) -> None:
    """Call `transfer.copy_project`, and add the names of the damaged documents to its error."""
    try:
        transfer.copy_project(source, source_id, target, target_id, overrides)
    except CorruptDataError as error:
        damaged_ids = source.documents.find_damaged_documents(source_id)
        names = ", ".join(map(source.documents.describe_document, damaged_ids))
        raise CorruptDataError(f"{names}: {error}" if names else str(error)) from error


def _list_orphaned_rounds(database: Database) -> list[Path]:
    """Return the rounds directories of `database` that belong to none of its projects."""
    owned_directories = set(map(database.get_rounds_directory, Project.list_projects(database).values()))
    return sorted(set(database.models_directory.glob("project-*")) - owned_directories)


@contextmanager
def _stage_files(bundle: ModelBundle, database: Database) -> Iterator[Path | None]:
    """Write `bundle` beside its destination, so that the write lock is held only for a rename."""
    if not bundle.files:
        yield None
        return
    is_new_directory = not database.models_directory.exists()
    try:
        with TemporaryDirectory(".part", ".restore-", database.create_models_directory()) as directory:
            bundle.write_files(Path(directory) / "rounds")
            yield Path(directory) / "rounds"
    finally:
        if is_new_directory:
            with suppress(OSError):  # it is not empty after a successful restore
                database.models_directory.rmdir()
