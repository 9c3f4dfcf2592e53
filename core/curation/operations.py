"""The editor's operations. Each adds decisions to an `Edit` and returns its label for the history.

`Project.apply` and the browser call them by name, with keyword arguments, so names and parameters are
public API. To add one, decorate a function with `_register_operation`.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from eventnest.core.documents.conventions import EQUIV, NOTE, REFERENCE, THEME
from eventnest.core.documents.document import (
    Argument,
    Attribute,
    Document,
    Equiv,
    Event,
    Mention,
    Note,
    Span,
)
from eventnest.core.documents.keys import build_annotation_key
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.numbering import group_arguments, number_arguments
from eventnest.core.errors import ConflictError, NotFoundError, ValidationError
from eventnest.core.review.argument_edits import (
    drop_argument,
    get_argument,
    rebuild_event,
    replace_argument,
    split_off_argument,
)
from eventnest.core.review.edit import Edit
from eventnest.core.review.entity_restoration import find_removed_entity, restore_entity
from eventnest.core.review.state import EventStatus, Review

type Operation = Callable[..., str]
OPERATIONS: dict[str, Operation] = {}
MAX_NOTE_LENGTH = 2000
_MAX_REFERENCE_LENGTH = 200


def _register_operation(function: Operation) -> Operation:
    OPERATIONS[function.__name__] = function
    return function


@_register_operation
def accept(edit: Edit, id: str) -> str:
    """Accept the event `id` and its nested events, even if they were rejected. Its unsure mark is cleared."""
    edit.save_event(edit.get_event(id, allow_rejected=True), is_unsure=False)
    edit.focus = None
    return f"Accepted {edit.describe_annotation(id)}"


@_register_operation
def reject(edit: Edit, id: str) -> str:
    """Reject the event `id` or remove the given entity `id`, and reject the events that depend on it."""
    review = edit.review
    target = edit.get_entity(id) if isinstance(edit[id], Mention) else edit.get_event(id, allow_rejected=True)
    is_event = isinstance(target, Event)
    dependent_ids = sorted(review.document.get_dependents([id]) & review.statuses.keys())
    dropped_ids = {id, *dependent_ids}
    for key in (id, *dependent_ids):
        if key not in review.rejected:
            # Removing an entity is no decision on its events, so they get no signature.
            edit.reject_annotation(
                key, _compute_rejection_signature(review, key, dropped_ids) if is_event else ""
            )
    suffix = f" and {len(dependent_ids)} built on it" if dependent_ids else ""
    return f"{'Rejected' if is_event else 'Removed'} {edit.describe_annotation(id)}{suffix}"


def _compute_rejection_signature(review: Review, id: str, dropped_ids: set[str]) -> str:
    """Return the signature of the event `id`, or "" if it duplicates an event outside `dropped_ids`."""
    signature = review.compute_signature(id)
    is_duplicate = any(
        event.id not in dropped_ids
        and event.id in review.document.by_id
        and review.compute_signature(event.id) == signature
        for event in review.find_same_trigger_events(id)
    )
    return "" if is_duplicate else signature


@_register_operation
def mark_unsure(edit: Edit, id: str, on: bool = True) -> str:
    """Set or clear the unsure mark, which accepts nothing. Setting it reopens a finished sentence."""
    review = edit.review
    edit.focus = edit.get_event(id).id
    if on != review.is_unsure(id):
        edit.pin_annotation(id)
        edit.set_decision(id, edit.get_decision(id)._replace(is_unsure=on))
        if on:
            edit.reopen_sentence(id)
        else:
            last_action = review.undo_stacks.effective_actions[-1]
            marking_label = _describe_unsure_mark(edit, id, is_unsure=True)
            if id in last_action.changes.decisions and last_action.label == marking_label:
                # The last action set the mark. If it reopened the sentence, finish that again.
                edit.changes.sentences |= dict.fromkeys(last_action.changes.sentences, True)
    return _describe_unsure_mark(edit, id, is_unsure=on)


def _describe_unsure_mark(edit: Edit, id: str, *, is_unsure: bool) -> str:
    description = edit.describe_annotation(id)
    return f"Marked {description} as unsure" if is_unsure else f"Cleared the unsure mark on {description}"


@_register_operation
def add_entity(edit: Edit, type: str, span: Span) -> str:
    """Add a given entity. A removed one with this `type` and `span` is restored, with its events."""
    entity = edit.create_mention(type, span, edit.id_allocator.allocate("T"), given=True)
    removed = find_removed_entity(edit.review, entity)
    _save_entity(edit, removed or entity)
    if not removed:
        return f"Added {edit.describe_annotation(entity.id)}"
    restore_entity(edit, removed.id)
    suffix = "".join(f" and reopened sentence {index + 1}" for index in edit.changes.sentences)
    return f"Restored {edit.describe_annotation(removed.id)}{suffix}"


def _save_entity(edit: Edit, entity: Mention) -> None:
    """Validate and store a given entity. An existing one may keep a type that the schema lacks."""
    previous = edit.review.annotations_by_key.get(entity.id)
    if entity.type not in edit.schema.given_entity_types and not (previous and previous.type == entity.type):
        raise ValidationError(f"the schema has no given entity type {entity.type}")
    if build_annotation_key(entity) in map(build_annotation_key, edit.review.document.given_entities):
        raise ConflictError(f"“{entity.text}” is already marked as {entity.type}")
    edit.put_annotation(entity)
    edit.focus = entity.id


@_register_operation
def add_event(edit: Edit, type: str, span: Span, arguments: Sequence[tuple[str, str]] = ()) -> str:
    """Add an event whose trigger is at `span`.

    `arguments` are (role, ID) pairs. Required ones can be added later, before the sentence is finished.
    """
    numbered = number_arguments(map(Argument._make, arguments), edit.schema.get_roles(type))
    event = Event(edit.id_allocator.allocate("E"), type, edit.get_or_add_mention_at(type, span), numbered)
    edit.save_event(event)
    return f"Added {edit.describe_annotation(event.id)}"


@_register_operation
def set_type(edit: Edit, id: str, type: str) -> str:
    """Change the type of a given entity or an event.

    Arguments that `type` does not allow are dropped, except that such a Theme raises `ValidationError`.
    """
    old_description = edit.describe_annotation(id)
    if isinstance(edit[id], Mention):
        _save_entity(edit, replace(edit.get_entity(id), type=type))
    else:
        event = edit.get_event(id)
        arguments = tuple(
            argument
            for argument in event.arguments
            if argument.base_role == THEME
            or edit.schema.allows_argument(type, argument.base_role, edit[argument.target].type)
        )
        trigger_id = edit.get_or_add_mention(replace(edit.get_mention(id), type=type))
        edit.save_event(replace(event, type=type, trigger=trigger_id, arguments=arguments))
    edit.validate_referrers(id)
    return f"Changed {old_description} to {type}"


@_register_operation
def set_span(edit: Edit, id: str, span: Span) -> str:
    """Move a given entity, or the trigger of one event. Other events on the old trigger are unchanged."""
    old_description, annotation = edit.describe_annotation(id), edit[id]
    if isinstance(annotation, Event):
        event = edit.get_event(id)
        edit.save_event(replace(event, trigger=edit.get_or_add_mention_at(event.type, span)))
    else:
        _save_entity(edit, edit.create_mention(edit.get_entity(id).type, span, id, given=True))
    return f"Moved {old_description} to {edit.quote_text(id)}"


@_register_operation
def set_argument(
    edit: Edit,
    id: str,
    role: str,
    target: str | tuple[str, Span],
    replaces: str | None = None,
    beside: str | None = None,
    copy: bool = False,
) -> str:
    """Add an argument to the event `id`. `target` is an ID, or the (type, span) of a predicted entity.

    `replaces` is the argument to remove, and `beside` the parent argument of a site, both as in `Theme2:T4`.
    If `copy` is true, the event is unchanged, and the change is made to a new one on the same trigger.
    """
    event = edit.get_event(id)
    if not isinstance(target, str) and target[0] not in edit.schema.predicted_entity_types:
        raise ValidationError(f"mark it as {target[0]} first, then link it")
    target_id = target if isinstance(target, str) else edit.get_or_add_mention_at(*target)
    roles = edit.schema.get_roles(event.type)
    groups = group_arguments(event.arguments, roles)
    new = Argument(role, target_id)
    old = get_argument(event, replaces) if replaces else None
    if old and old.base_role == role:
        groups = replace_argument(groups, old, new)
    else:
        groups = drop_argument(groups, old) if old else groups
        parent = get_argument(event, beside) if beside else None
        open_groups = [
            group
            for group in groups
            if (not parent or parent in group) and all(a.base_role != role for a in group)
        ]
        if open_groups:
            open_groups[0].append(new)
        elif parent:
            raise ValidationError(f"{edit.describe_annotation(parent.target)} already has a {role}")
        else:
            groups.append([new])
    changed = rebuild_event(event, groups, roles)
    if copy:
        _save_copy(edit, changed)
    else:
        edit.save_event(changed)
    description = ("another " if copy else "") + edit.describe_annotation(id)
    return f"Made {edit.describe_annotation(target_id)} {role} of {description}"


@_register_operation
def remove_argument(edit: Edit, id: str, argument: str) -> str:
    """Remove `argument`, written as in `Theme2:T4`, and its sites from the event `id`."""
    event = edit.get_event(id)
    old, roles = get_argument(event, argument), edit.schema.get_roles(event.type)
    edit.save_event(rebuild_event(event, drop_argument(group_arguments(event.arguments, roles), old), roles))
    return (
        f"Removed {old.base_role} {edit.describe_annotation(old.target)} from {edit.describe_annotation(id)}"
    )


@_register_operation
def split(edit: Edit, id: str, argument: str) -> str:
    """Move `argument`, one of several in its role, to a new event. Dependent events are copied for it.

    Each of those copies has the status of its original, so an undecided suggestion stays undecided.
    """
    event, document = edit.get_event(id), edit.review.document
    moved = get_argument(event, argument)
    if sum(a.base_role == moved.base_role for a in event.arguments) < 2:
        raise ValidationError(f"the event has only one {moved.base_role}, so there is nothing to split")
    remainder, split_event = split_off_argument(event, moved, edit.schema.get_roles(event.type))
    edit.save_event(remainder)
    dependent_ids = document.get_dependents([id])
    copy_ids = {id: _save_copy(edit, split_event, is_unsure=edit.review.is_unsure(id))}
    for original in sort_topologically(e for e in document.events if e.id in dependent_ids):
        arguments = tuple(Argument(role, copy_ids.get(target, target)) for role, target in original.arguments)
        copy = _copy_event(edit, replace(original, arguments=arguments))
        for referenced_id in copy.references:
            edit.pin_annotation(referenced_id)
        edit.set_decision(copy.id, edit.get_decision(original.id)._replace(annotation=copy))
        _copy_flags(edit, original.id, copy.id)
        copy_ids[original.id] = copy.id
    edit.focus = copy_ids[id]
    return f"Split {edit.describe_annotation(moved.target)} off {edit.describe_annotation(id)}"


def _copy_event(edit: Edit, event: Event) -> Event:
    """Return `event` with a new ID, and without the model's score and dissent."""
    return replace(event, id=edit.id_allocator.allocate("E"), score=None, dissent=())


def _save_copy(edit: Edit, event: Event, *, is_unsure: bool = False) -> str:
    """Save `event` under a new ID, with the flags of the original, and return that ID."""
    copy = _copy_event(edit, event)
    edit.save_event(copy, is_unsure=is_unsure)
    _copy_flags(edit, event.id, copy.id)
    return copy.id


def _copy_flags(edit: Edit, source_id: str, target_id: str) -> None:
    for flag in edit.review.visible_document.flags(source_id):
        edit.put_annotation(Attribute(edit.id_allocator.allocate("M"), flag, target_id))


@_register_operation
def set_flag(edit: Edit, id: str, flag: str, on: bool = True) -> str:
    """Set or clear `flag`, such as Negation or Speculation, on the event `id`.

    A suggestion counts as accepted while its flags differ from those that were suggested.
    """
    event = edit.get_event(id)
    attributes = _find_attributes(edit.review.visible_document, id, flag)
    if on and flag not in edit.schema.get_flags(event.type):
        raise ValidationError(f"the schema does not allow {flag} on {event.type}")
    edit.focus = id
    if on != bool(attributes):
        edit.pin_annotation(id)
        if (decision := edit.get_decision(id)).pending_status:
            toggled_flags = " ".join(sorted(set(decision.toggled_flags.split()) ^ {flag}))
            edit.set_decision(id, decision._replace(toggled_flags=toggled_flags))
        if on:
            removed = (a for a in _find_attributes(edit.review.full_document, id, flag) if not a.value)
            edit.put_annotation(next(removed, None) or Attribute(edit.id_allocator.allocate("M"), flag, id))
        for attribute in attributes:
            edit.reject_annotation(attribute.id)
    return f"{'Marked' if on else 'Cleared'} {flag} on {edit.describe_annotation(id)}"


def _find_attributes(document: Document, id: str, attribute_type: str) -> list[Attribute]:
    return [a for a in document.get_referrers(id) if type(a) is Attribute and a.type == attribute_type]


@_register_operation
def set_note(edit: Edit, id: str, text: str) -> str:
    """Set the note on `id`, or remove it if `text` is blank. The status of an event does not change."""
    if len(text) > MAX_NOTE_LENGTH:
        raise ValidationError(f"a note has at most {MAX_NOTE_LENGTH:,} characters")
    if edit.review.statuses.get(id) is not EventStatus.REJECTED:
        edit.pin_annotation(id)
    old_note, line = edit.review.visible_document.get_note(id), " ".join(text.split())
    if line:
        note = old_note or Note(edit.id_allocator.allocate("#"), NOTE, id)
        edit.put_annotation(replace(note, tail=line))
    elif old_note:
        edit.reject_annotation(old_note.id)
    return f"{'Wrote' if line else 'Removed'} a note on {edit.describe_annotation(id)}"


@_register_operation
def set_reference(edit: Edit, id: str, reference: str) -> str:
    """Set the database ID of the entity `id`, such as `UniProt:P05112`. A blank `reference` removes it."""
    entity, reference = edit.get_entity(id), reference.strip()
    old_note = edit.review.visible_document.get_reference(id)
    if reference:
        namespace, _, accession = reference.partition(":")
        if (
            not (namespace and accession)
            or len(reference.split()) > 1
            or len(reference) > _MAX_REFERENCE_LENGTH
        ):
            raise ValidationError(
                "a database ID has a colon and no spaces, as in UniProt:P05112 or HGNC:6014"
            )
        note_id = old_note.id if old_note else edit.id_allocator.allocate("N")
        edit.put_annotation(Note(note_id, REFERENCE, id, reference, given=True, tail=entity.normalized_text))
    elif old_note:
        edit.reject_annotation(old_note.id)
    return f"Set the ID of {edit.describe_annotation(id)} to {reference or 'none'}"


@_register_operation
def set_equiv(edit: Edit, id: str, other: str | None) -> str:
    """Merge the Equiv sets of the entities `id` and `other`. If `other` is None, remove `id` from its set."""
    review = edit.review
    entity_ids = [edit.get_entity(entity_id).id for entity_id in (other, id) if entity_id]
    if other and (other == id or edit[other].type != edit[id].type):
        raise ValidationError("only two different entities of one type can be equivalent")
    old_members: list[str] = []
    for key, equiv in review.annotations_by_key.items():
        if isinstance(equiv, Equiv) and key not in review.rejected and set(entity_ids) & set(equiv.members):
            edit.reject_annotation(key)
            old_members += equiv.members
    members = tuple(member for member in dict.fromkeys(old_members + entity_ids) if other or member != id)
    if len(members) > 1:
        edit.put_annotation(Equiv("*", EQUIV, members), edit.id_allocator.allocate("*"))
    if other:
        return f"Made {edit.describe_annotation(id)} equivalent to {edit.describe_annotation(other)}"
    return f"Took {edit.describe_annotation(id)} out of its equivalents"


@_register_operation
def finish(edit: Edit, sentence: int | None = None, seen: Sequence[str] | None = None) -> str:
    """Accept the remaining suggestions in a sentence, and declare its annotation complete.

    `sentence` is an index, or None for all sentences. `seen` lists the IDs of the events that the curator
    had on screen. A model's suggestion that came later becomes a near miss. Any other undecided event that
    is not in `seen` raises `ConflictError`.
    """
    if sentence is None:
        finish_sentences(edit, set(range(len(edit.review.sentences))), seen)
        return "Finished the document"
    _validate_sentence_index(edit.review, sentence)
    finish_sentences(edit, {sentence}, seen)
    return f"Finished sentence {sentence + 1}"


def finish_sentences(edit: Edit, sentence_indices: set[int], seen_ids: Sequence[str] | None = None) -> None:
    """Apply `finish` to each of `sentence_indices`. An unsure or incomplete event raises `ConflictError`."""
    review = edit.review
    displayed_ids = review.statuses.keys() if seen_ids is None else set(seen_ids)
    for event in review.document.events:
        if (index := review.get_sentence_index(event.id)) not in sentence_indices:
            continue
        description = f"{edit.describe_annotation(event.id)} in sentence {index + 1}"
        if review.is_unsure(event.id):
            raise ConflictError(f"{description} is marked unsure; accept or reject it first")
        missing_roles = edit.schema.find_missing_roles(event)
        if missing_roles and review.imported.get(event.id) != event:
            raise ConflictError(f"{description} needs a {missing_roles[0]}; add one, or reject the event")
        if event.id in displayed_ids or review.statuses[event.id] is not EventStatus.SUGGESTED:
            edit.accept_annotation(event.id)
        elif event.id in review.imported or event.id in review.decisions:
            raise ConflictError(f"{description} was not displayed; review it, then finish again")
    edit.changes.sentences |= dict.fromkeys(sorted(sentence_indices - review.finished), True)


@_register_operation
def reopen(edit: Edit, sentence: int) -> str:
    """Mark the sentence with the index `sentence` as unfinished."""
    _validate_sentence_index(edit.review, sentence)
    if sentence in edit.review.finished:
        edit.changes.sentences[sentence] = False
    return f"Reopened sentence {sentence + 1}"


def _validate_sentence_index(review: Review, index: int) -> None:
    if not 0 <= index < len(review.sentences):
        raise NotFoundError(f"this document has no sentence {index + 1}")
