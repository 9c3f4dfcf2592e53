"""The F1 of gold events after linearization and restoration: the generative engine's upper bound.

scripts/benchmark round_trip CORPUS
"""

import sys

import eventnest
from eventnest.core.engines.registry import load_model
from eventnest.core.evaluation.event_metrics import compute_scores
from eventnest.train.tasks.generative.curriculum import build_curriculum

if __name__ == "__main__":
    curriculum = build_curriculum(eventnest.read(sys.argv[1]), load_model("generative").task_module)
    for task in "123":
        print(f"Task {task}: F1 {compute_scores(curriculum.round_trip, task).total.f1:.1f}")
    for reason, count in curriculum.dropped_event_counts.most_common():
        print(f"{count}: the event {reason}")
