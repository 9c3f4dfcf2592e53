"""The encoder and the heads of the graph engine.

One pass tags every word. Then, for each trigger, two small transformer layers re-encode the window
conditioned on that trigger, and label every word with its roles. A last head predicts which of a trigger's
arguments belong to the same event.

The attribute names of the submodules are the tensor names in the weights file, so they cannot be renamed.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.graph.encoding import EncodedInput, LabelSet
from eventnest.core.nn.attention import compute_attention
from eventnest.core.nn.batching import pad_sequences
from eventnest.core.nn.encoder import (
    PADDING_MULTIPLE,
    WordTokenizer,
    load_encoder_files,
    load_pretrained_encoder,
    pool_word_states,
    save_encoder_files,
    transfer_weights,
)
from eventnest.core.nn.files import WEIGHTS_FILE
from eventnest.core.nn.weights import load_weights

_WIDTH = 192
_HEAD_COUNT = 4
# Features of a word pair, in each direction, that are computed from the encoder's attention weights.
_PAIR_FEATURE_COUNT = 24
_MAX_WORD_DISTANCE = 24
_MAX_ENTITY_DISTANCE = 4
_DROPOUT = 0.1


class EncoderOutput(NamedTuple):
    """Indexed by window, then by word; `word_ids` and each layer's `attention_weights` are by token.

    `entity_counts` is the number of given entities up to and including each word.
    """

    word_states: Tensor
    word_mask: Tensor
    entity_counts: Tensor
    word_ids: Tensor
    attention_weights: Sequence[Tensor]
    tag_logits: Tensor
    join_logits: Tensor


class ArgumentOutput(NamedTuple):
    """`states` and the logits are indexed by trigger, then by word.

    `pair_features` is indexed by window, word and other word. It covers only the windows that have a
    trigger, and `window_indices` has each trigger's row in it.
    """

    window_indices: Tensor
    pair_features: Tensor
    states: Tensor
    role_logits: Tensor
    type_logits: Tensor
    flag_logits: Tensor


class _TransformerLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # The query, key and value projection, the attention's output projection, and the feed-forward block.
        self.project = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, 3 * _WIDTH))
        self.merge = nn.Sequential(nn.Linear(_WIDTH, _WIDTH), nn.Dropout(_DROPOUT))
        self.feed = nn.Sequential(
            nn.LayerNorm(_WIDTH), _create_hidden_layer(_WIDTH, 2 * _WIDTH), nn.Linear(2 * _WIDTH, _WIDTH)
        )

    def forward(self, states: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
        query, key, value = self.project(states).unflatten(2, (3, bias.shape[1], -1)).permute(2, 0, 3, 1, 4)
        context, _ = compute_attention(query, key, value, bias, query.shape[3] ** -0.5, dtype)
        states = states + self.merge(context.flatten(2))
        return states + self.feed(states)  # type: ignore[no-any-return]


class _ChannelMixer(nn.Linear):
    """A linear layer with one matrix product for each window, so that the batch does not affect rounding."""

    def mix_channels(self, channels: Tensor) -> Tensor:
        """`channels` is indexed by window, channel and position. The bias is not added."""
        return torch.bmm(self.weight.to(channels.dtype).expand(len(channels), -1, -1), channels)


def _create_hidden_layer(input_size: int, output_size: int) -> nn.Module:
    return nn.Sequential(nn.Linear(input_size, output_size), nn.GELU(), nn.Dropout(_DROPOUT))


def _create_output_layer(input_size: int, label_count: int, initial_bias: float) -> nn.Linear:
    layer = nn.Linear(input_size, max(label_count, 1))
    nn.init.constant_(layer.bias, initial_bias)
    return layer


def _create_embedding(row_count: int, width: int = _WIDTH, std: float = 0.3) -> nn.Embedding:
    embedding = nn.Embedding(row_count, width)
    nn.init.normal_(embedding.weight, std=std)
    return embedding


def _embed_distance(embedding: nn.Embedding, distance: Tensor) -> Tensor:
    max_distance = embedding.num_embeddings // 2
    return embedding(distance.clamp(-max_distance, max_distance) + max_distance)  # type: ignore[no-any-return]


def _list_row_labels(labels: LabelSet) -> dict[str, list[str]]:
    """Return the row labels of each tensor that has one row for each label."""
    return {
        "marks.weight": labels.given_entity_types,
        **dict.fromkeys(
            ("tagger.weight", "tagger.bias", "types.weight", "inner.weight", "inner.bias"), labels.tags
        ),
        **dict.fromkeys(("roles.weight", "roles.bias", "role_vectors.weight"), labels.roles),
        **dict.fromkeys(("flags.weight", "flags.bias"), labels.flags),
    }


class GraphNetwork(nn.Module):
    def __init__(self, encoder: PreTrainedModel, tokenizer: Tokenizer, schema: Schema) -> None:
        super().__init__()
        self.word_tokenizer, self.labels, self.schema = (
            WordTokenizer(tokenizer, schema),
            LabelSet(schema),
            schema,
        )
        self.encoder = encoder
        config, labels = encoder.config, self.labels
        width, pair_width = config.hidden_size, 2 * _PAIR_FEATURE_COUNT
        distance_count = 2 * _MAX_WORD_DISTANCE + 1
        # Entity type embeddings, added to the tokens of given entities.
        self.marks = _create_embedding(
            max(len(labels.given_entity_types), 1), getattr(config, "embedding_size", width), 0.02
        )
        # From the encoder's attention heads to word pair features.
        self.links = _ChannelMixer(config.num_hidden_layers * config.num_attention_heads, pair_width)
        self.dropout = nn.Dropout(_DROPOUT)
        # The tag head, in two layers, and the join head.
        self.for_tags = _create_hidden_layer(width, width)
        self.tagger = _create_output_layer(width, len(labels.tags), -5)
        self.joiner = nn.Sequential(
            _create_hidden_layer(2 * width, _WIDTH), _create_output_layer(_WIDTH, 1, -2)
        )
        # The input of the trigger-conditioned layers: projections of the word and of the trigger, the
        # trigger's type, their pair features, and their distance in words and in given entities.
        self.as_word, self.as_trigger = nn.Linear(width, 2 * _WIDTH), nn.Linear(width, 2 * _WIDTH)
        self.types, self.from_links = _create_embedding(len(labels.tags)), nn.Linear(pair_width, _WIDTH)
        self.word_gaps = _create_embedding(distance_count)
        self.entity_gaps = _create_embedding(2 * _MAX_ENTITY_DISTANCE + 1)
        # The attention bias of those layers, from pair features and from word distance.
        self.biases = _ChannelMixer(pair_width, _HEAD_COUNT)
        self.near_biases = _create_embedding(distance_count, _HEAD_COUNT, 1.0)
        self.layers = nn.ModuleList([_TransformerLayer(), _TransformerLayer()])
        self.norm = nn.LayerNorm(_WIDTH)
        # The argument heads. `inner` predicts the type of the event or entity that fills the role.
        self.roles = _create_output_layer(_WIDTH, len(labels.roles), -4)
        self.inner = _create_output_layer(_WIDTH, len(labels.tags), -2)
        self.flags = _create_output_layer(_WIDTH, len(labels.flags), -3)
        # The argument pair head, with its embeddings of roles and of word distance.
        self.role_vectors = _create_embedding(max(len(labels.roles), 1))
        self.pair_gaps = _create_embedding(distance_count)
        self.grouper = nn.Sequential(
            _create_hidden_layer(3 * _WIDTH + pair_width, _WIDTH), _create_output_layer(_WIDTH, 1, 0)
        )

    @property
    def device(self) -> torch.device:
        return self.tagger.weight.device

    def encode(self, inputs: Sequence[EncodedInput]) -> EncoderOutput:
        tokens, token_mask = pad_sequences([row.tokens for row in inputs], self.device, PADDING_MULTIPLE)
        word_ids, _ = pad_sequences([row.word_ids for row in inputs], self.device, PADDING_MULTIPLE)
        type_ids, _ = pad_sequences([row.entity_type_ids for row in inputs], self.device, PADDING_MULTIPLE)
        # Words are padded to the token width, so that a row's padding does not depend on the other rows.
        is_entity, word_mask = pad_sequences(
            [[int(bool(word.entity)) for word in row.words] for row in inputs], self.device, tokens.shape[1]
        )
        embedded = self.encoder.get_input_embeddings()(tokens)
        embedded = embedded + self.marks((type_ids - 1).clamp(min=0)) * (type_ids > 0)[..., None]
        output = self.encoder(inputs_embeds=embedded, attention_mask=token_mask, output_attentions=True)
        word_states = self.dropout(pool_word_states(output.last_hidden_state, word_ids, word_mask.shape[1]))
        join_logits = self.joiner(torch.cat([word_states, word_states.roll(1, 1)], 2))[..., 0]
        tag_logits = self.tagger(self.for_tags(word_states))
        return EncoderOutput(
            word_states, word_mask, is_entity.cumsum(1), word_ids, output.attentions, tag_logits, join_logits
        )

    def _compute_pair_features(self, encoded: EncoderOutput, windows: Tensor) -> Tensor:
        """Indexed by window, word, other word and feature. The products are laid out to avoid copies."""
        word_count = encoded.word_mask.shape[1]
        heads = torch.cat([layer.index_select(0, windows) for layer in encoded.attention_weights], 1)
        word_ids = torch.arange(1, word_count + 1, device=self.device)[:, None]
        sum_pooling = (encoded.word_ids[windows, None] == word_ids).to(heads.dtype)
        mean_pooling = sum_pooling / sum_pooling.sum(2, keepdim=True).clamp(min=1)
        mixed = self.links.mix_channels(heads.flatten(2))
        # Each pass pools the last axis from tokens to words, and moves it to the front.
        for pooling in (sum_pooling, mean_pooling):
            mixed = pooling @ mixed.view(len(windows), -1, heads.shape[3]).transpose(1, 2)
        mixed = mixed.view(len(windows), word_count, word_count, -1)
        features = torch.cat(
            [mixed[..., :_PAIR_FEATURE_COUNT], mixed[..., _PAIR_FEATURE_COUNT:].transpose(1, 2)], 3
        )
        # tanh(8 * features + bias), computed with the sigmoid, which is much faster on AMD CPUs.
        return (2 * features.float().mul_(16).add_(2 * self.links.bias).sigmoid_()).sub_(1)

    def score_arguments(self, encoded: EncoderOutput, triggers: Tensor) -> ArgumentOutput:
        """Each row of `triggers` is the index of a window, of a word and of a tag."""
        batch_rows, trigger_words, tags = triggers.unbind(1)
        windows, window_indices = batch_rows.unique(return_inverse=True)
        pair_features = self._compute_pair_features(encoded, windows)
        trigger_states = self.as_trigger(encoded.word_states[batch_rows, trigger_words])[:, None]
        word_states = self.as_word(encoded.word_states[windows]).index_select(0, window_indices)
        positions = torch.arange(word_states.shape[1], device=self.device)
        entity_counts = encoded.entity_counts[batch_rows]
        states = (
            trigger_states[..., :_WIDTH]
            + word_states[..., :_WIDTH]
            + trigger_states[..., _WIDTH:] * word_states[..., _WIDTH:]
            + self.types(tags)[:, None]
            + self.from_links(pair_features[window_indices, trigger_words])
            + _embed_distance(self.word_gaps, positions - trigger_words[:, None])
            + _embed_distance(
                self.entity_gaps, entity_counts - entity_counts.gather(1, trigger_words[:, None])
            )
        )
        bias = self.biases.mix_channels(pair_features.flatten(1, 2).mT).unflatten(2, pair_features.shape[1:3])
        distance_bias = _embed_distance(self.near_biases, positions - positions[:, None]) + self.biases.bias
        bias = bias + distance_bias.permute(2, 0, 1)
        bias = bias.masked_fill(~encoded.word_mask[windows, None, None], -1e4).index_select(0, window_indices)
        for layer in self.layers:  # attention uses the same precision as in the encoder
            states = layer(states, bias, encoded.attention_weights[0].dtype)
        states = self.norm(states)
        return ArgumentOutput(
            window_indices, pair_features, states, self.roles(states), self.inner(states), self.flags(states)
        )

    def score_argument_pairs(self, arguments: ArgumentOutput, pairs: Tensor) -> Tensor:
        """Return the logit that each two arguments belong to the same event.

        Each row of `pairs` is a trigger index, then the word index and role index of each argument.
        """
        triggers, first_words, first_roles, second_words, second_roles = pairs.unbind(1)
        first = arguments.states[triggers, first_words] + self.role_vectors(first_roles)
        second = arguments.states[triggers, second_words] + self.role_vectors(second_roles)
        pair_features = arguments.pair_features[arguments.window_indices[triggers], first_words, second_words]
        distances = _embed_distance(self.pair_gaps, second_words - first_words)
        features = torch.cat([first + distances, second, first * second, pair_features], 1)
        return self.grouper(features)[:, 0]  # type: ignore[no-any-return]

    @classmethod
    def from_encoder(cls, name: str, schema: Schema) -> GraphNetwork:
        return cls(*load_pretrained_encoder(name, _use_eager_attention), schema)

    def with_schema(self, schema: Schema) -> GraphNetwork:
        """Return a network for `schema`. Labels that both schemas have keep their trained weights."""
        network = GraphNetwork(self.encoder, self.word_tokenizer.tokenizer, schema)
        old_labels, new_labels = _list_row_labels(self.labels), _list_row_labels(network.labels)
        transfer_weights(self, network, {name: (old_labels[name], new_labels[name]) for name in old_labels})
        return network

    @classmethod
    def load(cls, directory: Path) -> GraphNetwork:
        network = cls(*load_encoder_files(directory, _use_eager_attention))
        network.load_state_dict(load_weights(directory / WEIGHTS_FILE), assign=True)
        return network.eval()

    def save(self, directory: Path) -> None:
        save_encoder_files(directory, self, self.encoder, self.word_tokenizer)


def _use_eager_attention(config: PreTrainedConfig) -> None:
    """The pair features need the attention weights, which only the eager implementation returns."""
    config._attn_implementation = "eager"
