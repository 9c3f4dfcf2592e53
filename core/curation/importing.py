"""Importing documents into a project."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import batched

from eventnest.core.curation import operations
from eventnest.core.curation.access import Permission
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.project import DEFAULT_PROJECT, Project
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.schema_check import check_events_fit_schema, find_schema_violations
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.errors import ConflictError, EventnestError, ValidationError
from eventnest.core.formats import manifest
from eventnest.core.formats.corpus import Corpus
from eventnest.core.pipeline import Engine
from eventnest.core.plural import format_count
from eventnest.core.review.edit import Edit
from eventnest.core.review.index_rows import build_document_index
from eventnest.core.review.record import DocumentRecord
from eventnest.core.review.state import Review
from eventnest.core.store.database import Database
from eventnest.core.store.scope import DocumentScope
from eventnest.core.store.transaction import Transaction

# Each batch holds the write lock, so a small one keeps a curator's save from waiting for an import.
_BATCH_SIZE = 25


@dataclass
class ImportResult:
    """`new` has the IDs of the added documents, and `existing` those of identical ones that were skipped."""

    new: list[int] = field(default_factory=list)
    existing: list[int] = field(default_factory=list)
    errors: list[EventnestError] = field(default_factory=list)
    # The documents that were imported as reviewed, but that their files mark as predictions or drafts.
    predicted_count: int = 0
    draft_count: int = 0

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.predicted_count:
            notes.append(
                f"{format_count(self.predicted_count, 'document')} with model predictions: imported as "
                f"suggestions, not as finished work. If they were reviewed, delete {manifest.FILE_NAME} "
                "beside them and import them again."
            )
        if self.draft_count:
            notes.append(
                f"{format_count(self.draft_count, 'document')} with unfinished text: only the finished "
                "ranges were imported as finished work."
            )
        return notes


def resolve_import_project(
    database: Database, name: str | None, corpus: Corpus, is_schema_explicit: bool = False
) -> Project:
    """Return the project `name`. If it does not exist, create it with a schema that allows `corpus`.

    An existing project keeps its schema; with `is_schema_explicit`, the schema of `corpus` is added to it.
    Nothing changes if the resulting schema does not allow every event of `corpus`.
    """
    project_names, name = Project.list_projects(database), name and " ".join(name.split())
    if not project_names or (name and name not in project_names):
        return _create_project(database, name or DEFAULT_PROJECT, corpus, is_schema_explicit)
    project = Project.open(database, name)
    schema = project.schema | corpus.schema if is_schema_explicit and corpus.schema else project.schema
    corpus.schema = corpus.schema or schema
    check_events_fit_schema(schema, _preview_corpus(corpus), project.settings.name)
    if is_schema_explicit:
        project.configure(schema=schema)
    return project


def _create_project(database: Database, name: str, corpus: Corpus, is_schema_explicit: bool) -> Project:
    preview = _preview_corpus(corpus)
    if next(iter(preview), None) is None:
        preview.raise_errors()
    schema = corpus.resolve_schema()
    if is_schema_explicit:
        check_events_fit_schema(schema, preview, name)
    elif find_schema_violations(schema, preview):
        schema |= Schema.infer(preview)
    return Project.create(database, name, schema)


def _preview_corpus(corpus: Corpus) -> Corpus:
    """Return a copy of `corpus` that can be read without adding to `corpus.errors`."""
    preview = copy(corpus)
    preview.errors = list(corpus.errors)
    return preview


def import_documents(
    project: Project,
    documents: Iterable[Document],
    reviewed: bool = False,
    on_progress: Callable[[int], object] = lambda count: None,
    split: Callable[[Document], list[Span]] = split_sentences,
) -> ImportResult:
    """Add `documents` to `project`. Their events become suggestions, or with `reviewed` finished work.

    `split` returns the sentences of a document. `on_progress` receives the size of each committed batch.
    """
    result, schema = ImportResult(), project.schema
    for batch in batched(((document, split(document)) for document in documents), _BATCH_SIZE, strict=False):
        with project.begin_write(Permission.MANAGE) as transaction:
            for document, sentences in batch:
                try:
                    _import_document(transaction, project, document, sentences, schema, reviewed, result)
                except EventnestError as error:
                    error.args = (f"{document.name}: {error}",)  # in place, which keeps its class
                    result.errors.append(error.with_traceback(None))
        on_progress(len(batch))
    return result


def import_corpus(
    project: Project,
    corpus: Corpus,
    reviewed: bool = False,
    on_progress: Callable[[int], object] = lambda count: None,
) -> ImportResult:
    """Import the readable documents of `corpus` whose events the project's schema allows.

    The result lists an error for each other document.
    """
    corpus.require_documents()
    schema, project_name = project.schema, project.settings.name
    corpus.schema = corpus.schema or schema
    schema_errors: list[EventnestError] = []

    def is_allowed(document: Document) -> bool:
        try:
            check_events_fit_schema(schema, [document], project_name)
        except ValidationError as error:
            schema_errors.append(ValidationError(f"{document.name}: {error}"))
            on_progress(1)
            return False
        return True

    result = import_documents(project, filter(is_allowed, corpus), reviewed, on_progress)
    result.errors[:0] = corpus.errors + schema_errors
    return result


def suggest_and_index(
    project: Project,
    document_ids: Sequence[int],
    get_engine: Callable[[], Engine],
    on_progress: Callable[[int], object],
) -> None:
    """Generate suggestions and index each batch, so that no later search has to wait for the index."""
    for document_count in generate_suggestions(project, document_ids, get_engine):
        Catalog(project).update_index()
        on_progress(document_count)


def _import_document(
    transaction: Transaction,
    project: Project,
    document: Document,
    sentences: list[Span],
    schema: Schema,
    reviewed: bool,
    result: ImportResult,
) -> None:
    """Store and index `document` unless an equal one exists, and record the outcome in `result`."""
    original, scope = replace(document, finished=None), DocumentScope(project.id)
    is_reviewed = reviewed and document.annotated
    if not sentences and document.annotations:
        raise ValidationError("its text is blank, but it has annotations")
    if existing_id := transaction.documents.find_document_id(scope, document.name):
        record = transaction.documents.load_record(scope, existing_id)
        stored = record.original
        if (
            stored == original
            and stored.has_complete_entities >= original.has_complete_entities
            and (not is_reviewed or record.log)
        ):
            result.existing.append(existing_id)
            return
        _check_replaceable(transaction, record, original)
        transaction.documents.remove_document(scope, existing_id)
    document_id = transaction.documents.add_document(scope, original, sentences)
    review = Review(transaction.documents.load_record(scope, document_id))
    if is_reviewed:
        edit = Edit(review, schema)
        finished_indexes = {
            index
            for index, sentence in enumerate(sentences)
            if document.finished is None or any(span.contains_span(sentence) for span in document.finished)
        }
        operations.finish_sentences(edit, finished_indexes)
        result.predicted_count += document.predicted
        result.draft_count += not document.predicted and len(finished_indexes) < len(sentences)
        if edit.changes:
            transaction.actions.add_action(
                scope, project.origin, "Imported as reviewed", {document_id: edit.changes}
            )
            review = Review(transaction.documents.load_record(scope, document_id, review.record))
    transaction.search_index.write_document_index(document_id, build_document_index(review, schema))
    result.new.append(document_id)


def _check_replaceable(transaction: Transaction, record: DocumentRecord, replacement: Document) -> None:
    """Raise `ConflictError` unless `replacement` only annotates an unedited, unassigned document."""
    stored = record.original
    has_other_text = stored.text != replacement.text
    is_superset = (
        set(stored.annotations) <= set(replacement.annotations) and replacement.annotated >= stored.annotated
    )
    if has_other_text or record.log or not is_superset or transaction.assignments.get_version_ids(record.id):
        differing_part = "text" if has_other_text else "annotations"
        raise ConflictError(
            f"the project has a document of this name with other {differing_part}, "
            "which is kept; rename this one, or delete that one first"
        )
