"""The tagger's network: an encoder, a recurrent layer, and a CRF that is constrained to valid sequences.

The attribute names of the submodules are the tensor names in the weights file, so they cannot be renamed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn.utils import parametrize
from torchcrf import CRF
from transformers import PreTrainedModel

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.settings import EngineSettings
from eventnest.core.engines.tagger.encoding import EncodedInput
from eventnest.core.engines.tagger.tag_scheme import TagLayer, build_tag_layers, is_valid_transition
from eventnest.core.nn.batching import pad_sequences
from eventnest.core.nn.encoder import (
    PADDING_MULTIPLE,
    WordTokenizer,
    load_encoder_files,
    pool_word_states,
    save_encoder_files,
    transfer_weights,
)
from eventnest.core.nn.files import WEIGHTS_FILE
from eventnest.core.nn.weights import load_weights

_MASKED_SCORE = -1e6
_RECURRENT_CLASSES = {"lstm": nn.LSTM, "gru": nn.GRU, "none": None}
_MAX_WORD_CHARACTERS = 16
_CHARACTER_VOCABULARY_SIZE = 1024
_CHARACTER_EMBEDDING_WIDTH = 24
_CHARACTER_FEATURE_WIDTH = 96
_DROPOUT = 0.2


@dataclass(frozen=True)
class TaggerSettings(EngineSettings):
    """`tagging_task` is one of `TAGGING_TASKS`. `hidden_size` counts both directions of the recurrent layer.

    In decoding, `recall_bias` is added to the presence logit of each event type, or, for the tasks without
    one, to the score of each begin tag.
    """

    STORED_KEYS = MappingProxyType(
        {
            "tagging_task": "job",
            "recurrent_type": "recurrent",
            "hidden_size": "hidden",
            "recall_bias": "eagerness",
        }
    )

    tagging_task: str
    recurrent_type: str = "lstm"
    hidden_size: int = 256
    recall_bias: float = 0.0


class TaggerOutput(NamedTuple):
    """One row for each window and tag layer. `emissions` is then indexed by word and tag.

    For the events task, `presence_logits` predicts whether the row has any span, and the emissions are
    conditional on that.
    """

    emissions: Tensor
    word_mask: Tensor
    presence_logits: Tensor | None


class _TransitionMask(nn.Module):
    is_invalid: Tensor

    def __init__(self, is_invalid: Tensor) -> None:
        super().__init__()
        self.register_buffer("is_invalid", is_invalid, persistent=False)

    def forward(self, scores: Tensor) -> Tensor:
        return scores.masked_fill(self.is_invalid, _MASKED_SCORE)


@lru_cache(maxsize=100_000)
def _encode_characters(word: str) -> list[int]:
    """Return `_MAX_WORD_CHARACTERS` IDs. A longer word loses its middle, and a shorter one is padded."""
    if len(word) > _MAX_WORD_CHARACTERS:
        word = word[: _MAX_WORD_CHARACTERS // 2] + word[-_MAX_WORD_CHARACTERS // 2 :]
    ids = [1 + ord(character) % (_CHARACTER_VOCABULARY_SIZE - 1) for character in word]
    return ids + [0] * (_MAX_WORD_CHARACTERS - len(ids))


def _list_layer_labels(layer: TagLayer) -> list[tuple[str, bool, str]]:
    return [(layer.event_type, layer.is_overflow, label) for label in layer.labels]


class TaggerNetwork(nn.Module):
    """A character CNN supplements the encoder, because case and digits are evidence for a name."""

    _output_indices: Tensor
    _is_padding_tag: Tensor

    def __init__(
        self, encoder: PreTrainedModel, tokenizer: Tokenizer, schema: Schema, settings: TaggerSettings
    ) -> None:
        super().__init__()
        self.encoder, self.schema, self.settings = encoder, schema, settings
        self.word_tokenizer = WordTokenizer(tokenizer, schema)
        self.tag_layers = layers = build_tag_layers(settings.tagging_task, schema)
        # The character embedding, the character CNN, and the embedding of "no space precedes this word".
        self.letters = nn.Embedding(_CHARACTER_VOCABULARY_SIZE, _CHARACTER_EMBEDDING_WIDTH, padding_idx=0)
        self.spelling = nn.Conv1d(_CHARACTER_EMBEDDING_WIDTH, _CHARACTER_FEATURE_WIDTH, 3, padding=1)
        self.spacing = nn.Embedding(2, _CHARACTER_FEATURE_WIDTH)
        self.dropout = nn.Dropout(_DROPOUT)
        width = encoder.config.hidden_size + _CHARACTER_FEATURE_WIDTH
        # The forward and the backward recurrent layer.
        self.directions = nn.ModuleList()
        if recurrent_class := _RECURRENT_CLASSES[settings.recurrent_type]:
            direction_size = settings.hidden_size // 2
            self.directions += [recurrent_class(width, direction_size, batch_first=True) for _ in range(2)]
            width += 2 * direction_size
        # An emission is the sum of two outputs: one for its layer and label, and one that the label shares
        # across all layers.
        layer_labels = [label for layer in layers for label in _list_layer_labels(layer)]
        shared_labels = list(dict.fromkeys(label for layer in layers for label in layer.labels))
        self._output_labels = [
            (label, prefix) for label in (*layer_labels, *shared_labels) for prefix in "BI"
        ]
        self.output = nn.Linear(width, len(self._output_labels))
        nn.init.constant_(self.output.bias, -2)
        output_indices = self._build_output_indices()
        self.register_buffer("_output_indices", output_indices.clamp(min=0), persistent=False)
        self.register_buffer("_is_padding_tag", output_indices[0] < 0, persistent=False)
        # Predicts whether a layer has any span, so that the tags of an event are kept or dropped together.
        self.presence = nn.Linear(width, len(layers)) if settings.tagging_task == "events" else None
        self.crf = CRF(output_indices.shape[2] + 1, batch_first=True)
        tags = range(self.crf.num_tags)
        is_invalid = torch.tensor(
            [[not is_valid_transition(previous, tag) for tag in tags] for previous in tags]
        )
        parametrize.register_parametrization(self.crf, "transitions", _TransitionMask(is_invalid))
        parametrize.register_parametrization(self.crf, "start_transitions", _TransitionMask(is_invalid[0]))

    def _build_output_indices(self) -> Tensor:
        """Return the rows of `output` by summand, layer and tag minus 1, or -1 for a tag the layer lacks."""
        rows = {label: row for row, label in enumerate(self._output_labels)}
        max_label_count = max(len(layer.labels) for layer in self.tag_layers)
        indices = torch.full((2, len(self.tag_layers), 2 * max_label_count), -1)
        for layer_index, layer in enumerate(self.tag_layers):
            for summand, labels in enumerate((_list_layer_labels(layer), layer.labels)):
                indices[summand, layer_index, : 2 * len(labels)] = torch.tensor(
                    [rows[label, prefix] for label in labels for prefix in "BI"]
                )
        return indices

    @property
    def device(self) -> torch.device:
        return self.letters.weight.device

    def _embed_words(self, inputs: Sequence[EncodedInput]) -> tuple[Tensor, Tensor]:
        """Return the word states and the word mask."""
        tokens, token_mask = pad_sequences([row.tokens for row in inputs], self.device, PADDING_MULTIPLE)
        word_ids, _ = pad_sequences([row.word_ids for row in inputs], self.device, PADDING_MULTIPLE)
        # The character CNN runs once for each distinct word.
        distinct_words: dict[str, int] = {}
        distinct_indices, word_mask = pad_sequences(
            [
                [distinct_words.setdefault(word, len(distinct_words)) for word in row.word_texts]
                for row in inputs
            ],
            self.device,
        )
        is_adjacent = [
            [0, *(previous.end == word.start for previous, word in pairwise(row.word_spans))]
            for row in inputs
        ]
        characters = self.letters(
            torch.tensor(list(map(_encode_characters, distinct_words)), device=self.device)
        )
        features = self.spelling(characters.transpose(1, 2)).amax(2)[distinct_indices]
        features = features + 0.3 * self.spacing(pad_sequences(is_adjacent, self.device)[0])
        token_states = self.encoder(input_ids=tokens, attention_mask=token_mask).last_hidden_state
        word_states = pool_word_states(token_states, word_ids, word_mask.shape[1])
        return self.dropout(torch.cat([word_states, features], 2)), word_mask

    def _append_recurrent_states(self, word_states: Tensor, word_mask: Tensor) -> Tensor:
        """The backward layer reads each row reversed, which is much faster on a CPU than packed sequences."""
        if not self.directions:
            return word_states
        positions = torch.arange(word_mask.shape[1], device=self.device)
        reversed_positions = (word_mask.sum(1, keepdim=True) - 1 - positions).clamp(min=0)
        reversal = torch.arange(len(word_states), device=self.device)[:, None], reversed_positions
        with torch.autocast(self.device.type, enabled=False):
            forward = self.directions[0](word_states.float())[0]
            backward = self.directions[1](word_states.float()[reversal])[0][reversal]
        return torch.cat([word_states, self.dropout(forward), self.dropout(backward)], 2)

    def forward(self, inputs: Sequence[EncodedInput]) -> TaggerOutput:
        word_states, word_mask = self._embed_words(inputs)
        states = self._append_recurrent_states(word_states, word_mask)
        emissions = self.output(states).float()[..., self._output_indices].sum(2)
        presence_logits = None
        if self.presence:
            word_logits = self.presence(states).float().masked_fill(~word_mask[..., None], _MASKED_SCORE)
            presence_logits = word_logits.amax(1).flatten()
        emissions = emissions.masked_fill(self._is_padding_tag, _MASKED_SCORE)
        if self.settings.tagging_task != "events":  # an entity or trigger cannot continue into a new sentence
            for index, row in enumerate(inputs):
                emissions[index, sorted(row.sentence_starts), :, 1::2] = _MASKED_SCORE
        emissions = nn.functional.pad(emissions, (1, 0)).transpose(1, 2).flatten(0, 1)
        return TaggerOutput(emissions, word_mask.repeat_interleave(len(self.tag_layers), 0), presence_logits)

    def _list_row_labels(self) -> dict[str, Sequence[object]]:
        """Return the row labels of each tensor that has one row for each label."""
        labels: dict[str, Sequence[object]] = {"output": self._output_labels}
        if self.presence:
            labels["presence"] = [(layer.event_type, layer.is_overflow) for layer in self.tag_layers]
        return {f"{name}.{tensor}": rows for name, rows in labels.items() for tensor in ("weight", "bias")}

    def with_schema(self, schema: Schema) -> TaggerNetwork:
        """Return a network for `schema`. Labels that both schemas have keep their trained weights."""
        network = TaggerNetwork(self.encoder, self.word_tokenizer.tokenizer, schema, self.settings)
        old_labels, new_labels = self._list_row_labels(), network._list_row_labels()
        transfer_weights(self, network, {name: (old_labels[name], new_labels[name]) for name in old_labels})
        return network

    @classmethod
    def load(cls, directory: Path, settings: TaggerSettings) -> TaggerNetwork:
        network = cls(*load_encoder_files(directory), settings)
        network.load_state_dict(load_weights(directory / WEIGHTS_FILE), assign=True)
        return network.eval()

    def save(self, directory: Path) -> None:
        save_encoder_files(directory, self, self.encoder, self.word_tokenizer)
