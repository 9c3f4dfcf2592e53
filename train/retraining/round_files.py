"""The plan, progress and result of a round, and the JSON file of each.

The field names of the pydantic models are the stored keys, which must not change.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from eventnest.core.engines.lookup import format_model_reference, resolve_model_reference
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import Scores
from eventnest.train.retraining.json_files import read_json_file, write_json_file

PLAN_FILE = "plan.json"
PROGRESS_FILE = "progress.json"
RESULT_FILE = "result.json"
_REMEDY = "delete the round"


@dataclass(frozen=True)
class RoundPlan:
    """The base models of a round.

    `disputed` maps a document name to the indexes of its disputed sentences, which the snapshot omits.
    """

    model: str
    tagger: str
    disputed: dict[str, list[int]] = field(default_factory=dict)


@dataclass(frozen=True)
class RoundProgress:
    """`losses` is the smoothed loss curve of the current `stage`. The other fields cover all stages."""

    stage: str = "Starting"
    completed_fraction: float = 0.0
    remaining_seconds: float | None = None
    losses: tuple[float, ...] = ()


@dataclass(frozen=True)
class RoundResult:
    """The new models of a round.

    `scores` maps "events" and "entities" to the scores of the old and the new model on the held-out
    documents.
    """

    model: str
    tagger: str
    training_count: int
    held_out_count: int
    scores: dict[str, tuple[Scores, Scores]]


class _PlanFile(BaseModel):
    model: str
    tagger: str
    disputed: dict[str, list[int]] = {}


class _ProgressFile(BaseModel):
    part: str
    share_done: float
    seconds_left: float | None
    losses: tuple[float, ...]


class _StoredCounts(BaseModel):
    gold: int
    gold_matched: int | float
    answers: int
    answers_matched: int | float

    @classmethod
    def from_counts(cls, counts: Counts) -> Self:
        return cls(
            gold=counts.gold,
            gold_matched=counts.gold_matched,
            answers=counts.predicted,
            answers_matched=counts.predicted_matched,
        )

    def to_counts(self) -> Counts:
        return Counts(self.gold, self.gold_matched, self.answers, self.answers_matched)


class _StoredScores(BaseModel):
    by_type: dict[str, _StoredCounts]
    left_out: dict[str, int]
    total: _StoredCounts

    @classmethod
    def from_scores(cls, scores: Scores) -> Self:
        return cls(
            by_type={name: _StoredCounts.from_counts(counts) for name, counts in scores.by_type.items()},
            left_out=scores.ignored_counts,
            total=_StoredCounts.from_counts(scores.total),
        )

    def to_scores(self) -> Scores:
        counts_by_type = {name: counts.to_counts() for name, counts in self.by_type.items()}
        return Scores(counts_by_type, self.left_out, self.total.to_counts())


class _ResultFile(BaseModel):
    model: str
    tagger: str
    trained_on: int
    held_out: int
    scores: dict[str, tuple[_StoredScores, _StoredScores]]


def read_plan(round_directory: Path) -> RoundPlan | None:
    if not (stored := read_json_file(round_directory / PLAN_FILE, _PlanFile, _REMEDY)):
        return None
    return RoundPlan(
        resolve_model_reference(stored.model, round_directory),
        resolve_model_reference(stored.tagger, round_directory),
        stored.disputed,
    )


def write_plan(round_directory: Path, plan: RoundPlan) -> None:
    """A model from another round of the project is stored as a relative path, so rounds can be moved."""
    stored = _PlanFile(
        model=format_model_reference(plan.model, round_directory, round_directory.parent),
        tagger=format_model_reference(plan.tagger, round_directory, round_directory.parent),
        disputed=plan.disputed,
    )
    write_json_file(round_directory / PLAN_FILE, stored)


def read_progress(round_directory: Path) -> RoundProgress:
    if not (stored := read_json_file(round_directory / PROGRESS_FILE, _ProgressFile, _REMEDY)):
        return RoundProgress()
    return RoundProgress(stored.part, stored.share_done, stored.seconds_left, stored.losses)


def write_progress(round_directory: Path, progress: RoundProgress) -> None:
    stored = _ProgressFile(
        part=progress.stage,
        share_done=progress.completed_fraction,
        seconds_left=progress.remaining_seconds,
        losses=progress.losses,
    )
    write_json_file(round_directory / PROGRESS_FILE, stored)


def read_result(round_directory: Path) -> RoundResult | None:
    """Return the result with absolute model paths. `tagger` is empty if the round trained no tagger."""
    if not (stored := read_json_file(round_directory / RESULT_FILE, _ResultFile, _REMEDY)):
        return None
    return RoundResult(
        str(round_directory / stored.model),
        str(round_directory / stored.tagger) if stored.tagger else "",
        stored.trained_on,
        stored.held_out,
        {name: (old.to_scores(), new.to_scores()) for name, (old, new) in stored.scores.items()},
    )


def write_result(round_directory: Path, result: RoundResult) -> None:
    """`result.model` and `result.tagger` are relative to `round_directory`. `tagger` may be empty."""
    stored = _ResultFile(
        model=result.model,
        tagger=result.tagger,
        trained_on=result.training_count,
        held_out=result.held_out_count,
        scores={
            name: (_StoredScores.from_scores(old), _StoredScores.from_scores(new))
            for name, (old, new) in result.scores.items()
        },
    )
    write_json_file(round_directory / RESULT_FILE, stored)
