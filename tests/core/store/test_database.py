import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sample_documents import build_sample_document
from stored_data import RELEASE_DIRECTORY, execute_sql, read_tree
from stress_scenarios import FORK

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.errors import (
    EventnestError,
    StoreError,
)
from eventnest.core.store.database import Database
from eventnest.core.store.tables import metadata
from eventnest.train.retraining.rounds import RoundManager


def test_the_migrations_match_the_table_definitions(project):
    with project.database.begin_read() as transaction:
        assert compare_metadata(MigrationContext.configure(transaction.connection), metadata) == []


def test_a_path_and_a_url_open_the_same_file(tmp_path):
    path = tmp_path / "new directory/a b.db"
    Project.create(Database(path), "One")
    assert list(Project.list_projects(Database(f"sqlite:///{path}"))) == ["One"]


def test_a_newer_foreign_or_invalid_file_is_refused_unmodified(tmp_path):
    Database(tmp_path / "newer.db").close()
    execute_sql(tmp_path / "newer.db", "UPDATE alembic_version SET version_num = '9999'")
    execute_sql(tmp_path / "foreign.db", "CREATE TABLE recipes (name)")
    (tmp_path / "text.db").write_text("not a database at all, just some text")
    for name, expected_message in {
        "newer": "upgrade eventnest",
        "foreign": "other program",
        "text": "not a database",
    }.items():
        expected_content = (tmp_path / f"{name}.db").read_bytes()
        with pytest.raises(StoreError, match=expected_message):
            Database(tmp_path / f"{name}.db")
        assert (tmp_path / f"{name}.db").read_bytes() == expected_content


def test_an_error_message_omits_the_password_of_a_url(tmp_path):
    for url in (
        "mysql://me:secret@localhost/db",
        f"postgresql://me:secret@/db?host={tmp_path}&password=secret",
    ):
        with pytest.raises(StoreError, match=r"neither an SQLite file|cannot be used") as error:
            Database(url)
        assert "secret" not in str(error.value)


def test_a_newer_database_is_refused_unmodified(project):
    with project.database.begin_write() as transaction:
        transaction.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="upgrade eventnest"):
        Database(project.database.location)
    with project.database.begin_read() as transaction:
        assert MigrationContext.configure(transaction.connection).get_current_revision() == "9999"


def test_a_read_only_directory_is_reported():
    """The writes run in a child process that drops privileges, because root may write anywhere."""
    with TemporaryDirectory() as name:
        directory = Path(name)
        with closing(Database(directory / "a.db")) as database:
            Project.create(database, "One")
        (directory / "a.db").chmod(0o444)
        directory.chmod(0o555)

        def try_writes(pipe):
            if not os.getuid():
                os.setuid(65534)
            for name in ("a.db", "b.db"):
                with pytest.raises(StoreError) as error:
                    Project.create(Database(directory / name), "Two")
                pipe.send(str(error.value))

        receiver, sender = FORK.Pipe()
        FORK.Process(target=try_writes, args=[sender]).start()
        for name in ("a.db", "b.db"):
            assert receiver.poll(30)
            assert re.search(f"{name} cannot be used: .*read-?only", receiver.recv())


def test_an_unstorable_value_does_not_raise_a_retryable_error(project):
    (document_id,) = import_documents(project, [build_sample_document()]).new
    try:
        project.apply(document_id, "set_reference", id="T1", reference="a:\0")
    except EventnestError as error:
        assert not isinstance(error, StoreError)
    project.apply(document_id, "set_reference", id="T1", reference="a:b")
    assert project.review(document_id).document.get_reference("T1").value == "a:b"


@pytest.mark.sqlite
def test_a_full_disk_is_reported_and_earlier_edits_are_kept(project):
    (document_id,) = import_documents(project, [build_sample_document()]).new
    project.apply(document_id, "reject", id="E3")
    with project.database.begin_read() as transaction:
        transaction.connection.exec_driver_sql("PRAGMA max_page_count = 1")
    with pytest.raises(StoreError, match="disk is full"):
        for index in range(20):
            project.apply(document_id, "set_note", id="E1", text=f"{index}" * 999)
    assert (
        Project(Database(project.database.path), project.id).review(document_id).statuses["E3"] == "rejected"
    )


def test_concurrent_writes_are_serialized(project):
    (document_id,) = import_documents(project, [build_sample_document()]).new

    def add_entity(start):
        writer = Project(Database(project.database.location), project.id) if start % 2 else project
        return writer.apply(document_id, "add_entity", type="Protein", span=(start, start + 1)).focus

    with ThreadPoolExecutor(8) as pool:
        entity_ids = list(pool.map(add_entity, range(13, 28)))
    assert len(set(entity_ids)) == 15
    assert len(project.review(document_id).document.given_entities) == 20


def test_deleting_a_document_keeps_the_others_and_its_id_is_not_reused(project):
    first_id, second_id = import_documents(
        project, [build_sample_document("a"), build_sample_document("b")], reviewed=True
    ).new
    project.remove_document(second_id)
    (third_id,) = import_documents(project, [build_sample_document("b")]).new
    assert third_id > second_id
    assert [project.review(document_id).is_finished for document_id in (first_id, third_id)] == [True, False]


@pytest.mark.parametrize("revisions", [["ae1027a6acf"], ["0001"], ["a", "b"], []])
def test_a_foreign_alembic_database_is_refused_unmodified(tmp_path, revisions):
    path = tmp_path / "foreign.db"
    execute_sql(path, "CREATE TABLE projects (title)")
    execute_sql(path, "CREATE TABLE alembic_version (version_num)")
    for revision in revisions:
        execute_sql(path, "INSERT INTO alembic_version VALUES (?)", revision)
    expected_files = read_tree(tmp_path)
    with pytest.raises(StoreError, match="not eventnest's"):
        Database(path)
    assert read_tree(tmp_path) == expected_files


def test_a_new_project_does_not_adopt_the_rounds_of_a_deleted_database(project):
    database = project.database
    orphaned_directories = [database.create_rounds_directory(project.id + offset) for offset in (1, 2)]
    shutil.copytree(RELEASE_DIRECTORY / "eventnest.db-models/project-3/1", orphaned_directories[0] / "1")
    expected_files = read_tree(database.models_directory)
    new_project = Project.create(database, "New")
    assert RoundManager(new_project).list_rounds() == []
    assert read_tree(database.models_directory) == expected_files
    next_project = Project.create(database, "Next")
    assert Project.list_projects(database) == {
        "Test": project.id,
        "New": new_project.id,
        "Next": next_project.id,
    }
    assert (new_project.id, next_project.id) == (project.id + 3, project.id + 4)
