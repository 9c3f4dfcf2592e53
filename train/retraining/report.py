"""The summary and the score table of a round, for the Retrain page and the `retrain` command."""

from eventnest.core.evaluation.counts import Counts
from eventnest.core.plural import format_count
from eventnest.train.retraining.round_files import RoundResult

# With fewer held-out events, a difference of ten F1 points can be sampling noise.
MIN_HELD_OUT_EVENTS = 100

type ScoreRow = dict[str, str | float]


def summarize_result(result: RoundResult) -> str:
    training_documents = format_count(result.training_count, "document")
    summary = f"Trained on {training_documents}, with {result.held_out_count:,} held out."
    old, new = result.scores.get("events", (None, None))
    event_count = new.total.gold if new else 0
    if not old or not new or event_count < MIN_HELD_OUT_EVENTS:
        return (
            f"{summary} They have {format_count(event_count, 'event')}: too few to tell which model is "
            f"better. At least {MIN_HELD_OUT_EVENTS} are needed."
        )
    return f"{summary} On those, F1 goes from {old.total.f1:.1f} to {new.total.f1:.1f}."


def build_score_rows(result: RoundResult) -> list[ScoreRow]:
    """Return, for events and then for entities, a row of totals and a row for each type."""
    rows = []
    for annotation_kind, (old, new) in result.scores.items():
        rows.append(_build_score_row(f"All {annotation_kind}", old.total, new.total))
        # A type without gold annotations may have been predicted by only one of the models.
        rows += (
            _build_score_row(name, old.by_type.get(name, Counts()), new.by_type.get(name, Counts()))
            for name in new.by_type | old.by_type
        )
    return rows


def _build_score_row(name: str, old: Counts, new: Counts) -> ScoreRow:
    return {"Type": name, "Gold": new.gold, "Old F1": old.f1, "New F1": new.f1, "Change": new.f1 - old.f1}
