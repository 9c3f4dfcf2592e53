"""The task module of the generative engine: documents to token sequences, and sequences to events."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.generative.encoding import EncodedInput
from eventnest.core.engines.generative.grammar import EventGuide
from eventnest.core.engines.generative.linearization import Linearization
from eventnest.core.engines.generative.vocabulary import Vocabulary
from eventnest.core.engines.task import NOT_IN_ANY_WINDOW, EncodedTargets, TaskModule, select_windows


class GenerativeTarget(NamedTuple):
    """A window's gold events for each pass. The two are the same object unless the input form is C."""

    participant_pass: Linearization
    event_pass: Linearization


class GenerativeTask(TaskModule[EncodedInput, GenerativeTarget, EventGuide, EventTree]):
    """`input_form` selects the given entities that are marked: none (A), all (B), or event participants (C).

    Form C takes two passes. The first reads form A and lists the participants, and the second reads the
    result of `mark_participants`.
    """

    def __init__(self, vocabulary: Vocabulary, input_form: str) -> None:
        if input_form not in ("A", "B", "C"):
            raise ValueError(f"the input form must be A, B or C, not {input_form!r}")
        self.vocabulary = vocabulary
        self.has_participant_pass = input_form == "C"
        self._marks_all_entities = input_form == "B"

    def encode_input(self, document: Document, sentences: Iterable[Span] | None = None) -> list[EncodedInput]:
        """Return the inputs of the first pass."""
        windows = select_windows(document, sentences, self.vocabulary)
        if self._marks_all_entities:
            return [EncodedInput(window, self.vocabulary, window.entities) for window in windows]
        return [EncodedInput(window, self.vocabulary, (), allows_unmarked=True) for window in windows]

    def mark_participants(
        self, encoded_input: EncodedInput, participants: Collection[Mention]
    ) -> EncodedInput:
        return EncodedInput(encoded_input.window, self.vocabulary, participants)

    def encode_target(
        self, document: Document, inputs: Sequence[EncodedInput], event_order: str = "position"
    ) -> EncodedTargets[GenerativeTarget]:
        """`event_order` sorts the events of a sequence by `position` or by `type`."""
        drop_reasons = dict.fromkeys((event.id for event in document.events), NOT_IN_ANY_WINDOW)
        complete_ids = set()
        targets = []
        for encoded_input in inputs:
            participant_pass = event_pass = Linearization(document, encoded_input, event_order)
            if self.has_participant_pass:
                marked_input = self.mark_participants(encoded_input, participant_pass.list_participants())
                event_pass = Linearization(document, marked_input, event_order)
            targets.append(GenerativeTarget(participant_pass, event_pass))
            drop_reasons |= event_pass.drop_reasons
            complete_ids |= event_pass.complete_ids
        return EncodedTargets(
            targets, [reason for id, reason in drop_reasons.items() if id not in complete_ids]
        )

    def decode_output(self, inputs: Sequence[EncodedInput], outputs: Sequence[EventGuide]) -> list[EventTree]:
        """`outputs` are finished guides, which have parsed their sequences during decoding."""
        return [tree for guide in outputs for tree in guide.result]
