"""Save latency under load, and durability under crashes, on SQLite and PostgreSQL. A lost edit is an error.

scripts/benchmark reliability
"""

import os
import tempfile
from dataclasses import replace
from pathlib import Path

import postgres_server
import stress_scenarios

from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.samples import load_sample_documents
from eventnest.core.store.database import Database
from eventnest.train.retraining.round_directory import RoundState
from eventnest.train.retraining.rounds import RoundManager

CURATOR_COUNT = 20
DURATION_SECONDS = 60
CRASH_COUNT = 100


def measure_reliability(location, directory):
    database = Database(location)
    training_project = Project.create(database, "Trained")
    samples = [
        replace(document, name=f"{document.name} {index}")
        for index in range(20)
        for document in load_sample_documents()
    ]
    import_documents(training_project, samples, reviewed=True)
    manager = RoundManager(training_project)
    manager.start_in_background()
    try:
        save_durations, imported_count = stress_scenarios.run_concurrent_curators(
            Project.create(database, "Concurrency"), CURATOR_COUNT, DURATION_SECONDS
        )
        assert manager.get_unfinished_round().state is RoundState.RUNNING
    finally:
        manager.remove_round(manager.get_unfinished_round())
    median_ms, p95_ms = (
        1000 * save_durations[len(save_durations) * percentile // 100] for percentile in (50, 95)
    )
    print(f"{database}: {len(save_durations):,} saves beside {imported_count:,} imported documents")
    print(f"  median {median_ms:.0f} ms, 95% {p95_ms:.0f} ms, slowest {1000 * save_durations[-1]:.0f} ms")
    edit_count = stress_scenarios.run_crash_test(Project.create(database, "Crashes"), directory, CRASH_COUNT)
    print(f"  {CRASH_COUNT} kills, {edit_count:,} acknowledged edits", flush=True)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as temporary_directory,
        postgres_server.run_postgres_server(fsync=True) as create_database,
    ):
        os.environ["XDG_DATA_HOME"] = temporary_directory
        measure_reliability(Path(temporary_directory) / "a.db", Path(temporary_directory) / "a")
        measure_reliability(create_database(), Path(temporary_directory) / "b")
