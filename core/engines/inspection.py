"""Properties of a model that are read from its manifest, without loading it or importing PyTorch."""

import hashlib
import json
from collections import Counter
from pathlib import Path

from eventnest.core.documents.schema import Schema
from eventnest.core.engines.integrity import compute_checksums
from eventnest.core.engines.lookup import (
    DEFAULT_TAGGER,
    MODEL_FILE,
    find_model_directory,
    list_bundled_models,
    require_model_directory,
    resolve_model_reference,
)
from eventnest.core.engines.registry import read_model_manifest
from eventnest.core.errors import ModelError

# A model rarely predicts a type that had fewer training events than this.
MIN_EXAMPLE_COUNT = 10


def get_engine_name(model: str | Path) -> str:
    return read_model_manifest(model).engine


def get_default_tagger(model: str | Path) -> str:
    """Return a reference to the tagger that the manifest of `model` names, or else `DEFAULT_TAGGER`."""
    directory = require_model_directory(model)
    return read_model_manifest(directory).build_metadata(directory).default_tagger or DEFAULT_TAGGER


def resolve_members(model: str | Path) -> list[str]:
    """Return an ensemble's members, each as a bundled name or an absolute path. Empty for another engine."""
    directory = require_model_directory(model).resolve()
    members = [_resolve_member(member, directory) for member in read_model_manifest(directory).members]
    for member in members:
        if read_model_manifest(member).members:
            raise ModelError(f"{directory / MODEL_FILE}: member {member} is an ensemble; list its members")
    return members


def _resolve_member(reference: str, ensemble_directory: Path) -> str:
    """If the path in `reference` no longer exists, use the ensemble's sibling directory of that name."""
    if reference in list_bundled_models():
        return reference
    stored_path = Path(resolve_model_reference(reference, ensemble_directory))
    sibling_path = ensemble_directory.parent / Path(reference).name
    if directory := find_model_directory(stored_path) or find_model_directory(sibling_path):
        return str(directory.resolve())
    raise ModelError(
        f"{ensemble_directory / MODEL_FILE}: member {reference} does not exist; "
        f"copy that model directory into {ensemble_directory.parent}"
    )


def compute_model_fingerprint(*models: str | Path) -> str:
    """Return a digest of the content of `models` and their members, independent of paths and timestamps.

    It uses the stored checksums, which `load_model` verifies, and hashes the files of a model that has none.
    """
    serialized_manifests = []
    for model in models:
        manifest = read_model_manifest(model)
        fields = manifest.serialize()
        if members := resolve_members(model):
            fields["settings"]["members"] = compute_model_fingerprint(*members)
        elif not manifest.checksums:
            fields["checksums"] = compute_checksums(require_model_directory(model))
        serialized_manifests.append(fields)
    return hashlib.sha256(json.dumps(serialized_manifests, sort_keys=True).encode()).hexdigest()


def count_training_examples(model: str) -> Counter[str]:
    """Return the number of training examples of each type; for an ensemble, the maximum over its members.

    The result is empty if `model` does not exist.
    """
    if not find_model_directory(model):
        return Counter()
    counts = Counter(read_model_manifest(model).example_counts)
    for member in resolve_members(model):
        counts |= count_training_examples(member)
    return counts


def find_unsupported_types(model: str, schema: Schema) -> list[str]:
    """Return the event types of `schema` with fewer than `MIN_EXAMPLE_COUNT` examples in `model`."""
    counts = count_training_examples(model)
    return [event_type for event_type in schema.events if counts[event_type] < MIN_EXAMPLE_COUNT]


def is_entity_tagger(model: str) -> bool:
    manifest = read_model_manifest(model)
    return manifest.engine == "tagger" and manifest.settings.get("job", "entities") == "entities"


def list_bundled_event_models() -> list[str]:
    return [name for name in list_bundled_models() if not is_entity_tagger(name)]


def list_bundled_taggers() -> list[str]:
    return [name for name in list_bundled_models() if is_entity_tagger(name)]


def check_model_roles(model: str | None = None, tagger: str | None = None) -> None:
    """Raise `ModelError` unless `model` predicts events and `tagger` tags entities. None is not checked."""
    if model and is_entity_tagger(model):
        raise ModelError(
            f"{model} is an entity tagger and predicts no events; as the model, use "
            f"{', '.join(list_bundled_event_models())} or the directory of an event model"
        )
    if tagger and not is_entity_tagger(tagger):
        raise ModelError(
            f"{tagger} is not an entity tagger; as the tagger, use "
            f"{', '.join(list_bundled_taggers())} or the directory of an entity tagger"
        )
