"""Match counts, with precision, recall and F1 as percentages."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Counts:
    """Matching is many to many, so gold and predicted items each have a match count.

    Match counts are fractional in DuEE's metric.
    """

    gold: int = 0
    gold_matched: float = 0
    predicted: int = 0
    predicted_matched: float = 0

    def __add__(self, other: Counts) -> Counts:
        return Counts(
            self.gold + other.gold,
            self.gold_matched + other.gold_matched,
            self.predicted + other.predicted,
            self.predicted_matched + other.predicted_matched,
        )

    @property
    def precision(self) -> float:
        return 100 * self.predicted_matched / self.predicted if self.predicted else 0.0

    @property
    def recall(self) -> float:
        return 100 * self.gold_matched / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        denominator = self.precision + self.recall
        return 2 * self.precision * self.recall / denominator if denominator else 0.0
