"""eventnest bulk"""

from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.core.engines.lookup import get_model_reference
from eventnest.core.formats.registry import list_shard_formats
from eventnest.core.plural import format_count, format_skipped_note


@click.command("bulk")
@options.inputs
@options.output
@options.model
@options.tagger
@click.option(
    "--to",
    "format",
    type=click.Choice(list_shard_formats()),
    default="jsonl",
    show_default=True,
    help="The output format.",
)
@click.option("--address", help="A Ray cluster with access to the same paths. Default: Ray on this machine.")
@click.option(
    "--workers",
    "worker_count",
    type=click.IntRange(1),
    help="Default: one per GPU, or else one per CPU core.",
)
@options.device
@options.overwrite
def command(
    inputs: tuple[Path, ...],
    output: Path,
    model: str,
    tagger: str | None,
    format: str,
    address: str | None,
    worker_count: int | None,
    device: str | None,
    overwrite: bool,
) -> None:
    """Extract as `extract` does, on many cores or machines, with Ray.

    The inputs are divided into shards, and DIR gets a part-* file for each. A rerun processes only the
    parts that are missing or whose inputs changed, and reports the invalid documents of all parts.
    --overwrite also deletes the parts of other jobs.
    """
    from eventnest.core.engines.inspection import get_default_tagger
    from eventnest.core.formats.output_policy import open_output_directory
    from eventnest.core.jobs.bulk.cluster import run_shards
    from eventnest.core.jobs.bulk.job import BulkJob
    from eventnest.core.jobs.bulk.shards import plan_shards
    from eventnest.core.jobs.extraction import build_run_key

    tagger = tagger or get_default_tagger(model)
    run_key = build_run_key(format, [model, tagger])
    # Workers may have another working directory.
    model_reference, tagger_reference = get_model_reference(model), get_model_reference(tagger)
    shards, input_errors = plan_shards(inputs, output, format, run_key)
    with open_output_directory(output, overwrite) as directory:
        job = BulkJob(directory, shards, run_key)
        with reporting.create_progress_bar(len(job.pending_shards), "Extracting", "part") as progress_bar:
            job.run(
                lambda pending_shards: run_shards(
                    pending_shards, model_reference, tagger_reference, address, worker_count, device
                ),
                progress_bar.update,
            )
    result = job.result
    counts = (
        f"{format_count(result.event_count, 'event')} in {format_count(result.document_count, 'document')}"
    )
    summary = f"Wrote {counts} to {output}"
    summary += format_skipped_note(len(shards) - len(job.pending_shards), format_count(len(shards), "part"))
    click.echo(summary)
    reporting.raise_input_errors([*input_errors, *result.errors])
