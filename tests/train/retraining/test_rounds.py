import os
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
from polling import wait_until
from sample_documents import build_document, build_sample_document, format_event_trees
from stored_data import run_command

import eventnest
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ConflictError
from eventnest.train.data.splits import split_project_documents
from eventnest.train.retraining.round_directory import RoundState
from eventnest.train.retraining.rounds import RoundManager


def build_glow_document(index):
    lines = ["T1 Dye Fura", "T2 Glow glows", "E1 Glow:T2 Source:T1"]
    document = build_document(f"Fura glows in well {index}.", *lines, name=f"well-{index}")
    dye, *other_annotations = document.annotations
    return replace(document, annotations=(replace(dye, given=True), *other_annotations))


def build_retrain_arguments(project, *options):
    return ["retrain", "--db", str(project.database.path), "--project", project.settings.name, *options]


def test_a_new_schema_is_learned_from_the_bundled_weights(project):
    documents = list(map(build_glow_document, range(30)))
    project = Project.create(project.database, "Dyes", Schema.infer(documents))
    import_documents(project, documents, reviewed=True)
    output = run_command(*build_retrain_arguments(project, "--promote")).stdout
    assert "too few to tell" in output
    (round_,) = RoundManager(project).list_rounds()
    old_scores, new_scores = round_.result.scores["events"]
    assert (old_scores.total.f1, new_scores.total.f1) == (0, 100)
    assert (
        new_scores.total.gold
        == len(split_project_documents(documents)[1])
        == 30 - round_.result.training_count
    )
    model = eventnest.load(project.settings.model, tagger=project.settings.tagger)
    assert format_event_trees(model("Fura glows in well 99.")) == ["Glow@5(Source=Fura@0)"]
    with pytest.raises(ConflictError, match="in use"):
        RoundManager(project).remove_round(round_)
    RoundManager(project).revert_promotion(round_)
    RoundManager(project).remove_round(round_)
    assert (project.settings.model, project.settings.tagger, round_.directory.exists()) == (
        "ensemble",
        "proteins",
        False,
    )


def test_a_killed_round_resumes_on_its_snapshot_and_cannot_be_promoted(project):
    first_id, second_id = import_documents(
        project, [build_sample_document("two"), build_sample_document("later")]
    ).new
    project.apply(first_id, "finish", sentence=0)
    manager = RoundManager(project)
    with subprocess.Popen(
        [sys.executable, "-m", "eventnest", *build_retrain_arguments(project, "--promote")]
    ) as process:
        wait_until(
            lambda: manager.list_rounds() and "generative" in manager.list_rounds()[0].progress.stage,
            timeout_seconds=180,
        )
        (round_,) = manager.list_rounds()
        assert round_.state is RoundState.RUNNING
        assert "already running" in run_command(*build_retrain_arguments(project)).stderr
        os.kill(process.pid, signal.SIGKILL)
    assert (round_.state, project.settings.model) == (RoundState.STOPPED, "ensemble")
    with pytest.raises(ConflictError, match="has not finished"):
        manager.promote_round(round_)
    modification_time = (round_.directory / "graph-1/model.json").stat().st_mtime_ns
    project.apply(second_id, "finish")
    assert run_command(*build_retrain_arguments(project, "--promote")).exit_code == 0
    assert (round_.directory / "graph-1/model.json").stat().st_mtime_ns == modification_time
    assert "Training documents: 1, with 2 events" in (round_.directory / "generative-1/README.md").read_text()
    assert [member.name for member in eventnest.load(project.settings.model).event_model.members] == [
        "graph-1",
        "generative-1",
    ]


def test_a_canceled_round_is_deleted_and_its_number_is_not_reused(project):
    manager = RoundManager(project)
    with pytest.raises(ConflictError, match="nothing to export"):
        manager.start_in_background()
    import_documents(project, [build_sample_document("two")], reviewed=True)
    manager.start_in_background()
    (round_,) = manager.list_rounds()
    assert round_.state is RoundState.RUNNING
    manager.remove_round(round_)
    assert manager.list_rounds() == []
    wait_until(lambda: not round_.directory.exists(), timeout_seconds=180)
    assert manager.begin_round().number == 2
