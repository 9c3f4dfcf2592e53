"""Export, backup and restore only read their source, whatever its revision."""

import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from sqlalchemy import MetaData, create_engine, insert, select
from stored_data import RELEASE_DIRECTORY, execute_sql, install_release, read_tree, run_command
from stress_scenarios import FORK

from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.project import Project
from eventnest.core.store import revisions
from eventnest.core.store.database import Database
from eventnest.core.store.location import resolve_database_url

UNPRIVILEGED_USER_ID = 65534


def drop_privileges():
    """Root may write to a read-only directory."""
    if not os.getuid():
        os.setuid(UNPRIVILEGED_USER_ID)


def assert_command_succeeds(*arguments):
    result = run_command(*arguments)
    assert result.exit_code == 0, result.output


def export_and_back_up(location, output_directory):
    source = ["--db", location, "--project", "Samples"]
    for _ in range(2):  # the second export must recognize the project of the first
        assert_command_succeeds("export", *source, "-o", output_directory / "gold")
    assert_command_succeeds("backup", *source, output_directory / "backup.db")


@pytest.mark.parametrize("state", ["old revision", "current", "uncheckpointed", "in use"])
def test_a_database_in_a_read_only_directory_is_exported_and_backed_up(state):
    with TemporaryDirectory() as name:
        source_directory, output_directory = Path(name) / "source", Path(name)
        output_directory.chmod(0o777)
        database_path = install_release(source_directory)
        if state != "old revision":
            database = Database(database_path)
            project = Project.open(database, "Samples")
            project.apply(min(project.list_documents()), "set_note", id="E1", text="Latest edit")
            if state == "uncheckpointed":
                source_directory = output_directory / "copy"
                shutil.copytree(
                    database_path.parent, source_directory, ignore=shutil.ignore_patterns("*-shm")
                )
            if state != "in use":
                database.close()
        for path in source_directory.glob("*.db*"):
            path.chmod(0o555)
        source_directory.chmod(0o555)
        expected_names = sorted(source_directory.iterdir())
        expected_time = (source_directory / "eventnest.db").stat().st_mtime_ns
        with ProcessPoolExecutor(1, FORK, drop_privileges) as pool:
            pool.submit(export_and_back_up, source_directory / "eventnest.db", output_directory).result()
            arguments = [source_directory / "samples.backup.db", "--db", output_directory / "new.db"]
            pool.submit(assert_command_succeeds, "restore", *arguments).result()
        assert sorted(source_directory.iterdir()) == expected_names
        assert (source_directory / "eventnest.db").stat().st_mtime_ns == expected_time
        events = (output_directory / "gold/01-il4-signalling.a2").read_text()
        assert ("Latest edit" in events) == (state != "old revision")


def test_export_and_backup_do_not_migrate_a_writable_database(tmp_path):
    database_path = install_release(tmp_path / "release")
    expected_files = read_tree(database_path.parent)
    export_and_back_up(database_path, tmp_path)
    assert read_tree(database_path.parent) == expected_files
    Database(database_path).close()
    assert execute_sql(database_path, "SELECT * FROM alembic_version") != [("0001",)]
    assert_command_succeeds("export", "--db", database_path, "--project", "Samples", "-o", tmp_path / "gold")


def test_an_old_postgresql_database_is_read_unmodified_and_then_migrated(postgresql, tmp_path):
    def list_actions(project):
        return [
            (action.timestamp, action.label)
            for document_id in project.list_documents()
            for action in project.review(document_id).record.log
        ]

    location, release_path = postgresql(), shutil.copy(RELEASE_DIRECTORY / "eventnest.db", tmp_path)
    engine, tables = create_engine(resolve_database_url(location)), MetaData()
    with create_engine(resolve_database_url(release_path)).connect() as source, engine.begin() as target:
        revisions.upgrade_schema(target, "0001")
        target.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        tables.reflect(source, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            target.execute(
                insert(table.to_metadata(MetaData())), source.execute(select(table)).mappings().all()
            )
    export_and_back_up(f"{location}%20-cdefault_transaction_read_only%3Don", tmp_path)
    with engine.connect() as connection:
        assert revisions.read_revision(connection, location) == "0001"
    engine.dispose()
    expected = Project.open(Database(release_path), "Samples")
    restored = restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db"))
    with closing(Database(location)) as database:
        migrated = Project.open(database, "Samples")
        assert list_actions(expected) == list_actions(restored) == list_actions(migrated)
        assert expected.settings.uuid == restored.settings.uuid == migrated.settings.uuid
