"""Writing a backup of one project."""

from contextlib import closing, suppress
from pathlib import Path

from eventnest.core.curation.access import Permission
from eventnest.core.curation.backups import model_bundle
from eventnest.core.curation.project import Project
from eventnest.core.errors import CorruptDataError, EventnestError, OutputExistsError
from eventnest.core.formats.output_policy import create_output_file
from eventnest.core.store import sqlite_file, transfer
from eventnest.core.store.database import Database
from eventnest.core.store.transaction import Transaction

_BACKUP_PROJECT_ID = 1


class IncompleteBackupError(EventnestError):
    """The backup was written, but without the documents or models that the message names."""


def create_backup(
    project: Project, path: Path, *, with_people: bool = False, overwrite: bool = False
) -> None:
    """Write a consistent snapshot of `project`, with its models and retraining rounds. No writer is blocked.

    The database's users and their roles are included only with `with_people`.
    """
    database = project.database
    project.user.require_permission(database, Permission.SERVER)
    if path.resolve() in database.list_files() or sqlite_file.has_write_ahead_log(path):
        raise OutputExistsError(f"{path} already exists as part of a database in use; choose another name")
    if overwrite and sqlite_file.is_working_database(path):
        raise OutputExistsError(
            f"{path} is a working database or a backup from release 0.1.0, which --overwrite does not "
            "replace; choose another name"
        )
    with create_output_file(path, overwrite) as partial_path, database.begin_read() as source:
        settings = source.projects.get_settings(project.id)
        bundle = model_bundle.load_stored_bundle(database, source, settings) or model_bundle.collect_bundle(
            database, settings
        )
        with closing(Database(partial_path)) as backup:
            omissions = _copy_readable_documents(source, project.id, backup)
            with backup.begin_write() as target:
                model_bundle.store_bundle(target, bundle, settings)
                if with_people:
                    target.users.add_missing_users(source.users.list_users())
        sqlite_file.disable_write_ahead_log(partial_path)
    omissions += [
        f"the model {model} does not exist; put it back, or choose another model on the Project page"
        for model in bundle.missing_models
    ]
    if omissions:
        lines = "".join(f"\n  {omission}" for omission in omissions)
        raise IncompleteBackupError(f"wrote {settings.name} to {path}, except for the following:{lines}")


def _copy_readable_documents(source: Transaction, project_id: int, backup: Database) -> list[str]:
    """Copy the project, and return a message for each document version that had to be omitted."""
    # Decoding every document is slow, so that is done only after a failure.
    with suppress(CorruptDataError), backup.begin_write() as target:
        transfer.copy_project(source, project_id, target, _BACKUP_PROJECT_ID, {})
        return []
    messages_by_id = source.documents.find_damaged_documents(project_id)
    with backup.begin_write() as target:
        transfer.copy_project(source, project_id, target, _BACKUP_PROJECT_ID, {}, messages_by_id)
    return list(messages_by_id.values())
