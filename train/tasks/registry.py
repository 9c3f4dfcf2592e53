"""Creating the training module of an engine."""

from collections.abc import Callable
from typing import Any

import torch

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.lookup import find_model_directory
from eventnest.core.engines.registry import load_model
from eventnest.core.errors import ModelError
from eventnest.train.config import CONFIG_CLASSES, TrainingConfig
from eventnest.train.tasks.base import TrainingModule
from eventnest.train.tasks.generative.module import GenerativeTrainingModule
from eventnest.train.tasks.graph.module import GraphTrainingModule
from eventnest.train.tasks.tagger.module import TaggerTrainingModule

# Takes the base model (None for a pretrained network) and the configuration of the same engine.
type ModuleFactory = Callable[[Any, Any, Schema, torch.device], TrainingModule]

# Engine name -> its training module, and the pretrained network that it requires.
_TRAINING_MODULES: dict[str, tuple[ModuleFactory, str]] = {
    "generative": (GenerativeTrainingModule, "a T5 model"),
    "graph": (GraphTrainingModule, "an encoder"),
    "tagger": (TaggerTrainingModule, "an encoder"),
}


def create_training_module(config: TrainingConfig, schema: Schema, device: torch.device) -> TrainingModule:
    """Load `config.base` for training on `schema`.

    An eventnest model as the base determines the engine, so use the result's `config` from here on.
    """
    base = load_model(config.base, "cpu", int8=False) if find_model_directory(config.base) else None
    if base:
        if base.engine_name not in _TRAINING_MODULES:
            raise ModelError(f"{config.base} is an ensemble; train its members, then combine them")
        config = config.convert_to(CONFIG_CLASSES[base.engine_name])
    create_module, required_network = _TRAINING_MODULES[config.engine_name]
    try:
        module = create_module(base, config, schema, device)
    except (OSError, ValueError) as error:
        raise ModelError(f"{config.base} cannot be loaded as {required_network}: {error}") from error
    if base:
        module.model = module.model.with_metadata(base.metadata)
    return module
