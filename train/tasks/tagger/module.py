"""The training module of the tagger: the CRF's negative log likelihood of the gold tags."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils import parametrize

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.tagger.encoding import EncodedInput
from eventnest.core.engines.tagger.engine import Tagger
from eventnest.core.engines.tagger.network import TaggerNetwork, TaggerSettings
from eventnest.core.engines.tagger.task import TagMatrix
from eventnest.core.nn.encoder import load_pretrained_encoder
from eventnest.train.config import TaggerConfig
from eventnest.train.tasks.base import (
    EVENTS_STAGE,
    Curriculum,
    EncoderTrainingModule,
    list_gold_sentences,
    use_mixed_precision,
)
from eventnest.train.tasks.tagger.augmentation import augment_names, find_name_words

_RECALL_BIASES = (0.0, 0.5, 1.0, 2.0)
# A wrong event type makes all of its arguments wrong, so it weighs more than one tag.
_PRESENCE_LOSS_WEIGHT = 3.0


class Example(NamedTuple):
    encoded_input: EncodedInput
    tags: TagMatrix


class TaggerTrainingModule(EncoderTrainingModule):
    network: TaggerNetwork
    model: Tagger
    annotation_name = "span"

    def __init__(
        self, base: Tagger | None, config: TaggerConfig, schema: Schema, device: torch.device
    ) -> None:
        if base:
            network = base.network.with_schema(schema)
            config = replace(
                config,
                tagging_task=base.settings.tagging_task,
                recurrent_type=base.settings.recurrent_type,
                hidden_size=base.settings.hidden_size,
            )
        else:
            settings = TaggerSettings(config.tagging_task, config.recurrent_type, config.hidden_size)
            network = TaggerNetwork(*load_pretrained_encoder(config.base), schema, settings)
        super().__init__(network.to(device), config)
        self.model = Tagger(network)
        self._name_window_counts: Counter[str] = Counter()

    def build_curriculum(self, documents: Iterable[Document]) -> Curriculum:
        task_module = self.model.task_module
        curriculum = Curriculum()
        for document in documents:
            gold = document.restrict_to_spans(document.finished)
            inputs = task_module.encode_input(gold, list_gold_sentences(gold))
            targets, drop_reasons = task_module.encode_target(gold, inputs)
            curriculum.stages[EVENTS_STAGE] += map(Example, inputs, targets, strict=True)
            curriculum.dropped_event_counts.update(drop_reasons)
            for encoded_input in inputs:
                self._name_window_counts.update(find_name_words(encoded_input))
        return curriculum

    def list_decoding_settings(self) -> Sequence[TaggerSettings]:
        return [replace(self.model.settings, recall_bias=bias) for bias in _RECALL_BIASES]

    def forward(self, batch: Sequence[Example]) -> Tensor:
        device = self.network.device
        inputs = [example.encoded_input for example in batch]
        if self.model.predicts_entities:
            inputs = [
                augment_names(row, self._name_window_counts, self.network.word_tokenizer) for row in inputs
            ]
        with use_mixed_precision(device):
            emissions, word_mask, presence_logits = self.network([self.mask_words(row) for row in inputs])
        rows = [tags + [0] * (word_mask.shape[1] - len(tags)) for example in batch for tags in example.tags]
        tags, loss = torch.tensor(rows, device=device), torch.zeros((), device=device)
        if presence_logits is not None:
            has_span = tags.any(1)
            presence_loss = binary_cross_entropy_with_logits(
                presence_logits, has_span.float(), reduction="sum"
            )
            loss = _PRESENCE_LOSS_WEIGHT * presence_loss
            emissions, tags, word_mask = emissions[has_span], tags[has_span], word_mask[has_span]
        with parametrize.cached():
            return loss - self.network.crf(emissions, tags, word_mask) if len(tags) else loss
