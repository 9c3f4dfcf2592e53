"""Running the model in a background thread.

The database is the queue: its index marks each stale document, so a new process resumes the work.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.model_cache import get_project_pipeline
from eventnest.core.curation.project import Project
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.errors import EventnestError
from eventnest.core.pipeline import Engine
from eventnest.core.review.state import Review
from eventnest.core.store.scope import DocumentScope

# An open document waits for at most one batch.
_BATCH_SENTENCE_COUNT = 64
_MAX_INDEX_ATTEMPTS = 5
_logger = logging.getLogger(__name__)


class SuggestionStatus(NamedTuple):
    """Whether suggestions for one document are being generated, or the reason why that failed."""

    is_suggesting: bool = False
    error_message: str | None = None


class BacklogStatus(NamedTuple):
    """`errors` has the distinct causes of failed documents. `is_running` is False if only those remain."""

    stale_count: int
    is_running: bool
    errors: list[str]


class _ModelScope(NamedTuple):
    """Failures are recorded for one pair of models, so a change of either causes a retry."""

    database_key: str
    document_scope: DocumentScope
    model: str
    tagger: str


# The scope, a document ID and the revision of that document.
type _RequestKey = tuple[_ModelScope, int, int]


class SuggestionWorker:
    """One thread that processes requested documents first, then the backlogs of all projects in turn."""

    def __init__(self, get_engine: Callable[[Project], Engine] = get_project_pipeline) -> None:
        self._get_engine = get_engine
        self._executor = ThreadPoolExecutor(max_workers=1, thread_name_prefix="suggestions")
        self._lock = Lock()
        self._preloaded_models: set[tuple[str, str]] = set()
        self._requests: dict[_RequestKey, Project] = {}
        self._request_errors: dict[_RequestKey, str] = {}
        self._backlogs: dict[tuple[str, DocumentScope], Iterator[bool]] = {}
        self._backlog_errors: dict[_ModelScope, dict[int, str]] = {}

    def preload(self, project: Project) -> None:
        """Load the project's models ahead of their first use, which reports any failure."""
        scope = _get_model_scope(project)
        if (models := (scope.model, scope.tagger)) not in self._preloaded_models:
            self._preloaded_models.add(models)
            self._submit(lambda: self._get_engine(project)("IL-4 induces STAT6."))

    def request(self, project: Project, review: Review) -> SuggestionStatus:
        """Process one document before any backlog. After a failure, its next edit causes a retry."""
        if not review.stale_sentences:
            return SuggestionStatus()
        key = _get_model_scope(project), review.record.id, review.record.revision
        with self._lock:
            if key in self._request_errors:
                return SuggestionStatus(
                    error_message=f"The model could not suggest events: {self._request_errors[key]}"
                )
            if key not in self._requests:
                self._requests[key] = project
                self._submit(self._run_next_task)
        return SuggestionStatus(is_suggesting=True)

    def schedule(self, project: Project) -> None:
        """Process every stale document of `project` that has not failed. Returns immediately."""
        # A separate instance, so that the backlog does not evict open documents from the cache of `project`.
        private_project = Project(project.database, project.id, project.user, bool(project.scope.curator))
        key = project.database.key, project.scope
        with self._lock:
            if key not in self._backlogs:
                self._backlogs[key] = self._process_backlog(private_project)
                self._submit(self._run_next_task)

    def retry(self, project: Project) -> None:
        scope = _get_model_scope(project)
        with self._lock:
            self._backlog_errors.pop(scope, None)
            self._request_errors = {
                key: error for key, error in self._request_errors.items() if key[0] != scope
            }
        self.schedule(project)

    def get_status(self, project: Project) -> BacklogStatus:
        scope = _get_model_scope(project)
        with self._lock:
            errors = dict(self._backlog_errors.get(scope, {}))
        stale_documents = _list_stale_documents(project)
        stale_count = len(stale_documents)
        errors = {
            document_id: error for document_id, error in errors.items() if document_id in stale_documents
        }
        return BacklogStatus(stale_count, stale_count > len(errors), list(dict.fromkeys(errors.values())))

    def close(self) -> None:
        """Wait for the current batch and drop the rest."""
        self._executor.shutdown(cancel_futures=True)

    def _submit(self, task: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # raised after `close` and during interpreter shutdown
            self._executor.submit(task)

    def _run_next_task(self) -> None:
        """Run a request, or else a backlog batch. One call is queued for each request and each backlog."""
        with self._lock:
            request = next(iter(self._requests.items()), None)
        if request:
            self._run_request(*request)
        else:
            self._run_backlog_batch()

    def _run_request(self, key: _RequestKey, project: Project) -> None:
        error = self._suggest_batch(project, [key[1]])
        with self._lock:
            del self._requests[key]
            if error:
                self._request_errors[key] = error

    def _run_backlog_batch(self) -> None:
        with self._lock:
            key = next(iter(self._backlogs))
            backlog = self._backlogs.pop(key)
        try:
            if not next(backlog, False):
                return
        except Exception as error:  # such as an unavailable database; the next `schedule` starts again
            _logger.warning("The suggestion backlog stopped: %s", _describe_error(error))
            return
        with self._lock:
            if key not in self._backlogs:
                self._submit(self._run_next_task)
            self._backlogs[key] = backlog

    def _process_backlog(self, project: Project) -> Iterator[bool]:
        """Yield True after each batch. Each document is attempted once for each pair of models."""
        attempted: set[tuple[_ModelScope, int]] = set()
        while True:
            scope, stale_documents = _get_model_scope(project), _list_stale_documents(project)
            with self._lock:
                failed_ids = set(self._backlog_errors.get(scope, ()))
            pending = {
                document_id: sentence_count
                for document_id, sentence_count in stale_documents.items()
                if document_id not in failed_ids and (scope, document_id) not in attempted
            }
            if not pending:
                return
            try:
                self._get_engine(project)
            except Exception as error:
                self._record_errors(scope, dict.fromkeys(pending, _describe_error(error)))
                continue
            for batch in _split_into_batches(pending):
                if _get_model_scope(project) != scope:
                    break
                attempted.update((scope, document_id) for document_id in batch)
                if self._suggest_batch(project, batch):
                    self._record_errors(scope, self._suggest_individually(project, batch))
                Catalog(project).update_index()
                yield True

    def _suggest_individually(self, project: Project, document_ids: list[int]) -> dict[int, str]:
        """Isolate the documents that made a batch fail, and return their errors."""
        return {
            document_id: error
            for document_id in document_ids
            if (error := self._suggest_batch(project, [document_id]))
        }

    def _suggest_batch(self, project: Project, document_ids: list[int]) -> str | None:
        """Return the error message, or None on success."""
        try:
            list(generate_suggestions(project, document_ids, lambda: self._get_engine(project)))
        except Exception as error:
            return _describe_error(error)
        return None

    def _record_errors(self, scope: _ModelScope, errors: Mapping[int, str]) -> None:
        with self._lock:
            self._backlog_errors.setdefault(scope, {}).update(errors)


def _get_model_scope(project: Project) -> _ModelScope:
    settings = project.settings
    return _ModelScope(project.database.key, project.scope, settings.model, settings.tagger)


def _list_stale_documents(project: Project) -> dict[int, int]:
    """Return the sentence count of each stale document by its ID.

    A write between the update and the query removes its document from the index, so both are repeated.
    """
    for _ in range(_MAX_INDEX_ATTEMPTS):
        Catalog(project).update_index()
        with project.database.begin_read() as transaction:
            stale_documents = transaction.search_index.list_stale_documents(project.scope)
            if not transaction.search_index.list_outdated_documents(project.scope):
                break
    return stale_documents


def _split_into_batches(sentence_counts: Mapping[int, int]) -> Iterator[list[int]]:
    """Yield batches of document IDs. A batch ends once it has `_BATCH_SENTENCE_COUNT` sentences."""
    batch: list[int] = []
    batch_sentence_count = 0
    for document_id, sentence_count in sentence_counts.items():
        batch.append(document_id)
        batch_sentence_count += sentence_count
        if batch_sentence_count >= _BATCH_SENTENCE_COUNT:
            yield batch
            batch, batch_sentence_count = [], 0
    if batch:
        yield batch


def _describe_error(error: Exception) -> str:
    """Log the traceback of an unexpected error, since no caller receives it."""
    if isinstance(error, EventnestError):
        return str(error)
    _logger.error("Suggesting events failed", exc_info=error)
    return repr(error)
