"""The task module of the graph engine: documents to word graphs, and word graphs to events."""

from collections import Counter
from collections.abc import Iterable, Sequence

from eventnest.core.documents.document import Document, Span
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.graph.assemble import assemble_events
from eventnest.core.engines.graph.decompose import EventDecomposer, GraphTarget, MentionCounts
from eventnest.core.engines.graph.encoding import EncodedInput, LabelSet, encode_window
from eventnest.core.engines.graph.word_graph import WordGraph
from eventnest.core.engines.task import NOT_IN_ANY_WINDOW, EncodedTargets, TaskModule, select_windows
from eventnest.core.nn.encoder import WordTokenizer


class GraphTask(TaskModule[EncodedInput, GraphTarget, WordGraph, EventTree]):
    def __init__(self, tokenizer: WordTokenizer, labels: LabelSet) -> None:
        self._tokenizer, self._labels = tokenizer, labels

    def encode_input(self, document: Document, sentences: Iterable[Span] | None = None) -> list[EncodedInput]:
        windows = select_windows(document, sentences, self._tokenizer)
        return [encode_window(window, self._tokenizer) for window in windows]

    def encode_target(
        self, document: Document, inputs: Sequence[EncodedInput], mention_counts: MentionCounts | None = None
    ) -> EncodedTargets[GraphTarget]:
        """Each input must have a word. `mention_counts` selects the head word of a multi-word mention."""
        drop_reasons = dict.fromkeys((event.id for event in document.events), NOT_IN_ANY_WINDOW)
        counts = mention_counts or Counter()
        targets = [
            EventDecomposer(document, encoded_input.words, self._labels, counts, drop_reasons).build_target()
            for encoded_input in inputs
        ]
        return EncodedTargets(targets, list(drop_reasons.values()))

    def decode_output(self, inputs: Sequence[EncodedInput], outputs: Sequence[WordGraph]) -> list[EventTree]:
        return [tree for graph in outputs for tree in assemble_events(graph, self._labels)]
