"""The record of a model's training documents, which excludes them from its scoring and tuning."""

import json
import re
from collections.abc import Sequence

from eventnest.core.documents.document import Document
from eventnest.core.engines.inspection import is_entity_tagger, resolve_members
from eventnest.core.engines.lookup import (
    CARD_FILE,
    find_model_directory,
    require_model_directory,
    resolve_model_reference,
)
from eventnest.core.engines.registry import read_model_manifest
from eventnest.core.errors import FormatError, ValidationError
from eventnest.core.formats.corpus import Corpus
from eventnest.train.data.papers import collect_identifiers, exclude_papers
from eventnest.train.data.splits import hash_name, is_in_project_split


class InsufficientDataError(ValidationError):
    """The documents have no gold that the model can be trained on."""


def list_members(model: str) -> list[str]:
    """Return the members of an ensemble, or else `model` itself."""
    return resolve_members(model) or [model]


def read_training_identifiers(*models: str) -> set[str]:
    """Return the identifiers of all recorded training documents of `models`, their members and bases."""
    members = (member for model in models for member in list_members(model))
    return {identifier for member in members for identifier in _read_identifiers(member) or ()}


def has_training_record(model: str) -> bool:
    return all(_read_identifiers(member) is not None for member in list_members(model))


def exclude_training_documents(model: str, documents: Sequence[Document]) -> list[Document]:
    return exclude_papers(documents, read_training_identifiers(model))


def read_tuning_fraction(model: str) -> float | None:
    """Return the fraction of papers held out for `model`, or None if its model card does not record it."""
    path = require_model_directory(model) / CARD_FILE
    card = path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    if "Held out for tuning: 0." in card:
        return 0.0
    match = re.search(r"^\| tuning_share \| (\d+(?:\.\d+)?) \|$", card, re.MULTILINE)
    return float(match[1]) if match else None


def _read_identifiers(model: str) -> set[str] | None:
    identifiers = read_model_manifest(model).trained_on
    return _derive_identifiers_from_round(model) if identifiers is None else set(identifiers)


def _derive_identifiers_from_round(model: str) -> set[str] | None:
    """Repeat the split of the retraining round that contains `model`. Return None if it is in no round.

    A round whose models lack `trained_on` split its snapshot by the name of each document alone.
    """
    round_directory = require_model_directory(model).resolve().parent
    snapshot_path, plan_path = round_directory / "snapshot.zip", round_directory / "plan.json"
    if not (snapshot_path.is_file() and plan_path.is_file()):
        return None
    documents = Corpus([snapshot_path]).read_all()
    identifiers = collect_identifiers(
        document for document in documents if not is_in_project_split(hash_name(document.name))
    )
    try:
        reference = json.loads(plan_path.read_bytes())["tagger" if is_entity_tagger(model) else "model"]
    except (ValueError, LookupError, TypeError) as error:
        raise FormatError(str(plan_path), f"it is not the plan of a round ({error})") from None
    base = resolve_model_reference(reference, round_directory)
    return identifiers | (read_training_identifiers(base) if find_model_directory(base) else set())
