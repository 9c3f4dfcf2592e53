"""The resume key of a training run: a digest of all inputs that determine its weights."""

import hashlib
import json
from collections.abc import Sequence

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.inspection import compute_model_fingerprint
from eventnest.core.engines.lookup import find_model_directory
from eventnest.core.formats.schema_conf import format_schema
from eventnest.core.formats.standoff import format_standoff_files
from eventnest.train.config import TrainingConfig
from eventnest.train.optimization.loop import FINGERPRINT_PREFIX


def compute_fingerprint(
    config: TrainingConfig, schema: Schema, training: Sequence[Document], extra: Sequence[Document]
) -> str:
    """Hash serialized values, so that renaming a class or a field does not invalidate a checkpoint."""
    settings = config.serialize() | {"engine": config.engine_name}
    if find_model_directory(config.base):
        # An eventnest model is identified by its content: it may be moved, or replaced by an upgrade.
        settings["base"] = compute_model_fingerprint(config.base)
    header = json.dumps([settings, format_schema(schema), len(training)], sort_keys=True)
    digest = hashlib.sha256(header.encode())
    for document in [*training, *extra]:
        digest.update(json.dumps([format_standoff_files(document), document.finished]).encode())
    return FINGERPRINT_PREFIX + digest.hexdigest()
