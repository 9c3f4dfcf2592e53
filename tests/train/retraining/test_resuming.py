"""Resuming a round or a training run that stopped."""

import shutil
import signal
import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from sample_documents import build_document_with_proteins
from stored_data import run_command
from tiny_models import build_corpus, build_tiny_config, complete_round

from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.documents.document import Document
from eventnest.core.errors import EventnestError
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.train.retraining.round_directory import Round, RoundState
from eventnest.train.retraining.round_files import RoundPlan, write_plan
from eventnest.train.retraining.rounds import RoundManager
from eventnest.train.workflows.output_directory import CHECKPOINT_FILE
from eventnest.train.workflows.training import train_model

# Runs the command line with a checkpoint after each step, and sends SIGKILL to itself after the fifth.
KILL_SCRIPT = """
import os, signal
from eventnest.app.cli.main import main
from eventnest.train.optimization.loop import TrainingLoop

run_steps = TrainingLoop.run

def run_until_killed(self, checkpoint_interval):
    for progress in run_steps(self, 0):
        if progress.completed_steps == 5:
            os.kill(os.getpid(), signal.SIGKILL)
        yield progress

TrainingLoop.run = run_until_killed
main()
"""


class InterruptError(Exception):
    pass


def raise_interrupt(progress):
    raise InterruptError


def run_retrain(project):
    return run_command("retrain", "--db", project.database.path)


def add_finished_text_without_events(project):
    (document_id,) = import_documents(
        project, [build_document_with_proteins("STAT6 is a protein.", "STAT6")]
    ).new
    project.apply(document_id, "finish")


def test_a_snapshot_without_events_is_rejected_and_the_next_attempt_trains(tiny_project):
    add_finished_text_without_events(tiny_project)
    first_attempt = run_retrain(tiny_project)
    assert (first_attempt.exit_code, RoundManager(tiny_project).list_rounds()) == (1, [])
    assert "finish" in first_attempt.stderr
    import_documents(tiny_project, build_corpus(3), reviewed=True)
    assert run_retrain(tiny_project).exit_code == 0
    assert [(round_.number, round_.state) for round_ in RoundManager(tiny_project).list_rounds()] == [
        (1, RoundState.DONE)
    ]


def test_a_round_that_stopped_before_training_takes_a_new_snapshot(tiny_project):
    add_finished_text_without_events(tiny_project)
    stopped = Round(tiny_project.database.models_directory / f"project-{tiny_project.id}" / "1")
    export_project(tiny_project, stopped.snapshot_path, "standoff", draft=False)
    write_plan(stopped.directory, RoundPlan("/no/such/model", "proteins"))
    import_documents(tiny_project, build_corpus(3), reviewed=True)
    result = complete_round(tiny_project).result
    assert result == stopped.result
    assert result.training_count + result.held_out_count == 4


def test_a_killed_round_resumes_from_its_checkpoint_to_the_same_weights(tiny_project):
    import_documents(tiny_project, build_corpus(5), reviewed=True)
    uninterrupted = complete_round(tiny_project)
    arguments = ["retrain", "--db", str(tiny_project.database.path), "--device", "cpu"]
    process = subprocess.run([sys.executable, "-c", KILL_SCRIPT, *arguments], timeout=180)
    killed = RoundManager(tiny_project).get_unfinished_round()
    assert (process.returncode, killed.state) == (-signal.SIGKILL, RoundState.STOPPED)
    assert torch.load(killed.directory / "graph-2" / CHECKPOINT_FILE)["completed_steps"] == 5

    import_documents(tiny_project, build_corpus(5, first_pmid=2_000_000), reviewed=True)
    assert complete_round(tiny_project).directory == killed.directory
    for engine_name in ("graph", "tagger"):
        expected_weights = (uninterrupted.directory / f"{engine_name}-1/weights.safetensors").read_bytes()
        assert (killed.directory / f"{engine_name}-2/weights.safetensors").read_bytes() == expected_weights


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_round_restarts_a_model_whose_checkpoint_is_unusable(tiny_project, is_damaged):
    import_documents(tiny_project, build_corpus(3), reviewed=True)
    checkpoint = RoundManager(tiny_project).begin_round().directory / "graph-1" / CHECKPOINT_FILE
    checkpoint.parent.mkdir()
    torch.save({"fingerprint": "0" * 64, "completed_steps": 1}, checkpoint)
    if is_damaged:
        checkpoint.write_bytes(checkpoint.read_bytes()[:100])
    assert complete_round(tiny_project).state is RoundState.DONE


def test_the_resume_key_depends_on_content_only(tiny_models, tmp_path, monkeypatch):
    documents, output_directory = build_corpus(3), tmp_path / "model"
    config = build_tiny_config(tmp_path, base=tiny_models["first"], epochs=3)
    with pytest.raises(InterruptError):
        train_model(
            documents,
            output_directory,
            config,
            load_built_in_schema(),
            checkpoint_interval=0,
            log_message=len,
            on_progress=raise_interrupt,
        )
    changed_documents = [documents[0].drop_annotations(["E1"]), *documents[1:]]
    with pytest.raises(EventnestError, match="other data or settings"):
        train_model(changed_documents, output_directory, config, load_built_in_schema(), log_message=len)
    with pytest.raises(EventnestError, match="other data or settings"):
        train_model(
            documents[:2],
            output_directory,
            config,
            load_built_in_schema(),
            extra_documents=documents[2:],
            log_message=len,
        )

    monkeypatch.setattr(Document, "__repr__", lambda self: "Document(renamed_field=1)")
    moved_base = shutil.copytree(tiny_models["first"], tmp_path / "moved")
    messages = []
    train_model(
        documents,
        output_directory,
        replace(config, base=str(moved_base)),
        load_built_in_schema(),
        log_message=messages.append,
    )
    assert "Resuming after step 1 of 3." in messages
