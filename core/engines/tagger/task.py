"""The task module of the tagger: documents to tag sequences, and tag sequences to labeled spans."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.engines.tagger.encoding import EncodedInput, encode_windows
from eventnest.core.engines.tagger.tag_scheme import (
    TRIGGER_LABEL,
    Segment,
    TagLayer,
    build_tag_layers,
    read_segments,
    write_segment,
)
from eventnest.core.engines.task import EncodedTargets, TaskModule
from eventnest.core.nn.encoder import WordTokenizer

# The tags of one window, by layer and word.
type TagMatrix = list[list[int]]


class TagSequence(NamedTuple):
    """The predicted tags of one layer in one window, and their joint probability."""

    layer: TagLayer
    tags: list[int]
    probability: float


class LabeledSpan(NamedTuple):
    """`event_type` is empty for an entity. `probability` is that of the span's whole `TagSequence`."""

    span: Span
    event_type: str
    label: str
    probability: float = 1.0


class TaggerTask(TaskModule[EncodedInput, TagMatrix, list[TagSequence], list[LabeledSpan]]):
    def __init__(self, tokenizer: WordTokenizer, tagging_task: str) -> None:
        self._tokenizer, self._tagging_task = tokenizer, tagging_task
        self._layers = build_tag_layers(tagging_task, tokenizer.schema)
        self._layer_indices = defaultdict(list)
        for index, layer in enumerate(self._layers):
            for label in layer.labels:
                self._layer_indices[layer.event_type, label].append(index)

    def encode_input(self, document: Document, sentences: Iterable[Span] | None = None) -> list[EncodedInput]:
        sentences = split_sentences(document) if sentences is None else sentences
        return list(encode_windows(document.text, sentences, self._tokenizer))

    def encode_target(self, document: Document, inputs: Sequence[EncodedInput]) -> EncodedTargets[TagMatrix]:
        gold_spans = sorted(set(self._list_gold_spans(document)))
        start_offsets = [gold.span.start for gold in gold_spans]
        targets, drop_reasons = [], []
        for encoded_input in inputs:
            words = encoded_input.word_spans
            tags = [[0] * len(words) for _ in self._layers]
            first, stop = (
                bisect_left(start_offsets, words[0].start),
                bisect_left(start_offsets, words[-1].end),
            )
            for gold in gold_spans[first:stop]:
                if drop_reason := self._write_span(gold, encoded_input, tags):
                    drop_reasons.append(drop_reason)
            targets.append(tags)
        return EncodedTargets(targets, drop_reasons)

    def decode_output(
        self, inputs: Sequence[EncodedInput], outputs: Sequence[list[TagSequence]]
    ) -> list[list[LabeledSpan]]:
        """Return the spans of each window.

        Where the windows of a long sentence overlap, the earlier one is used, except for its last eighth.
        """
        windows = []
        decoded_end = 0
        for encoded_input, sequences in zip(inputs, outputs, strict=True):
            words = encoded_input.word_spans
            limit = words[-1].end if encoded_input.ends_sentence else words[len(words) * 7 // 8].start
            spans = [
                LabeledSpan(
                    Span(words[first].start, words[last].end),
                    layer.event_type,
                    layer.labels[label_index],
                    probability,
                )
                for layer, tags, probability in sequences
                for first, last, label_index in read_segments(tags)
                if decoded_end <= words[first].start < limit
            ]
            decoded_end = max([limit, *(labeled.span.end for labeled in spans)])
            windows.append(spans)
        return windows

    def _list_gold_spans(self, document: Document) -> list[LabeledSpan]:
        if self._tagging_task == "entities":
            return [LabeledSpan(entity.span, "", entity.type) for entity in document.given_entities]
        spans = [
            LabeledSpan(document.anchor(event.id).span, event.type, TRIGGER_LABEL)
            for event in document.events
        ]
        if self._tagging_task == "events":
            spans += (
                LabeledSpan(document.anchor(argument.target).span, event.type, argument.base_role)
                for event in document.events
                for argument in event.arguments
            )
        return spans

    def _write_span(self, gold: LabeledSpan, encoded_input: EncodedInput, tags: TagMatrix) -> str | None:
        """Write `gold` to the first layer where it fits. Return the drop reason if there is none."""
        layer_indices = self._layer_indices.get((gold.event_type, gold.label))
        if not layer_indices:
            return "has a type or role that this tagger lacks"
        first = bisect_right(encoded_input.word_spans, gold.span.start, key=lambda word: word.end)
        last = bisect_left(encoded_input.word_spans, gold.span.end, key=lambda word: word.start) - 1
        crosses_sentences = self._tagging_task != "events" and any(
            first < index <= last for index in encoded_input.sentence_starts
        )
        if last < first or crosses_sentences:
            return "spans sentences, or has no word"
        segment = Segment(first, last, self._layers[layer_indices[0]].labels.index(gold.label))
        is_written = any(write_segment(tags[index], segment) for index in layer_indices)
        return None if is_written else "overlaps another of its kind"
