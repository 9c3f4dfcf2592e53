"""The append-only log of actions. `DocumentRepository.load_record` reads the log of one document."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Select, delete, exists, func, insert, select

from eventnest.core.review.log import ActionOrigin, Changes
from eventnest.core.store import serialization
from eventnest.core.store.repository import Repository
from eventnest.core.store.scope import DocumentScope, build_scope_filter
from eventnest.core.store.tables import actions, decisions, documents, summaries

_ACTIONS_WITH_DOCUMENTS = decisions.join(actions).join(documents, documents.c.id == decisions.c.document_id)


class ActionLocation(NamedTuple):
    """An action, and one of the documents whose log contains it."""

    document_id: int
    action_id: int


class ActionRange(NamedTuple):
    first_id: int = 0
    last_id: int = 0


class CuratorActivity(NamedTuple):
    action_count: int = 0
    last_timestamp: datetime | None = None


class ActionRepository(Repository):
    def add_action(
        self,
        scope: DocumentScope,
        origin: ActionOrigin,
        label: str,
        changes_by_document: Mapping[int, Changes],
        toggled_action_id: int | None = None,
    ) -> None:
        """Append one action, and mark the index of each of its documents as outdated."""
        statement = insert(actions).values(
            project_id=scope.project_id,
            at=datetime.now(UTC),
            curator=origin.curator,
            label=label,
            toggles=toggled_action_id,
            client=origin.client,
            number=origin.sequence_number,
        )
        action_id = self._connection.execute(statement.returning(actions.c.id)).scalar_one()
        rows = [
            {
                "document_id": document_id,
                "action_id": action_id,
                "changes": serialization.encode_changes(changes),
            }
            for document_id, changes in changes_by_document.items()
        ]
        self._connection.execute(insert(decisions), rows)
        is_changed = summaries.c.document_id.in_(_select_document_ids(action_id))
        self._connection.execute(delete(summaries).where(is_changed))

    def list_document_ids(self, action_id: int) -> list[int]:
        """Return the IDs of the documents whose log contains `action_id`."""
        return list(self._connection.scalars(_select_document_ids(action_id)))

    def has_actions(self, document_id: int) -> bool:
        return bool(self._connection.scalar(select(exists().where(decisions.c.document_id == document_id))))

    def get_last_sequence_number(self, client: str) -> int:
        """Return the highest sequence number among the logged actions of `client`, or 0."""
        return self._connection.scalar(select(func.max(actions.c.number)).filter_by(client=client)) or 0

    def get_last_action_id(self, source_id: int) -> int:
        """Return the ID of the newest action on any version of the document `source_id`, or 0."""
        version_ids = select(documents.c.id).where(
            (documents.c.id == source_id) | (documents.c.source_id == source_id)
        )
        query = select(func.max(decisions.c.action_id)).where(decisions.c.document_id.in_(version_ids))
        return self._connection.scalar(query) or 0

    def get_last_edited_document(self, scope: DocumentScope) -> int | None:
        """Return the ID of the document with the newest action that was sent by an editor client."""
        query = select(decisions.c.document_id).select_from(_ACTIONS_WITH_DOCUMENTS)
        query = query.where(build_scope_filter(scope), actions.c.client != "")
        document_id: int | None = self._connection.scalar(
            query.order_by(decisions.c.action_id.desc()).limit(1)
        )
        return document_id

    def find_last_action(
        self, scope: DocumentScope, curator: str, label_suffix: str
    ) -> ActionLocation | None:
        """Return the newest action of `curator` whose label ends in `label_suffix`, but no undo or redo."""
        query = (
            select(decisions.c.document_id, actions.c.id)
            .select_from(_ACTIONS_WITH_DOCUMENTS)
            .where(build_scope_filter(scope), actions.c.curator == curator, actions.c.toggles.is_(None))
            .where(actions.c.label.endswith(label_suffix, autoescape=True))
        )
        row = self._connection.execute(query.order_by(actions.c.id.desc()).limit(1)).first()
        return ActionLocation(row.document_id, row.id) if row else None

    def get_action_ranges(self, project_id: int) -> dict[int, ActionRange]:
        """Return the range of action IDs, by version ID, of each version that has actions."""
        query = (
            select(decisions.c.document_id, func.min(decisions.c.action_id), func.max(decisions.c.action_id))
            .join_from(decisions, documents)
            .where(documents.c.project_id == project_id)
            .group_by(decisions.c.document_id)
        )
        return {
            version_id: ActionRange(first_id, last_id)
            for version_id, first_id, last_id in self._connection.execute(query)
        }

    def get_last_timestamp(self, project_id: int) -> datetime | None:
        """Return the time of the project's newest action, or None if it has none."""
        query = select(actions.c.at).filter_by(project_id=project_id).order_by(actions.c.id.desc()).limit(1)
        timestamp = self._connection.scalar(query)
        return serialization.convert_to_utc(timestamp) if timestamp else None

    def has_action_at(self, project_id: int, timestamp: datetime) -> bool:
        is_match = (actions.c.project_id == project_id) & (actions.c.at == timestamp.astimezone(UTC))
        return bool(self._connection.scalar(select(exists().where(is_match))))

    def get_curator_activity(self, project_id: int) -> dict[str, CuratorActivity]:
        """Return the activity on the versions of each curator. The project versions have the key ""."""
        query = (
            select(documents.c.curator, func.count(actions.c.id.distinct()), func.max(actions.c.at))
            .select_from(_ACTIONS_WITH_DOCUMENTS)
            .where(documents.c.project_id == project_id)
            .group_by(documents.c.curator)
        )
        return {
            curator: CuratorActivity(action_count, serialization.convert_to_utc(timestamp))
            for curator, action_count, timestamp in self._connection.execute(query)
        }


def _select_document_ids(action_id: int) -> Select[int]:
    return select(decisions.c.document_id).filter_by(action_id=action_id)
