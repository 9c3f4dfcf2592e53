"""Imports that run in a background thread, with a report that is stored in the database."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from enum import StrEnum
from threading import Lock, Thread

from pydantic import BaseModel

from eventnest.core.curation.access import Permission
from eventnest.core.curation.importing import ImportResult, import_corpus, import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.suggestion_worker import SuggestionWorker
from eventnest.core.errors import EventnestError, NotFoundError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.discovery import Input

type _ImportTask = Callable[[Callable[[int], None]], ImportResult]


class ImportState(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"
    INTERRUPTED = "interrupted"


class ImportReport(BaseModel):
    """The field names are stored keys. Until the import has finished, only `processed_count` is set."""

    state: ImportState = ImportState.RUNNING
    processed_count: int = 0
    new_count: int = 0
    existing_count: int = 0
    first_document_id: int | None = None
    errors: list[str] = []
    notes: list[str] = []

    @property
    def is_partial(self) -> bool:
        """Whether some of the input may be in the project and some is not."""
        return self.state is not ImportState.FINISHED or bool(self.errors and self.first_document_id)


class ImportJobs:
    """Starts imports, and passes their documents to `suggestion_worker`."""

    def __init__(self, suggestion_worker: SuggestionWorker) -> None:
        self._suggestion_worker = suggestion_worker
        self._lock = Lock()
        self._running_jobs: set[tuple[str, int]] = set()

    def import_files(
        self, project: Project, inputs: Sequence[Input], reviewed: bool = False
    ) -> Future[ImportReport]:
        def read_and_import(on_progress: Callable[[int], None]) -> ImportResult:
            return import_corpus(project, Corpus(inputs, reviewed=reviewed), reviewed, on_progress)

        return self._start_job(project, read_and_import)

    def import_from_pubmed(self, project: Project, pmid_text: str) -> Future[ImportReport]:
        """`pmid_text` contains PMIDs or PubMed links."""
        from eventnest.core.remote.pubmed import fetch_abstracts, parse_pmids

        pmids = parse_pmids(pmid_text)

        def fetch_and_import(on_progress: Callable[[int], None]) -> ImportResult:
            documents, missing_pmids = fetch_abstracts(pmids)
            result = import_documents(project, documents, False, on_progress)
            result.errors += [NotFoundError(f"PubMed has no record of {pmid}") for pmid in missing_pmids]
            return result

        return self._start_job(project, fetch_and_import)

    def list_reports(self, project: Project) -> dict[int, ImportReport]:
        """Return the reports of `project.user` by ID, newest first."""
        with self._lock, project.database.begin_read() as transaction:
            rows = transaction.import_reports.list_reports(project.id, project.user.name)
            reports = {report_id: ImportReport.model_validate(row) for report_id, row in rows.items()}
            for report_id, report in reports.items():
                if (
                    report.state is ImportState.RUNNING
                    and (project.database.key, report_id) not in self._running_jobs
                ):
                    report.state = ImportState.INTERRUPTED
        return reports

    def dismiss_report(self, project: Project, report_id: int) -> None:
        with project.begin_write(Permission.MANAGE) as transaction:
            transaction.import_reports.delete_report(project.id, project.user.name, report_id)

    def dismiss_complete_reports(self, project: Project) -> None:
        """Delete every report except those of partial imports, which only `dismiss_report` deletes."""
        for report_id, report in self.list_reports(project).items():
            if not report.is_partial:
                self.dismiss_report(project, report_id)

    def _start_job(self, project: Project, task: _ImportTask) -> Future[ImportReport]:
        self.dismiss_complete_reports(project)
        with project.begin_write(Permission.MANAGE) as transaction:
            report_id = transaction.import_reports.add_report(
                project.id, project.user.name, ImportReport().model_dump(mode="json")
            )
            with self._lock:
                self._running_jobs.add((project.database.key, report_id))
        future: Future[ImportReport] = Future()

        def run_job() -> None:
            try:
                report = _run_task(project, report_id, task)
            except Exception as error:  # the report could not be stored
                future.set_exception(error)
            else:
                future.set_result(report)
            finally:
                with self._lock:
                    self._running_jobs.remove((project.database.key, report_id))
                self._suggestion_worker.schedule(project)

        # A daemon thread does not delay shutdown, and each batch of an import is one transaction.
        Thread(target=run_job, name="import", daemon=True).start()
        return future


def _run_task(project: Project, report_id: int, task: _ImportTask) -> ImportReport:
    report = ImportReport()

    def store_report() -> None:
        with project.database.begin_write() as transaction:
            transaction.import_reports.update_report(report_id, report.model_dump(mode="json"))

    def record_progress(document_count: int) -> None:
        report.processed_count += document_count
        store_report()

    try:
        result = task(record_progress)
    except Exception as error:
        is_expected = isinstance(error, EventnestError)
        if not is_expected:
            logging.getLogger(__name__).exception("The import failed")
        report.errors = [str(error) if is_expected else repr(error)]
        report.state = ImportState.INTERRUPTED if report.processed_count else ImportState.FINISHED
    else:
        report.state = ImportState.FINISHED
        report.new_count, report.existing_count = len(result.new), len(result.existing)
        report.first_document_id = next(iter(result.new + result.existing), None)
        report.errors, report.notes = list(map(str, result.errors)), result.notes
    store_report()
    return report
