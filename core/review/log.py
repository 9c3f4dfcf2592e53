"""The append-only log of a document's decisions. Undo and redo are log entries too."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from eventnest.core.documents.document import Annotation


class Decision(NamedTuple):
    """A curator's decision. It stores the whole annotation, so that later predictions cannot alter it.

    `pending_status` is the status ("suggested" or "near miss") of an event that is stored but undecided.
    `toggled_flags` lists, space-separated, the flags in which a pending event differs from its suggestion.
    While there are any, the event and its nested events count as accepted.
    `signature` is `Review.compute_signature` of an event at the time of its rejection.
    `is_cleared` cancels the earlier decisions on the same key.

    Fields are stored by position as JSON scalars: append new ones, with a default.
    """

    annotation: Annotation
    is_rejected: bool = False
    is_unsure: bool = False
    pending_status: str = ""
    toggled_flags: str = ""
    signature: str = ""
    is_cleared: bool = False


@dataclass
class Changes:
    """The effect of one action on one document.

    `decisions` is by annotation key. `sentences` maps a sentence index to True (finish) or False (reopen).
    """

    decisions: dict[str, Decision] = field(default_factory=dict)
    sentences: dict[int, bool] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.decisions or self.sentences)


class ActionOrigin(NamedTuple):
    """The sender of an action.

    `client` identifies a browser tab, and `sequence_number` counts its actions, to detect retransmissions.
    `last_seen_action_id` is the last log entry that the client has received, to detect conflicting edits.
    """

    curator: str
    client: str = ""
    sequence_number: int = 0
    last_seen_action_id: int | None = None


class Action(NamedTuple):
    """A log entry. For an undo or a redo, `toggled_action_id` is the action that it disables or enables.

    The `changes` of an undo or a redo can only reopen sentences. They apply until the next toggle of the
    same action.
    """

    id: int
    label: str
    curator: str
    client: str
    timestamp: datetime
    changes: Changes
    toggled_action_id: int | None


class UndoStacks(NamedTuple):
    """`done` has the active actions, oldest first. `undone` has the redoable actions, next one last.

    `last_toggles` maps the ID of an action to its latest undo or redo.
    """

    done: list[Action]
    undone: list[Action]
    last_toggles: dict[int, Action]

    @property
    def effective_actions(self) -> list[Action]:
        """Every log entry whose changes apply, oldest first."""
        toggles = (action for action in self.last_toggles.values() if action.changes)
        return sorted([*self.done, *toggles], key=lambda action: action.id)


def build_undo_stacks(log: Iterable[Action]) -> UndoStacks:
    actions_by_id: dict[int, Action] = {}
    done: dict[int, Action] = {}
    undone: dict[int, Action] = {}
    last_toggles: dict[int, Action] = {}
    for action in log:
        toggled_id = action.toggled_action_id
        if toggled_id is None:
            actions_by_id[action.id] = done[action.id] = action
            undone.clear()
            continue
        last_toggles[toggled_id] = action
        if toggled_id in done:
            undone[toggled_id] = done.pop(toggled_id)
        else:
            done[toggled_id] = actions_by_id[toggled_id]
            undone.pop(toggled_id, None)
    return UndoStacks([done[id] for id in sorted(done)], list(undone.values()), last_toggles)
