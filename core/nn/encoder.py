"""Loading, saving and word-level use of a pretrained encoder, for the graph engine and the tagger."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedConfig, PreTrainedModel

from eventnest.core.documents.schema import Schema
from eventnest.core.formats import schema_conf
from eventnest.core.nn.files import CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE
from eventnest.core.nn.weights import save_weights

PADDING_MULTIPLE = 4

type ConfigHook = Callable[[PreTrainedConfig], None]


class WordTokenizer:
    """Splits words into tokens, one word at a time."""

    def __init__(self, tokenizer: Tokenizer, schema: Schema) -> None:
        self.tokenizer, self.schema = tokenizer, schema
        self.tokenize_word = lru_cache(maxsize=100_000)(self._tokenize_uncached)
        encoding = tokenizer.encode("a")
        indices = [index for index, is_special in enumerate(encoding.special_tokens_mask) if not is_special]
        # The special tokens that enclose every input.
        self._prefix_ids, self._suffix_ids = encoding.ids[: indices[0]], encoding.ids[indices[-1] + 1 :]

    def _tokenize_uncached(self, word: str) -> list[int]:
        # Byte-level tokenizers mark the start of a word by the preceding space. The others ignore that space.
        return self.tokenizer.encode(f" {word}", add_special_tokens=False).ids

    def encode_words(self, words: Sequence[str]) -> tuple[list[int], list[int]]:
        """Return the token IDs, and each token's word index, which starts at 1. Special tokens have 0."""
        tokens, word_ids = list(self._prefix_ids), [0] * len(self._prefix_ids)
        for word_index, word_tokens in enumerate(map(self.tokenize_word, words), 1):
            tokens += word_tokens
            word_ids += [word_index] * len(word_tokens)
        return tokens + self._suffix_ids, word_ids + [0] * len(self._suffix_ids)


def pool_word_states(states: Tensor, word_ids: Tensor, word_count: int) -> Tensor:
    """Return the mean of each word's token `states`.

    Unlike in a matrix product, the order of summation does not depend on the batch.
    """
    row_offsets = (word_count + 1) * torch.arange(len(word_ids), device=word_ids.device)[:, None]
    flat_word_ids = (word_ids + row_offsets).flatten()
    counts = flat_word_ids.bincount(minlength=len(word_ids) * (word_count + 1)).clamp(min=1)
    sums = states.new_zeros(len(counts), states.shape[2]).index_add_(0, flat_word_ids, states.flatten(0, 1))
    return (sums / counts[:, None]).view(len(word_ids), word_count + 1, -1)[:, 1:]


def _load_config(name: str | Path, adjust_config: ConfigHook) -> PreTrainedConfig:
    config: PreTrainedConfig = AutoConfig.from_pretrained(name, trust_remote_code=False)
    if config.is_encoder_decoder:
        raise ValueError("it has a decoder")
    # Sampling this mask is slow on a CPU, and the graph engine needs the complete attention weights.
    config.attention_probs_dropout_prob = 0.0
    adjust_config(config)
    return config


def load_pretrained_tokenizer(name: str) -> Tokenizer:
    from transformers import AutoTokenizer

    tokenizer: Tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def load_pretrained_encoder(
    name: str, adjust_config: ConfigHook = lambda config: None
) -> tuple[PreTrainedModel, Tokenizer]:
    """`name` is a Hugging Face model name or a directory."""
    config = _load_config(name, adjust_config)
    encoder = AutoModel.from_pretrained(name, config=config, dtype=torch.float32, use_safetensors=True)
    return encoder, load_pretrained_tokenizer(name)


def get_feed_forward_layers(encoder: nn.Module) -> list[tuple[nn.Linear, nn.Linear]]:
    """Return each layer's feed-forward (up, down) projections. Empty unless `encoder` is built like BERT."""
    layers = getattr(getattr(encoder, "encoder", None), "layer", ())
    return [
        (layer.intermediate.dense, layer.output.dense) for layer in layers if hasattr(layer, "intermediate")
    ]


def set_feed_forward_widths(encoder: PreTrainedModel, widths: Sequence[int]) -> None:
    """Truncate the feed-forward layers to `widths`. transformers has no setting for per-layer widths."""
    encoder.config.feed_widths = list(widths)
    for (up, down), width in zip(get_feed_forward_layers(encoder), widths, strict=True):
        up.weight.data, up.bias.data = up.weight.data[:width], up.bias.data[:width]
        down.weight.data = down.weight.data[:, :width]
        up.out_features = down.in_features = width


def load_encoder_files(
    directory: Path, adjust_config: ConfigHook = lambda config: None
) -> tuple[PreTrainedModel, Tokenizer, Schema]:
    """Read the files of `save_encoder_files`, except the weights, which stay uninitialized."""
    from transformers.initialization import no_init_weights

    with no_init_weights():
        encoder = AutoModel.from_config(_load_config(directory, adjust_config))
    if widths := getattr(encoder.config, "feed_widths", None):
        set_feed_forward_widths(encoder, widths)
    tokenizer = Tokenizer.from_file(str(directory / TOKENIZER_FILE))
    return encoder, tokenizer, schema_conf.load_schema(directory / schema_conf.FILE_NAME)


def save_encoder_files(
    directory: Path, network: nn.Module, encoder: PreTrainedModel, word_tokenizer: WordTokenizer
) -> None:
    save_weights(network.state_dict(), directory / WEIGHTS_FILE)
    encoder.config.to_json_file(directory / CONFIG_FILE)
    word_tokenizer.tokenizer.save(str(directory / TOKENIZER_FILE), pretty=False)
    (directory / schema_conf.FILE_NAME).write_text(
        schema_conf.format_schema(word_tokenizer.schema), encoding="utf-8"
    )


def transfer_weights(
    source: nn.Module, target: nn.Module, row_labels: Mapping[str, tuple[Sequence[object], Sequence[object]]]
) -> None:
    """Copy the tensors of `source` that have the same shape in `target`.

    `row_labels` maps a tensor's name to its (source, target) row labels; its rows are copied by label.
    """
    source_state, target_state = source.state_dict(), target.state_dict()
    for name, (source_labels, target_labels) in row_labels.items():
        source_rows = {label: row for row, label in enumerate(source_labels)}
        for row, label in enumerate(target_labels):
            if label in source_rows:
                target_state[name][row] = source_state[name][source_rows[label]]
    compatible_tensors = {
        name: tensor
        for name, tensor in source_state.items()
        if name not in row_labels and tensor.shape == target_state[name].shape
    }
    target.load_state_dict(target_state | compatible_tensors)
