"""The Alembic revision of a database: identifying it, and upgrading it."""

from functools import cache
from pathlib import Path
from threading import RLock

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, inspect

from eventnest.core.errors import StoreError

# Every revision has these tables. The revision ID alone is ambiguous: other programs use "0001" too.
_IDENTIFYING_TABLES = {"alembic_version", "projects", "documents", "suggestions", "actions", "decisions"}
# Alembic keeps the running migration in module-level state.
_migration_lock = RLock()


def build_migration_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
    return config


@cache
def list_revisions() -> tuple[str, ...]:
    """Return the revisions that this release knows, newest first."""
    return tuple(
        script.revision for script in ScriptDirectory.from_config(build_migration_config()).walk_revisions()
    )


def read_revision(connection: Connection, database_name: str) -> str | None:
    """Return None for an empty database. Raise StoreError for one that this release cannot use."""
    table_names = set(inspect(connection).get_table_names())
    if not table_names:
        return None
    is_eventnest = table_names >= _IDENTIFYING_TABLES
    heads = MigrationContext.configure(connection).get_current_heads() if is_eventnest else ()
    if len(heads) != 1:
        raise StoreError(f"{database_name} is another program's database, not eventnest's; choose another")
    if heads[0] not in list_revisions():
        raise StoreError(
            f"{database_name} has revision {heads[0]}, which is from a newer release; upgrade eventnest"
        )
    return heads[0]


def upgrade_schema(connection: Connection, revision: str = "head") -> None:
    config = build_migration_config()
    config.attributes["connection"] = connection
    with _migration_lock:
        command.upgrade(config, revision)
