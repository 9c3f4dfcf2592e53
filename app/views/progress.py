"""The Progress page: the finished work of each curator, and the decisions on the model's suggestions."""

import streamlit as st

from eventnest.app.components.tables import PERCENT_COLUMN
from eventnest.app.state import session
from eventnest.core.curation.teams.assignment import (
    CuratorProgress,
    DecisionCounts,
    count_decisions,
    get_curator_progress,
)


def show_curator_table(progress_by_curator: list[CuratorProgress]) -> None:
    rows = [
        {
            "Version": progress.curator or "The project's",
            "Done": 100 * progress.finished_sentence_count / progress.sentence_count
            if progress.sentence_count
            else 100,
            "Documents finished": f"{progress.finished_document_count:,} of {progress.document_count:,}",
            "Sentences finished": f"{progress.finished_sentence_count:,} of {progress.sentence_count:,}",
            "Actions": progress.action_count,
            "Last active": progress.last_action_timestamp,
        }
        for progress in progress_by_curator
    ]
    column_config = {
        "Done": st.column_config.ProgressColumn(min_value=0, max_value=100, format="%.0f%%"),
        "Last active": st.column_config.DatetimeColumn(format="distance"),
    }
    st.dataframe(rows, column_config=column_config, hide_index=True, height="content", placeholder="")


def show_decision_table(counts_by_type: dict[str, DecisionCounts]) -> None:
    rows = [
        {
            "Type": event_type,
            "Accepted, %": counts.accepted_percentage,
            "Accepted": counts.accepted,
            "Corrected": counts.corrected,
            "Rejected": counts.rejected,
            "Added": counts.added,
        }
        for event_type, counts in counts_by_type.items()
    ]
    st.caption("Of the suggestions that have been decided, the percentage that was accepted unchanged.")
    st.dataframe(
        rows, column_config={"Accepted, %": PERCENT_COLUMN}, hide_index=True, height="content", placeholder=""
    )


project = session.get_unscoped_project()
with st.container(key="narrow"):
    st.subheader("Progress", anchor=False)
    if not (curator_progress := get_curator_progress(project)):
        st.info("There are no documents here yet.")
        st.stop()
    show_curator_table(curator_progress)

    st.subheader("Suggestions", anchor=False)
    if decision_counts := count_decisions(project):
        show_decision_table(decision_counts)
    else:
        st.caption("None has been decided yet.")
