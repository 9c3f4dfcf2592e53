"""The base class of trained models: loading, saving, and the conversion of event trees to documents."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from torch import nn

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.calibration import Calibration
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.engines.integrity import (
    check_text_files,
    compute_checksums,
    report_damage,
    verify_checksums,
)
from eventnest.core.engines.manifest import ModelManifest, ModelMetadata
from eventnest.core.engines.restoration import restore_events
from eventnest.core.evaluation.event_metrics import CORE_TASK
from eventnest.core.nn.acceleration import optimize_for_inference
from eventnest.core.nn.batching import select_device
from eventnest.core.nn.files import WEIGHTS_FILE
from eventnest.core.nn.weights import check_weights


class Model(ABC):
    """A trained model of one engine. `Pipeline` combines it with an entity tagger and the cue rules.

    `settings` is the engine's frozen dataclass, if it has one. Neither it nor `metadata` is reassigned:
    `with_settings` and `with_metadata` return a copy that shares the network.
    """

    engine_name: ClassVar[str]
    # The calibration of a model that has not been tuned.
    default_calibration: ClassVar[Calibration] = Calibration()
    has_network_files: ClassVar[bool] = True
    # Whether event prediction reads the given entities, so that a document without any must be tagged first.
    uses_given_entities: ClassVar[bool] = True
    # Whether tuning fits a calibration and a threshold.
    supports_calibration: ClassVar[bool] = True
    # Whether the model can be a member of an ensemble.
    supports_ensembling: ClassVar[bool] = True

    # Whether the model is an entity tagger, which has `tag_entities` and predicts no events.
    predicts_entities = False
    # The evaluation task that the model is scored on.
    task = CORE_TASK

    def __init__(self, schema: Schema, settings: Any = None, metadata: ModelMetadata | None = None) -> None:
        self.schema = schema
        self.settings = settings
        self.metadata = metadata or ModelMetadata(calibration=self.default_calibration)

    @classmethod
    @abstractmethod
    def from_directory(cls, directory: Path, settings: dict[str, Any], device: torch.device) -> Self:
        """Read the engine's files in `directory`. `settings` is the result of `serialize_settings`."""

    @abstractmethod
    def predict_trees(self, documents: Sequence[Document]) -> list[list[EventTree]]:
        """Return all candidate events of each document, with raw scores and without a threshold."""

    @abstractmethod
    def get_optimizable_modules(self) -> list[nn.Module]:
        """Return the modules that take nearly all of the inference time."""

    def serialize_settings(self) -> dict[str, Any]:
        """Return the `settings` object of model.json. An engine that has settings maps them to its keys."""
        return {}

    @classmethod
    def count_schema_tokens(cls, schema: Schema) -> int:
        """Return the number of embeddings that the network has for `schema`, beyond the tokenizer's."""
        return 0

    @classmethod
    def load(cls, directory: Path, manifest: ModelManifest, device: str | None = None) -> Self:
        """Verify and read the model in `directory`. Raise `DamagedModelError` if a file is invalid."""
        torch_device = select_device(device)
        if cls.has_network_files:
            cls._verify_network_files(directory, manifest)
        with report_damage(directory):
            model = cls.from_directory(directory, manifest.settings, torch_device)
        return model.with_metadata(manifest.build_metadata(directory))

    @classmethod
    def _verify_network_files(cls, directory: Path, manifest: ModelManifest) -> None:
        if manifest.checksums:
            verify_checksums(directory, manifest.checksums)
            return
        check_text_files(directory, cls.count_schema_tokens)
        with report_damage(directory / WEIGHTS_FILE):
            check_weights(directory / WEIGHTS_FILE)

    def save_manifest(self, directory: Path) -> None:
        """Write model.json. The network files must already be in `directory`, for their checksums."""
        checksums = compute_checksums(directory) if self.has_network_files else None
        settings = self.serialize_settings()
        ModelManifest.from_metadata(self.metadata, self.engine_name, settings, checksums).save(directory)

    @property
    def name(self) -> str:
        return self.metadata.name

    @property
    def threshold(self) -> float:
        return self.metadata.calibration.threshold

    def with_settings(self, settings: Any) -> Self:
        """Return a copy with other decoding `settings`. They must describe the same network."""
        model = copy(self)
        model.settings = settings
        return model

    def with_metadata(self, metadata: ModelMetadata) -> Self:
        model = copy(self)
        model.metadata = metadata
        return model

    def with_calibration(self, calibration: Calibration) -> Self:
        return self.with_metadata(replace(self.metadata, calibration=calibration))

    def optimize_for_inference(self) -> None:
        """Convert the network in place. After this, it can no longer be trained or saved."""
        for module in self.get_optimizable_modules():
            optimize_for_inference(module)

    def predict(self, documents: Sequence[Document], threshold: float) -> list[Document]:
        """Add the events that score `threshold` or more to `documents`, which have only given entities."""
        resolved_documents = [self.schema.resolve_aliases(document) for document in documents]
        rows = zip(documents, self.predict_trees(resolved_documents), strict=True)
        return [self.build_prediction(document, trees, threshold) for document, trees in rows]

    def build_prediction(self, document: Document, trees: Sequence[EventTree], threshold: float) -> Document:
        """Add the `trees` whose calibrated score is `threshold` or more to `document`."""
        return restore_events(document, trees, self.schema, threshold, self.metadata.calibration)
