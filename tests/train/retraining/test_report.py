from eventnest.core.evaluation.counts import Counts
from eventnest.core.evaluation.event_metrics import Scores
from eventnest.train.retraining import report
from eventnest.train.retraining.round_files import RoundResult


def test_a_type_that_only_one_model_predicts_has_a_row():
    counts = Counts(0, 0, 1, 0)
    old, new = (Scores({event_type: counts}, {}, counts) for event_type in ("Binding", "Glow"))
    rows = report.build_score_rows(RoundResult("graph-1", "", 4, 1, {"events": (old, new)}))
    assert [row["Type"] for row in rows] == ["All events", "Glow", "Binding"]
