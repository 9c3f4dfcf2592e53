"""The tagger engine: tagged spans become given entities, or are grouped into flat events."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn

from eventnest.core.documents.document import Document, IdAllocator, Mention
from eventnest.core.engines.base import Model
from eventnest.core.engines.calibration import Calibration
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.tagger.consistency import enforce_label_consistency
from eventnest.core.engines.tagger.flat_events import build_flat_events
from eventnest.core.engines.tagger.network import TaggerNetwork, TaggerSettings
from eventnest.core.engines.tagger.predict import predict_tags
from eventnest.core.engines.tagger.task import LabeledSpan, TaggerTask
from eventnest.core.engines.task import split_by_document

# Tagging task -> the evaluation task that scores it.
_EVALUATION_TASKS = {"entities": "entities", "triggers": "triggers", "events": "duee"}

_logger = logging.getLogger(__name__)


class Tagger(Model):
    engine_name = "tagger"
    # The best tag sequence is always the prediction, whatever its probability.
    default_calibration = Calibration(threshold=0.0)
    uses_given_entities = False
    supports_calibration = False
    supports_ensembling = False

    settings: TaggerSettings

    def __init__(self, network: TaggerNetwork) -> None:
        super().__init__(network.schema, network.settings)
        self.network = network
        self.task_module = TaggerTask(network.word_tokenizer, self.settings.tagging_task)
        self.task = _EVALUATION_TASKS[self.settings.tagging_task]
        self.predicts_entities = self.settings.tagging_task == "entities"
        self._reported_conflicts: set[tuple[str, str]] = set()

    @classmethod
    def from_directory(cls, directory: Path, settings: dict[str, Any], device: torch.device) -> Self:
        return cls(TaggerNetwork.load(directory, TaggerSettings.deserialize(settings)).to(device))

    def serialize_settings(self) -> dict[str, Any]:
        return self.settings.serialize()

    def get_optimizable_modules(self) -> list[nn.Module]:
        return [self.network.encoder]

    def tag_entities(self, documents: Sequence[Document]) -> list[Document]:
        """Add the predicted entities to each document, except on the span of an entity that it has."""
        rows = zip(documents, self._predict_spans(documents), strict=True)
        return [self._add_entities(document, chain(*windows)) for document, windows in rows]

    def predict_trees(self, documents: Sequence[Document]) -> list[list[EventTree]]:
        return [
            [tree for spans in windows for tree in build_flat_events(spans, self.schema)]
            for windows in self._predict_spans(documents)
        ]

    def _predict_spans(self, documents: Sequence[Document]) -> list[list[list[LabeledSpan]]]:
        """Return the spans by document and window."""
        inputs = [self.task_module.encode_input(document) for document in documents]
        sequences = predict_tags(self.network, list(chain(*inputs)), self.settings.recall_bias)
        outputs = split_by_document(sequences, inputs)
        return list(map(self.task_module.decode_output, inputs, outputs, strict=True))

    def _add_entities(self, document: Document, spans: Iterable[LabeledSpan]) -> Document:
        ids = IdAllocator(document.by_id)
        given_types = {entity.span: entity.type for entity in document.given_entities}
        tagged = [(labeled.span, labeled.label) for labeled in spans]
        entities = []
        for span, type in enforce_label_consistency(document.text, tagged):
            if span not in given_types:
                entities.append(Mention.from_span(document.text, span, ids.allocate("T"), type, given=True))
            elif (given_types[span], type) not in self._reported_conflicts:
                self._reported_conflicts.add((given_types[span], type))
                _logger.warning(
                    "%s: %r is given as %s, so it is not tagged as %s and is no event argument; "
                    "if the two types are equivalent, rename the type in the input",
                    document.name,
                    document.text[slice(*span)],
                    given_types[span],
                    type,
                )
        return replace(document, annotations=(*document.annotations, *entities), has_complete_entities=True)
