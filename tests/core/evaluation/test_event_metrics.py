import csv
import json
from dataclasses import replace

import pytest
from click.testing import CliRunner
from sample_documents import DATA, build_document, build_sample_document

from eventnest.app.cli.main import main
from eventnest.core.documents.document import Span
from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import compute_scores

TEXT = "A (B) strongly induces over-expression of C at S1"
PROTEINS = ["T1 Protein A", "T2 Protein B", "T3 Protein C"]
INNER = ["T4 Gene_expression expression", "E1 Gene_expression:T4 Theme:T3"]
OUTER = ["T5 Regulation induces", "E2 Regulation:T5 Theme:E1 Cause:T1"]


def count_matches(gold, prediction, *options):
    return compute_scores(
        [(build_document(TEXT, *PROTEINS, *gold), build_document(TEXT, *PROTEINS, *prediction))], *options
    ).total


@pytest.mark.parametrize(
    ("trigger_text", "approximate_count", "strict_count"),
    [
        ("expression", 1, 1),
        ("over-expression", 1, 0),
        ("expression of", 1, 0),
        ("induces over-expression", 0, 0),
    ],
)
def test_approximate_match_extends_gold_span_by_one_word(trigger_text, approximate_count, strict_count):
    prediction = [f"T4 Gene_expression {trigger_text}", INNER[1]]
    assert count_matches(INNER, prediction).gold_matched == approximate_count
    assert count_matches(INNER, prediction, "1", True).gold_matched == strict_count


def test_equivalent_proteins_match_and_equal_events_merge():
    prediction = [*INNER, *OUTER, "E3 Regulation:T5 Cause:T2 Theme:E1"]
    assert count_matches([*INNER, *OUTER, "* Equiv T1 T2"], prediction) == Counts(2, 2, 2, 2)
    assert count_matches([*INNER, *OUTER], prediction) == Counts(2, 2, 3, 2)


def test_nested_event_matches_on_themes_only():
    gold = [*INNER, *OUTER, "T6 Regulation strongly", "E3 Regulation:T6 Theme:E2"]
    prediction = [line.removesuffix(" Cause:T1") for line in gold]
    assert count_matches(gold, prediction) == Counts(3, 2, 3, 2)
    assert count_matches(gold, prediction, "1", True) == Counts(3, 1, 3, 1)


def test_each_task_scores_only_its_roles():
    gold = [*INNER, "T6 Entity S1", OUTER[0], OUTER[1] + " Site:T6 Tool:T2", "M1 Negation E2"]
    with_site = [*INNER, "T6 Entity S1", OUTER[0], OUTER[1] + " Site:T6", "M1 Negation E2", "M2 Negation E1"]
    assert [count_matches(gold, INNER + OUTER, task).gold_matched for task in ("1", "2", "all")] == [2, 1, 1]
    assert [count_matches(gold, with_site, task).gold_matched for task in ("1", "2", "all")] == [2, 2, 1]
    assert count_matches(gold, with_site, "3") == Counts(1, 1, 2, 1)


def test_predicted_type_absent_from_gold_is_ignored():
    scores = compute_scores(
        [(build_document(TEXT, *PROTEINS, *INNER), build_document(TEXT, *PROTEINS, *INNER, *OUTER))]
    )
    assert (scores.total, scores.ignored_counts) == (Counts(1, 1, 1, 1), {"Regulation": 1})


def test_only_finished_ranges_count():
    gold = replace(build_sample_document().drop_annotations(["E3"]), finished=(Span(0, 50),))
    scores = compute_scores([(gold, build_sample_document())])
    assert (scores.total, scores.ignored_counts) == (Counts(2, 2, 2, 2), {})


def test_given_entities_match_by_span_regardless_of_id():
    prediction = build_document(
        TEXT, "T1 Protein C", "T3 Protein A", INNER[0], "E1 Gene_expression:T4 Theme:T1"
    )
    assert compute_scores([(build_document(TEXT, *PROTEINS, *INNER), prediction)]).total.f1 == 100


@pytest.mark.parametrize("row_index", range(14))
def test_counts_equal_the_official_evaluator(extract_public_archive, row_index):
    directory = extract_public_archive("scorer/answers")
    with (DATA / "scorer/expected.tsv").open() as file:
        row = list(csv.DictReader(file, delimiter="\t"))[row_index]
    extract_public_archive(f"corpora/{row['gold'].split('/')[0]}")
    options = ["--task", row["task"], "--json", *(["--strict"] if row["matching"] == "strict" else [])]
    result = CliRunner().invoke(
        main, ["evaluate", str(directory / row["gold"]), str(directory / row["answers"]), *options]
    )
    scores = json.loads(result.stdout)
    fields = ["gold_n", "gold_matched", "answer_n", "answer_matched", "recall", "precision", "f1"]
    assert [scores[field] for field in fields] == [float(row[field]) for field in fields]
