"""Exporting a project's documents, as gold or as a draft."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from eventnest.core.curation.access import Permission
from eventnest.core.curation.exports.directory import ExportDirectoryWriter
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams.adjudication import list_finished_versions
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ConflictError, CorruptDataError
from eventnest.core.formats.manifest import ExportOrigin
from eventnest.core.formats.output_policy import create_output_file, open_output_directory
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.core.formats.writers import DocumentWriter, ZipWriter
from eventnest.core.review.state import Review

type ProgressCallback = Callable[[int], object]


class NothingToExportError(ConflictError):
    """The project has no document that the export would contain."""


@dataclass
class ExportResult:
    """The counts are of documents: fully finished, partly finished, and without a finished sentence."""

    finished_count: int = 0
    partial_count: int = 0
    unfinished_count: int = 0
    # By document name, the indexes of the disputed sentences, which are not gold.
    disputed: dict[str, list[int]] = field(default_factory=dict)
    # By document name, the errors of those that cannot be read from the database.
    errors: dict[str, CorruptDataError] = field(default_factory=dict)


def build_export_document(review: Review, draft: bool) -> Document:
    """Return the events in finished text, or with `draft` every event that is not rejected."""
    return review.document if draft else review.document.restrict_to_spans(review.document.finished)


def load_gold_documents(project: Project) -> dict[int, Document]:
    """Return the gold of each document that has finished text, by its ID."""
    reviews = (
        (document_id, VersionComparison.load(project, document_id).build_merged_review())
        for document_id in list_finished_versions(project)
    )
    return {
        document_id: build_export_document(review, draft=False)
        for document_id, review in reviews
        if review.finished
    }


def build_standalone_files(review: Review) -> dict[str, str]:
    """Return the standoff files, by suffix, that are valid as single downloads.

    If the entities have changed, the .a2 is omitted, because it would not match the imported .a1.
    """
    files = format_standoff_files(review.document)
    return {
        suffix: content
        for suffix, content in files.items()
        if suffix != ".a2" or not review.has_changed_entities
    }


def export_project(
    project: Project,
    path: Path,
    format: str,
    draft: bool,
    on_progress: ProgressCallback = lambda count: None,
    *,
    overwrite: bool = False,
    skip_corrupt: bool = False,
) -> ExportResult:
    """Write a directory, or a zip if `path` ends in .zip. An unedited export of `project` is replaced,
    except that an existing zip requires `overwrite`.

    With `skip_corrupt`, a damaged document is listed in the result's `errors` instead of raising.
    """
    _require_permission(project)
    if path.suffix.lower() == ".zip":
        with create_output_file(path, overwrite) as partial_path, partial_path.open("wb") as stream:
            return export_zip(
                project, stream, format, draft, on_progress=on_progress, skip_corrupt=skip_corrupt
            )
    with (
        open_output_directory(path, overwrite) as directory,
        closing(ExportDirectoryWriter(directory, project, format, draft)) as output,
    ):
        # A single-file format cannot keep the earlier record of a document that is now damaged.
        skip_corrupt = skip_corrupt and not output.is_replacing_single_file()
        try:
            result = _write_documents(project, output, format, draft, None, on_progress, skip_corrupt)
        except NothingToExportError as error:
            if not output.invalidate_export():
                raise
            raise NothingToExportError(
                f"{error}. The earlier export in {path} is stale: its files are kept, "
                "and its manifest now lists them as unfinished"
            ) from None
        output.remove_stale_files(result.errors)
        output.commit()
        return result


def export_zip(
    project: Project,
    stream: IO[bytes],
    format: str = "standoff",
    draft: bool = False,
    document_ids: Sequence[int] | None = None,
    on_progress: ProgressCallback = lambda count: None,
    skip_corrupt: bool = False,
) -> ExportResult:
    _require_permission(project)
    with (
        ZipFile(stream, "w", ZIP_DEFLATED) as archive,
        closing(ZipWriter(archive, format, project.schema)) as output,
    ):
        result = _write_documents(project, output, format, draft, document_ids, on_progress, skip_corrupt)
        output.commit()
        return result


def _require_permission(project: Project) -> None:
    if not project.scope.curator:
        project.user.require_permission(project.database, Permission.MANAGE)


def _write_documents(
    project: Project,
    output: DocumentWriter,
    format: str,
    draft: bool,
    document_ids: Sequence[int] | None,
    on_progress: ProgressCallback,
    skip_corrupt: bool,
) -> ExportResult:
    names, settings, schema = project.list_documents(), project.settings, project.schema
    with project.database.begin_read() as transaction:
        last_action = transaction.actions.get_last_timestamp(project.id)
    output.manifest.project = ExportOrigin(
        name=settings.name, uuid=settings.uuid, format=format, last_action=last_action
    )
    output.manifest.draft = draft
    result = ExportResult()
    for document_id in names if document_ids is None else document_ids:
        on_progress(1)
        try:
            comparison = VersionComparison.load(project, document_id)
        except CorruptDataError as error:
            if not skip_corrupt:
                raise
            result.errors[names[document_id]] = error
            continue
        review = comparison.build_merged_review()
        if comparison.disputes:
            result.disputed[names[document_id]] = sorted(comparison.disputes)
        result.finished_count += review.is_finished
        result.partial_count += bool(review.finished) and not review.is_finished
        result.unfinished_count += not (review.finished or review.is_finished)
        if draft or review.finished or review.is_finished:
            document = build_export_document(review, draft)
            output.write(document, is_draft=draft and not review.is_finished)
            # An event is kept when its type is removed from the project's schema.
            if any(event.type not in schema.events for event in document.events):
                schema |= Schema.infer([document])
    if not (result.finished_count or result.partial_count or (draft and result.unfinished_count)):
        if result.errors:
            raise next(iter(result.errors.values()))
        reason = "no text is finished yet; finish some sentences, or export a draft (--draft)"
        if result.disputed:
            reason = "its curators differ on all the finished text; settle the differences first"
        elif not names:
            reason = "it has no documents"
        raise NothingToExportError(f"{settings.name} has nothing to export: {reason}")
    output.finish(is_draft=draft)
    output.write_schema(schema)
    output.manifest.disputed = {
        name: [index + 1 for index in indexes] for name, indexes in result.disputed.items()
    }
    return result
