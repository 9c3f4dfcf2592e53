"""Restoration of a removed entity under its old ID, so that the decisions on its events still apply."""

from eventnest.core.documents.document import Event, Mention
from eventnest.core.documents.keys import build_annotation_key
from eventnest.core.review.edit import Edit
from eventnest.core.review.log import Decision
from eventnest.core.review.state import EventStatus, Review


def find_removed_entity(review: Review, entity: Mention) -> Mention | None:
    """Return a removed entity with the type and span of `entity`, if there is one."""
    key = build_annotation_key(entity)
    for decision in reversed(review.decisions.values()):
        annotation = decision.annotation
        if (
            decision.is_rejected
            and isinstance(annotation, Mention)
            and build_annotation_key(annotation) == key
        ):
            return annotation
    return None


def restore_entity(edit: Edit, entity_id: str) -> None:
    """Give the events that were rejected by the removal of `entity_id` their previous decisions.

    A sentence that was finished without those events is reopened.
    """
    review = edit.review
    removal = next(a for a in reversed(review.undo_stacks.done) if entity_id in a.changes.decisions)
    previous_decisions: dict[str, Decision] = {}
    for action in review.undo_stacks.done:
        if action.id < removal.id:
            previous_decisions |= action.changes.decisions
    for id in sorted(review.full_document.get_dependents([entity_id])):
        decision = review.decisions.get(id)
        if not isinstance(review.annotations_by_key.get(id), Event) or (decision and decision.signature):
            continue
        if decision and decision.is_rejected and removal.changes.decisions.get(id) == decision:
            edit.set_decision(
                id, previous_decisions.get(id) or Decision(decision.annotation, is_cleared=True)
            )
        is_rejected = review.statuses.get(id) is EventStatus.REJECTED
        if is_rejected and review.is_finished_after(review.get_sentence_index(id), removal.id):
            edit.reopen_sentence(id)
