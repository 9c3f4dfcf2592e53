"""The current state of a document: imported annotations and suggestions, with the decisions applied."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from functools import cached_property
from hashlib import blake2b
from itertools import groupby
from zlib import crc32

from eventnest.core.documents.conventions import REFERENCE
from eventnest.core.documents.document import (
    Annotation,
    Attribute,
    Document,
    Event,
    IdAllocator,
    Mention,
    Note,
    Span,
)
from eventnest.core.documents.keys import build_annotation_key
from eventnest.core.documents.sentences import find_sentence_index
from eventnest.core.review.log import Decision, build_undo_stacks
from eventnest.core.review.record import DocumentRecord, SuggestionRun

IMPORTED_SOURCE = "imported file"
# Several lines can have one of these IDs, so it cannot serve as a key.
NON_UNIQUE_IDS = ("*", "#")


class EventStatus(StrEnum):
    """A near miss is an undecided event outside the draft, such as one that scores below the threshold."""

    SUGGESTED = "suggested"
    NEAR_MISS = "near miss"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    ADDED = "added"
    REJECTED = "rejected"


class Review:
    """The state that results from replaying the log of `record`.

    A key is an annotation's ID. Lines without a unique ID, such as Equiv, get the keys `*1`, `*2` and so on.

    Attributes:
        imported, suggested: by key, the annotations of the original document and of all suggestion runs.
        annotations_by_key: the current form of every annotation, including rejected ones.
        decisions: the latest decision on each key. `rejected` has the keys of the rejections among them.
        finished, reopened: sentence indices.
        fingerprints: by sentence index, a checksum of the given entities.
        stale_sentences: the unfinished sentences that the current model has not processed with these
            entities.
        sources: by event ID, the model that gave the event its current score.
    """

    def __init__(self, record: DocumentRecord) -> None:
        self.record = record
        self.text, self.sentences = record.original.text, record.sentences
        self.undo_stacks = build_undo_stacks(record.log)
        decisions: dict[str, Decision] = {}
        sentence_states: dict[int, bool] = {}
        self._finishing_action_ids: dict[int, int] = {}
        for action in self.undo_stacks.effective_actions:
            decisions |= action.changes.decisions
            sentence_states |= action.changes.sentences
            self._finishing_action_ids |= dict.fromkeys(action.changes.sentences, action.id)
        self.decisions = {key: decision for key, decision in decisions.items() if not decision.is_cleared}
        self.finished = {index for index, is_finished in sentence_states.items() if is_finished}
        self.reopened = sentence_states.keys() - self.finished

        self.imported = {
            f"*{index}" if annotation.id in NON_UNIQUE_IDS else annotation.id: annotation
            for index, annotation in enumerate(record.original.annotations)
        }
        self.suggested = {a.id: a for run in record.runs for a in run.annotations}
        self._tagged_entities = {id: a for id, a in self.suggested.items() if a.given}
        self.annotations_by_key = (
            self.imported
            | self._tagged_entities
            | {key: decision.annotation for key, decision in self.decisions.items()}
        )
        self.rejected = {key for key, decision in self.decisions.items() if decision.is_rejected}
        self.fingerprints = self._compute_fingerprints(
            annotation for key, annotation in self.annotations_by_key.items() if key not in self.rejected
        )
        current_runs, self.stale_sentences = self._select_runs()
        self.sources = {event.id: IMPORTED_SOURCE for event in record.original.events}
        self._near_miss_ids: set[str] = set()
        self._signatures: dict[str, str] = {}
        self._add_suggestions(current_runs)
        self._demote_unreviewed_imports()
        self._withdrawn_ids = self._add_withdrawn_suggestions()
        self._decided_ids = self._resolve_pending_decisions()
        self._update_reference_texts()

    @property
    def needs_entity_tagging(self) -> bool:
        """Whether it was imported unannotated and no model has run on it. The tagger runs at most once."""
        return not self.record.original.annotated and not self.record.runs and bool(self.stale_sentences)

    def get_sentence_index_at(self, offset: int) -> int:
        return find_sentence_index(self.sentences, offset)

    def get_sentence_index(self, id: str) -> int:
        """Return the index of the sentence in which the mention `id`, or the event's trigger, starts."""
        return self.get_sentence_index_at(self.full_document.anchor(id).span.start)

    def is_finished_after(self, sentence_index: int, action_id: int) -> bool:
        """Return whether the sentence is finished, by an action later than `action_id`."""
        return sentence_index in self.finished and self._finishing_action_ids[sentence_index] > action_id

    def compute_signature(self, id: str) -> str:
        """Hash the type, span and arguments of a mention or an event, independently of any ID.

        Signatures are stored with rejections, so the hashed JSON must not change.
        """
        if id not in self._signatures:
            annotation = self.annotations_by_key[id]
            arguments = annotation.arguments if isinstance(annotation, Event) else ()
            content = [
                annotation.type,
                self.full_document.anchor(id).fragments,
                sorted((a.base_role, self.compute_signature(a.target)) for a in arguments),
            ]
            self._signatures[id] = blake2b(json.dumps(content).encode(), digest_size=10).hexdigest()
        return self._signatures[id]

    def find_same_trigger_events(self, id: str) -> list[Event]:
        """Return the events with the type and trigger span of the event `id`, including itself."""
        return self._events_by_trigger[
            self.annotations_by_key[id].type, self.full_document.anchor(id).fragments
        ]

    @cached_property
    def _events_by_trigger(self) -> dict[tuple[str, tuple[Span, ...]], list[Event]]:
        events = defaultdict(list)
        for event in self.full_document.events:
            events[event.type, self.full_document.anchor(event.id).fragments].append(event)
        return events

    def _compute_fingerprints(self, annotations: Iterable[Annotation]) -> dict[int, int]:
        """Checksum each sentence's given entities. Runs store the result, so the format must not change."""
        lines = defaultdict(list)
        for entity in annotations:
            if isinstance(entity, Mention) and entity.given:
                index = self.get_sentence_index_at(entity.fragments[0].start)
                lines[index].append(f"{entity.id} {entity.type} {[*map(tuple, entity.fragments)]}")
        return {index: crc32(" ".join(sorted(lines[index])).encode()) for index in range(len(self.sentences))}

    def _select_runs(self) -> tuple[dict[int, SuggestionRun], list[int]]:
        """Return the run to display for each sentence index, and the indices of the stale sentences.

        The latest run with the sentence's current fingerprint is preferred to the latest run overall, so
        that undoing a change of entities restores the earlier suggestions.
        """
        runs, superseded_count = self.record.runs, self.record.superseded_run_count
        import_runs = []
        if self.record.original.annotated:
            fingerprints = self._compute_fingerprints(self.imported.values())
            import_runs.append(SuggestionRun(IMPORTED_SOURCE, 0, fingerprints, ()))
        latest_runs = {index: run for run in (*import_runs, *runs) for index in run.fingerprints}
        up_to_date = self._match_fingerprints([*import_runs, *runs[superseded_count:]])
        stale_sentences = [
            index for index in self.fingerprints if index not in up_to_date and index not in self.finished
        ]
        return latest_runs | self._match_fingerprints([*import_runs, *runs]), stale_sentences

    def _match_fingerprints(self, runs: Iterable[SuggestionRun]) -> dict[int, SuggestionRun]:
        """Return, by sentence index, the last of `runs` that has the sentence's current fingerprint."""
        return {
            index: run
            for run in runs
            for index, fingerprint in run.fingerprints.items()
            if fingerprint == self.fingerprints[index]
        }

    def _add_suggestions(self, current_runs: dict[int, SuggestionRun]) -> None:
        """Add the undecided events of each sentence's current run, with their mentions and flags."""
        for run in self.record.runs:
            added_ids = set()
            for annotation in run.annotations:
                id = annotation.id
                if isinstance(annotation, Event):
                    trigger = self.suggested[annotation.trigger]
                    assert isinstance(trigger, Mention)
                    index = self.get_sentence_index_at(trigger.fragments[0].start)
                    decided = self.decisions[id].annotation if id in self.decisions else None
                    if (
                        isinstance(decided, Event)
                        and decided.score == annotation.score
                        and id not in self.imported
                    ):
                        self.sources[id] = run.model
                    if current_runs.get(index) is run and self._try_add_event(annotation):
                        added_ids.add(id)
                        self.sources[id] = run.model
                        if (annotation.score or 0) < run.threshold or index in self.finished:
                            self._near_miss_ids.add(id)
                elif isinstance(annotation, Attribute) and annotation.target in added_ids:
                    self.annotations_by_key.setdefault(id, annotation)

    def _try_add_event(self, event: Event) -> bool:
        """Add a suggested event with its mentions. Return false if it exists or a nested event is absent."""
        if event.id in self.annotations_by_key:
            return False
        missing = [self.suggested.get(id) for id in event.references if id not in self.annotations_by_key]
        if not all(isinstance(annotation, Mention) for annotation in missing):
            return False
        self.annotations_by_key |= {a.id: a for a in (*missing, event) if a}
        return True

    def _demote_unreviewed_imports(self) -> None:
        """Make each imported event without a decision in a finished sentence a near miss.

        Finishing accepts every imported event, but a rejection from before that can be undone afterwards.
        """
        original = self.record.original
        for event in original.events:
            if (
                event.id not in self.decisions
                and self.get_sentence_index_at(original.anchor(event.id).span.start) in self.finished
            ):
                self._near_miss_ids.add(event.id)

    def _add_withdrawn_suggestions(self) -> set[str]:
        """Add the outdated suggestions that a rejection, a flag or a note refers to. Return their IDs."""
        withdrawn_ids = set()
        stack = [id for key in self.decisions for id in self.annotations_by_key[key].references]
        while stack:
            if (id := stack.pop()) not in self.annotations_by_key:
                self.annotations_by_key[id] = self.suggested[id]
                withdrawn_ids.add(id)
                stack += self.annotations_by_key[id].references
        return withdrawn_ids

    def _resolve_pending_decisions(self) -> set[str]:
        """Record which pending events are near misses, and return the keys that count as decided."""
        pending = {id: decision for id, decision in self.decisions.items() if decision.pending_status}
        flagged_ids = self._collect_nested(id for id, decision in pending.items() if decision.toggled_flags)
        unsure_ids = self._collect_nested(id for id, decision in pending.items() if decision.is_unsure)
        undecided_ids = pending.keys() - flagged_ids
        for id in undecided_ids:
            trigger = self.annotations_by_key[self.annotations_by_key[id].references[0]]
            assert isinstance(trigger, Mention)
            is_near_miss = pending[id].pending_status == EventStatus.NEAR_MISS and id not in unsure_ids
            if is_near_miss or self.get_sentence_index_at(trigger.span.start) in self.finished:
                self._near_miss_ids.add(id)
        return self.decisions.keys() - undecided_ids

    def _collect_nested(self, ids: Iterable[str]) -> set[str]:
        """Return `ids` and the IDs that they refer to, transitively."""
        visited_ids: set[str] = set()
        stack = list(ids)
        while stack:
            if (id := stack.pop()) not in visited_ids:
                visited_ids.add(id)
                stack += self.annotations_by_key[id].references
        return visited_ids

    def _update_reference_texts(self) -> None:
        """Update each N line that quotes an earlier span of its entity. Other text is a database name."""
        outdated = {
            key: (note, entity.normalized_text)
            for key, note in self.annotations_by_key.items()
            if isinstance(note, Note)
            and note.type == REFERENCE
            and note.target in self.decisions
            and isinstance(entity := self.annotations_by_key[note.target], Mention)
            and note.tail != entity.normalized_text
        }
        if not outdated:
            return
        logged = (d.annotation for action in self.record.log for d in action.changes.decisions.values())
        earlier_texts = {
            (annotation.id, text)
            for annotation in (*self.imported.values(), *self._tagged_entities.values(), *logged)
            if isinstance(annotation, Mention)
            for text in (annotation.text, annotation.normalized_text)
        }
        for key, (note, text) in outdated.items():
            if (note.target, note.tail) in earlier_texts:
                self.annotations_by_key[key] = replace(note, tail=text)

    @cached_property
    def full_document(self) -> Document:
        """`annotations_by_key` as a document, regardless of status."""
        return replace(
            self.record.original, annotations=tuple(self.annotations_by_key.values()), finished=None
        )

    @cached_property
    def _rejected_duplicate_ids(self) -> set[str]:
        """The undecided events that repeat a rejected event under another ID."""
        return {
            event.id
            for id, decision in self.decisions.items()
            if decision.signature
            for event in self.find_same_trigger_events(id)
            if event.id not in self._decided_ids and self.compute_signature(event.id) == decision.signature
        }

    @cached_property
    def _invalidated_ids(self) -> set[str]:
        """The rejected annotations, the withdrawn events, and their dependents."""
        withdrawn_ids = {id for id in self._withdrawn_ids if isinstance(self.annotations_by_key[id], Event)}
        ids = self.rejected | self._rejected_duplicate_ids | withdrawn_ids
        return ids | self.full_document.get_dependents(ids)

    @cached_property
    def statuses(self) -> dict[str, EventStatus]:
        """The status of each event that the editor displays, by ID."""
        near_miss_ids = self._near_miss_ids | self.full_document.get_dependents(self._near_miss_ids)
        duplicate_ids = self._rejected_duplicate_ids - self._withdrawn_ids
        statuses = {}
        for event in self.full_document.events:
            id = event.id
            if id in self._invalidated_ids:
                if id in self.decisions or id in self.imported or id in duplicate_ids:
                    statuses[id] = EventStatus.REJECTED
            elif id in near_miss_ids:
                statuses[id] = EventStatus.NEAR_MISS
            elif id not in self._decided_ids:
                statuses[id] = EventStatus.SUGGESTED
            elif original := self.imported.get(id) or self.suggested.get(id):
                is_unchanged = original == event or build_annotation_key(original) == build_annotation_key(
                    event
                )
                statuses[id] = EventStatus.ACCEPTED if is_unchanged else EventStatus.CORRECTED
            else:
                statuses[id] = EventStatus.ADDED
        return statuses

    def is_unsure(self, id: str) -> bool:
        return id in self.decisions and self.decisions[id].is_unsure and id not in self._invalidated_ids

    @cached_property
    def visible_document(self) -> Document:
        """`full_document` without rejected attributes, notes and Equivs. Rejected events remain."""
        hidden_keys = {
            key for key in self.rejected if not isinstance(self.annotations_by_key[key], Event | Mention)
        }
        annotations = tuple(a for key, a in self.annotations_by_key.items() if key not in hidden_keys)
        return replace(self.full_document, annotations=annotations)

    @cached_property
    def document(self) -> Document:
        """The draft: everything but rejections and near misses. Its `finished` spans are gold."""
        original, visible = self.record.original, self.visible_document
        # A trigger or a site is dropped with its last event, unless it was imported without any.
        unused_ids = {
            id
            for id, mention in visible.mentions.items()
            if not mention.given
            and all(isinstance(referrer, Attribute) for referrer in visible.get_referrers(id))
            and (id not in self.imported or any(isinstance(a, Event) for a in original.get_referrers(id)))
        }
        draft = visible.drop_annotations(self._invalidated_ids | self._near_miss_ids | unused_ids)
        return replace(
            draft,
            annotated=True,
            finished=self.merge_sentence_spans(self.finished),
            has_complete_entities=True,
        )

    @property
    def is_finished(self) -> bool:
        return len(self.finished) == len(self.sentences)

    def merge_sentence_spans(self, sentence_indices: set[int]) -> tuple[Span, ...] | None:
        """Return one span for each run of consecutive `sentence_indices`, or None if they are all sentences.

        A span includes the whitespace up to the next sentence.
        """
        if len(sentence_indices) == len(self.sentences):
            return None
        boundaries = [0, *(sentence.start for sentence in self.sentences[1:]), len(self.text)]
        groups = groupby(range(len(self.sentences)), sentence_indices.__contains__)
        selected_groups = [list(indices) for is_selected, indices in groups if is_selected]
        return tuple(Span(boundaries[indices[0]], boundaries[indices[-1] + 1]) for indices in selected_groups)

    @property
    def has_changed_entities(self) -> bool:
        """Whether the given entities differ from the imported ones."""
        return self.document.given_entities != self.record.original.given_entities

    def create_id_allocator(self) -> IdAllocator:
        """Return an allocator that reuses no ID, not even one from an action that was undone."""
        logged_keys = (key for action in self.record.log for key in action.changes.decisions)
        return IdAllocator([*self.imported, *self.suggested, *logged_keys])
