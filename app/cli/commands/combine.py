"""The `combine` command."""

from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.app.cli.commands.model_options import resolve_model_option


@click.command("combine")
@options.inputs
@options.output
@click.option(
    "--model",
    "members",
    metavar="NAME|DIR",
    multiple=True,
    required=True,
    callback=resolve_model_option,
    help="A member. List the most accurate first: it takes precedence on spans and sites.",
)
@click.option(
    "--tuning-share",
    "tuning_fraction",
    type=click.FloatRange(0, 0.5),
    help="Use only this fraction of the papers. Default: all that no member was trained on.",
)
@options.device
def command(
    inputs: tuple[Path, ...],
    output: Path,
    members: tuple[str, ...],
    tuning_fraction: float | None,
    device: str | None,
) -> None:
    """Create an ensemble of two models or more.

    Its weights are fitted on the papers of INPUT that no member was trained on, such as their tuning split.
    """
    from eventnest.train.workflows.output_directory import check_model_output_directory

    # Fail before the slow import of PyTorch.
    check_model_output_directory(output)

    from eventnest.core.formats.corpus import Corpus
    from eventnest.train.workflows.ensembling import train_ensemble
    from eventnest.train.workflows.model_card import format_score_summary

    documents = Corpus(inputs).read_all()
    counts = train_ensemble(
        members,
        documents,
        output,
        tuning_fraction,
        device=device,
        command=reporting.get_command_line(),
        log_message=lambda message: click.echo(message, err=True),
    )
    reporting.announce_model(format_score_summary(counts), output)
