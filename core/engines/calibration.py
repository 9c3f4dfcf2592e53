"""Conversion of an engine's raw scores to probabilities. Does not import PyTorch."""

from dataclasses import dataclass
from math import exp, log

# The lowest score at which an event below a model's threshold is still reported, as a near miss.
MIN_NEAR_MISS_SCORE = 0.05
# Keeps the logits of 0 and 1 finite.
_EPSILON = 1e-4
# `exp` overflows above about 709.
_MAX_EXPONENT = 700


def logit(probability: float) -> float:
    return log((probability + _EPSILON) / (1 - probability + _EPSILON))


def sigmoid(value: float) -> float:
    return 1 / (1 + exp(min(-value, _MAX_EXPONENT)))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: maps a raw score to the probability that the event is correct.

    `threshold` is the minimum probability of a predicted event.
    """

    slope: float = 1.0
    bias: float = 0.0
    threshold: float = 0.35

    def __call__(self, score: float) -> float:
        return sigmoid(self.slope * logit(score) + self.bias)
