"""The builder of one action's changes, with the validation that all editor operations share."""

from dataclasses import replace
from functools import cached_property

from eventnest.core.documents.document import Annotation, Attribute, Event, IdAllocator, Mention, Span
from eventnest.core.documents.keys import build_annotation_key
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ConflictError, NotFoundError, ValidationError
from eventnest.core.review.log import Changes, Decision
from eventnest.core.review.state import EventStatus, Review

_MAX_QUOTE_LENGTH = 60


class Edit:
    """Accumulates `changes` to `review`, which is not modified. Lookups by ID reflect those changes.

    `focus` is the ID of the annotation that the editor selects after the action.
    """

    def __init__(self, review: Review, schema: Schema) -> None:
        self.review, self.schema = review, schema
        self.changes = Changes()
        self.focus: str | None = None

    @cached_property
    def id_allocator(self) -> IdAllocator:
        return self.review.create_id_allocator()

    def __getitem__(self, id: str) -> Annotation:
        if id in self.changes.decisions:
            return self.changes.decisions[id].annotation
        if id not in self.review.statuses and id not in self.review.visible_document.mentions:
            raise NotFoundError(f"{id} is no longer in this document")
        return self.review.annotations_by_key[id]

    def get_event(self, id: str, *, allow_rejected: bool = False) -> Event:
        event = self[id]
        if not isinstance(event, Event):
            raise ValidationError(f"{id} is not an event")
        if not allow_rejected and self.review.statuses.get(id) is EventStatus.REJECTED:
            raise ConflictError(f"{self.describe_annotation(id)} is rejected; accept it first")
        return event

    def get_entity(self, id: str) -> Mention:
        entity = self[id]
        if not isinstance(entity, Mention) or not entity.given or id in self.review.rejected:
            raise ValidationError(f"{id} is not one of this document's given entities")
        return entity

    def get_mention(self, id: str) -> Mention:
        """Return the mention `id`, or the trigger of the event `id`."""
        annotation = self[id]
        mention = self[annotation.trigger] if isinstance(annotation, Event) else annotation
        assert isinstance(mention, Mention)
        return mention

    def quote_text(self, id: str) -> str:
        """Return the truncated text of `get_mention(id)` in quotation marks."""
        return f"“{self.get_mention(id).text[:_MAX_QUOTE_LENGTH]}”"

    def describe_annotation(self, id: str) -> str:
        """Return the type and text of a mention or an event, for history labels and error messages."""
        return f"{self[id].type} {self.quote_text(id)}"

    def put_annotation(
        self, annotation: Annotation, key: str | None = None, *, is_unsure: bool = False
    ) -> None:
        """Store `annotation` as accepted, without validation. `key` defaults to its ID."""
        self.set_decision(key or annotation.id, Decision(annotation, is_unsure=is_unsure))

    def reject_annotation(self, key: str, signature: str = "") -> None:
        # The attributes are stored so that a negated event is still negated if it is accepted later.
        self._store_attributes(key)
        annotation = self.review.annotations_by_key[key]
        self.set_decision(key, Decision(annotation, is_rejected=True, signature=signature))

    def get_decision(self, id: str) -> Decision:
        """Return the decision on the event `id`, or a pending one with its status if there is none."""
        stored = self.changes.decisions.get(id) or self.review.decisions.get(id)
        return stored or Decision(self[id], pending_status=self.review.statuses[id].value)

    def set_decision(self, key: str, decision: Decision) -> None:
        """Record `decision`. One that equals the stored decision is not a change."""
        if self.review.decisions.get(key) == decision:
            self.changes.decisions.pop(key, None)
        else:
            self.changes.decisions[key] = decision

    def accept_annotation(self, id: str) -> None:
        """Accept an annotation and its dependencies, so that no later prediction withdraws them."""
        review, annotation = self.review, self[id]
        if id in self.changes.decisions:
            return
        if isinstance(annotation, Mention):
            if id in review.rejected:
                raise ConflictError(f"{self.describe_annotation(id)} was removed; undo that, or add it again")
            if id not in review.imported:
                self.put_annotation(annotation)
        elif review.statuses[id] is EventStatus.REJECTED or self.get_decision(id).pending_status:
            self._accept_dependencies(annotation)
            self.put_annotation(annotation, is_unsure=review.is_unsure(id))

    def pin_annotation(self, id: str) -> None:
        """Protect an annotation and its dependencies from later predictions, without changing any status."""
        if isinstance(annotation := self[id], Mention):
            self.accept_annotation(id)
        elif id not in self.changes.decisions and id not in self.review.decisions:
            for referenced_id in annotation.references:
                self.pin_annotation(referenced_id)
            self._store_attributes(id)
            self.set_decision(id, self.get_decision(id))

    def reopen_sentence(self, event_id: str) -> None:
        """Reopen the sentence of `event_id` if it is finished."""
        sentence_index = self.review.get_sentence_index_at(self.get_mention(event_id).span.start)
        if sentence_index in self.review.finished:
            self.changes.sentences[sentence_index] = False

    def _accept_dependencies(self, annotation: Annotation) -> None:
        for id in annotation.references:
            self.accept_annotation(id)
        self._store_attributes(annotation.id)

    def _store_attributes(self, id: str) -> None:
        for attribute in self.review.visible_document.get_referrers(id):
            if isinstance(attribute, Attribute) and not (
                attribute.id in self.review.imported or attribute.id in self.changes.decisions
            ):
                self.put_annotation(attribute)
                if id in self.review.rejected:
                    # The rejection stored it too, but a bulk rejection can be undone out of order.
                    self.changes.decisions[attribute.id] = Decision(attribute)

    def save_event(self, event: Event, *, is_unsure: bool | None = None) -> None:
        """Validate and accept a new or changed event. An `is_unsure` of None keeps the current mark.

        The event may lack required roles. If it does, or if it is unsure, its sentence is reopened.
        """
        review = self.review
        previous = review.annotations_by_key.get(event.id)
        if previous != event:
            self._validate_event(event, previous)
        self._accept_dependencies(event)
        is_unsure = review.is_unsure(event.id) if is_unsure is None else is_unsure
        self.put_annotation(event, is_unsure=is_unsure)
        self.focus = event.id
        if is_unsure or (previous != event and self.schema.find_missing_roles(event)):
            self.reopen_sentence(event.id)

    def _find_violations(self, event: Event) -> list[str]:
        argument_types = [(argument.base_role, self[argument.target].type) for argument in event.arguments]
        return self.schema.find_violations(event.type, argument_types)

    def _validate_event(self, event: Event, previous: Annotation | None) -> None:
        document = self.review.full_document
        # An imported event may keep its schema violations, but may not gain new ones.
        previous_violations = (
            self.schema.find_violations(previous.type, document.get_argument_types(previous))
            if isinstance(previous, Event)
            else []
        )
        for violation in self._find_violations(event):
            if violation not in previous_violations:
                raise ValidationError(violation)
        previous_arguments = previous.arguments if isinstance(previous, Event) else ()
        for target in (self[a.target] for a in event.arguments if a not in previous_arguments):
            if isinstance(target, Event):
                self.get_event(target.id)  # raises ConflictError if it is rejected
            elif target.type in self.schema.events:
                raise ValidationError(
                    f"{self.describe_annotation(target.id)} is a trigger; link one of its events instead"
                )
        if len({(a.base_role, a.target) for a in event.arguments}) < len(event.arguments):
            raise ValidationError("the event already has this argument")
        changed = (d.annotation for d in self.changes.decisions.values() if isinstance(d.annotation, Event))
        sort_topologically([*document.events, *changed, event])  # raises NestingError

    def validate_referrers(self, id: str) -> None:
        """Raise `ValidationError` if the new type of `id` invalidates an event that has it as an argument."""
        document = self.review.document
        for referrer in document.get_referrers(id):
            if (
                isinstance(referrer, Event)
                and self.schema.allows_event(document, referrer)
                and (violations := self._find_violations(referrer))
            ):
                raise ValidationError(f"{self.describe_annotation(referrer.id)} uses it, and {violations[0]}")

    def create_mention(self, type: str, span: Span, id: str = "", *, given: bool = False) -> Mention:
        """Return a mention over `span`, which must be inside one sentence. It is not stored."""
        mention = Mention.from_span(self.review.text, Span(*span), id, type, given=given)
        start, end = mention.span
        if self.review.get_sentence_index_at(start) != self.review.get_sentence_index_at(end - 1):
            raise ValidationError("a selection cannot run over the end of a sentence")
        return mention

    def get_or_add_mention_at(self, type: str, span: Span) -> str:
        return self.get_or_add_mention(self.create_mention(type, span))

    def get_or_add_mention(self, mention: Mention) -> str:
        """Return the ID of the trigger or site with the type and span of `mention`, adding it if needed."""
        review, key = self.review, build_annotation_key(mention)
        for existing in (*review.annotations_by_key.values(), *review.suggested.values()):
            if isinstance(existing, Mention) and not existing.given and build_annotation_key(existing) == key:
                if existing.id not in review.imported:
                    self.changes.decisions[existing.id] = Decision(existing)
                return existing.id
        added = replace(mention, id=self.id_allocator.allocate("T"), given=False)
        self.put_annotation(added)
        return added.id
