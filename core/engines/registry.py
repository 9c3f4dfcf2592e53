"""The registry of engines. To add one, subclass `Model` and list the class in `ENGINE_CLASSES`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from eventnest.core.engines.lookup import MODEL_FILE, require_model_directory
from eventnest.core.engines.manifest import ModelManifest, parse_manifest

if TYPE_CHECKING:
    from eventnest.core.engines.base import Model

# The keys are the values of `engine` in model.json. The classes are imported on first use, because
# importing PyTorch takes seconds.
ENGINE_CLASSES = {
    "generative": "eventnest.core.engines.generative.engine:GenerativeEngine",
    "graph": "eventnest.core.engines.graph.engine:GraphEngine",
    "tagger": "eventnest.core.engines.tagger.engine:Tagger",
    "ensemble": "eventnest.core.engines.ensemble:Ensemble",
}


def read_model_manifest(model: str | Path) -> ModelManifest:
    """Return the validated manifest of `model`, which is a bundled name or a directory."""
    return parse_manifest(require_model_directory(model) / MODEL_FILE, ENGINE_CLASSES)


def load_model(model: str | Path, device: str | None = None, int8: bool = True) -> Model:
    """Load `model`, which is a bundled name or a directory. With `int8`, it cannot be trained or saved."""
    directory = require_model_directory(model)
    manifest = read_model_manifest(directory)
    engine_class: type[Model] = resolve_name(ENGINE_CLASSES[manifest.engine])
    loaded_model = engine_class.load(directory, manifest, device)
    if int8:
        loaded_model.optimize_for_inference()
    return loaded_model
