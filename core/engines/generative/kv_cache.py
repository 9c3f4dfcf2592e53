"""Incremental decoding with T5, using a key-value cache.

It calls the layers of the transformers model directly, because the masks and cache objects that transformers
builds at each step cost more than the arithmetic. A step takes nearly as long for a few rows as for many, so
batches at different positions share the linear layers, and only attention is computed separately.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

_INITIAL_CAPACITY = 16


def _split_heads(attention: Any, states: Tensor) -> Tensor:
    return states.view(*states.shape[:2], attention.n_heads, -1).transpose(1, 2)


def _compute_attention(query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    return ((query @ keys.transpose(2, 3)).add_(bias).softmax(3) @ values).view(len(query), 1, -1)


class DecoderBatch:
    """The cache of rows at the same position. Keys and values are (row, head, position, width)."""

    def __init__(self, t5: Any, encoder_states: Tensor, input_mask: Tensor) -> None:
        # In T5, only the first layer has the relative position embedding.
        self._first_attention = t5.decoder.block[0].layer[0].SelfAttention
        self._padding_bias = torch.where(input_mask, 0.0, -torch.inf)[:, None, None]
        self._cross_cache = [
            [
                _split_heads(attention, linear(encoder_states)).contiguous()
                for linear in (attention.k, attention.v)
            ]
            for attention in (block.layer[1].EncDecAttention for block in t5.decoder.block)
        ]
        self._self_cache = [[tensor[:, :, :0] for tensor in pair] for pair in self._cross_cache]
        self._length = 0

    def __len__(self) -> int:
        return len(self._padding_bias)

    @property
    def input_token_count(self) -> int:
        """Includes padding."""
        return self._padding_bias.numel()

    def append_position(self) -> None:
        if self._length == self._self_cache[0][0].shape[2]:
            capacity = max(_INITIAL_CAPACITY, 2 * self._length)
            padding = (0, 0, 0, capacity - self._length)
            self._self_cache = [
                [torch.nn.functional.pad(tensor, padding) for tensor in pair] for pair in self._self_cache
            ]
            self._position_biases = self._first_attention.compute_bias(
                capacity, capacity, self._padding_bias.device
            )
        self._length += 1
        self._current_bias = self._position_biases[:, :, self._length - 1, None, : self._length]

    def compute_self_attention(self, layer_index: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Also stores `key` and `value` at the current position."""
        keys, values = (tensor[:, :, : self._length] for tensor in self._self_cache[layer_index])
        keys[:, :, -1:], values[:, :, -1:] = key, value
        return _compute_attention(query, keys, values, self._current_bias)

    def compute_cross_attention(self, layer_index: int, query: Tensor) -> Tensor:
        keys, values = self._cross_cache[layer_index]
        return _compute_attention(query, keys, values, self._padding_bias)

    def retain_rows(self, rows: list[int]) -> None:
        indices = torch.tensor(rows, device=self._padding_bias.device)
        self._padding_bias = self._padding_bias[indices]
        for pair in (*self._cross_cache, *self._self_cache):
            pair[:] = (tensor.index_select(0, indices) for tensor in pair)


def run_decoder_step(t5: Any, batches: Sequence[DecoderBatch], tokens: Tensor) -> Tensor:
    """Return the decoder's output states, given the last token of each row of each batch."""
    sizes = list(map(len, batches))
    for batch in batches:
        batch.append_position()
    states: Tensor = t5.decoder.embed_tokens(tokens)[:, None]
    for index, (self_layer, cross_layer, feed_forward) in enumerate(
        block.layer for block in t5.decoder.block
    ):
        attention, normalized = self_layer.SelfAttention, self_layer.layer_norm(states)
        projections = (
            _split_heads(attention, linear(normalized)).split(sizes)
            for linear in (attention.q, attention.k, attention.v)
        )
        contexts = [
            batch.compute_self_attention(index, query, key, value)
            for batch, query, key, value in zip(batches, *projections, strict=True)
        ]
        states = states + attention.o(torch.cat(contexts))
        attention = cross_layer.EncDecAttention
        queries = _split_heads(attention, attention.q(cross_layer.layer_norm(states))).split(sizes)
        contexts = [
            batch.compute_cross_attention(index, query) for batch, query in zip(batches, queries, strict=True)
        ]
        states = feed_forward(states + attention.o(torch.cat(contexts)))
    output: Tensor = t5.decoder.final_layer_norm(states)
    return output[:, 0]
