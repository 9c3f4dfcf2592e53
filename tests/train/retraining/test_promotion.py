"""Promoting a round, reverting a promotion, and deleting rounds."""

import json
import shutil
from pathlib import Path

import pytest
from tiny_models import build_corpus, complete_round

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.errors import ConflictError, FormatError
from eventnest.core.store.database import Database
from eventnest.train.retraining.round_files import RoundResult, write_result
from eventnest.train.retraining.rounds import RoundManager


@pytest.fixture
def manager(tiny_project):
    import_documents(tiny_project, build_corpus(3), reviewed=True)
    return RoundManager(tiny_project)


def add_round(manager, has_tagger=True):
    """Finish a round with copies of its base models, without training."""
    round_ = manager.begin_round()
    model, tagger = f"graph-{round_.number}", f"tagger-{round_.number}" if has_tagger else ""
    shutil.copytree(round_.plan.model, round_.directory / model)
    if tagger:
        shutil.copytree(round_.plan.tagger, round_.directory / tagger)
    write_result(round_.directory, RoundResult(model, tagger, 3, 0, {}))
    return round_


def promote_new_rounds(manager, round_count):
    promoted_rounds = []
    for _ in range(round_count):
        promoted_rounds.append(add_round(manager))
        manager.promote_round(promoted_rounds[-1])
    return promoted_rounds


def get_model_names(project):
    return Path(project.settings.model).name, Path(project.settings.tagger).name


def test_reverting_restores_the_models_in_use_before_the_promotion(tiny_project, manager):
    (first,) = promote_new_rounds(manager, 1)
    second = add_round(manager)
    manager.revert_promotion(first)
    manager.promote_round(second)
    manager.promote_round(second)
    manager.revert_promotion(second)
    assert get_model_names(tiny_project) == ("first", "tagger")


def test_reverting_undoes_promotions_in_reverse_order(tiny_project, manager):
    first, second = promote_new_rounds(manager, 2)
    manager.promote_round(first)
    for round_, expected_model in ((first, "graph-2"), (second, "graph-1"), (first, "first")):
        manager.revert_promotion(round_)
        assert get_model_names(tiny_project)[0] == expected_model


def test_reverting_a_round_that_is_not_in_use_changes_nothing(tiny_project, manager):
    first, _ = promote_new_rounds(manager, 2)
    with pytest.raises(ConflictError, match="round 1 is not in use"):
        manager.revert_promotion(first)
    assert get_model_names(tiny_project) == ("graph-2", "tagger-2")


def test_the_reversion_target_cannot_be_deleted_and_older_ones_are_skipped(tiny_project, manager):
    first, second, third = promote_new_rounds(manager, 3)
    with pytest.raises(ConflictError, match="going back from round 3"):
        manager.remove_round(second)
    manager.remove_round(first)
    manager.revert_promotion(third)
    manager.revert_promotion(second)
    assert get_model_names(tiny_project) == ("first", "tagger")


def test_reverting_works_without_a_history_or_the_base_model(tiny_project, manager):
    first = add_round(manager)
    tiny_project.configure(model=first.result.model, tagger=first.result.tagger)
    second = add_round(manager)
    tiny_project.configure(model=second.result.model, tagger=second.result.tagger)
    shutil.rmtree(first.directory)
    manager.revert_promotion(second)
    assert get_model_names(tiny_project) == ("ensemble", "proteins")


def test_a_round_that_another_project_uses_cannot_be_deleted(tiny_project, manager):
    round_ = add_round(manager)
    Project.create(tiny_project.database, "Other", model=round_.result.model)
    with pytest.raises(ConflictError, match="in use by project Other"):
        manager.remove_round(round_)
    assert round_.result


def test_a_round_whose_tagger_a_later_round_keeps_cannot_be_deleted(manager):
    (first,) = promote_new_rounds(manager, 1)
    add_round(manager, has_tagger=False)
    manager.revert_promotion(first)
    with pytest.raises(ConflictError, match="round 2"):
        manager.remove_round(first)


def test_a_missing_counter_does_not_overwrite_a_round(manager):
    first = add_round(manager)
    (first.directory.parent / "last").unlink()
    assert manager.begin_round().number == 2
    assert first.result


def test_a_damaged_round_file_is_named_in_the_error(manager):
    round_ = add_round(manager)
    (round_.directory / "result.json").write_text("{")
    with pytest.raises(FormatError, match=r"result\.json"):
        manager.promote_round(round_)


def test_rounds_work_in_another_directory_under_another_project_id(
    tiny_project, tiny_models, manager, tmp_path
):
    tiny_project.configure(model=tiny_models["pair"])
    for _ in range(2):
        manager.promote_round(complete_round(tiny_project))
    source_directory = manager.list_rounds()[0].directory.parent
    for path in [*source_directory.rglob("*.json"), *source_directory.rglob("*.md")]:
        assert str(source_directory) not in path.read_text(), path

    database = Database(tmp_path / "moved.db")
    Project.create(database, "Other")
    moved_project = Project.create(database, "Moved")
    database.models_directory.mkdir()
    target_directory = source_directory.rename(database.models_directory / f"project-{moved_project.id}")
    second, first = RoundManager(moved_project).list_rounds()
    moved_project.configure(model=second.result.model, tagger=second.result.tagger)
    assert [member.name for member in eventnest.load(moved_project.settings.model).event_model.members] == [
        "graph-2",
        "graph2-2",
    ]
    assert json.loads((target_directory / "2/ensemble-2/model.json").read_text())["name"] == "ensemble-2"
    RoundManager(moved_project).revert_promotion(second)
    assert moved_project.settings.model == first.result.model == str(target_directory / "1/ensemble-1")
    database.close()
