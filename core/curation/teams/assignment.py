"""Assigning documents to curators, and reporting their progress."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from itertools import batched
from typing import NamedTuple

from eventnest.core.curation.access import Permission, parse_user
from eventnest.core.curation.catalog import Catalog
from eventnest.core.curation.project import Project
from eventnest.core.errors import NotFoundError
from eventnest.core.review.state import EventStatus
from eventnest.core.store.action_log import CuratorActivity
from eventnest.core.store.assignments import DocumentVersion
from eventnest.core.store.database import Database
from eventnest.core.store.scope import DocumentScope

_BATCH_SIZE = 50


class CuratorProgress(NamedTuple):
    """The totals over the versions of `curator`, or over the project versions if `curator` is empty."""

    curator: str
    document_count: int
    finished_document_count: int
    sentence_count: int
    finished_sentence_count: int
    action_count: int
    last_action_timestamp: datetime | None


class DecisionCounts(NamedTuple):
    """The number of events of one type that have each status."""

    accepted: int
    corrected: int
    rejected: int
    added: int

    @property
    def accepted_percentage(self) -> float | None:
        """The percentage of decided suggestions that were accepted unchanged."""
        decided_count = self.accepted + self.corrected + self.rejected
        return 100 * self.accepted / decided_count if decided_count else None


def assign_documents(project: Project, document_ids: Sequence[int], emails: Sequence[str]) -> int:
    """Create a version of each document for each user who has none, and return the number created."""
    curators, created_count = {parse_user(email).name for email in emails}, 0
    for batch in batched(document_ids, _BATCH_SIZE, strict=False):
        with project.begin_write(Permission.MANAGE) as transaction:
            if unknown_names := curators - transaction.users.list_users().keys():
                raise NotFoundError(f"{min(unknown_names)} is not on the list of people")
            for document_id in batch:
                if not transaction.documents.has_document(DocumentScope(project.id), document_id):
                    continue
                for curator in sorted(curators - transaction.assignments.get_version_ids(document_id).keys()):
                    transaction.assignments.add_assignment(document_id, curator)
                    created_count += 1
    return created_count


def withdraw_assignments(project: Project, email: str) -> int:
    """Delete the versions of `email` that have no actions, and return their number."""
    scope = DocumentScope(project.id, parse_user(email).name)
    with project.begin_write(Permission.MANAGE) as transaction:
        unedited_ids = [
            version_id
            for version_id in transaction.documents.list_names(scope)
            if not transaction.actions.has_actions(version_id)
        ]
        for version_id in unedited_ids:
            transaction.documents.remove_document(scope, version_id)
    return len(unedited_ids)


def count_assignments(database: Database, email: str) -> tuple[int, int]:
    """Return the number of documents assigned to `email` in all projects, and the number edited."""
    with database.begin_read() as transaction:
        return transaction.assignments.count_assignments(parse_user(email).name)


def list_assignees(project: Project, document_id: int) -> list[str]:
    with project.database.begin_read() as transaction:
        return list(transaction.assignments.get_version_ids(document_id))


def open_curator_view(project: Project, curator: str) -> Project:
    """Return a read-only `Project` on the versions of `curator`. Requires `Permission.MANAGE`."""
    project.user.require_permission(project.database, Permission.MANAGE)
    read_only_user = project.user._replace(name=curator, fixed_permissions=frozenset())
    return Project(project.database, project.id, read_only_user, assigned=True)


def list_versions(project: Project) -> list[DocumentVersion]:
    """Return every version of every document, or only the curator's if `project` has a curator scope."""
    _update_indexes(project)
    with project.database.begin_read() as transaction:
        versions = transaction.assignments.list_versions(project.id)
    return [version for version in versions if _is_visible(project, version.curator)]


def get_curator_progress(project: Project) -> list[CuratorProgress]:
    versions_by_curator = defaultdict(list)
    for version in list_versions(project):
        versions_by_curator[version.curator].append(version)
    with project.database.begin_read() as transaction:
        activity = transaction.actions.get_curator_activity(project.id)
    return [
        CuratorProgress(
            curator,
            len(versions),
            sum(version.finished_count == version.sentence_count for version in versions),
            sum(version.sentence_count for version in versions),
            sum(version.finished_count for version in versions),
            *activity.get(curator, CuratorActivity()),
        )
        for curator, versions in sorted(versions_by_curator.items())
    ]


def count_decisions(project: Project) -> dict[str, DecisionCounts]:
    """Return the counts by event type, over the versions that `list_versions` returns."""
    _update_indexes(project)
    counts_by_type: dict[str, Counter[str]] = defaultdict(Counter)
    with project.database.begin_read() as transaction:
        for curator, event_type, status, count in transaction.search_index.count_event_statuses(project.id):
            if _is_visible(project, curator) and status != EventStatus.SUGGESTED:
                counts_by_type[event_type][status] += count
    return {
        event_type: DecisionCounts(
            accepted=counts[EventStatus.ACCEPTED],
            corrected=counts[EventStatus.CORRECTED],
            rejected=counts[EventStatus.REJECTED],
            added=counts[EventStatus.ADDED],
        )
        for event_type, counts in sorted(counts_by_type.items())
    }


def _is_visible(project: Project, curator: str) -> bool:
    return project.scope.curator in ("", curator)


def _update_indexes(project: Project) -> None:
    """Update the search index of every version that is visible from `project`."""
    views = [project]
    if not project.scope.curator:
        with project.database.begin_read() as transaction:
            curators = transaction.assignments.list_curators(project.id)
        views += [open_curator_view(project, curator) for curator in curators]
    for view in views:
        Catalog(view).update_index()
