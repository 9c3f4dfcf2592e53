"""Batched inference: from encoded windows to word graphs with their most probable triggers and edges."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import torch
from torch import Tensor

from eventnest.core.engines.graph.encoding import EncodedInput
from eventnest.core.engines.graph.network import ArgumentOutput, GraphNetwork
from eventnest.core.engines.graph.word_graph import MIN_PROBABILITY, Edge, Trigger, WordGraph
from eventnest.core.nn.batching import batch_by_length, map_batches
from eventnest.core.nn.encoder import PADDING_MULTIPLE

_MAX_BATCH_TOKENS = 1536
# The attention weights of every head are kept for each pair of tokens, and take most of the memory.
_MAX_BATCH_TOKEN_PAIRS = 50_000
# For each window and for each trigger. They bound the cost of an untrained network or an unusual text.
_MAX_TRIGGERS = 48
_MAX_EDGES = 40


def predict_graphs(network: GraphNetwork, inputs: Sequence[EncodedInput]) -> list[WordGraph]:
    batches = batch_by_length([len(row.tokens) for row in inputs], _compute_batch_size, PADDING_MULTIPLE)
    return map_batches(partial(_predict_batch, network), inputs, batches, network.device)


def _compute_batch_size(width: int) -> int:
    return min(_MAX_BATCH_TOKENS // width, _MAX_BATCH_TOKEN_PAIRS // width**2)


def _select_top_k(probabilities: Tensor, max_count: int) -> tuple[Tensor, list[float]]:
    """Return the index triples and values of a 3D tensor's entries that reach `MIN_PROBABILITY`.

    At most `max_count` entries are selected for each index of the first axis.
    """
    flattened, label_count = probabilities.flatten(1), probabilities.shape[2]
    values, columns = flattened.topk(min(max_count, flattened.shape[1]))
    is_selected = values >= MIN_PROBABILITY
    rows, columns = is_selected.nonzero()[:, 0], columns[is_selected]
    indices = torch.stack([rows, columns // label_count, columns % label_count], 1)
    return indices, values[is_selected].tolist()


@torch.inference_mode()
def _predict_batch(network: GraphNetwork, inputs: list[EncodedInput]) -> list[WordGraph]:
    labels = network.labels
    encoded = network.encode(inputs)
    is_entity = encoded.entity_counts.diff(prepend=torch.zeros_like(encoded.entity_counts[:, :1])) > 0
    type_probabilities = encoded.tag_logits.sigmoid()[..., : len(labels.schema.events)]
    trigger_indices, probabilities = _select_top_k(
        type_probabilities * (encoded.word_mask & ~is_entity)[..., None], _MAX_TRIGGERS
    )
    graphs = [
        WordGraph(row.words, joins_previous, [])
        for row, joins_previous in zip(inputs, (encoded.join_logits > 0).tolist(), strict=True)
    ]
    triggers = []
    for (window_index, word_index, tag_index), probability in zip(
        trigger_indices.tolist(), probabilities, strict=True
    ):
        triggers.append(Trigger(word_index, labels.tags[tag_index], probability, [], {}))
        graphs[window_index].triggers.append(triggers[-1])
    if triggers:
        arguments = network.score_arguments(encoded, trigger_indices)
        _add_edges(network, arguments, encoded.word_mask[trigger_indices[:, 0]], triggers)
        _add_pair_probabilities(network, arguments, triggers)
    return graphs


def _add_edges(
    network: GraphNetwork, arguments: ArgumentOutput, word_mask: Tensor, triggers: list[Trigger]
) -> None:
    labels = network.labels
    allowed_roles = [
        [role in labels.schema.events[trigger.type] for role in labels.roles] or [False]
        for trigger in triggers
    ]
    mask = torch.tensor(allowed_roles, device=network.device)[:, None] & word_mask[..., None]
    edge_indices, probabilities = _select_top_k(arguments.role_logits.sigmoid() * mask, _MAX_EDGES)
    type_rows, flag_rows = (
        logits[edge_indices[:, 0], edge_indices[:, 1]].sigmoid().tolist()
        for logits in (arguments.type_logits, arguments.flag_logits)
    )
    for (trigger_index, word_index, role_index), probability, type_row, flag_row in zip(
        edge_indices.tolist(), probabilities, type_rows, flag_rows, strict=True
    ):
        by_type = dict(zip(labels.tags, type_row, strict=True))
        # The head has one unused output if the schema has no flags.
        by_flag = dict(zip(labels.flags, flag_row, strict=False))
        triggers[trigger_index].edges.append(
            Edge(word_index, labels.roles[role_index], probability, by_type, by_flag)
        )


def _add_pair_probabilities(
    network: GraphNetwork, arguments: ArgumentOutput, triggers: list[Trigger]
) -> None:
    roles = network.labels.roles
    pairs = [
        (trigger_index, *first, *second)
        for trigger_index, trigger in enumerate(triggers)
        for first, second in combinations(
            sorted((edge.word_index, roles.index(edge.role)) for edge in trigger.edges), 2
        )
    ]
    if not pairs:
        return
    logits = network.score_argument_pairs(arguments, torch.tensor(pairs, device=network.device))
    for pair, probability in zip(pairs, logits.sigmoid().tolist(), strict=True):
        trigger_index, first_word, first_role, second_word, second_role = pair
        key = frozenset({(first_word, roles[first_role]), (second_word, roles[second_role])})
        triggers[trigger_index].pair_probabilities[key] = probability
