"""The base classes of training modules: what an engine implements in order to be trained."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import MappingProxyType
from typing import Any, Protocol, Self

import torch
from torch import nn

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.engines.base import Model
from eventnest.core.nn.batching import has_fast_bf16
from eventnest.train.config import EncoderConfig, TrainingConfig

EVENTS_STAGE = "events"
_WORD_MASK_PROBABILITY = 0.05


@dataclass
class Curriculum:
    """The examples of each training stage, by stage name.

    `dropped_event_counts` counts, by reason, the annotations that the examples do not represent completely.
    `round_trip` pairs each gold document with the result of encoding it as targets and decoding those.
    """

    stages: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    dropped_event_counts: Counter[str] = field(default_factory=Counter)
    round_trip: list[tuple[Document, Document]] = field(default_factory=list)


class TrainingModule(nn.Module, ABC):
    """A model in training. `forward` returns the summed loss of a batch of examples."""

    model: Model
    # The effective configuration, including the settings that the base model fixes.
    config: TrainingConfig
    # The epochs of each stage that precedes `EVENTS_STAGE`, in order.
    curriculum_epochs: Mapping[str, float] = MappingProxyType({})
    # The mean width to which the feed-forward layers are pruned before training, or 0 for no pruning.
    pruned_width = 0
    # What `Curriculum.dropped_event_counts` counts, for messages.
    annotation_name = "event"

    @abstractmethod
    def build_curriculum(self, documents: Iterable[Document]) -> Curriculum: ...

    @abstractmethod
    def get_batching_key(self, example: Any) -> tuple[int, int]:
        """Return a bucket and a length. Examples are sorted by both before batching, to reduce padding."""

    @abstractmethod
    def save(self, directory: Path) -> None:
        """Write the network's files."""

    def get_learning_rate_scale(self, parameter_name: str) -> float:
        return 1.0

    def list_decoding_settings(self) -> Sequence[Any]:
        """Return the candidate values of `model.settings` to evaluate on the tuning split."""
        return [self.model.settings]

    @contextmanager
    def use_eval_mode(self) -> Iterator[None]:
        """In this context, `model` predicts as it would after being saved and loaded."""
        self.eval()
        try:
            yield
        finally:
            self.train()


class _TokenizedInput(Protocol):
    @property
    def tokens(self) -> list[int]: ...
    @property
    def word_ids(self) -> list[int]: ...
    def _replace(self, *, tokens: list[int]) -> Self: ...


class EncoderTrainingModule(TrainingModule):
    """Fine-tunes a pretrained encoder. Token embeddings are frozen, because a corpus lacks most tokens."""

    def __init__(self, network: Any, config: EncoderConfig) -> None:
        super().__init__()
        self.network, self.config, self.pruned_width = network, config, config.pruned_width
        self._encoder_learning_rate_scale = config.encoder_learning_rate_scale
        network.encoder.get_input_embeddings().requires_grad_(False)
        for name, parameter in network.encoder.named_parameters():
            if _is_frozen(name, config.frozen_layer_count):
                parameter.requires_grad_(False)
        mask_ids = map(network.word_tokenizer.tokenizer.token_to_id, ("[MASK]", "<mask>"))
        self._mask_id = next((id for id in mask_ids if id is not None), None)

    def get_batching_key(self, example: Any) -> tuple[int, int]:
        return 0, len(example.encoded_input.tokens)

    def save(self, directory: Path) -> None:
        self.network.save(directory)

    def get_learning_rate_scale(self, parameter_name: str) -> float:
        return self._encoder_learning_rate_scale if parameter_name.startswith("network.encoder.") else 1.0

    def mask_words[Input: _TokenizedInput](
        self, encoded_input: Input, excluded_word_ids: Iterable[int] = ()
    ) -> Input:
        """Mask random words, so that the model learns to use the context instead of a single cue."""
        if self._mask_id is None:
            return encoded_input
        is_masked = torch.rand(max(encoded_input.word_ids)) < _WORD_MASK_PROBABILITY
        masked_word_ids = set(is_masked.nonzero()[:, 0].add(1).tolist()) - set(excluded_word_ids)
        rows = zip(encoded_input.tokens, encoded_input.word_ids, strict=True)
        return encoded_input._replace(
            tokens=[self._mask_id if word_id in masked_word_ids else token for token, word_id in rows]
        )


def _is_frozen(parameter_name: str, frozen_layer_count: int) -> bool:
    """Freezing any encoder layer also freezes the embedding block below it."""
    if match := re.search(r"\.layer\.(\d+)\.", parameter_name):
        return int(match[1]) < frozen_layer_count
    return frozen_layer_count > 0 and parameter_name.startswith("embeddings.")


def use_mixed_precision(device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, enabled=has_fast_bf16(device))


def list_gold_sentences(document: Document) -> Iterator[Span]:
    """Yield the finished sentences. In unfinished text, a missing event is not a negative example."""
    for sentence in split_sentences(document):
        if document.finished is None or any(span.contains_span(sentence) for span in document.finished):
            yield sentence
