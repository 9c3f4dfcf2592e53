"""The change in accuracy after a round of retraining, with gold imported as finished text.

scripts/benchmark retraining same DEVEL TRAIN...    20 documents that the bundled models held out
scripts/benchmark retraining new DEVEL TRAIN N...   the first N documents of another corpus
scripts/benchmark retraining queue DEVEL TRAIN N    N sentences in the queue's order, and at random
"""

import random
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import eventnest
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.suggestion_generation import generate_suggestions
from eventnest.core.documents.document import Span
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.lookup import DEFAULT_MODEL
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.jobs.error_analysis import analyze_errors
from eventnest.core.store.database import Database
from eventnest.train.config import DEFAULT_TUNING_FRACTION
from eventnest.train.data.splits import split_for_tuning, split_project_documents
from eventnest.train.optimization import tuning
from eventnest.train.retraining.rounds import RoundManager
from eventnest.train.retraining.runner import run_round


@contextmanager
def create_temporary_project(schema=None, model=DEFAULT_MODEL):
    with tempfile.TemporaryDirectory() as directory:
        yield Project.create(Database(Path(directory) / "benchmark.db"), "Benchmark", schema, model)


def retrain_pipeline(documents, schema=None, model=DEFAULT_MODEL):
    with create_temporary_project(schema, model) as project:
        import_documents(project, documents, reviewed=True)
        start_time = time.perf_counter()
        result = run_round(RoundManager(project).begin_round(), None, lambda _progress: None)
        print(f"{len(documents)} documents: {(time.perf_counter() - start_time) / 60:.1f} minutes")
        return eventnest.load(result.model)


def compute_f1(pipeline, documents, task):
    return tuning.evaluate_model(pipeline, documents, task).total.f1


def collect_errors(pipeline, documents):
    return {
        (error.document_index, error.is_false_negative, error.description, error.sentence)
        for error in analyze_errors(pipeline, documents).errors
    }


def measure_same_domain(devel_path, *train_paths):
    documents = split_for_tuning(eventnest.read(*train_paths), DEFAULT_TUNING_FRACTION)[1][:20]
    pipeline, training_documents = retrain_pipeline(documents), split_project_documents(documents)[0]
    old_errors = collect_errors(eventnest.load(), training_documents)
    fixed_errors = old_errors - collect_errors(pipeline, training_documents)
    print(
        f"Of {len(old_errors)} errors in the {len(training_documents)} training documents, "
        f"{len(fixed_errors)} are no longer made"
    )
    print(f"Task 1 F1: {compute_f1(pipeline, eventnest.read(devel_path), '1'):.1f}")


def measure_new_domain(devel_path, train_path, *document_counts):
    documents, devel_documents = eventnest.read(train_path), eventnest.read(devel_path)
    for document_count in map(int, document_counts):
        pipeline = retrain_pipeline(documents[:document_count], Schema.infer(documents[:document_count]))
        print(f"F1 with every role: {compute_f1(pipeline, devel_documents, 'all'):.1f}", flush=True)


def read_allowed_events(path, schema):
    """Read the documents at `path`, without the events that `schema` does not allow."""
    return [
        document.drop_annotations(
            event.id for event in document.events if not schema.allows_event(document, event)
        )
        for document in eventnest.read(path)
    ]


def measure_queue_order(devel_path, train_path, sentence_count):
    """Uses the graph model and GENIA's schema. The random sample is of sentences with a given entity."""
    sentence_count, schema = int(sentence_count), load_built_in_schema()
    documents = read_allowed_events(train_path, schema)
    devel_documents = read_allowed_events(devel_path, schema)
    pipeline = eventnest.load("graph")
    print(f"Before: F1 {compute_f1(pipeline, devel_documents, '1'):.1f}")
    with create_temporary_project(model="graph") as project:
        inputs = [replace(document.strip_events(), has_complete_entities=True) for document in documents]
        document_ids = import_documents(project, inputs).new
        list(generate_suggestions(project, document_ids, lambda: pipeline))
        _, hits = Catalog(project).get_queue(100 * sentence_count, [])
        queued_sentences = dict.fromkeys(
            (hit.document_name, Span(hit.row.start, hit.row.end)) for hit in hits
        )
        candidate_sentences = [
            (document.name, sentence)
            for document_id, document in zip(document_ids, documents, strict=True)
            for sentence in project.review(document_id).sentences
            if any(
                sentence.contains_span(entity.span)
                for entity in document.given_entities
                if entity.type in schema.given_entity_types
            )
        ]
    samples = {
        "Queue": list(queued_sentences)[:sentence_count],
        "Random": random.Random(0).sample(candidate_sentences, sentence_count),
    }
    for label, sample in samples.items():
        partly_finished = (
            replace(document, finished=tuple(span for name, span in sample if name == document.name))
            for document in documents
        )
        training_documents = [document for document in partly_finished if document.finished]
        retrained = retrain_pipeline(training_documents, model="graph")
        print(f"{label}: F1 {compute_f1(retrained, devel_documents, '1'):.1f}", flush=True)


if __name__ == "__main__":
    benchmarks = {"same": measure_same_domain, "new": measure_new_domain, "queue": measure_queue_order}
    benchmarks[sys.argv[1]](*sys.argv[2:])
