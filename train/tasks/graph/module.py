"""The training module of the graph engine: a binary cross-entropy on every head."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor, nn

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.graph.decompose import GraphTarget, count_mentions
from eventnest.core.engines.graph.encoding import EncodedInput
from eventnest.core.engines.graph.engine import GraphEngine
from eventnest.core.engines.graph.network import EncoderOutput, GraphNetwork
from eventnest.core.engines.graph.word_graph import Edge, EdgeKey
from eventnest.core.engines.restoration import restore_events
from eventnest.train.config import GraphConfig
from eventnest.train.tasks.base import (
    EVENTS_STAGE,
    Curriculum,
    EncoderTrainingModule,
    list_gold_sentences,
    use_mixed_precision,
)

_JOIN_LOSS_WEIGHT = 0.3
_TYPE_LOSS_WEIGHT = 0.5
_PAIR_LOSS_WEIGHT = 0.5
_ROUND_TRIP_THRESHOLD = 0.5


class Example(NamedTuple):
    encoded_input: EncodedInput
    target: GraphTarget


class GraphTrainingModule(EncoderTrainingModule):
    network: GraphNetwork
    model: GraphEngine
    config: GraphConfig

    def __init__(
        self, base: GraphEngine | None, config: GraphConfig, schema: Schema, device: torch.device
    ) -> None:
        network = base.network.with_schema(schema) if base else GraphNetwork.from_encoder(config.base, schema)
        super().__init__(network.to(device), config)
        self.model = GraphEngine(network)

    def build_curriculum(self, documents: Iterable[Document]) -> Curriculum:
        task_module = self.model.task_module
        gold_documents = [document.restrict_to_spans(document.finished) for document in documents]
        mention_counts = count_mentions(gold_documents)
        curriculum = Curriculum()
        for gold in gold_documents:
            inputs = [row for row in task_module.encode_input(gold, list_gold_sentences(gold)) if row.words]
            targets, drop_reasons = task_module.encode_target(gold, inputs, mention_counts)
            curriculum.stages[EVENTS_STAGE] += map(Example, inputs, targets, strict=True)
            curriculum.dropped_event_counts.update(drop_reasons)
            trees = task_module.decode_output(inputs, [target.graph for target in targets])
            restored = restore_events(gold.strip_events(), trees, self.model.schema, _ROUND_TRIP_THRESHOLD)
            curriculum.round_trip.append((gold, restored))
        return curriculum

    def forward(self, batch: Sequence[Example]) -> Tensor:
        targets = [example.target for example in batch]
        with use_mixed_precision(self.network.device):
            encoded = self.network.encode(
                [self._mask_non_entities(example.encoded_input) for example in batch]
            )
            return self._compute_word_loss(targets, encoded) + self._compute_edge_loss(targets, encoded)

    def _mask_non_entities(self, encoded_input: EncodedInput) -> EncodedInput:
        entity_word_ids = (word_id for word_id, word in enumerate(encoded_input.words, 1) if word.entity)
        return self.mask_words(encoded_input, entity_word_ids)

    def _compute_binary_loss(self, logits: Tensor, targets: Tensor | Sequence[object]) -> Tensor:
        """Label smoothing only lowers the positive targets. Negatives are too frequent to be raised."""
        smoothed = torch.as_tensor(targets, dtype=torch.float, device=logits.device) * (
            1 - self.config.label_smoothing
        )
        return nn.functional.binary_cross_entropy_with_logits(logits.float(), smoothed, reduction="sum")

    def _compute_word_loss(self, targets: Sequence[GraphTarget], encoded: EncoderOutput) -> Tensor:
        tags = torch.zeros(encoded.tag_logits.shape)
        joins = torch.full(encoded.join_logits.shape, -1)
        for row, (graph, entity_tags, join_indices) in enumerate(targets):
            trigger_tags = ((trigger.word_index, trigger.type) for trigger in graph.triggers)
            for word_index, type in chain(trigger_tags, entity_tags):
                tags[row, word_index, self.network.labels.tags.index(type)] = 1
            for word_index in join_indices:
                joins[row, word_index] = graph.joins_previous[word_index]
        word_mask = encoded.word_mask
        tag_loss = self._compute_binary_loss(encoded.tag_logits[word_mask], tags[word_mask.cpu()])
        join_loss = self._compute_binary_loss(encoded.join_logits[joins >= 0], joins[joins >= 0])
        return tag_loss + _JOIN_LOSS_WEIGHT * join_loss

    def _compute_edge_loss(self, targets: Sequence[GraphTarget], encoded: EncoderOutput) -> Tensor:
        network, labels = self.network, self.network.labels
        triggers = [(row, trigger) for row, target in enumerate(targets) for trigger in target.graph.triggers]
        loss = torch.zeros((), device=network.device)
        if not triggers:
            return loss
        trigger_indices = torch.tensor(
            [(row, trigger.word_index, labels.tags.index(trigger.type)) for row, trigger in triggers],
            device=network.device,
        )
        arguments = network.score_arguments(encoded, trigger_indices)
        edges = [(index, edge) for index, (_, trigger) in enumerate(triggers) for edge in trigger.edges]
        roles = torch.zeros(arguments.role_logits.shape)
        for index, edge in edges:
            roles[index, edge.word_index, labels.roles.index(edge.role)] = 1
        word_mask = encoded.word_mask[trigger_indices[:, 0]]
        loss = loss + self._compute_binary_loss(arguments.role_logits[word_mask], roles[word_mask.cpu()])
        if typed_edges := [(index, edge) for index, edge in edges if any(edge.type_probabilities.values())]:
            logits = _select_edge_logits(arguments.type_logits, typed_edges)
            types = [list(edge.type_probabilities.values()) for _, edge in typed_edges]
            loss = loss + _TYPE_LOSS_WEIGHT * self._compute_binary_loss(logits, types)
        if edges and labels.flags:
            flags = [list(edge.flag_probabilities.values()) for _, edge in edges]
            loss = loss + self._compute_binary_loss(_select_edge_logits(arguments.flag_logits, edges), flags)
        pair_targets = {
            self._build_pair_row(index, pair): probability
            for index, (_, trigger) in enumerate(triggers)
            for pair, probability in trigger.pair_probabilities.items()
        }
        if pair_targets:
            logits = network.score_argument_pairs(
                arguments, torch.tensor(list(pair_targets), device=network.device)
            )
            loss = loss + _PAIR_LOSS_WEIGHT * self._compute_binary_loss(logits, list(pair_targets.values()))
        return loss

    def _build_pair_row(self, trigger_index: int, pair: Iterable[EdgeKey]) -> tuple[int, ...]:
        """Return a row of the `pairs` of `GraphNetwork.score_argument_pairs`."""
        roles = self.network.labels.roles
        first, second = sorted((word_index, roles.index(role)) for word_index, role in pair)
        return trigger_index, *first, *second


def _select_edge_logits(logits: Tensor, edges: Sequence[tuple[int, Edge]]) -> Tensor:
    """Each of `edges` comes with the index of its trigger."""
    return logits[[index for index, _ in edges], [edge.word_index for _, edge in edges]]
