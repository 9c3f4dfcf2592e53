"""The duration of the file, scoring and database operations, on a corpus and on ten copies of it.

scripts/benchmark corpus_operations GE11-DEVEL
"""

import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from tabulate import tabulate

import eventnest
from eventnest.core.curation.access import get_local_user, parse_user, set_role
from eventnest.core.curation.backups.backup import create_backup
from eventnest.core.curation.backups.restore import restore_backup
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.exports.exporting import export_project
from eventnest.core.curation.importing import import_documents
from eventnest.core.curation.operations import finish
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams import assignment
from eventnest.core.curation.teams.adjudication import count_gold
from eventnest.core.curation.teams.agreement import compute_agreement
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.exporters.graphml import format_graphml
from eventnest.core.formats.registry import list_output_formats
from eventnest.core.store.database import Database
from eventnest.core.store.search_index import SearchQuery

COPY_COUNTS = (1, 10)
EMAILS = ["a@example.org", "b@example.org"]


def run_operations(documents, directory):
    """Yield the name of each operation when it has finished, or None after setup that is not timed."""
    for format_name in list_output_formats():
        eventnest.write(documents, directory / format_name, format_name)
        yield f"write {format_name}"
        if format_name not in ("csv", "duee"):
            eventnest.read(directory / format_name)
            yield f"read {format_name}"
    compute_scores(zip(documents, documents, strict=True))
    yield "score"
    project = Project.create(Database(directory / "a.db"), "Timed")
    import_documents(project, documents, reviewed=True)
    yield "import as reviewed"
    export_project(project, directory / "gold.zip", "standoff", False)
    yield "export"
    catalog = Catalog(project)
    catalog.list_documents("kinase")
    yield "search documents"
    catalog.search_events(SearchQuery("IL-2"), 100)
    yield "search events"
    format_graphml(catalog.get_network(SearchQuery()))
    yield "network and GraphML"
    create_backup(project, directory / "backup")
    yield "back up"
    restore_backup(directory / "backup", project.database, "Restored")
    yield "restore"
    for email in EMAILS:
        set_role(project.database, get_local_user(), email, False)
    team_project = Project.create(project.database, "Shared")
    document_ids = import_documents(team_project, documents[::5]).new
    yield None
    assignment.assign_documents(team_project, document_ids, EMAILS)
    yield "assign a fifth to two people"
    for curator_project in (
        Project(team_project.database, team_project.id, parse_user(email), True) for email in EMAILS
    ):
        curator_project.run_action(list(curator_project.list_documents()), finish)
        Catalog(curator_project).update_index()
    yield None
    compute_agreement(team_project)
    yield "their agreement"
    count_gold(team_project)
    yield "their differences"


def main(corpus):
    documents, durations = eventnest.read(corpus), defaultdict(list)
    split_sentences(documents[0])  # loads the sentence splitter before timing
    for copy_count in COPY_COUNTS:
        copies = [
            replace(document, name=f"{index}-{document.name}", text=document.text + " " * index)
            for index in range(copy_count)
            for document in documents
        ]
        with tempfile.TemporaryDirectory() as directory:
            start_time = time.perf_counter()
            for name in run_operations(copies, Path(directory)):
                durations[name].append(time.perf_counter() - start_time)
                start_time = time.perf_counter()
    headers = ["seconds", *(f"{len(documents) * copy_count:,} documents" for copy_count in COPY_COUNTS)]
    print(
        tabulate([[name, *row] for name, row in durations.items() if name], headers, "github", floatfmt=".2f")
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
