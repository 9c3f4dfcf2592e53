import json

import pytest
from chinese_corpus import LINES, format_json_lines, write_corpus

import eventnest
from eventnest.core.evaluation.event_metrics import compute_scores


def test_the_duee_metric_gives_partial_credit_against_the_best_alias(tmp_path):
    prediction = json.loads(format_json_lines(LINES[:1]))
    time, buyer, bought = prediction["event_list"][0]["arguments"]
    time["role"], buyer["argument"], bought["argument"] = "收购方", "青山", "白云"
    del prediction["event_list"][1]
    gold = eventnest.read(write_corpus(tmp_path / "gold", LINES[:1]))
    predicted = eventnest.read(write_corpus(tmp_path / "predicted", [prediction]))
    total = compute_scores(zip(gold, predicted, strict=True), "duee").total
    assert (total.precision, total.recall) == pytest.approx((100 * (1 + 2 / 3) / 3, 100 * (1 + 2 / 3) / 5))
