"""The Retrain page: training the project's models on its finished text, and promoting the result."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from eventnest.app.components.downloads import show_download_button
from eventnest.app.components.errors import defer_error, show_deferred_error, show_errors
from eventnest.app.components.tables import PERCENT_COLUMN
from eventnest.app.state import authentication, session
from eventnest.core.curation.teams.adjudication import count_gold, describe_disputes
from eventnest.core.errors import EventnestError, FormatError
from eventnest.core.plural import format_count
from eventnest.train.retraining.report import build_score_rows, summarize_result
from eventnest.train.retraining.round_directory import Round, RoundState
from eventnest.train.retraining.round_files import RoundResult
from eventnest.train.retraining.rounds import RoundManager

POLL_SECONDS = 1.5
ERROR_KEY = "retrain error"


def run_action(action: Callable[[], object]) -> None:
    """Call `action` and rerun the page, or show its error."""
    try:
        action()
    except EventnestError as error:
        show_errors("Nothing was changed.", error)
    else:
        st.rerun()


def start_round() -> None:
    with st.spinner("Taking a snapshot of the finished text…"):
        manager.start_in_background()


def build_key(action_name: str, round_: Round | None = None) -> str:
    """Each project, round and action has its own key, so a click on a stale page cannot trigger another."""
    return f"{action_name} {project.id} {round_.number if round_ else ''}"


def show_unfinished_round(round_: Round) -> None:
    is_running = round_.state is RoundState.RUNNING
    if is_running:
        show_round_progress(round_)
        st.caption("You can go on curating, or close this tab.")
    else:
        heading = f"Round {round_.number} stopped before its end."
        show_errors(heading, round_.failure_message or "Its process was ended.")
    with st.container(horizontal=True):
        # A disabled button keeps its position, so that a double click does not hit the next one.
        label = "Running" if is_running else "Resume"
        is_resume_clicked = st.button(label, build_key("resume", round_), type="primary", disabled=is_running)
        is_cancel_clicked = st.button("Cancel this round", build_key("cancel", round_))
    if is_resume_clicked:
        run_action(start_round)
    if is_cancel_clicked:
        confirm_round_removal(round_)


@st.fragment(run_every=POLL_SECONDS)
@authentication.guard_request
def show_round_progress(round_: Round) -> None:
    if round_.is_canceled or round_.state is not RoundState.RUNNING:
        st.rerun()
    progress = round_.progress
    label = progress.stage
    if progress.remaining_seconds is not None:
        label += f": about {format_count(int(progress.remaining_seconds // 60) + 1, 'minute')} left"
    st.progress(progress.completed_fraction, label)
    if len(progress.losses) > 1:
        st.line_chart({"Loss": list(progress.losses)}, y_label="Loss", height=180)


def show_finished_round(round_: Round, result: RoundResult, is_newest: bool) -> None:
    is_promoted = settings.model == result.model
    title = f"Round {round_.number}" + (", in use" if is_promoted else "")
    with st.expander(title, expanded=is_newest or is_promoted):
        st.text(f"From {Path(round_.plan.model).name}. {summarize_result(result)}")
        # Above the table, which loads late and would move the buttons during a click.
        show_round_actions(round_, is_promoted)
        if is_promoted:
            st.text(f"The old model is {Path(manager.find_previous_models(round_).model).name}.")
        if rows := build_score_rows(result):
            column_config = dict.fromkeys(("Old F1", "New F1"), PERCENT_COLUMN)
            column_config["Change"] = st.column_config.NumberColumn(format="%+.1f")
            st.dataframe(rows, column_config=column_config, hide_index=True, height="content")
            st.caption(
                "Text that was finished from the old model's suggestions inflates that model's scores."
            )


def show_round_actions(round_: Round, is_promoted: bool) -> None:
    with st.container(horizontal=True, key=f"round-{round_.number}"):
        # The width is fixed, so that the second click of a double click hits the disabled button.
        st.button(
            "In use" if is_promoted else "Use the new model",
            build_key("promote", round_),
            on_click=handle_promote,
            args=(round_,),
            type="primary",
            disabled=is_promoted,
            width=180,
        )
        show_download_button(
            "The snapshot",
            round_.snapshot_path.read_bytes,
            f"snapshot-{round_.number}.zip",
            key=build_key("snapshot", round_),
        )
        if is_promoted:
            key = build_key("revert", round_)
            st.button("Go back to the old model", key, on_click=handle_revert, args=(round_,))
        elif st.button("Delete", build_key("delete", round_), type="tertiary"):
            confirm_round_removal(round_)


@authentication.guard_request
def handle_promote(round_: Round) -> None:
    """A callback runs before the page, so a later click cannot interrupt the run before it acts."""
    with defer_error(ERROR_KEY):
        manager.promote_round(round_)


@authentication.guard_request
def handle_revert(round_: Round) -> None:
    if round_.contains_model(project.settings.model):  # false on the second click of a double click
        with defer_error(ERROR_KEY):
            manager.revert_promotion(round_)


@st.dialog("Delete this round?")
@authentication.guard_request
def confirm_round_removal(round_: Round) -> None:
    if dependency := manager.find_dependency(round_):
        st.text(f"Round {round_.number} cannot be deleted: {dependency}.")
        return
    content = "models and snapshot" if round_.state is RoundState.DONE else "training progress and snapshot"
    st.text(
        f"This deletes the {content} of round {round_.number}, and cannot be undone. No annotation changes."
    )
    with st.container(horizontal=True):
        is_keep_clicked = st.button("Keep it", build_key("keep", round_))
        is_delete_clicked = st.button(
            f"Delete round {round_.number}", build_key("remove", round_), type="primary"
        )
    if is_delete_clicked:
        run_action(lambda: manager.remove_round(round_))
    if is_keep_clicked:
        st.rerun()


project = session.get_unscoped_project()
settings, manager = project.settings, RoundManager(project)
with st.container(key="narrow"):
    st.subheader("Retrain", anchor=False)
    gold_counts = count_gold(project)
    st.text(
        f"The project uses {Path(settings.model).name}. "
        f"It has {format_count(gold_counts.sentence_count, 'finished sentence')} "
        f"in {format_count(gold_counts.document_count, 'document')}."
    )
    if gold_counts.disputed:
        st.warning(describe_disputes(gold_counts.disputed))
    if unfinished_round := manager.get_unfinished_round():
        show_unfinished_round(unfinished_round)
    else:
        st.caption(
            "A fifth of the documents is held out, always the same ones. "
            "Nothing changes until you choose the new model."
        )
        if st.button(
            "Train on the finished text",
            build_key("train"),
            type="primary",
            disabled=not gold_counts.sentence_count,
        ):
            run_action(start_round)
    show_deferred_error(ERROR_KEY)
    for index, round_ in enumerate(manager.list_rounds()):
        try:
            if result := round_.result:
                show_finished_round(round_, result, is_newest=index == 0)
        except FormatError as error:
            show_errors(f"Round {round_.number} cannot be read.", error)
            if st.button("Delete", build_key("delete damaged", round_)):
                confirm_round_removal(round_)
