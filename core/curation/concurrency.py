"""Checks on an action that a browser tab sent: whether it is a duplicate, and whether it is stale."""

from eventnest.core.errors import ConflictError
from eventnest.core.review.log import ActionOrigin, Changes
from eventnest.core.review.state import Review
from eventnest.core.store.transaction import Transaction


def is_duplicate_action(transaction: Transaction, origin: ActionOrigin) -> bool:
    """Return whether the action is already logged. A client resends an action until it gets a response."""
    return bool(origin.client) and origin.sequence_number <= transaction.actions.get_last_sequence_number(
        origin.client
    )


def check_concurrent_edits(review: Review, changes: Changes, origin: ActionOrigin) -> None:
    """Raise `ConflictError` if `changes` overlap an action of another client that `origin` has not seen."""
    if origin.last_seen_action_id is None:
        return
    actions_by_id = {action.id: action for action in review.record.log}
    for action in actions_by_id.values():
        if action.id > origin.last_seen_action_id and action.client != origin.client:
            changed_keys = actions_by_id[action.toggled_action_id or action.id].changes.decisions.keys()
            changed_sentences = {
                review.get_sentence_index(key) for key in changed_keys if key in review.statuses
            }
            if changed_keys & changes.decisions.keys() or changed_sentences & changes.sentences.keys():
                raise ConflictError(
                    f"this was changed in another tab ({action.label}); review it and try again"
                )
