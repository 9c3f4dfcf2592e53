"""eventnest train"""

import sys
from pathlib import Path
from typing import Any

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.app.cli.commands.model_options import resolve_model_option
from eventnest.core.engines.tagger.tag_scheme import TAGGING_TASKS
from eventnest.train.config import DEFAULT_PRESET, PRESETS

_EPOCH_RANGE = click.FloatRange(0, 1000)


@click.command("train")
@options.inputs
@options.output
@click.option("--preset", type=click.Choice(list(PRESETS)), help=f"Default: {DEFAULT_PRESET}.")
@click.option(
    "--base",
    metavar="NAME|DIR",
    callback=resolve_model_option,
    help="An encoder or a T5 by hub name or directory, or an eventnest model.",
)
@options.schema
@click.option("--epochs", type=_EPOCH_RANGE, help="Epochs on the gold documents. Can be fractional.")
@click.option(
    "--extra",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="INPUT",
    help="Less reliable documents, such as model-labelled ones, to mix in before the last epochs.",
)
@click.option("--extra-epochs", type=_EPOCH_RANGE, help="Epochs on the --extra and gold documents together.")
@click.option(
    "--form",
    "input_form",
    type=click.Choice(["A", "B", "C"]),
    help="The proteins marked in T5's input: none (A), all (B) or event participants (C).",
)
@click.option(
    "--order",
    "event_order",
    type=click.Choice(["position", "type"]),
    help="The order in which T5 writes events.",
)
@click.option(
    "--curriculum",
    "curriculum_epochs",
    type=_EPOCH_RANGE,
    nargs=3,
    metavar="P T S",
    help="T5's epochs of proteins, triggers and substructures. 0 skips a stage.",
)
@click.option("--learning-rate", type=click.FloatRange(0, min_open=True), help="The peak learning rate.")
@click.option("--batch-size", type=click.IntRange(1), help="Examples in each optimizer step.")
@click.option(
    "--label-smoothing",
    type=click.FloatRange(0, 1, max_open=True),
    help="The label smoothing of the generative and graph engines.",
)
@click.option(
    "--tagging", "tagging_loss_weight", type=click.FloatRange(0), help="The weight of T5's tagging loss."
)
@click.option(
    "--encoder-pace",
    "encoder_learning_rate_scale",
    type=click.FloatRange(0, 1),
    help="The encoder's learning rate, as a fraction of --learning-rate.",
)
@click.option(
    "--frozen",
    "frozen_layer_count",
    type=click.IntRange(0),
    help="How many of the encoder's lowest layers are not trained.",
)
@click.option(
    "--narrow",
    "pruned_width",
    type=click.IntRange(1),
    metavar="WIDTH",
    help="Prune the feed-forward layers to this mean width before training, for speed.",
)
@click.option("--job", "tagging_task", type=click.Choice(TAGGING_TASKS), help="What the tagger predicts.")
@click.option(
    "--recurrent",
    "recurrent_type",
    type=click.Choice(["lstm", "gru", "none"]),
    help="The tagger's recurrent layer, between the encoder and the CRF.",
)
@click.option(
    "--hidden", "hidden_size", type=click.IntRange(2, 4096), help="The width of the tagger's recurrent layer."
)
@click.option(
    "--tuning-share",
    "tuning_fraction",
    type=click.FloatRange(0, 0.5),
    help="The fraction of papers held out for tuning.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), help="The random seed.")
@click.option(
    "--save-every",
    "checkpoint_interval",
    type=click.FloatRange(0),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="The interval between checkpoints.",
)
@options.device
def command(
    inputs: tuple[Path, ...],
    output: Path,
    preset: str | None,
    schema: str | None,
    extra: tuple[Path, ...],
    checkpoint_interval: float,
    device: str | None,
    **option_values: Any,
) -> None:
    """Train a model on annotated documents.

    Options override the preset; those of another engine are refused. Model predictions are used only as
    --extra. If a run is stopped, the same command resumes it.
    """
    from eventnest.train.workflows.output_directory import check_model_output_directory
    from eventnest.train.workflows.overrides import build_config

    overrides = {name: value for name, value in option_values.items() if value is not None}
    config = build_config(preset, overrides, has_extra=bool(extra))
    check_model_output_directory(output)

    from tqdm import tqdm

    from eventnest.core.formats.corpus import Corpus

    corpus = Corpus.from_schema_option(inputs, schema)
    documents = corpus.read_all()

    from eventnest.train.optimization.loop import TrainingProgress
    from eventnest.train.workflows.model_card import format_score_summary
    from eventnest.train.workflows.training import train_model

    progress_bar: tqdm[Any] | None = None
    smoothed_loss = 0.0

    def show_progress(progress: TrainingProgress) -> None:
        nonlocal progress_bar, smoothed_loss
        smoothed_loss = progress.loss if progress_bar is None else 0.98 * smoothed_loss + 0.02 * progress.loss
        if progress_bar is None:
            refresh_interval = 0.1 if sys.stderr.isatty() else 10
            progress_bar = tqdm(
                total=progress.total_steps,
                initial=progress.completed_steps - 1,
                unit="step",
                mininterval=refresh_interval,
            )
        progress_bar.set_description(
            f"{progress.stage}, epoch {progress.epoch}, loss {smoothed_loss:.2f}", refresh=False
        )
        progress_bar.update()
        if progress.completed_steps == progress.total_steps:
            progress_bar.close()

    card = train_model(
        documents,
        output,
        config,
        corpus.resolve_schema(),
        extra_documents=Corpus(extra).read_all() if extra else (),
        device=device,
        checkpoint_interval=checkpoint_interval,
        command=reporting.get_command_line(),
        log_message=lambda message: tqdm.write(message, sys.stderr),
        on_progress=show_progress,
    )
    reporting.announce_model(format_score_summary(card.tuning_counts, card.task), output)
