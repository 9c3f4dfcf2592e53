"""The `label` command."""

from collections.abc import Iterable
from pathlib import Path

import click

from eventnest.app.cli.commands import options, reporting
from eventnest.core.documents.document import Document
from eventnest.core.pipeline import load_pipeline
from eventnest.core.plural import format_count, format_skipped_note


@click.command("label")
@options.inputs
@options.output
@options.model
@click.option(
    "--keep",
    "kept_types",
    metavar="TYPE",
    multiple=True,
    help="Use the inputs' events of this type instead of predictions.",
)
@click.option("--text-only", is_flag=True, help="Ignore all annotations of the inputs, including proteins.")
@options.device
@options.overwrite
def command(
    inputs: tuple[Path, ...],
    output: Path,
    model: str,
    kept_types: tuple[str, ...],
    text_only: bool,
    device: str | None,
    overwrite: bool,
) -> None:
    """Write model-labelled documents, for `eventnest train --extra`. A rerun resumes, as `extract` does."""
    from eventnest.core.engines.inspection import get_default_tagger
    from eventnest.core.formats.corpus import Corpus
    from eventnest.core.jobs.extraction import ExtractionJob

    if kept_types and text_only:
        raise click.UsageError("--keep cannot be used with --text-only, which ignores the inputs' events")

    def label_documents(documents: Iterable[Document]) -> Iterable[Document]:
        from eventnest.train.workflows.distillation import generate_labels

        if text_only:
            documents = (Document(document.name, document.text) for document in documents)
        return generate_labels(load_pipeline(model, device), documents, kept_types)

    corpus = Corpus(inputs)
    settings = [sorted(kept_types), text_only]
    job = ExtractionJob(
        corpus, output, "standoff", [model, get_default_tagger(model)], overwrite, "label", settings
    )
    with reporting.create_progress_bar(corpus.document_count, "Labelling") as progress_bar:
        result = job.run(label_documents, progress_bar.update)
    documents = format_count(result.document_count, "model-labelled document")
    click.echo(f"Wrote {documents} to {output}{format_skipped_note(result.skipped_count)}")
    reporting.raise_input_errors(corpus.errors)
