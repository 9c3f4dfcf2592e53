"""The sentences that an undo or a redo reopens. Only bulk actions can be toggled out of order."""

from collections.abc import Mapping, Sequence

from eventnest.core.documents.document import Event
from eventnest.core.plural import format_count
from eventnest.core.review.log import Changes
from eventnest.core.review.state import Review

_MAX_NAMED_DOCUMENTS = 10


def compute_toggle_changes(review: Review, action_id: int) -> Changes:
    """Return the changes to store with the undo or redo of `action_id` in the document of `review`.

    An undo reopens each sentence that was finished while the action rejected one of its events. A redo
    finishes it again by omitting that change, unless the document has been edited since the undo.
    """
    sentence_indices: set[int] = set()
    action = next((action for action in review.undo_stacks.done if action.id == action_id), None)
    previous_toggle = review.undo_stacks.last_toggles.get(action_id)
    if previous_toggle:
        open_indices = previous_toggle.changes.sentences.keys() - review.finished
        sentence_indices |= {
            index for index in open_indices if action or _is_edited_since_reopening(review, action_id, index)
        }
    for key, decision in action.changes.decisions.items() if action else ():
        if isinstance(decision.annotation, Event) and decision.is_rejected and key in review.rejected:
            index = review.get_sentence_index(key)
            if review.is_finished_after(index, action_id):
                sentence_indices.add(index)
    return Changes(sentences=dict.fromkeys(sorted(sentence_indices), False))


def _is_edited_since_reopening(review: Review, action_id: int, sentence_index: int) -> bool:
    """Return whether the log has other entries after the undo of `action_id` that reopened the sentence."""
    has_later_entry = False
    for entry in reversed(review.record.log):
        if entry.toggled_action_id != action_id:
            has_later_entry = True
        elif sentence_index not in entry.changes.sentences:
            break
        elif has_later_entry:
            return True
    return False


def describe_reopened_sentences(reopened: Mapping[str, Sequence[int]]) -> str:
    """Return a suffix for the history label. `reopened` maps document names to sentence indices."""
    if not reopened:
        return ""
    entries = [
        f"{name} (sentence {', '.join(str(index + 1) for index in sentence_indices)})"
        for name, sentence_indices in reopened.items()
    ]
    if (omitted_count := len(entries) - _MAX_NAMED_DOCUMENTS) > 0:
        entries[_MAX_NAMED_DOCUMENTS:] = [f"and {format_count(omitted_count, 'other document')}"]
    sentence_count = sum(map(len, reopened.values()))
    return f". Reopened {format_count(sentence_count, 'sentence')} finished since: {', '.join(entries)}"
