"""The training module of the generative engine: a constrained cross-entropy and a tagging loss."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import torch
from torch import Tensor, nn

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.generative.engine import GenerativeEngine, GenerativeSettings
from eventnest.core.engines.generative.network import GenerativeNetwork
from eventnest.core.nn.batching import pad_sequences
from eventnest.train.config import GenerativeConfig
from eventnest.train.tasks.base import Curriculum, TrainingModule, use_mixed_precision
from eventnest.train.tasks.generative.curriculum import STAGES, Example, build_curriculum

_RECALL_BIASES = (0.0, 1.0, 2.0)
# T5's embeddings are so large, and its encoder's outputs so small, that unscaled Adam updates would barely
# change the symbol embeddings or the tagging head.
_UPDATE_GAIN = 4


class GenerativeTrainingModule(TrainingModule):
    """Trains T5's layers and the symbol embeddings. Other embeddings are frozen: a corpus lacks most tokens.

    An auxiliary linear head on the encoder tags triggers and arguments, which gives every input token a
    training signal. It is discarded after training.
    """

    model: GenerativeEngine
    config: GenerativeConfig

    def __init__(
        self, base: GenerativeEngine | None, config: GenerativeConfig, schema: Schema, device: torch.device
    ) -> None:
        super().__init__()
        network = base.network.with_schema(schema) if base else GenerativeNetwork.from_t5(config.base, schema)
        network.t5.to(device)
        settings = replace(base.settings if base else GenerativeSettings(), input_form=config.input_form)
        self.model = GenerativeEngine(network, settings)
        self.network, self.t5, self.config = network, network.t5, config
        self.curriculum_epochs = dict(zip(STAGES, config.curriculum_epochs, strict=True))
        vocabulary, width = network.vocabulary, self.t5.config.d_model
        self._first_symbol_id = vocabulary.first_symbol_id
        self._first_label_id = min(vocabulary.labels_by_id)
        tables = (self.t5.shared.weight, self.t5.lm_head.weight)  # the same tensor if the weights are tied
        self._offset_scales = {
            table.requires_grad_(False): _UPDATE_GAIN * table[: self._first_symbol_id].std()
            for table in tables
        }
        # The trained change of each symbol's row, in both tables.
        self.symbol_offsets = nn.Parameter(torch.zeros(len(vocabulary.symbol_names), width))
        self.tagging_head = nn.Linear(width, len(vocabulary.labels_by_id))
        nn.init.constant_(self.tagging_head.bias, -5)
        self.to(network.device)
        if network.device.type == "cpu":
            # On a CPU, the fused attention kernel has the slower backward pass.
            for submodule in (self.t5, self.t5.encoder, self.t5.decoder):
                submodule.set_attn_implementation("eager")

    def build_curriculum(self, documents: Iterable[Document]) -> Curriculum:
        return build_curriculum(documents, self.model.task_module, self.config.event_order)

    def get_batching_key(self, example: Example) -> tuple[int, int]:
        return int(math.log(len(example.target_tokens) + 6, 1.4)), len(example.input_tokens)

    def save(self, directory: Path) -> None:
        self.network.save(directory)

    def list_decoding_settings(self) -> list[GenerativeSettings]:
        return [replace(self.model.settings, recall_bias=bias) for bias in _RECALL_BIASES]

    def _embed_tokens(self, table: Tensor, tokens: Tensor) -> Tensor:
        symbol_indices = tokens - self._first_symbol_id
        offsets = nn.functional.embedding(symbol_indices.clamp(min=0), self.symbol_offsets)
        offsets = offsets * (symbol_indices >= 0)[..., None]
        return table[tokens] + self._offset_scales[table] * offsets

    def forward(self, batch: Sequence[Example]) -> Tensor:
        network, t5 = self.network, self.t5
        inputs, input_mask = pad_sequences([example.input_tokens for example in batch], network.device)
        targets, target_mask = pad_sequences([example.target_tokens for example in batch], network.device)
        decoder_inputs = nn.functional.pad(targets[:, :-1], (1, 0), value=t5.config.decoder_start_token_id)
        with use_mixed_precision(network.device):
            embedded = self._embed_tokens(t5.shared.weight, inputs)
            encoder_states = t5.encoder(inputs_embeds=embedded, attention_mask=input_mask).last_hidden_state
            decoder_states = t5.decoder(
                inputs_embeds=self._embed_tokens(t5.shared.weight, decoder_inputs),
                encoder_hidden_states=encoder_states,
                encoder_attention_mask=input_mask,
                use_cache=False,
            ).last_hidden_state
        candidates, mask = network.build_candidate_mask(
            list(chain.from_iterable(example.allowed_tokens for example in batch))
        )
        log_probabilities = network.compute_log_probabilities(
            decoder_states[target_mask], self._embed_tokens(t5.lm_head.weight, candidates), mask
        )
        target_columns = torch.searchsorted(candidates, targets[target_mask])
        target_term = log_probabilities.gather(1, target_columns[:, None])[:, 0]
        uniform_term = log_probabilities.masked_fill(~mask, 0).sum(1) / mask.sum(1)
        loss = -torch.lerp(target_term, uniform_term, self.config.label_smoothing).sum()
        tagging_loss = self._compute_tagging_loss(batch, encoder_states.float(), input_mask)
        return loss + self.config.tagging_loss_weight * tagging_loss

    def _compute_tagging_loss(
        self, batch: Sequence[Example], encoder_states: Tensor, input_mask: Tensor
    ) -> Tensor:
        logits = self.tagging_head(_UPDATE_GAIN * encoder_states)
        targets = torch.zeros(logits.shape)
        for row, example in enumerate(batch):
            for position, label_id in example.input_labels:
                targets[row, position, label_id - self._first_label_id] = 1
        return nn.functional.binary_cross_entropy_with_logits(
            logits[input_mask], targets.to(logits.device)[input_mask], reduction="sum"
        )

    @contextmanager
    def use_eval_mode(self) -> Iterator[None]:
        """Also merges `symbol_offsets` into T5's tables, so that T5 can predict and be saved without them."""
        original_rows = {table: table[self._first_symbol_id :].clone() for table in self._offset_scales}
        for table, scale in self._offset_scales.items():
            table[self._first_symbol_id :] += scale * self.symbol_offsets.detach()
        try:
            with super().use_eval_mode():
                yield
        finally:
            for table, rows in original_rows.items():
                table[self._first_symbol_id :] = rows
