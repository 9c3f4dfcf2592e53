"""The Adjudicate page: settling the differences between curators' versions, and their agreement scores."""

from collections.abc import Collection

import streamlit as st

from eventnest.app.components.debounce import accept_click
from eventnest.app.components.errors import show_errors
from eventnest.app.components.progress import show_progress_bar
from eventnest.app.components.sentence import show_sentence
from eventnest.app.components.tables import PERCENT_COLUMN
from eventnest.app.state import authentication, session
from eventnest.core.curation.teams.adjudication import (
    Settlement,
    has_pending_sentences,
    list_pending_adjudications,
    merge_all_agreed_sentences,
    resolve_dispute,
    undo_settlement,
)
from eventnest.core.curation.teams.agreement import compute_agreement
from eventnest.core.curation.teams.version_comparison import PROJECT_VERSION, VersionComparison
from eventnest.core.errors import EventnestError
from eventnest.core.plural import format_count


def show_differences() -> None:
    document_ids = list_pending_adjudications(project)
    if not document_ids:
        st.success("Nothing is waiting to be settled.")
        show_last_result()
        return
    comparison = VersionComparison.load(project, show_document_toolbar(document_ids))
    counts = comparison.count_sentences()
    st.caption(
        f"Sentences: {counts.pending:,} to settle, {counts.agreed:,} agreed, "
        f"{counts.settled:,} settled, {counts.unfinished:,} not finished by everybody."
    )
    show_last_result()
    visible_indexes = comparison.list_visible_sentences(project.user.name)
    if hidden_count := counts.pending - len(visible_indexes):
        st.info(
            "Hidden until you finish them in your assigned version: "
            f"{format_count(hidden_count, 'sentence')}. Another lead can settle them."
        )
    if visible_indexes:
        show_dispute(comparison, visible_indexes[0])


def show_document_toolbar(document_ids: list[int]) -> int:
    """Return the ID of the selected document. The default is the first with a sentence to settle."""
    names = project.list_documents()
    default_id = next(
        (document_id for document_id in document_ids if has_pending_sentences(project, document_id)),
        document_ids[0],
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        selected_id = st.selectbox(
            "Document",
            document_ids,
            document_ids.index(default_id),
            format_func=names.__getitem__,
            key=f"document {default_id}",
        )
        if st.button("Open in the editor"):
            session.select_project(project.id)
            session.open_document(selected_id)
        if st.button(
            "Merge all that is agreed",
            f"merge {project.id}",
            help="Sentences that everybody has finished identically, in every document.",
        ):
            results.pop("settlement", None)
            with show_progress_bar("Merging", len(document_ids)) as on_progress:
                merge_all_agreed_sentences(project, document_ids, on_progress)
            st.rerun()
    return selected_id


def show_last_result() -> None:
    if "settlement" in results:
        settlement, document_name = results["settlement"]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Undo", f"undo {settlement.action_id}", on_click=handle_undo, args=(settlement,))
            st.text(f"Settled sentence {settlement.sentence_index + 1} of {document_name}.")
    if error := results.pop("error", None):
        show_errors(*error)


def show_dispute(comparison: VersionComparison, sentence_index: int) -> None:
    sentence = comparison.project_review.sentences[sentence_index]
    sentence_key = f"{comparison.project_review.record.id} {sentence_index}"
    st.text(describe_pending_sentence(comparison, sentence_index))
    for index, name in enumerate(comparison.get_version_names(sentence_index)):
        with st.container(border=True, key=f"version-{index}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                suffix = " (closed)" if name in comparison.closed_curators else ""
                st.text(format_version_name(name) + suffix, width="stretch")
                st.button(
                    "Take this version",
                    f"take {sentence_key} {name}",
                    on_click=handle_settle,
                    args=(comparison, sentence_index, comparison.get_version_keys(sentence_index, name)),
                )
            show_sentence(comparison.reviews[name].document, project.schema, sentence)
    if not (differences := comparison.pending[sentence_index]):
        return
    with st.form(f"differences {sentence_key}", border=False):
        st.caption("Or tick the differences to keep. What they agree on is kept in any case.")
        for index, difference in enumerate(differences):
            with st.container(horizontal=True, vertical_alignment="center", key=f"difference-{index}"):
                key = get_checkbox_key(comparison, difference.key)
                st.checkbox(f"Keep difference {index + 1}", key=key, label_visibility="collapsed")
                st.text(comparison.describe_difference(difference), width="stretch")
                st.text(", ".join(map(format_version_name, difference.version_names)))
        st.form_submit_button(
            "Settle the sentence", type="primary", on_click=handle_settle, args=(comparison, sentence_index)
        )


def describe_pending_sentence(comparison: VersionComparison, sentence_index: int) -> str:
    subject = f"Sentence {sentence_index + 1}"
    if curators := comparison.revisions.get(sentence_index):
        return (
            f"{subject} was changed by {' and '.join(curators)} after it was settled. "
            "The project's version is gold until you take another."
        )
    if sentence_index in comparison.project_review.reopened:
        return f"{subject} was reopened by a lead."
    if sentence_index in comparison.conflicts:
        return f"{subject} conflicts with a lead's decisions in the project's version."
    return f"{subject} differs between curators."


def format_version_name(name: str) -> str:
    return "The project's version" if name == PROJECT_VERSION else name


def get_checkbox_key(comparison: VersionComparison, difference_key: str) -> str:
    return f"keep {comparison.project_review.record.id} {difference_key}"


@authentication.guard_request
def handle_settle(
    comparison: VersionComparison, sentence_index: int, kept_keys: Collection[str] | None = None
) -> None:
    """Keep the differences in `kept_keys`, or by default the checked ones.

    This is a callback, so `comparison` has the versions that were displayed, not those of the next run.
    """
    if kept_keys is None:
        kept_keys = [
            difference.key
            for difference in comparison.pending[sentence_index]
            if st.session_state.get(get_checkbox_key(comparison, difference.key))
        ]
    if not accept_click():
        return
    try:
        settlement = resolve_dispute(project, comparison, sentence_index, kept_keys)
        results["settlement"] = settlement, comparison.project_review.record.original.name
    except EventnestError as error:
        results["error"] = "The sentence was not settled.", str(error)


@authentication.guard_request
def handle_undo(settlement: Settlement) -> None:
    if results.pop("settlement", None):
        try:
            undo_settlement(project, settlement)
        except EventnestError as error:
            results["error"] = "Nothing was undone.", str(error)


def show_agreement() -> None:
    agreement_by_pair = compute_agreement(project)
    if not agreement_by_pair:
        st.info("No sentence has been finished by two people yet.")
        return
    st.caption("F1 of one person's events against the other's, as for GENIA's Task 1, before adjudication.")
    for (first_email, second_email), agreement in agreement_by_pair.items():
        st.text(
            f"{first_email} and {second_email}: F1 {agreement.total.f1:.1f} "
            f"over {format_count(agreement.sentence_count, 'sentence')}"
        )
        rows = [
            {
                "Type": event_type,
                "The first has": counts.gold,
                "The second has": counts.predicted,
                "Both": counts.gold_matched,
                "F1": counts.f1,
            }
            for event_type, counts in sorted(agreement.by_type.items())
        ]
        st.dataframe(rows, column_config={"F1": PERCENT_COLUMN}, hide_index=True, height="content")


project = session.get_unscoped_project()
# A later click can interrupt the script at any access to st.session_state, but not at one to this dict.
results = st.session_state.setdefault(f"adjudication results {project.id}", {})
with st.container(key="narrow"):
    st.subheader("Adjudicate", anchor=False)
    views = {"Differences": show_differences, "Agreement": show_agreement}
    view_name = st.segmented_control(
        "View", list(views), default="Differences", required=True, label_visibility="collapsed"
    )
    views[view_name]()
