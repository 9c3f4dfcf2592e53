"""The generative engine: T5 writes a sequence for each window, which the grammar parses into events."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

import torch
from torch import nn

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.base import Model
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.generative.decode import decode_greedily
from eventnest.core.engines.generative.grammar import EntityGuide, EventGuide
from eventnest.core.engines.generative.network import GenerativeNetwork
from eventnest.core.engines.generative.task import GenerativeTask
from eventnest.core.engines.generative.vocabulary import build_symbols
from eventnest.core.engines.settings import EngineSettings
from eventnest.core.engines.task import split_by_document


@dataclass(frozen=True)
class GenerativeSettings(EngineSettings):
    """`input_form` is fixed by training (see `GenerativeTask`). `recall_bias` is selected by tuning."""

    STORED_KEYS = MappingProxyType({"input_form": "form", "recall_bias": "eagerness"})

    input_form: str = "B"
    recall_bias: float = 0.0


class GenerativeEngine(Model):
    engine_name = "generative"
    settings: GenerativeSettings

    def __init__(self, network: GenerativeNetwork, settings: GenerativeSettings) -> None:
        super().__init__(network.schema, settings)
        self.network = network
        self.task_module = GenerativeTask(network.vocabulary, settings.input_form)

    @classmethod
    def from_directory(cls, directory: Path, settings: dict[str, Any], device: torch.device) -> Self:
        network = GenerativeNetwork.load(directory)
        network.t5.to(device)
        return cls(network, GenerativeSettings.deserialize(settings))

    @classmethod
    def count_schema_tokens(cls, schema: Schema) -> int:
        return len(build_symbols(schema))

    def serialize_settings(self) -> dict[str, Any]:
        return self.settings.serialize()

    def get_optimizable_modules(self) -> list[nn.Module]:
        return [self.network.t5.encoder.block, self.network.t5.decoder.block]

    def predict_trees(self, documents: Sequence[Document]) -> list[list[EventTree]]:
        return list(map(self.collect_trees, self.decode_documents(documents)))

    def collect_trees(self, guides: Sequence[EventGuide]) -> list[EventTree]:
        return self.task_module.decode_output([guide.encoded_input for guide in guides], guides)

    def decode_documents(self, documents: Sequence[Document]) -> list[list[EventGuide]]:
        """Return the finished guide of each window of each document."""
        task_module, recall_bias = self.task_module, self.settings.recall_bias
        inputs_by_document = [task_module.encode_input(document) for document in documents]
        inputs = list(chain(*inputs_by_document))
        if task_module.has_participant_pass:
            entity_guides = list(map(EntityGuide, inputs))
            decode_greedily(self.network, entity_guides, has_ner_prefix=True, recall_bias=recall_bias)
            inputs = [
                task_module.mark_participants(guide.encoded_input, guide.result) for guide in entity_guides
            ]
        guides = list(map(EventGuide, inputs))
        decode_greedily(self.network, guides, recall_bias=recall_bias)
        return split_by_document(guides, inputs_by_document)
