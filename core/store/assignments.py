"""Curator versions: the copies of a document that are assigned to curators."""

from typing import NamedTuple

from sqlalchemy import Integer, Text, cast, exists, func, insert, literal, select

from eventnest.core.store.action_log import ActionRepository
from eventnest.core.store.repository import Repository
from eventnest.core.store.tables import decisions, documents, projects, suggestions, summaries


class DocumentVersion(NamedTuple):
    """The project version of a document has no `source_id` and an empty `curator`."""

    id: int
    source_id: int | None
    curator: str
    sentence_count: int
    finished_count: int


class AssignmentRepository(Repository):
    def get_version_ids(self, source_id: int) -> dict[str, int]:
        """Return the ID of each curator version of the document `source_id`, sorted by curator."""
        query = select(documents.c.curator, documents.c.id).filter_by(source_id=source_id)
        return {row.curator: row.id for row in self._connection.execute(query.order_by(documents.c.curator))}

    def list_curators(self, project_id: int) -> list[str]:
        query = select(documents.c.curator).filter_by(project_id=project_id).distinct()
        return sorted(filter(None, self._connection.scalars(query)))

    def count_assignments(self, curator: str) -> tuple[int, int]:
        """Return the number of versions of `curator` in all projects, and the number that have actions."""
        assigned = select(func.count()).select_from(documents).filter_by(curator=curator)
        started = assigned.where(exists().where(decisions.c.document_id == documents.c.id))
        return self._connection.scalar(assigned) or 0, self._connection.scalar(started) or 0

    def add_assignment(self, source_id: int, curator: str) -> int:
        """Copy the document `source_id` for `curator`, and return the ID of the new version.

        Its suggestion runs are copied too, unless they may depend on an action or are from an earlier model.
        """
        columns = [column for column in documents.c if column.name not in ("id", "curator", "source_id")]
        row = select(*columns, literal(curator, Text), documents.c.id).filter_by(id=source_id)
        statement = insert(documents).from_select([*columns, "curator", "source_id"], row)
        version_id = int(self._connection.execute(statement.returning(documents.c.id)).scalar_one())
        if not (
            ActionRepository(self._connection).has_actions(source_id) or self._has_superseded_runs(source_id)
        ):
            self._copy_runs(source_id, version_id)
        return version_id

    def _has_superseded_runs(self, document_id: int) -> bool:
        query = select(suggestions.c.id).select_from(suggestions.join(documents).join(projects))
        query = query.where(
            suggestions.c.document_id == document_id, suggestions.c.id <= projects.c.superseded
        )
        return bool(self._connection.scalar(query.limit(1)))

    def _copy_runs(self, source_id: int, target_id: int) -> None:
        columns = [column for column in suggestions.c if column.name not in ("id", "document_id")]
        rows = select(*columns, cast(target_id, Integer)).where(suggestions.c.document_id == source_id)
        self._connection.execute(
            insert(suggestions).from_select([*columns, "document_id"], rows.order_by(suggestions.c.id))
        )

    def list_versions(self, project_id: int) -> list[DocumentVersion]:
        """Return every version whose index is current, in the order of creation."""
        query = (
            select(*documents.c["id", "source_id", "curator"], *summaries.c["sentences", "finished"])
            .join_from(documents, summaries)
            .where(documents.c.project_id == project_id)
            .order_by(documents.c.id)
        )
        return [DocumentVersion(*row) for row in self._connection.execute(query)]
