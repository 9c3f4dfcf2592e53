"""eventnest evaluate"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import TASKS, Scores, compute_scores, find_non_genia_roles
from eventnest.core.plural import format_count

if TYPE_CHECKING:
    from eventnest.core.evaluation.pairing import DocumentPairs


@click.command("evaluate")
@click.argument("gold_path", metavar="GOLD", type=click.Path(path_type=Path))
@click.argument("predictions_path", metavar="ANSWERS", type=click.Path(path_type=Path))
@click.option(
    "--task",
    type=click.Choice(TASKS),
    help="1: Theme and Cause. 2: sites and locations too. 3: negation and speculation. all: every role. "
    "triggers, entities: those alone. duee: flat events, by DuEE's metric. "
    "Default: 1, or all if the gold has roles that GENIA lacks.",
)
@click.option("--strict", "is_strict", is_flag=True, help="Spans and nested events must match exactly.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
def command(
    gold_path: Path, predictions_path: Path, task: str | None, is_strict: bool, as_json: bool
) -> None:
    """Score the predictions in ANSWERS against GOLD, as the BioNLP GENIA evaluator does."""
    from eventnest.core.evaluation.pairing import DocumentPairs
    from eventnest.core.formats.corpus import Corpus

    gold = Corpus([gold_path])
    pairs = DocumentPairs(gold, Corpus([predictions_path], gold.schema), is_entity_task=task == "entities")
    non_genia_roles: set[str] = set()
    if task in (None, "1", "2"):
        non_genia_roles = next(filter(None, map(find_non_genia_roles, pairs.iterate_gold())), set())
    task = task or ("all" if non_genia_roles else "1")
    scores = compute_scores(pairs, task, is_strict)
    matching = "strict" if is_strict or task in ("entities", "duee") else "approximate"
    format_scores = _format_json if as_json else _format_table
    click.echo(format_scores(scores, task, matching))
    for warning in _iterate_warnings(pairs, scores, task, non_genia_roles):
        click.echo(warning, err=True)


def _serialize_counts(counts: Counts) -> dict[str, float]:
    """Return the documented keys of `--json`, in the order of the table's columns."""
    return {
        "gold_n": counts.gold,
        "gold_matched": round(counts.gold_matched, 2),
        "answer_n": counts.predicted,
        "answer_matched": round(counts.predicted_matched, 2),
        "recall": round(counts.recall, 2),
        "precision": round(counts.precision, 2),
        "f1": round(counts.f1, 2),
    }


def _format_json(scores: Scores, task: str, matching: str) -> str:
    result = {
        "task": task,
        "matching": matching,
        **_serialize_counts(scores.total),
        **({"macro_f1": round(scores.macro_f1, 2)} if task == "duee" else {}),
        "types": {type: _serialize_counts(counts) for type, counts in scores.by_type.items()},
        "ignored_counts": scores.ignored_counts,
    }
    return json.dumps(result, indent=2)


def _format_table(scores: Scores, task: str, matching: str) -> str:
    from tabulate import tabulate

    labeled_counts = [*scores.by_type.items(), ("Official" if task == "duee" else "Total", scores.total)]
    rows = [[label, *_serialize_counts(counts).values()] for label, counts in labeled_counts]
    headers = ["type", "gold", "matched", "answers", "matched", "recall", "precision", "F1"]
    sections = [f"Task {task}, {matching} matching", tabulate(rows, headers, floatfmt=".2f")]
    if task == "duee":
        sections.append(f"Macro average of the kinds: F1 {scores.macro_f1:.2f}")
    return "\n\n".join(sections)


def _iterate_warnings(
    pairs: DocumentPairs, scores: Scores, task: str, non_genia_roles: set[str]
) -> Iterator[str]:
    """Yield a message for each part of the input that `scores` does not reflect."""
    if non_genia_roles and task != "all":
        yield f"Task {task} ignores the gold's role {min(non_genia_roles)}; --task all scores it."
    for count, missing in (pairs.unannotated_count, "annotations"), (pairs.unfinished_count, "finished text"):
        if count:
            yield f"Not counted: {format_count(count, 'gold document')} without {missing}."
    if not scores.total.gold:
        yield f"The gold has nothing that task {task} scores, so recall and F1 are undefined."
    if count := len(pairs.missing_predictions):
        yield f"Counted as having no events: {format_count(count, 'document')} with no answer."
    if count := len(pairs.unmatched_predictions):
        yield f"Not counted: {format_count(count, 'answer file')} with no gold."
    for type, count in scores.ignored_counts.items():
        yield f"Not counted: {format_count(count, 'answer')} of type {type}, which the gold never uses."
