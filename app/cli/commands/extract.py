"""The `extract` command."""

from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.core.pipeline import load_pipeline
from eventnest.core.plural import format_count, format_skipped_note


@click.command("extract")
@options.inputs
@options.output
@options.model
@options.tagger
@options.output_format
@options.device
@options.overwrite
def command(
    inputs: tuple[Path, ...],
    output: Path,
    model: str,
    tagger: str | None,
    format: str,
    device: str | None,
    overwrite: bool,
) -> None:
    """Find the events in documents, and their proteins where none are given.

    An INPUT is a file, a directory or an archive. By default, NAME.txt, NAME.a1 and NAME.a2 are written for
    each document, and a manifest marks them as predictions.

    A rerun skips unchanged documents, and replaces only unedited files that it wrote from the same inputs.
    An interrupted run resumes with standoff, brat and pubannotation. The other formats have one file,
    which is written again from the start unless it is complete and up to date.
    """
    from eventnest.core.engines.inspection import get_default_tagger
    from eventnest.core.formats.corpus import Corpus
    from eventnest.core.jobs.extraction import ExtractionJob
    from eventnest.core.nn.memory import limit_kernel_cache

    corpus = Corpus(inputs, given_only=True)
    limit_kernel_cache()
    tagger = tagger or get_default_tagger(model)
    job = ExtractionJob(corpus, output, format, [model, tagger], overwrite)
    with reporting.create_progress_bar(corpus.document_count, "Extracting") as progress_bar:
        result = job.run(
            lambda documents: load_pipeline(model, device, tagger).pipe(documents), progress_bar.update
        )
    events, documents = (
        format_count(result.event_count, "event"),
        format_count(result.document_count, "document"),
    )
    click.echo(f"Wrote {events} in {documents} to {output}{format_skipped_note(result.skipped_count)}")
    reporting.raise_input_errors(corpus.errors)
