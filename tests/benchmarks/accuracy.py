"""The tables of docs/accuracy.md.

scripts/benchmark accuracy GE11-DEVEL GE13-DEVEL
"""

import random
import sys
from functools import cache

from tabulate import tabulate

import eventnest
from eventnest.core.engines.calibration import MIN_NEAR_MISS_SCORE
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.core.pipeline import Pipeline
from eventnest.train.optimization.calibration import label_predictions

BOOTSTRAP_SAMPLE_COUNT = 1000
CALIBRATION_BIN_COUNT = 10


def cache_predictions(model):
    """Run an ensemble member once on each batch of documents, for its own scores and for the ensemble's."""
    predict_trees = cache(model.predict_trees)
    model.predict_trees = lambda documents: predict_trees(tuple(documents))


def compute_f1(pairs, task="1", strict=False):
    return compute_scores(pairs, task, strict).total.f1


def format_confidence_interval(pairs):
    """The 95% bootstrap interval of F1, resampling documents."""
    corpus_types = compute_scores(pairs).by_type
    document_counts = []
    for pair in pairs:
        scores = compute_scores([pair])
        # Predictions of a type that only this document's gold lacks are false positives in the corpus.
        ignored_count = sum(count for type, count in scores.ignored_counts.items() if type in corpus_types)
        document_counts.append(scores.total + Counts(predicted=ignored_count))
    rng = random.Random(0)
    f1_scores = sorted(
        sum(rng.choices(document_counts, k=len(document_counts)), Counts()).f1
        for _ in range(BOOTSTRAP_SAMPLE_COUNT)
    )
    tail_count = BOOTSTRAP_SAMPLE_COUNT // 40
    return f"{f1_scores[tail_count]:.1f}–{f1_scores[-tail_count]:.1f}"


def format_calibration_metrics(pairs):
    """The expected calibration error, and the fraction of all errors in the lowest-scoring 30%."""
    outcomes = sorted(label_predictions(pairs), key=lambda outcome: outcome[0])
    bin_errors = [0.0] * CALIBRATION_BIN_COUNT
    for probability, is_correct in outcomes:
        bin_index = min(int(probability * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)
        bin_errors[bin_index] += probability - is_correct
    is_error = [not is_correct for _, is_correct in outcomes]
    return (
        f"{sum(map(abs, bin_errors)) / len(outcomes):.3f}",
        f"{sum(is_error[: len(is_error) * 3 // 10]) / sum(is_error):.0%}",
    )


def print_table(title, columns, rows):
    cells = [
        [name, *(f"{value:.1f}" if isinstance(value, float) else value for value in row)]
        for name, row in rows.items()
    ]
    print(f"\n{title}\n\n{tabulate(cells, ['', *columns], 'github', disable_numparse=True)}", flush=True)


METRICS = {
    "Task 1 F1": compute_f1,
    "95% interval": format_confidence_interval,
    "precision": lambda pairs: compute_scores(pairs).total.precision,
    "recall": lambda pairs: compute_scores(pairs).total.recall,
    "abstracts": lambda pairs: compute_f1(pair for pair in pairs if not pair[0].name.startswith("PMC")),
    "full text": lambda pairs: compute_f1(pair for pair in pairs if pair[0].name.startswith("PMC")),
    "strict": lambda pairs: compute_f1(pairs, strict=True),
    "Task 2": lambda pairs: compute_f1(pairs, "2"),
    "Task 3": lambda pairs: compute_f1(pairs, "3"),
    "triggers": lambda pairs: compute_f1(pairs, "triggers"),
    "calibration error": lambda pairs: format_calibration_metrics(pairs)[0],
    "errors in the least certain 30%": lambda pairs: format_calibration_metrics(pairs)[1],
}


def main(ge11_path, ge13_path):
    ensemble = eventnest.load("ensemble")
    pipelines = {ensemble.name: ensemble}
    for member in ensemble.event_model.members:
        assert member.threshold >= MIN_NEAR_MISS_SCORE
        cache_predictions(member)
        pipelines[member.name] = Pipeline(ensemble.tagger, member)

    def predict_pairs(gold_documents, inputs):
        """Return the (gold, prediction) pairs of each pipeline."""
        return [
            list(zip(gold_documents, pipeline.pipe(inputs), strict=True)) for pipeline in pipelines.values()
        ]

    ge11 = eventnest.read(ge11_path)
    ge11_pairs = predict_pairs(ge11, ge11)
    print_table(
        "GE11 devel", pipelines, {name: list(map(metric, ge11_pairs)) for name, metric in METRICS.items()}
    )

    ge13 = eventnest.read(ge13_path)
    for title, pairs_by_model in (("GE11 devel", ge11_pairs), ("GE13 devel", predict_pairs(ge13, ge13))):
        model_scores = list(map(compute_scores, pairs_by_model))
        rows = {
            type: [counts.gold, *(scores.by_type[type].f1 for scores in model_scores)]
            for type, counts in model_scores[0].by_type.items()
        }
        rows["all"] = [model_scores[0].total.gold, *(scores.total.f1 for scores in model_scores)]
        print_table(f"{title}, Task 1 F1 by type", ["events", *pipelines], rows)

    tagged = ensemble.tag_entities([eventnest.Document(gold.name, gold.text) for gold in ge11])
    counts = compute_scores(zip(ge11, tagged, strict=True), "entities").total
    print(f"\nProteins: precision {counts.precision:.1f}, recall {counts.recall:.1f}, F1 {counts.f1:.1f}")
    print_table(
        "GE11 devel from the text alone",
        pipelines,
        {"Task 1 F1": list(map(compute_f1, predict_pairs(ge11, tagged)))},
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
