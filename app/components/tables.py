"""Tables of evaluation scores."""

import streamlit as st

from eventnest.core.evaluation.event_metrics import Scores
from eventnest.core.plural import format_count

PERCENT_COLUMN = st.column_config.NumberColumn(format="%.1f")


def show_scores(scores: Scores) -> None:
    rows = [
        {
            "Type": event_type,
            "Gold": counts.gold,
            "Predicted": counts.predicted,
            "Precision": counts.precision,
            "Recall": counts.recall,
            "F1": counts.f1,
        }
        for event_type, counts in [("All", scores.total), *scores.by_type.items()]
    ]
    with st.container(horizontal=True):
        for metric in ("F1", "Precision", "Recall"):
            st.metric(metric, f"{rows[0][metric]:.1f}")
    column_config = dict.fromkeys(("Precision", "Recall", "F1"), PERCENT_COLUMN)
    st.dataframe(rows, column_config=column_config, hide_index=True, height="content")
    if scores.ignored_counts:
        ignored = format_count(sum(scores.ignored_counts.values()), "prediction")
        st.caption(f"Not counted, as in the GENIA evaluator: {ignored} of types that the gold never uses.")
