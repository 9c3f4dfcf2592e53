"""Verifying that exported files are unedited when no ledger has their digests.

A project's log is append-only, so every earlier export can be computed again.
"""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from eventnest.core.curation.project import Project
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import EventnestError
from eventnest.core.formats import duee_schema, schema_conf, standoff
from eventnest.core.formats.file_names import StemAllocator
from eventnest.core.formats.interfaces import PerDocumentFormat, SingleFileFormat
from eventnest.core.formats.legacy_output import SingleFileMatcher, get_legacy_stem, strip_provenance
from eventnest.core.formats.manifest import DRAFT_SUFFIX
from eventnest.core.formats.registry import load_writer
from eventnest.core.formats.writers import SINGLE_FILE_STEM
from eventnest.core.review.record import DocumentRecord
from eventnest.core.review.state import Review


def find_reproducible_files(
    project: Project, format: str, directory: Path, names: Collection[str]
) -> set[str]:
    """Return those of the files `names` that an export of some state of `project` would contain."""
    names = {name for name in names if (directory / name).is_file()}
    reproducible_names = {name for name in names if _is_earlier_schema(project, directory / name)}
    writer = load_writer(format)
    if isinstance(writer, SingleFileFormat):
        candidates = names & {SINGLE_FILE_STEM + suffix + writer.suffixes[0] for suffix in ("", DRAFT_SUFFIX)}
        return reproducible_names | {
            name for name in candidates if _match_single_file(project, writer, directory / name)
        }
    allocator, schema = StemAllocator(), project.schema
    for document_id, name, legacy_stem in _list_documents(project):
        stem = allocator.allocate_stem(name)
        stems = {stem, stem + DRAFT_SUFFIX, legacy_stem}
        document_file_names = names & {stem + suffix for stem in stems for suffix in writer.suffixes}
        contents = {name: (directory / name).read_bytes() for name in document_file_names}
        reproducible_names |= _match_document_files(
            _replay_exports(project, document_id, legacy_stem), writer, schema, contents
        )
    return reproducible_names


def _is_earlier_schema(project: Project, path: Path) -> bool:
    """Return whether `path` is a schema file as an export formats it, with no type that `project` lacks."""
    with suppress(EventnestError, UnicodeError):
        if path.name == duee_schema.FILE_NAME:
            return path.read_bytes().decode() == duee_schema.format_schema(project.schema)
        if path.name == schema_conf.FILE_NAME:
            content = path.read_bytes().decode()
            schema = schema_conf.parse_schema(content, str(path))
            current_content = schema_conf.format_schema(project.schema)
            is_subset = schema_conf.format_schema(project.schema | schema) == current_content
            return content == current_content or (is_subset and content == schema_conf.format_schema(schema))
    return False


def _list_documents(project: Project) -> Iterator[tuple[int, str, str]]:
    """Yield each document's ID, name, and the stem that releases without a ledger gave it."""
    used_stems: set[str] = set()
    for document_id, name in project.list_documents().items():
        stem = get_legacy_stem(name)
        while stem.casefold() in used_stems:
            stem += f"-{document_id}"
        used_stems.add(stem.casefold())
        yield document_id, name, stem


def _match_document_files(
    exports: Iterator[Document], writer: PerDocumentFormat, schema: Schema, contents: dict[str, bytes]
) -> set[str]:
    def normalize_content(suffix: str, content: bytes) -> list[bytes]:
        """The order of annotation lines has no meaning."""
        return sorted(content.splitlines()) if suffix in standoff.SUFFIXES[1:] else [content]

    unmatched = {name: normalize_content(Path(name).suffix, content) for name, content in contents.items()}
    while unmatched and (document := next(exports, None)):
        files = {
            suffix: normalize_content(suffix, content.encode())
            for suffix, content in writer.format_files(document, schema).items()
        }
        unmatched = {
            name: lines for name, lines in unmatched.items() if files.get(Path(name).suffix) != lines
        }
    return contents.keys() - unmatched.keys()


def _match_single_file(project: Project, writer: SingleFileFormat, path: Path) -> bool:
    matcher, schema = SingleFileMatcher(path, writer), project.schema
    for document_id, _, legacy_stem in _list_documents(project):
        for document in _replay_exports(project, document_id, legacy_stem):
            # Releases without a ledger formatted records without the project's schema.
            if writer.format_record(document, schema) and (
                matcher.consume_record(document, schema) or matcher.consume_record(document)
            ):
                break
    return matcher.consume_footer()


def _replay_exports(project: Project, document_id: int, legacy_stem: str) -> Iterator[Document]:
    """Yield each form in which `document_id` may have been exported, newest first."""
    comparison, schema = VersionComparison.load(project, document_id), project.schema
    records = [review.record for review in (comparison.project_review, *comparison.curator_reviews.values())]
    action_ids = sorted({0, *(action.id for record in records for action in record.log)}, reverse=True)
    for dropped_run_count in range(max(len(record.runs) for record in records) + 1):
        for action_id in action_ids:
            try:
                project_review, *reviews = (
                    Review(_truncate_record(record, action_id, dropped_run_count)) for record in records
                )
                curator_reviews = dict(zip(comparison.curator_reviews, reviews, strict=True))
                earlier = VersionComparison(
                    project_review, curator_reviews, schema, comparison.closed_curators
                )
                document = earlier.build_merged_review().document
            except KeyError, EventnestError:
                continue  # an action refers to a dropped run, so this state never existed
            for exported in (document, document.restrict_to_spans(document.finished)):
                yield exported
                yield replace(strip_provenance(exported), name=legacy_stem)


def _truncate_record(record: DocumentRecord, action_id: int, dropped_run_count: int) -> DocumentRecord:
    """Return `record` as it was after `action_id`, without its last `dropped_run_count` runs."""
    runs = record.runs[: max(0, len(record.runs) - dropped_run_count)]
    return record._replace(
        log=tuple(action for action in record.log if action.id <= action_id),
        runs=runs,
        superseded_run_count=record.superseded_run_count
        if record.superseded_run_count < len(runs) or not dropped_run_count
        else 0,
    )
