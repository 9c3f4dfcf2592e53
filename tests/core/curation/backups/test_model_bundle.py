"""A backup holds the project's models and retraining rounds, and works wherever it is restored."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
from sample_documents import format_event_trees
from stored_data import RELEASE_DIRECTORY, execute_sql, install_release, read_tree, run_command

import eventnest
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.project import Project
from eventnest.core.store import transfer
from eventnest.core.store.database import Database
from eventnest.train.retraining.round_directory import RoundState
from eventnest.train.retraining.rounds import RoundManager


@pytest.fixture
def database_path(tmp_path):
    return install_release(tmp_path / "release")


def write_backup(database_path, path):
    result = run_command("backup", path, "--db", database_path, "--project", "Retrained")
    assert result.exit_code == 0, result.output
    return path


def assert_models_work(project, expected_name):
    model_path, tagger_path = Path(project.settings.model), Path(project.settings.tagger)
    rounds_directory = project.database.models_directory / f"project-{project.id}"
    assert model_path.is_relative_to(rounds_directory) and tagger_path.is_relative_to(rounds_directory)
    model = eventnest.load(model_path, tagger=tagger_path)
    assert model.name == expected_name
    assert format_event_trees(model("Cells phosphorylate JAK1.")) == ["Phosphorylation@6(Theme=JAK1@20)"]


def test_models_and_rounds_work_after_the_original_is_deleted(database_path, project, tmp_path):
    backup_path = write_backup(database_path, tmp_path / "backup.db")
    shutil.rmtree(database_path.parent)
    restored = restore_backup(backup_path, project.database)
    assert restored.id == 2
    assert_models_work(restored, "ensemble-1")
    (retraining_round,) = RoundManager(restored).list_rounds()
    RoundManager(restored).revert_promotion(retraining_round)
    assert_models_work(restored, "pair")
    RoundManager(restored).promote_round(retraining_round)

    create_backup(restored, tmp_path / "second.db")
    shutil.rmtree(project.database.models_directory)
    with closing(Database(tmp_path / "other/other.db")) as other:
        restored = restore_backup(tmp_path / "second.db", other)
        (retraining_round,) = RoundManager(restored).list_rounds()
        RoundManager(restored).revert_promotion(retraining_round)
        assert_models_work(restored, "pair")
        assert RoundManager(restored).begin_round().number == 2


def test_a_backup_of_a_backup_keeps_the_models(database_path, tmp_path):
    first_path = write_backup(database_path, tmp_path / "first.db")
    shutil.rmtree(database_path.parent)
    second_path = write_backup(first_path, tmp_path / "second.db")
    assert_models_work(restore_backup(second_path, Database(tmp_path / "new.db")), "ensemble-1")


@pytest.mark.parametrize("transfer_directory", [shutil.move, shutil.copytree])
def test_a_moved_or_copied_database_is_backed_up_with_its_rounds(database_path, tmp_path, transfer_directory):
    transfer_directory(database_path.parent, tmp_path / "moved")
    backup_path = write_backup(tmp_path / "moved/eventnest.db", tmp_path / "backup.db")
    restored = restore_backup(backup_path, Database(tmp_path / "new.db"))
    assert restored.settings.model == RoundManager(restored).list_rounds()[0].result.model


@pytest.mark.parametrize("models_name", ["eventnest.db-models", "target/new.db-models"])
def test_an_old_backup_finds_manually_copied_models(tmp_path, models_name):
    backup_path = shutil.copy(RELEASE_DIRECTORY / "retrained.backup.db", tmp_path)
    shutil.copytree(RELEASE_DIRECTORY / "eventnest.db-models", tmp_path / models_name)
    restored = restore_backup(Path(backup_path), Database(tmp_path / "target/new.db"))
    assert_models_work(restored, "ensemble-1")
    assert len(RoundManager(restored).list_rounds()) == 1


def test_an_old_backup_without_its_models_restores_and_names_them(tmp_path):
    backup_path = shutil.copy(RELEASE_DIRECTORY / "retrained.backup.db", tmp_path)
    result = run_command("restore", backup_path, "--db", tmp_path / "new.db")
    assert result.exit_code == 0 and "12 documents" in result.stdout
    assert "ensemble-1 is not in the backup" in result.stderr


def test_a_deleted_ensemble_member_is_reported_and_the_rest_is_saved(database_path, tmp_path):
    shutil.rmtree(database_path.with_name("eventnest.db-models") / "project-3/1/generative2-1")
    result = run_command("backup", tmp_path / "backup.db", "--db", database_path, "--project", "Retrained")
    assert result.exit_code == 1 and "generative2-1 does not exist" in result.stderr
    assert len(restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db")).list_documents()) == 12


def test_the_rounds_of_a_deleted_database_are_neither_replaced_nor_adopted(database_path, tmp_path):
    backup_path = write_backup(database_path, tmp_path / "backup.db")
    stale_directory = tmp_path / "new.db-models/project-1"
    shutil.copytree(RELEASE_DIRECTORY / "eventnest.db-models/project-3/1", stale_directory / "7")
    expected_files = read_tree(stale_directory)
    restored = restore_backup(backup_path, Database(tmp_path / "new.db"))
    assert [retraining_round.number for retraining_round in RoundManager(restored).list_rounds()] == [1]
    assert read_tree(stale_directory) == expected_files


def test_an_unfinished_round_is_restored_without_its_partial_model(database_path, tmp_path):
    with closing(Database(database_path)) as database:
        project = Project.open(database, "Retrained")
        retraining_round = RoundManager(project).begin_round()
        (retraining_round.directory / "generative-2").mkdir()
        (retraining_round.directory / "generative-2/checkpoint.pt").write_bytes(b"partial")
        with retraining_round.acquire_lock():
            create_backup(project, tmp_path / "backup.db")
    shutil.rmtree(database_path.parent)
    restored = restore_backup(tmp_path / "backup.db", Database(tmp_path / "new.db"))
    unfinished = RoundManager(restored).get_unfinished_round()
    assert (unfinished.state, unfinished.plan.model) == (RoundState.STOPPED, restored.settings.model)
    assert len(eventnest.read(unfinished.snapshot_path)) == 12
    assert not (unfinished.directory / "generative-2").exists()


@pytest.mark.parametrize(
    ("assignment", "expected_message"),
    [("content = zeroblob(length(content))", "checksum"), ("path = '../../' || path", "outside")],
)
def test_a_damaged_model_file_is_refused(database_path, tmp_path, assignment, expected_message):
    backup_path = write_backup(database_path, tmp_path / "backup.db")
    execute_sql(backup_path, f"UPDATE model_files SET {assignment} WHERE path LIKE '%.safetensors'")
    expected_files = read_tree(tmp_path)
    result = run_command("restore", backup_path, "--db", tmp_path / "new/new.db")
    assert result.exit_code == 1
    assert f"{backup_path} is damaged" in result.stderr and expected_message in result.stderr
    assert read_tree(tmp_path) == expected_files


def test_an_interrupted_restore_leaves_no_models(database_path, project, tmp_path, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    backup_path = write_backup(database_path, tmp_path / "backup.db")
    monkeypatch.setattr(transfer, "copy_project", interrupt)
    with pytest.raises(KeyboardInterrupt):
        restore_backup(backup_path, project.database)
    assert not project.database.models_directory.exists()
    assert list(Project.list_projects(project.database)) == ["Test"]


def test_a_file_of_several_chunks_and_an_empty_file_are_restored(project, tmp_path):
    expected_files = {"empty": b"", "large": bytes(range(256)) * 9000}
    for name, content in expected_files.items():
        (project.database.create_rounds_directory(project.id) / name).write_bytes(content)
    create_backup(project, tmp_path / "backup.db")
    restored = restore_backup(tmp_path / "backup.db", project.database, "Copy")
    assert read_tree(project.database.get_rounds_directory(restored.id)) == expected_files
    assert restored.settings.uuid != project.settings.uuid
