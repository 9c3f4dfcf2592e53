"""Extract nested biomedical events, and curate them."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from eventnest.core.documents.document import Document, Event, Mention, register_html_renderer
from eventnest.core.engines.lookup import BUNDLED_PREFIX, DEFAULT_MODEL, resolve_model_argument
from eventnest.core.errors import EventnestError
from eventnest.core.pipeline import Engine, Pipeline, load_pipeline

__all__ = ["Document", "Engine", "Event", "EventnestError", "Mention", "load", "read", "write"]


def load(
    model: str | Path = BUNDLED_PREFIX + DEFAULT_MODEL,
    device: str | None = None,
    tagger: str | Path | None = None,
    int8: bool = True,
) -> Pipeline:
    """Load a bundled model by name, or a directory that `eventnest train` wrote. Uses CUDA if available.

    If the working directory has a model with a bundled model's name, give `./NAME` or `bundled:NAME`.
    `tagger` finds the proteins of text that has none given, and is loaded for the first such text. It
    defaults to the tagger in the model's manifest, then to the bundled one.
    If `int8` is false, the model computes in float32 on every CPU.
    """
    if isinstance(model, str):
        model = resolve_model_argument(model)
    if isinstance(tagger, str):
        tagger = resolve_model_argument(tagger)
    return load_pipeline(model, device, tagger, int8)


def read(*inputs: str | Path) -> list[Document]:
    """Read the documents in files, directories and archives of any supported format.

    Raises `EventnestError` if one is invalid.
    """
    from eventnest.core.formats.corpus import Corpus

    return Corpus(inputs).read_all()


def write(
    documents: Document | Iterable[Document],
    folder: str | Path,
    format: str = "standoff",
    overwrite: bool = False,
) -> None:
    """Write `documents` into the directory `folder`: either all of them, or none if an error is raised.

    A single-file `format` names its file `events`, or after the document if one `Document` is given.
    Raises `EventnestError` if an existing file would change and `overwrite` is false.
    `read` restores which documents are predictions or drafts, and their finished ranges.
    """
    from eventnest.core.formats.interfaces import SingleFileFormat
    from eventnest.core.formats.output_policy import open_output_directory
    from eventnest.core.formats.provenance import is_draft
    from eventnest.core.formats.registry import load_writer
    from eventnest.core.formats.writers import SINGLE_FILE_STEM, DirectoryWriter

    is_single_file = isinstance(load_writer(format), SingleFileFormat)
    stem = documents.name if isinstance(documents, Document) else SINGLE_FILE_STEM
    with (
        open_output_directory(Path(folder), overwrite, "overwrite=True") as directory,
        closing(DirectoryWriter(directory, format)) as writer,
    ):
        for document in [documents] if isinstance(documents, Document) else documents:
            has_draft_name = not is_single_file and is_draft(document)
            writer.manifest.draft |= has_draft_name
            writer.write(document, has_draft_name)
        writer.finish(stem)
        writer.commit()


def _render_notebook_html(document: Document) -> str:
    # Imported on first use, so that `import eventnest` does not import Jinja.
    from eventnest.core.rendering.page import render_notebook_frame

    return render_notebook_frame(document)


register_html_renderer(_render_notebook_html)
