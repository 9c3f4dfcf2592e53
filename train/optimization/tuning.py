"""Selection of decoding settings on the tuning split."""

from collections.abc import Sequence
from typing import Any

from eventnest.core.documents.document import Document
from eventnest.core.engines.base import Model
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import Scores, compute_scores
from eventnest.core.pipeline import Pipeline
from eventnest.train.optimization.calibration import calibrate_model


def evaluate_model(pipeline: Pipeline, documents: Sequence[Document], task: str | None = None) -> Scores:
    """Score `pipeline` on the gold `documents`. `task` defaults to that of its model."""
    predictions = pipeline.pipe(map(pipeline.prepare_evaluation_input, documents))
    return compute_scores(zip(documents, predictions, strict=True), task or pipeline.event_model.task)


def tune_decoding(
    model: Model, documents: Sequence[Document], candidate_settings: Sequence[Any]
) -> tuple[Model, Counts]:
    """Return `model` with the settings that have the highest F1 on `documents`, and its counts.

    The result is also calibrated, if the engine supports that.
    """
    results = (
        _evaluate_candidate(model.with_settings(settings), documents) for settings in candidate_settings
    )
    return max(results, key=lambda result: result[1].f1)


def _evaluate_candidate(model: Model, documents: Sequence[Document]) -> tuple[Model, Counts]:
    if not model.supports_calibration:
        return model, evaluate_model(Pipeline.from_model(model), documents).total
    trees = model.predict_trees([document.strip_events() for document in documents])
    return calibrate_model(model, documents, trees)
