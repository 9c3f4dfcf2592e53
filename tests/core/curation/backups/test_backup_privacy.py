"""A backup leaks no user list, grants no role and replaces no file, unless that is requested."""

import os
import stat

import pytest
from stored_data import execute_sql, install_release, read_tree, run_command

from eventnest.core.curation.access import get_local_user, list_users, set_role
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.project import Project
from eventnest.core.errors import (
    OutputExistsError,
)
from eventnest.core.store import sequences
from eventnest.core.store.database import Database


@pytest.fixture(autouse=True)
def default_umask():
    previous_umask = os.umask(0o022)
    yield
    os.umask(previous_umask)


def get_mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_backup_has_no_users_by_default(project, tmp_path):
    set_role(project.database, get_local_user(), "unrelated@example.org", is_lead=True)
    create_backup(project, tmp_path / "backup.db")
    assert b"unrelated@example.org" not in (tmp_path / "backup.db").read_bytes()
    result = run_command("backup", tmp_path / "full.db", "--db", project.database.location, "--with-people")
    assert result.exit_code == 0
    assert execute_sql(tmp_path / "full.db", "SELECT * FROM people") == [("unrelated@example.org", 1)]


def test_a_restore_grants_roles_only_on_request_and_changes_none(project, tmp_path):
    backup_path = install_release(tmp_path / "release").with_name("samples.backup.db")
    command = ["restore", backup_path, "--db", project.database.location]
    result = run_command(*command)
    assert list_users(project.database) == {}
    assert "lead@example.org" in result.stdout and "eventnest people" in result.stdout
    set_role(project.database, get_local_user(), "lead@example.org", is_lead=False)
    assert run_command(*command, "--project", "Again", "--with-people").exit_code == 0
    emails = ["curator-a@example.org", "curator-b@example.org", "lead@example.org"]
    assert list_users(project.database) == dict.fromkeys(emails, False)


def test_new_databases_backups_and_models_are_private(tmp_path):
    project = Project.open(Database(install_release(tmp_path / "release")), "Retrained")
    create_backup(project, tmp_path / "backup.db")
    restored = restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db"))
    for name in ("backup.db", "new.db", "new.db-wal", "new.db-shm"):
        assert get_mode(tmp_path / name) == 0o600
    assert get_mode(restored.database.models_directory) == 0o700


@pytest.mark.parametrize(("old_mode", "expected_mode"), [(0o644, 0o600), (0o664, 0o660)])
def test_the_upgrade_revokes_read_access_but_keeps_group_sharing(tmp_path, old_mode, expected_mode):
    database_path = install_release(tmp_path / "release")
    database_path.chmod(old_mode)
    database = Database(database_path)
    assert {get_mode(database_path), get_mode(database_path.with_name("eventnest.db-wal"))} == {expected_mode}
    assert not get_mode(database.models_directory) & stat.S_IRWXO


@pytest.mark.sqlite
def test_a_file_that_appears_during_a_backup_is_kept(project, tmp_path, monkeypatch):
    def get_next_id(*arguments):
        (tmp_path / "backup.db").write_text("another backup")
        return 1

    monkeypatch.setattr(sequences, "get_next_id", get_next_id)
    with pytest.raises(OutputExistsError, match="already exists"):
        create_backup(project, tmp_path / "backup.db")
    assert (tmp_path / "backup.db").read_text() == "another backup"


def test_overwrite_replaces_a_backup_but_never_the_database(tmp_path):
    database_path = install_release(tmp_path / "release")
    backup_path = tmp_path / "backup.db"
    assert run_command("backup", "--db", database_path, "--project", "Samples", backup_path).exit_code == 0
    expected_files = read_tree(tmp_path)
    command = ["backup", "--db", database_path, "--project", "Own texts"]
    assert "--overwrite" in run_command(*command, backup_path).stderr
    for path in (database_path, f"{database_path}-wal"):
        assert run_command(*command, path, "--overwrite").exit_code == 1
    assert read_tree(tmp_path) == expected_files
    assert run_command(*command, backup_path, "--overwrite").exit_code == 0
    assert execute_sql(backup_path, "SELECT name FROM projects") == [("Own texts",)]


def test_swapped_or_equal_paths_change_neither_the_database_nor_the_backup(tmp_path):
    database_path, backup_path = install_release(tmp_path / "release"), tmp_path / "backup.db"
    assert run_command("backup", "--db", database_path, "--project", "Samples", backup_path).exit_code == 0
    expected_files = read_tree(tmp_path)
    swapped_result = run_command("backup", database_path, "--db", backup_path, "--overwrite")
    assert "is a working database" in swapped_result.stderr
    equal_result = run_command("restore", backup_path, "--db", backup_path, "--project", "Copy")
    assert "both the backup and the target" in equal_result.stderr
    assert read_tree(tmp_path) == expected_files
