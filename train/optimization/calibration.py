"""Fitting of a model's calibration and threshold."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import torch

from eventnest.core.documents.document import Document
from eventnest.core.engines.base import Model
from eventnest.core.engines.calibration import Calibration, logit
from eventnest.core.engines.event_tree import EventTree
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import CORE_TASK, compute_scores, match_events

# Keeps the weights finite if the examples are linearly separable.
_L2_PENALTY = 0.1
_CANDIDATE_THRESHOLDS = (0.0, 0.2, 0.3, 0.4, 0.5)


def calibrate_model[M: Model](
    model: M, documents: Sequence[Document], trees: Sequence[Sequence[EventTree]]
) -> tuple[M, Counts]:
    """Return `model` with a calibration fitted on the gold `documents`, and its counts on them.

    `trees` has the model's candidate events for each document.
    """

    def build_pairs(calibration: Calibration, threshold: float) -> list[tuple[Document, Document]]:
        calibrated_model = model.with_calibration(calibration)
        return [
            (gold, calibrated_model.build_prediction(gold.strip_events(), candidates, threshold))
            for gold, candidates in zip(documents, trees, strict=True)
        ]

    def count_matches(calibration: Calibration, threshold: float) -> Counts:
        return compute_scores(build_pairs(calibration, threshold), CORE_TASK).total

    calibration = _fit_platt_scaling(label_predictions(build_pairs(Calibration(), 0)))
    # An event raises the expected F1 if its probability exceeds half of the maximum F1, which is a percentage
    # here. That threshold has less variance than the best one of a grid.
    max_f1 = max(count_matches(calibration, threshold).f1 for threshold in _CANDIDATE_THRESHOLDS)
    calibration = replace(calibration, threshold=round(max_f1 / 200, 3))
    return model.with_calibration(calibration), count_matches(calibration, calibration.threshold)


def _fit_platt_scaling(labeled_scores: Sequence[tuple[float, bool]]) -> Calibration:
    if not labeled_scores:
        return Calibration()
    scores, labels = zip(*labeled_scores, strict=True)
    slope, bias = fit_logistic_regression([[logit(score)] for score in scores], labels)
    # A slope of 0 or less would reorder the events, and could score one above an event nested in it.
    return Calibration(slope, bias) if slope > 0 else Calibration()


def label_predictions(pairs: Iterable[tuple[Document, Document]]) -> list[tuple[float, bool]]:
    """Return (score, is correct) for each predicted event of the (gold, prediction) `pairs`.

    Sites and locations are ignored.
    """
    return [
        (event.score or 0.0, is_correct)
        for gold, prediction in pairs
        for event, is_correct in match_events(gold, prediction, CORE_TASK).predicted
    ]


def fit_logistic_regression(features: Sequence[Sequence[float]], labels: Sequence[bool]) -> list[float]:
    """Return one weight for each feature, followed by the bias."""
    inputs = torch.tensor([[*row, 1.0] for row in features], dtype=torch.float64)
    targets = torch.tensor(labels, dtype=torch.float64)
    weights = torch.zeros(inputs.shape[1], dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss() -> torch.Tensor:
        optimizer.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            inputs @ weights, targets, reduction="sum"
        )
        loss = loss + _L2_PENALTY * weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return [round(weight, 4) for weight in weights.tolist()]
