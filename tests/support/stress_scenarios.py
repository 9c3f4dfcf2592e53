"""Concurrent writers, and crashes at random times. Tests run these briefly, and a benchmark at length."""

import multiprocessing
import os
import random
import time
import zipfile
from contextlib import closing
from itertools import chain, count

from sample_documents import build_sample_document

from eventnest.core.curation.access import get_local_user, parse_user, set_role
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import assignment
from eventnest.core.formats import ledger
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.core.store.database import Database

FORK = multiprocessing.get_context("fork")
MEAN_SAVE_INTERVAL_SECONDS = 0.25


def _list_notes(project, document_id):
    decisions = (
        decision
        for action in project.review(document_id).record.log
        for decision in action.changes.decisions.values()
    )
    return [decision.annotation.tail for decision in decisions if decision.annotation.tail]


def _reopen_project(project, *user_arguments):
    """Open new connections, because a forked process must not use those of its parent."""
    return Project(Database(project.database.location), project.id, *user_arguments)


def run_concurrent_curators(project, curator_count, duration_seconds):
    """Run a process for each curator that saves four times a second, and one that imports continuously.

    Return the sorted durations of the saves, and the number of imported documents.
    """
    (document_id,) = import_documents(project, [build_sample_document("shared")]).new
    emails = [f"curator{index}@example.org" for index in range(curator_count)]
    for email in emails:
        set_role(project.database, get_local_user(), email, is_lead=False)
    assignment.assign_documents(project, [document_id], emails)
    results, start_barrier = FORK.Queue(), FORK.Barrier(curator_count + 1)

    def save_notes(email):
        curator_project, durations = _reopen_project(project, parse_user(email), True), []
        start_barrier.wait()
        deadline = time.monotonic() + duration_seconds
        while (start_time := time.monotonic()) < deadline:
            curator_project.apply(
                curator_project.get_initial_document(),
                "set_note",
                id="E1",
                text=f"{email} {len(durations)}",
            )
            durations.append(time.monotonic() - start_time)
            time.sleep(random.uniform(0, 2 * MEAN_SAVE_INTERVAL_SECONDS))
        return durations

    def import_continuously(_):
        reopened_project = _reopen_project(project)
        start_barrier.wait()
        deadline = time.monotonic() + duration_seconds
        ticks = iter(lambda: time.monotonic() < deadline, False)
        return import_documents(
            reopened_project,
            (build_sample_document(f"new {index}") for index, _ in enumerate(ticks)),
            reviewed=True,
        )

    def report_result(task, name):
        try:
            results.put((name, task(name)))
        except Exception as error:
            results.put((name, repr(error)))

    project.database.close()
    processes = [
        FORK.Process(target=report_result, args=job)
        for job in [*((save_notes, email) for email in emails), (import_continuously, "")]
    ]
    for process in processes:
        process.start()
    outcomes = dict(results.get(timeout=duration_seconds + 120) for _ in processes)
    assert not [outcome for outcome in outcomes.values() if isinstance(outcome, str)]
    imported = outcomes.pop("")
    assert not imported.errors and set(imported.new) <= project.list_documents().keys()
    for email, durations in outcomes.items():
        curator_project = assignment.open_curator_view(project, email)
        assert _list_notes(curator_project, curator_project.get_initial_document()) == [
            f"{email} {index}" for index in range(len(durations))
        ]
    return sorted(chain.from_iterable(outcomes.values())), len(imported.new)


def run_crash_test(project, output_directory, crash_count):
    """Kill `crash_count` processes that edit, import or export. Return the number of acknowledged edits."""
    sample_document, rng = build_sample_document("model"), random.Random(0)
    import_documents(project, [build_sample_document(f"first {index}") for index in range(30)], reviewed=True)
    edited_project = Project.create(project.database, "Edited")
    (document_id,) = import_documents(edited_project, [sample_document]).new
    expected_files, checked_ids, acknowledged_notes = format_standoff_files(sample_document), set(), []

    def run_workload(crash_index, write_descriptor):
        reopened_project, reopened_edited_project = _reopen_project(project), _reopen_project(edited_project)
        os.write(write_descriptor, b"\n")
        for index in count():
            if crash_index % 3 == 0:
                reopened_edited_project.apply(document_id, "set_note", id="E1", text=f"{crash_index}-{index}")
                os.write(write_descriptor, f"{crash_index}-{index}\n".encode())
            elif crash_index % 3 == 1:
                import_documents(
                    reopened_project,
                    [build_sample_document(f"{crash_index}-{index}-{offset}") for offset in range(3)],
                    reviewed=True,
                )
            else:
                export_project(
                    reopened_project,
                    output_directory / (f"{crash_index}-{index}.zip" if crash_index % 2 else "gold"),
                    "standoff",
                    False,
                )

    for crash_index in range(crash_count):
        project.database.close()
        read_descriptor, write_descriptor = os.pipe()
        process = FORK.Process(target=run_workload, args=(crash_index, write_descriptor))
        process.start()
        os.close(write_descriptor)
        with open(read_descriptor) as lines:  # noqa: PTH123
            lines.readline()
            time.sleep(rng.uniform(0, 0.3))
            assert process.is_alive()
            process.kill()
            process.join()
            acknowledged_notes += lines.read().split()
        with closing(Database(project.database.location)) as database:
            if database.path:
                with database.begin_read() as transaction:
                    assert transaction.connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
            assert set(acknowledged_notes) <= set(
                _list_notes(Project(database, edited_project.id), document_id)
            )
            recovered_project = Project(database, project.id)
            for imported_id in recovered_project.list_documents().keys() - checked_ids:
                review = recovered_project.review(imported_id)
                assert review.is_finished and format_standoff_files(review.document) == expected_files
                checked_ids.add(imported_id)
        for path in output_directory.glob("gold/[!.]*"):
            assert path.suffix not in expected_files or path.read_text() == expected_files[path.suffix]
        for path in output_directory.glob("[!.]*.zip"):
            with zipfile.ZipFile(path) as archive:
                assert archive.testzip() is None and "eventnest-manifest.json" in archive.namelist()
            path.unlink()
    export_project(project, output_directory / "gold", "standoff", False)
    assert [path.name for path in output_directory.glob("gold/.*")] == [ledger.FILE_NAME]
    return len(acknowledged_notes)
