"""The promotions of a project that can be undone, as a stack in the directory of its rounds."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from eventnest.core.engines.inspection import resolve_members
from eventnest.core.engines.lookup import (
    DEFAULT_MODEL,
    DEFAULT_TAGGER,
    format_model_reference,
    resolve_model_reference,
)
from eventnest.core.errors import ModelError
from eventnest.train.retraining.json_files import read_json_file, write_json_file

_HISTORY_FILE = "history.json"


class Promotion(NamedTuple):
    """`model` and `tagger` were in use until the round with `round_number` replaced them."""

    round_number: int
    model: str
    tagger: str


class _StoredPromotion(BaseModel):
    """The field names are the stored keys, which must not change."""

    round: int
    model: str
    tagger: str


class _HistoryFile(BaseModel):
    promotions: list[_StoredPromotion]


def undo_promotion(
    history: Sequence[Promotion], fallback: Promotion
) -> tuple[Promotion, Sequence[Promotion]]:
    """Return the models in use before round `fallback.round_number`, and the `history` before that.

    Entries whose models no longer exist are skipped. If none remains, the result is `fallback` or, if its
    models are missing too, the default models.
    """
    indexes = [index for index, entry in enumerate(history) if entry.round_number == fallback.round_number]
    if indexes:
        for index in range(indexes[-1], -1, -1):
            if _has_existing_models(history[index]):
                return history[index], history[:index]
        history = []
    default = Promotion(fallback.round_number, DEFAULT_MODEL, DEFAULT_TAGGER)
    return fallback if _has_existing_models(fallback) else default, history


def _has_existing_models(promotion: Promotion) -> bool:
    try:
        for model in (promotion.model, promotion.tagger):
            resolve_members(model)
    except ModelError:
        return False
    return True


def read_history(directory: Path) -> list[Promotion]:
    """Return the promotions, oldest first."""
    stored = read_json_file(directory / _HISTORY_FILE, _HistoryFile, "delete it")
    return [
        Promotion(
            entry.round,
            resolve_model_reference(entry.model, directory),
            resolve_model_reference(entry.tagger, directory),
        )
        for entry in (stored.promotions if stored else [])
    ]


def write_history(directory: Path, promotions: Sequence[Promotion]) -> None:
    entries = [
        _StoredPromotion(
            round=promotion.round_number,
            model=format_model_reference(promotion.model, directory, directory),
            tagger=format_model_reference(promotion.tagger, directory, directory),
        )
        for promotion in promotions
    ]
    write_json_file(directory / _HISTORY_FILE, _HistoryFile(promotions=entries))
