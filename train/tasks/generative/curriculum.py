"""The training examples of the four stages: proteins, triggers, substructures and nested events."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from eventnest.core.documents.document import Document
from eventnest.core.engines.generative.grammar import EntityGuide, EventGuide, Guide
from eventnest.core.engines.generative.linearization import Linearization
from eventnest.core.engines.generative.task import GenerativeTarget, GenerativeTask
from eventnest.core.engines.generative.trie import Tokens
from eventnest.core.engines.restoration import restore_events
from eventnest.train.tasks.base import EVENTS_STAGE, Curriculum, list_gold_sentences

STAGES = ("proteins", "triggers", "substructures")


class Example(NamedTuple):
    """`allowed_tokens` has the candidates at each target position, over which the loss is normalized.

    `input_labels` has (input position, label ID) pairs, for the auxiliary tagging loss.
    """

    input_tokens: Tokens
    target_tokens: Tokens
    allowed_tokens: Sequence[Sequence[int]]
    input_labels: Sequence[tuple[int, int]]


def build_curriculum(
    documents: Iterable[Document], task_module: GenerativeTask, event_order: str = "position"
) -> Curriculum:
    curriculum = Curriculum()
    for document in documents:
        gold = document.restrict_to_spans(document.finished)
        inputs = task_module.encode_input(gold, list_gold_sentences(gold))
        targets, drop_reasons = task_module.encode_target(gold, inputs, event_order)
        guides = [EventGuide(target.event_pass.encoded_input) for target in targets]
        for target, guide in zip(targets, guides, strict=True):
            for stage, example in _build_examples(target, guide, task_module.has_participant_pass):
                curriculum.stages[stage].append(example)
        curriculum.dropped_event_counts.update(drop_reasons)
        trees = task_module.decode_output(inputs, guides)
        restored = restore_events(gold.strip_events(), trees, task_module.vocabulary.schema)
        curriculum.round_trip.append((gold, restored))
    return curriculum


def _build_examples(
    target: GenerativeTarget, event_guide: EventGuide, has_participant_pass: bool
) -> Iterator[tuple[str, Example]]:
    """Yield each example of a window with its stage. This advances `event_guide` to its end."""
    participants, events = target
    entity_guide = EntityGuide(participants.encoded_input)
    protein_example = _build_example(
        participants, participants.encode_participants(), entity_guide, has_ner_prefix=True
    )
    yield "proteins", protein_example
    yield "triggers", _build_example(events, events.encode_triggers(), has_ner_prefix=True)
    yield "substructures", _build_example(events, events.encode_substructures())
    yield EVENTS_STAGE, _build_example(events, events.encode_events(), event_guide)
    if has_participant_pass:  # inference needs this task too, so the last stage keeps training it
        yield EVENTS_STAGE, protein_example


def _build_example(
    linearization: Linearization,
    target_tokens: Tokens,
    guide: Guide[Any] | None = None,
    *,
    has_ner_prefix: bool = False,
) -> Example:
    encoded_input = linearization.encoded_input
    input_tokens = encoded_input.build_tokens(has_ner_prefix)
    if guide:
        allowed_tokens = guide.force_tokens(target_tokens)
    else:  # a stage that is never decoded has no grammar: any label or input token is allowed at any step
        vocabulary = encoded_input.vocabulary
        symbols = (vocabulary.end_id, vocabulary.open_id, vocabulary.close_id, *vocabulary.labels_by_id)
        allowed_tokens = [sorted({*input_tokens, *symbols})] * len(target_tokens)
    prefix_length = len(input_tokens) - len(encoded_input.build_tokens())
    input_labels = [
        (prefix_length + position, label_id) for position, label_id in linearization.label_input_tokens()
    ]
    return Example(input_tokens, target_tokens, allowed_tokens, input_labels)
