"""T5 with the schema's symbols appended to its vocabulary, and its files."""

import json
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import T5Config, T5ForConditionalGeneration

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.generative.vocabulary import Vocabulary, build_symbols
from eventnest.core.engines.integrity import report_damage
from eventnest.core.formats import schema_conf
from eventnest.core.nn.encoder import load_pretrained_tokenizer
from eventnest.core.nn.files import CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE
from eventnest.core.nn.weights import load_weights, save_weights

WORD_START_MARKER = "▁"
_EMBEDDING_TENSOR, _HEAD_TENSOR = "shared.weight", "lm_head.weight"


class GenerativeNetwork:
    """The last rows of `t5`'s embeddings are the symbols of `schema`."""

    def __init__(self, t5: T5ForConditionalGeneration, tokenizer: Tokenizer, schema: Schema) -> None:
        self.t5, self.tokenizer, self.schema = t5, tokenizer, schema
        marker_id, unknown_id, input_end_id = map(tokenizer.token_to_id, (WORD_START_MARKER, "<unk>", "</s>"))
        if unknown_id is None or input_end_id is None:
            raise ValueError("its tokenizer is not T5's: it lacks <unk> or </s>")

        def tokenize_word(word: str) -> list[int]:
            # A marker without text carries no information, because each word is tokenized separately.
            ids = tokenizer.encode(word, add_special_tokens=False).ids
            return [id for id in ids if id != marker_id] or [unknown_id]

        first_symbol_id = t5.config.vocab_size - len(build_symbols(schema))
        self.vocabulary = Vocabulary(schema, first_symbol_id, tokenize_word, input_end_id)

    @classmethod
    def from_t5(cls, name: str, schema: Schema) -> GenerativeNetwork:
        """Start from a pretrained T5. `name` is a hub name or a directory."""
        t5 = T5ForConditionalGeneration.from_pretrained(name, dtype=torch.float32, use_safetensors=True)
        return cls._replace_symbols(t5, load_pretrained_tokenizer(name), schema, t5.config.vocab_size, [])

    def with_schema(self, schema: Schema) -> GenerativeNetwork:
        """Return a network for `schema`. Labels that both schemas have keep their trained embeddings."""
        return self._replace_symbols(
            self.t5, self.tokenizer, schema, self.vocabulary.first_symbol_id, self.vocabulary.symbol_names
        )

    @classmethod
    def _replace_symbols(
        cls,
        t5: T5ForConditionalGeneration,
        tokenizer: Tokenizer,
        schema: Schema,
        first_symbol_id: int,
        old_symbol_names: list[str],
    ) -> GenerativeNetwork:
        # For each symbol of `schema`, the tokens whose embeddings initialize it.
        initial_ids = [
            [first_symbol_id + old_symbol_names.index(name)]
            if name in old_symbol_names
            else tokenizer.encode(text, add_special_tokens=False).ids
            for name, text in build_symbols(schema).items()
        ]
        weights = {name: parameter.detach() for name, parameter in t5.named_parameters()}
        for name in weights.keys() & {_EMBEDDING_TENSOR, _HEAD_TENSOR}:
            table = weights[name]
            rows = [table[ids].sum(0) / len(ids) ** 0.5 for ids in initial_ids]
            weights[name] = torch.cat([table[:first_symbol_id], torch.stack(rows)])
        t5.config.vocab_size = first_symbol_id + len(initial_ids)
        return cls(_build_t5(t5.config, weights), tokenizer, schema)

    @classmethod
    def load(cls, directory: Path) -> GenerativeNetwork:
        t5 = _build_t5(
            T5Config.from_json_file(directory / CONFIG_FILE), load_weights(directory / WEIGHTS_FILE)
        )
        schema = schema_conf.load_schema(directory / schema_conf.FILE_NAME)
        with report_damage(directory / TOKENIZER_FILE):
            return cls(t5, Tokenizer.from_file(str(directory / TOKENIZER_FILE)), schema)

    def save(self, directory: Path) -> None:
        save_weights(dict(self.t5.named_parameters()), directory / WEIGHTS_FILE)
        # T5Config reads whether to scale the decoder's output from this key, then overwrites the key.
        config = self.t5.config.to_diff_dict() | {"tie_word_embeddings": self.t5.config.scale_decoder_outputs}
        (directory / CONFIG_FILE).write_text(
            json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8"
        )
        self.tokenizer.save(str(directory / TOKENIZER_FILE), pretty=False)
        (directory / schema_conf.FILE_NAME).write_text(
            schema_conf.format_schema(self.schema), encoding="utf-8"
        )

    @property
    def device(self) -> torch.device:
        return self.t5.device

    def build_candidate_mask(self, allowed_by_row: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """Return the sorted union of the allowed tokens, and each row's mask over that union."""
        tokens = torch.tensor(list(chain.from_iterable(allowed_by_row)), device=self.device)
        candidates, columns = tokens.unique(return_inverse=True)
        rows = torch.repeat_interleave(torch.tensor(list(map(len, allowed_by_row)), device=self.device))
        mask = torch.zeros(len(allowed_by_row), len(candidates), dtype=torch.bool, device=self.device)
        mask[rows, columns] = True
        return candidates, mask

    def compute_log_probabilities(self, states: Tensor, candidate_weights: Tensor, mask: Tensor) -> Tensor:
        """Normalize over the candidates in `mask`. `candidate_weights` has their rows of the output layer."""
        if self.t5.config.scale_decoder_outputs:
            states = states * self.t5.config.d_model**-0.5
        return (states.float() @ candidate_weights.T).masked_fill(~mask, -torch.inf).log_softmax(-1)


def _build_t5(config: T5Config, weights: dict[str, Tensor]) -> T5ForConditionalGeneration:
    with torch.device("meta"):
        t5 = T5ForConditionalGeneration(config)
    embeddings = torch.nn.Parameter(weights[_EMBEDDING_TENSOR])
    tied_names = (_EMBEDDING_TENSOR, "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")
    t5.load_state_dict(
        {_HEAD_TENSOR: embeddings} | weights | dict.fromkeys(tied_names, embeddings), assign=True
    )
    t5.eval()
    return t5
