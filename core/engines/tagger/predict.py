"""Batched inference: from encoded windows to their best tag sequences."""

from collections.abc import Sequence
from functools import partial
from itertools import batched
from operator import mul
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils import parametrize
from torch.nn.utils.rnn import pad_sequence

from eventnest.core.engines.tagger.encoding import EncodedInput
from eventnest.core.engines.tagger.network import TaggerNetwork
from eventnest.core.engines.tagger.tag_scheme import BEGIN_TRIGGER_TAG, TagLayer
from eventnest.core.engines.tagger.task import TagSequence
from eventnest.core.nn.batching import batch_by_length, map_batches, pad_sequences
from eventnest.core.nn.encoder import PADDING_MULTIPLE

_MAX_BATCH_TOKENS = 768
# Viterbi decoding takes as many steps for a few rows as for hundreds, so the CRF has its own batch size.
_CRF_BATCH_SIZE = 256
# A layer is not decoded unless some tag has a higher logit. The outside tag has logit 0.
_MIN_EMISSION_LOGIT = -6.0
_FORCED_TRIGGER_BONUS = 50.0


class _LayerEmissions(NamedTuple):
    """The emissions of one layer in one window, by word and tag, and the probability that it has a span."""

    layer: TagLayer
    emissions: Tensor
    presence_probability: float


def predict_tags(
    network: TaggerNetwork, inputs: Sequence[EncodedInput], recall_bias: float
) -> list[list[TagSequence]]:
    """Return the tag sequences of each input. Layers that are predicted to be empty are omitted."""
    lengths = [len(row.tokens) for row in inputs]
    batches = batch_by_length(lengths, lambda width: _MAX_BATCH_TOKENS // width, PADDING_MULTIPLE)
    emissions = map_batches(
        partial(_compute_emissions, network, recall_bias), inputs, batches, network.device
    )
    return _decode_emissions(network, emissions)


@torch.inference_mode()
def _compute_emissions(
    network: TaggerNetwork, recall_bias: float, batch: list[EncodedInput]
) -> list[list[_LayerEmissions]]:
    emissions, word_mask, presence_logits = network(batch)
    if presence_logits is None:
        emissions[..., 1::2] += recall_bias
        is_candidate = ((emissions[..., 1:].amax(2) > _MIN_EMISSION_LOGIT) & word_mask).any(1)
        probabilities = [1.0] * len(emissions)
    else:
        is_candidate, probabilities = presence_logits + recall_bias > 0, presence_logits.sigmoid().tolist()
    windows: list[list[_LayerEmissions]] = [[] for _ in batch]
    for row in is_candidate.nonzero()[:, 0].tolist():
        window_index, layer_index = divmod(row, len(network.tag_layers))
        layer = network.tag_layers[layer_index]
        scores = emissions[row, : len(batch[window_index].word_spans)].clone()
        if presence_logits is not None and not layer.is_overflow:
            # An event needs a trigger, even if no word scores well as one.
            scores[scores[:, BEGIN_TRIGGER_TAG].argmax(), BEGIN_TRIGGER_TAG] += _FORCED_TRIGGER_BONUS
        windows[window_index].append(_LayerEmissions(layer, scores, probabilities[row]))
    return windows


@torch.inference_mode()
def _decode_emissions(
    network: TaggerNetwork, windows: Sequence[list[_LayerEmissions]]
) -> list[list[TagSequence]]:
    sequences: list[list[TagSequence]] = [[] for _ in windows]
    rows = ((index, *row) for index, window in enumerate(windows) for row in window)
    for batch in batched(rows, _CRF_BATCH_SIZE, strict=False):
        window_indices, layers, emissions, presence_probabilities = zip(*batch, strict=True)
        scores = pad_sequence(list(emissions), batch_first=True)
        _, word_mask = pad_sequences([[0] * len(row) for row in emissions], network.device)
        with parametrize.cached():
            paths = network.crf.decode(scores, word_mask)
            padded_paths, _ = pad_sequences(paths, network.device)
            log_likelihoods = network.crf(scores, padded_paths, word_mask, reduction="none")
        path_probabilities = log_likelihoods.exp().clamp(max=1).tolist()
        probabilities = map(mul, presence_probabilities, path_probabilities, strict=True)
        for index, layer, path, probability in zip(window_indices, layers, paths, probabilities, strict=True):
            sequences[index].append(TagSequence(layer, path, probability))
    return sequences
