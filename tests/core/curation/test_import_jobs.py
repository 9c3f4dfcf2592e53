"""Background imports and their stored reports."""

from contextlib import closing
from threading import Event

import pytest
from polling import wait_until
from random_edits import ScriptedEngine
from sample_documents import build_sample_document

from eventnest.core.curation import import_jobs
from eventnest.core.curation.import_jobs import ImportJobs, ImportState
from eventnest.core.curation.project import Project
from eventnest.core.curation.suggestion_worker import SuggestionWorker

TIMEOUT_SECONDS = 60


@pytest.fixture
def worker(project):
    with closing(SuggestionWorker(lambda project: ScriptedEngine())) as worker:
        yield worker


def test_the_report_of_a_partial_import_is_kept_until_it_is_dismissed(project, worker):
    jobs, text = ImportJobs(worker), build_sample_document().text.encode()
    inputs = [("good.txt", text), ("bad.txt", text), ("bad.a1", b"T1\tProtein 0 999\tIL-4\n")]
    partial_report = jobs.import_files(project, inputs).result(TIMEOUT_SECONDS)
    assert (partial_report.new_count, len(partial_report.errors)) == (1, 1)
    for name in ("second.txt", "third.txt"):
        last_report = jobs.import_files(project, [(name, text)]).result(TIMEOUT_SECONDS)
    wait_until(lambda: worker.get_status(project) == (0, False, []), timeout_seconds=TIMEOUT_SECONDS)

    restarted_jobs = ImportJobs(worker)
    reports = restarted_jobs.list_reports(project)
    assert list(reports.values()) == [last_report, partial_report]
    assert restarted_jobs.list_reports(Project.create(project.database, "Other")) == {}
    restarted_jobs.dismiss_report(project, min(reports))
    assert list(jobs.list_reports(project).values()) == [last_report]


def test_an_import_that_a_restart_ended_is_reported_as_interrupted(project, worker, monkeypatch):
    may_finish = Event()

    def import_then_fail(project, corpus, reviewed, on_progress):
        on_progress(25)
        assert may_finish.wait(TIMEOUT_SECONDS)
        raise OSError("the disk is full")

    monkeypatch.setattr(import_jobs, "import_corpus", import_then_fail)
    jobs = ImportJobs(worker)
    job = jobs.import_files(project, [("doc.txt", b"Text.")])
    wait_until(lambda: [report.processed_count for report in jobs.list_reports(project).values()] == [25])
    assert [report.state for report in jobs.list_reports(project).values()] == [ImportState.RUNNING]
    assert [report.state for report in ImportJobs(worker).list_reports(project).values()] == [
        ImportState.INTERRUPTED
    ]
    may_finish.set()
    report = job.result(TIMEOUT_SECONDS)
    assert (report.state, report.errors) == (ImportState.INTERRUPTED, ["OSError('the disk is full')"])
