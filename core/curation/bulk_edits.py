"""Actions that edit many documents of a project, and are undone as one."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from eventnest.core.curation import operations
from eventnest.core.curation.catalog import Catalog, EventKey
from eventnest.core.curation.project import ActionResult, Project
from eventnest.core.grounding.lexicon import normalize_name
from eventnest.core.review.edit import Edit
from eventnest.core.review.log import Action, ActionOrigin
from eventnest.core.review.state import EventStatus, Review

# Identifies bulk rejections in stored logs, so it must not change.
_BULK_REJECTION_SUFFIX = " like events across the project"


class BulkRejection(NamedTuple):
    """The log of `document_id` contains `action`. `undo_entry` is None unless the action is undone."""

    document_id: int
    action: Action
    undo_entry: Action | None


class BulkEditor:
    """Applies one decision to every matching annotation of `project`."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def reject_all(
        self, event_keys: Iterable[EventKey], origin: ActionOrigin | None = None, source_id: int | None = None
    ) -> ActionResult:
        """Reject the events of `event_keys` as one action. Skip those that are decided or marked unsure.

        `source_id` is the document in which the action was requested. It can be undone there too.
        """
        event_ids_by_document = defaultdict(list)
        for document_id, event_id in event_keys:
            event_ids_by_document[document_id].append(event_id)
        rejected_count = 0

        def reject_events(edit: Edit) -> str:
            nonlocal rejected_count
            for event_id in event_ids_by_document[edit.review.record.id]:
                if _is_unreviewed(edit.review, event_id):
                    operations.reject(edit, event_id)
                    rejected_count += 1
            return f"Rejected {rejected_count:,}{_BULK_REJECTION_SUFFIX}"

        return self._project.run_action(
            list(event_ids_by_document), reject_events, self._get_bulk_origin(origin), source_id
        )

    def find_last_bulk_rejection(self) -> BulkRejection | None:
        """Return the current user's latest `reject_all` action, whether active or undone."""
        project = self._project
        with project.database.begin_read() as transaction:
            location = transaction.actions.find_last_action(
                project.scope, project.user.name, _BULK_REJECTION_SUFFIX
            )
        if not location:
            return None
        document_id, action_id = location
        review = project.review(document_id)
        action = next(action for action in review.record.log if action.id == action_id)
        is_undone = all(entry.id != action_id for entry in review.undo_stacks.done)
        return BulkRejection(
            document_id, action, review.undo_stacks.last_toggles[action_id] if is_undone else None
        )

    def set_reference_everywhere(
        self, document_id: int, entity_id: str, reference: str, origin: ActionOrigin | None = None
    ) -> ActionResult:
        """Set `reference` on `entity_id`, and on every entity of the same name and type that has none."""
        project = self._project
        selected = Edit(project.review(document_id), project.schema).get_entity(entity_id)
        key = normalize_name(selected.text)
        matching_ids = Catalog(project).find_documents_by_entity(key)
        mention_count = 0

        def set_references(edit: Edit) -> str:
            nonlocal mention_count
            document = edit.review.document
            for entity in document.given_entities:
                is_selected = (edit.review.record.id, entity.id) == (document_id, entity_id)
                is_same_name = entity.type == selected.type and normalize_name(entity.text) == key
                if is_selected or (is_same_name and not document.get_reference(entity.id)):
                    operations.set_reference(edit, entity.id, reference)
                    mention_count += 1
            return f"Set the ID of {mention_count:,} mentions of “{selected.text[:60]}” to {reference}"

        document_ids = list(dict.fromkeys([document_id, *matching_ids]))
        return project.run_action(document_ids, set_references, self._get_bulk_origin(origin), document_id)

    def _get_bulk_origin(self, origin: ActionOrigin | None) -> ActionOrigin:
        """Disable the check for concurrent edits.

        `last_seen_action_id` applies to one document only, and a bulk action skips existing decisions anyway.
        """
        return (origin or self._project.origin)._replace(last_seen_action_id=None)


def _is_unreviewed(review: Review, event_id: str) -> bool:
    """Return whether `event_id` is a suggestion, and neither it nor a dependent event is marked unsure."""
    return review.statuses.get(event_id) is EventStatus.SUGGESTED and not any(
        map(review.is_unsure, (event_id, *review.document.get_dependents([event_id])))
    )
