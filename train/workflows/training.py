"""The training workflow: from annotated documents to a model directory."""

from collections import Counter
from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from pathlib import Path

import torch

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.base import Model
from eventnest.core.engines.lookup import CARD_FILE, find_model_directory
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.formats.schema_conf import format_schema
from eventnest.core.nn.batching import select_device
from eventnest.core.pipeline import Pipeline
from eventnest.train.config import TrainingConfig
from eventnest.train.data.gold import select_gold
from eventnest.train.data.papers import collect_identifiers, exclude_papers
from eventnest.train.data.splits import split_for_tuning
from eventnest.train.data.training_data import InsufficientDataError, read_training_identifiers
from eventnest.train.optimization.dropout import use_pooled_dropout
from eventnest.train.optimization.loop import Stage, TrainingLoop, TrainingProgress, plan_steps
from eventnest.train.optimization.pruning import prune_feed_forward
from eventnest.train.optimization.tuning import evaluate_model, tune_decoding
from eventnest.train.tasks.base import EVENTS_STAGE, TrainingModule
from eventnest.train.tasks.registry import create_training_module
from eventnest.train.workflows.fingerprint import compute_fingerprint
from eventnest.train.workflows.model_card import ModelCard
from eventnest.train.workflows.output_directory import CHECKPOINT_FILE, lock_model_directory

_EXTRA_STAGE = "extra"
# The model is scored on the tuning split between this many equal intervals of the run.
_EVALUATION_INTERVAL_COUNT = 5


def train_model(
    documents: Sequence[Document],
    output_directory: Path,
    config: TrainingConfig,
    schema: Schema,
    *,
    extra_documents: Sequence[Document] = (),
    device: str | None = None,
    checkpoint_interval: float = 120,
    command: str = "",
    log_message: Callable[[str], None] = print,
    on_progress: Callable[[TrainingProgress], None] = lambda progress: None,
) -> ModelCard:
    """Train a model into `output_directory`, and resume from the checkpoint there if it has one.

    `extra_documents` are less reliable, and may be predictions. They are mixed with `documents` for one
    stage before the final epochs. `checkpoint_interval` is in seconds, and `command` is
    recorded in the model card.
    """
    with lock_model_directory(output_directory):
        format_schema(schema)  # raises before training if the schema cannot be saved
        torch.manual_seed(config.seed)
        torch_device = select_device(device)
        module = create_training_module(config, schema, torch_device)
        if torch_device.type == "cpu":
            use_pooled_dropout(module)
        config = module.config

        base_identifiers = (
            read_training_identifiers(config.base) if find_model_directory(config.base) else set()
        )
        gold = select_gold(list(map(schema.resolve_aliases, documents)), module.model, log_message)
        training, held_out = split_for_tuning(gold, config.tuning_fraction, base_identifiers)
        extra_documents = (
            _select_extra(extra_documents, held_out, module.model, schema, log_message)
            if extra_documents
            else ()
        )

        curriculum = module.build_curriculum(training)
        examples = curriculum.stages[EVENTS_STAGE]
        all_examples = (
            module.build_curriculum(extra_documents).stages[EVENTS_STAGE] + examples
            if extra_documents
            else examples
        )
        stages = [
            *(
                Stage(name, curriculum.stages[name], epochs)
                for name, epochs in module.curriculum_epochs.items()
            ),
            *([Stage(_EXTRA_STAGE, all_examples, config.extra_epochs)] if extra_documents else []),
            Stage(EVENTS_STAGE, examples, config.epochs),
        ]
        steps = plan_steps(stages, module)
        if not (steps or (module.pruned_width and all_examples)):
            raise InsufficientDataError(
                "there is nothing to train on: no epochs, or no sentence with a given entity"
            )
        card = ModelCard(
            name=output_directory.resolve().name,
            config=config,
            command=command,
            training=training,
            held_out=held_out,
            extra=extra_documents,
            task=module.model.task,
            annotation_name=module.annotation_name,
            dropped_event_counts=curriculum.dropped_event_counts,
            round_trip_f1=compute_scores(curriculum.round_trip, "all").total.f1
            if curriculum.round_trip
            else None,
        )
        log_message(card.format_data_summary())

        if module.pruned_width:
            sample_steps = plan_steps([Stage(EVENTS_STAGE, all_examples, 1)], module)
            prune_feed_forward(module, (step.batch for step in sample_steps), module.pruned_width)
        fingerprint = compute_fingerprint(config, schema, training, extra_documents)
        loop = TrainingLoop(module, steps, output_directory / CHECKPOINT_FILE, fingerprint)
        if loop.completed_steps:
            log_message(f"Resuming after step {loop.completed_steps:,} of {len(steps):,}.")
        for progress in loop.run(checkpoint_interval):
            on_progress(progress)
            if held_out and progress.stage not in module.curriculum_epochs and _is_evaluation_step(progress):
                with module.use_eval_mode():
                    f1 = evaluate_model(Pipeline.from_model(module.model), held_out).total.f1
                log_message(f"F1 on the tuning split after step {progress.completed_steps:,}: {f1:.1f}")

        model = _save_and_reload(module, output_directory, torch_device)
        model = _record_training_data(model, card, schema, base_identifiers)
        tuning_counts = None
        if held_out:
            model, tuning_counts = tune_decoding(model, held_out, module.list_decoding_settings())
        card = replace(
            card, tuning_counts=tuning_counts, elapsed_seconds=loop.elapsed_seconds, device=str(torch_device)
        )
        (output_directory / CARD_FILE).write_text(card.format_markdown(), encoding="utf-8")
        # The manifest is written last, because its presence marks the directory as a complete model.
        model.save_manifest(output_directory)
        (output_directory / CHECKPOINT_FILE).unlink(missing_ok=True)
        return card


def _select_extra(
    extra: Sequence[Document],
    held_out: Sequence[Document],
    model: Model,
    schema: Schema,
    log_message: Callable[[str], None],
) -> list[Document]:
    """Return the annotated `extra` documents, including predictions, whose papers are not in `held_out`."""
    accepted = [schema.resolve_aliases(document.accept_predictions()) for document in extra]
    annotated = select_gold(accepted, model, log_message)
    selected = exclude_papers(annotated, collect_identifiers(held_out))
    if excluded_count := len(annotated) - len(selected):
        log_message(f"Left out {excluded_count:,} extra documents from papers of the tuning split.")
    return selected


def _is_evaluation_step(progress: TrainingProgress) -> bool:
    return any(
        progress.completed_steps == progress.total_steps * index // _EVALUATION_INTERVAL_COUNT
        for index in range(1, _EVALUATION_INTERVAL_COUNT)
    )


def _save_and_reload(module: TrainingModule, output_directory: Path, device: torch.device) -> Model:
    """Return the model as users will load it, so that tuning sees the weights after rounding to int8."""
    with module.use_eval_mode():
        module.save(output_directory)
    model = module.model.from_directory(output_directory, module.model.serialize_settings(), device)
    model.optimize_for_inference()
    return model.with_metadata(module.model.metadata)


def _record_training_data(
    model: Model, card: ModelCard, schema: Schema, base_identifiers: AbstractSet[str]
) -> Model:
    """Return `model` with the name in `card`, and with its documents added to the base's metadata."""
    documents = [*card.training, *card.extra]
    # The maximum and not the sum, because the base may have been trained on the same documents.
    counts = card.count_annotations(documents) | Counter(model.metadata.example_counts)
    schema_types = {*schema.events, *schema.entities}
    metadata = replace(
        model.metadata,
        name=card.name,
        example_counts={name: count for name, count in counts.items() if name in schema_types},
        trained_on=sorted(base_identifiers | collect_identifiers(documents)),
    )
    return model.with_metadata(metadata)
