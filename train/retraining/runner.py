"""Running a round: train each model on the snapshot, then score old and new on the held-out documents."""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.inspection import find_unsupported_types, get_engine_name
from eventnest.core.engines.lookup import MODEL_FILE
from eventnest.core.errors import ConflictError
from eventnest.core.pipeline import load_pipeline
from eventnest.train.config import TrainingConfig
from eventnest.train.data.training_data import InsufficientDataError, list_members
from eventnest.train.optimization import tuning
from eventnest.train.optimization.loop import CheckpointError, TrainingProgress
from eventnest.train.retraining.round_directory import Round
from eventnest.train.retraining.round_files import RoundProgress, RoundResult, write_progress, write_result
from eventnest.train.retraining.snapshot import read_snapshot
from eventnest.train.workflows.ensembling import replace_members
from eventnest.train.workflows.output_directory import CHECKPOINT_FILE
from eventnest.train.workflows.overrides import build_config, get_continuation_preset
from eventnest.train.workflows.training import train_model

# If a larger fraction of the events has types that the model lacks, the "new-domain" preset is used.
_MAX_UNSUPPORTED_EVENT_FRACTION = 0.2
# With more documents, the epoch count is reduced in proportion, down to _MIN_EPOCHS.
_MAX_DOCUMENTS_FOR_ALL_EPOCHS = 200
_MIN_EPOCHS = 4
_MAX_LOSS_CURVE_POINTS = 100
_CHECKPOINT_INTERVAL_SECONDS = 30

type ProgressCallback = Callable[[RoundProgress], None]


class _ProgressReporter:
    """Writes the progress file at most once a second. Raises ConflictError once the round is canceled."""

    def __init__(self, round_: Round, model_count: int, on_progress: ProgressCallback) -> None:
        self._round = round_
        self._model_count = model_count
        self._on_progress = on_progress
        self._first_sample: tuple[float, float] | None = None
        self._last_write_time = 0.0
        self._stage_index = -1
        self._stage = ""
        self._losses: list[float] = []

    def begin_stage(self, stage: str) -> None:
        self._stage_index += 1
        self._stage, self._losses = stage, []
        self._report_progress(self._stage_index / self._model_count, None)

    def record_step(self, progress: TrainingProgress) -> None:
        self._losses.append(0.9 * self._losses[-1] + 0.1 * progress.loss if self._losses else progress.loss)
        now = time.monotonic()
        fraction = (self._stage_index + progress.completed_steps / progress.total_steps) / self._model_count
        # A resumed round starts above zero, so the rate is measured from the first step of this attempt.
        start_time, start_fraction = self._first_sample = self._first_sample or (now, fraction)
        if now - self._last_write_time >= 1 or self._round.is_canceled:
            self._last_write_time = now
            remaining_seconds = (
                (now - start_time) * (1 - fraction) / (fraction - start_fraction)
                if fraction > start_fraction
                else None
            )
            self._report_progress(fraction, remaining_seconds)

    def _report_progress(self, fraction: float, remaining_seconds: float | None) -> None:
        if self._round.is_canceled:
            raise ConflictError(f"round {self._round.number} was canceled")
        loss_curve = tuple(self._losses[:: len(self._losses) // _MAX_LOSS_CURVE_POINTS + 1])
        progress = RoundProgress(self._stage, min(fraction, 1), remaining_seconds, loss_curve)
        write_progress(self._round.directory, progress)
        self._on_progress(progress)


def run_round(round_: Round, device: str | None, on_progress: ProgressCallback) -> RoundResult:
    """Train and compare the models of `round_`, whose lock the caller holds.

    A model that an earlier attempt finished is kept, and one that it began resumes from its checkpoint.
    """
    try:
        return _train_and_compare(round_, device, on_progress)
    except InsufficientDataError:
        # Without training progress, the next attempt takes a new snapshot.
        for directory in round_.list_model_directories():
            shutil.rmtree(directory)
        raise


def _train_and_compare(round_: Round, device: str | None, on_progress: ProgressCallback) -> RoundResult:
    plan = round_.plan
    finished_models = [str(path) for path in round_.list_model_directories() if (path / MODEL_FILE).exists()]
    (training, held_out), schema = read_snapshot(
        round_.snapshot_path, [plan.model, plan.tagger, *finished_models]
    )
    is_new_domain = _is_new_domain(plan.model, schema, training)
    members = list_members(plan.model)
    if is_new_domain:  # the ensemble's weights were fitted to other event types
        members = members[:1]
    has_entities = any(
        entity.type in schema.given_entity_types
        for document in training
        for entity in document.given_entities
    )
    base_models = [*members, plan.tagger] if has_entities else members
    reporter = _ProgressReporter(round_, len(base_models), on_progress)
    engine_counts = Counter[str]()
    model_directories = []
    for base_model in base_models:
        engine_name = get_engine_name(base_model)
        reporter.begin_stage(f"Training the {engine_name} model")
        engine_counts[engine_name] += 1
        ordinal = engine_counts[engine_name] if engine_counts[engine_name] > 1 else ""
        directory = round_.directory / f"{engine_name}{ordinal}-{round_.number}"
        model_directories.append(directory)
        if not (directory / MODEL_FILE).exists():
            run_training = partial(
                train_model,
                training,
                directory,
                _build_training_config(base_model, is_new_domain, len(training)),
                schema,
                device=device,
                checkpoint_interval=_CHECKPOINT_INTERVAL_SECONDS,
                log_message=lambda _message: None,  # the model card has the same information
                on_progress=reporter.record_step,
            )
            _resume_or_restart(directory, run_training)

    reporter.begin_stage("Comparing the old and new models")
    tagger = model_directories.pop() if has_entities else None
    model = model_directories[0]
    if len(model_directories) > 1:
        model = replace_members(plan.model, model_directories, round_.directory / f"ensemble-{round_.number}")
    scores = {
        annotation_kind: (
            tuning.evaluate_model(load_pipeline(old, device), held_out),
            tuning.evaluate_model(load_pipeline(new, device), held_out),
        )
        for annotation_kind, old, new in (("events", plan.model, model), ("entities", plan.tagger, tagger))
        if new and held_out
    }
    tagger_name = tagger.name if tagger else ""
    write_result(round_.directory, RoundResult(model.name, tagger_name, len(training), len(held_out), scores))
    result = round_.result
    assert result
    return result


def _is_new_domain(model: str, schema: Schema, documents: Sequence[Document]) -> bool:
    type_counts = Counter(event.type for document in documents for event in document.events)
    unsupported_count = sum(type_counts[event_type] for event_type in find_unsupported_types(model, schema))
    return unsupported_count > _MAX_UNSUPPORTED_EVENT_FRACTION * type_counts.total()


def _build_training_config(base_model: str, is_new_domain: bool, document_count: int) -> TrainingConfig:
    preset = "new-domain" if is_new_domain else get_continuation_preset(base_model)
    config = build_config(preset, {"base": base_model})
    epochs = max(_MIN_EPOCHS, config.epochs * min(1, _MAX_DOCUMENTS_FOR_ALL_EPOCHS / document_count))
    return replace(config, epochs=epochs, tuning_fraction=0)


def _resume_or_restart(directory: Path, run_training: Callable[[], object]) -> None:
    """Resume from the checkpoint in `directory`. If it has no usable one, train from the base model."""
    if (directory / CHECKPOINT_FILE).exists():
        with suppress(CheckpointError):
            run_training()
            return
    shutil.rmtree(directory, ignore_errors=True)
    run_training()
