"""The suggestion worker, with a scripted engine."""

from threading import Event

import pytest
from polling import wait_until
from random_edits import ScriptedEngine
from sample_documents import build_sample_document

from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.suggestion_worker import SuggestionWorker
from eventnest.core.errors import ModelError

TIMEOUT_SECONDS = 60


class RecordingEngine(ScriptedEngine):
    """Records the document names of each batch, and blocks while `may_continue` is clear."""

    def __init__(self):
        super().__init__()
        self.batches, self.load_error, self.may_continue = [], None, Event()
        self.may_continue.set()

    def load(self, project):
        if self.load_error:
            raise self.load_error
        return self

    def predict(self, documents, threshold):
        self.batches.append([document.name for document in documents])
        assert self.may_continue.wait(TIMEOUT_SECONDS)
        if "faulty" in self.batches[-1]:
            raise ModelError("cannot read faulty")
        return super().predict(documents, threshold)


@pytest.fixture
def engine_stub():
    return RecordingEngine()


@pytest.fixture
def worker(engine_stub, project):
    worker = SuggestionWorker(engine_stub.load)
    yield worker
    engine_stub.may_continue.set()
    worker.close()


def wait_for_backlog(worker, project):
    wait_until(lambda: not worker.get_status(project).is_running, timeout_seconds=TIMEOUT_SECONDS)
    return worker.get_status(project)


def import_stale_documents(project, *names):
    return import_documents(project, [build_sample_document(name).strip_events() for name in names]).new


def test_a_requested_document_is_processed_before_the_rest_of_the_backlog(project, worker, engine_stub):
    document_ids = import_stale_documents(project, *(f"doc{index}" for index in range(36)))
    engine_stub.may_continue.clear()
    worker.schedule(project)
    wait_until(lambda: engine_stub.batches)
    assert worker.get_status(project) == (36, True, [])
    assert worker.request(project, project.review(document_ids[-1])).is_suggesting
    engine_stub.may_continue.set()
    assert wait_for_backlog(worker, project) == (0, False, [])
    assert engine_stub.batches[1:] == [["doc35"], ["doc32", "doc33", "doc34"]]


def test_a_failed_or_deleted_document_does_not_stop_the_others(project, worker, engine_stub):
    first_id, deleted_id, _ = import_stale_documents(project, "first", "deleted", "faulty")
    engine_stub.may_continue.clear()
    worker.schedule(project)
    wait_until(lambda: engine_stub.batches)
    project.remove_document(deleted_id)
    engine_stub.may_continue.set()
    assert wait_for_backlog(worker, project) == (1, False, ["cannot read faulty"])
    assert project.review(first_id).document.events


def test_a_model_that_cannot_be_loaded_is_reported_until_a_retry(project, worker, engine_stub):
    import_stale_documents(project, "first", "second")
    engine_stub.load_error = ModelError("the weights are missing")
    worker.schedule(project)
    assert wait_for_backlog(worker, project) == (2, False, ["the weights are missing"])
    engine_stub.load_error = None
    worker.retry(project)
    assert wait_for_backlog(worker, project) == (0, False, [])


def test_a_change_of_model_during_a_batch_repeats_it(project, worker, engine_stub):
    import_stale_documents(project, "first")
    worker.schedule(project)
    wait_for_backlog(worker, project)
    engine_stub.may_continue.clear()
    project.configure(model="graph")
    assert worker.get_status(project).stale_count == 1
    worker.schedule(project)
    wait_until(lambda: len(engine_stub.batches) == 2)
    project.configure(model="generative")
    engine_stub.may_continue.set()
    assert wait_for_backlog(worker, project) == (0, False, [])
    assert len(engine_stub.batches) == 3


def test_a_document_that_changes_during_the_count_is_still_counted(project, worker, monkeypatch):
    (document_id,) = import_stale_documents(project, "first")
    update_index = Catalog.update_index

    def update_then_edit(catalog):
        update_index(catalog)
        monkeypatch.setattr(Catalog, "update_index", update_index)
        project.apply(document_id, "reject", id="T1")

    monkeypatch.setattr(Catalog, "update_index", update_then_edit)
    assert worker.get_status(project).stale_count == 1
