"""The Evaluate page: a model's scores on gold documents, and its errors."""

from typing import NamedTuple

import streamlit as st

from eventnest.app.components.errors import show_errors
from eventnest.app.components.pagination import paginate_items
from eventnest.app.components.progress import show_progress_bar
from eventnest.app.components.rows import Row, select_row
from eventnest.app.components.sentence import show_sentence
from eventnest.app.components.tables import show_scores
from eventnest.app.state import authentication, session
from eventnest.core.curation.model_cache import get_pipeline
from eventnest.core.engines.inspection import list_bundled_event_models
from eventnest.core.errors import EventnestError
from eventnest.core.jobs.error_analysis import ErrorAnalysis, PredictionError, analyze_errors
from eventnest.core.plural import format_count
from eventnest.train.workflows.evaluation_set import (
    EvaluationSet,
    format_model_name,
    select_corpus_gold,
    select_project_gold,
)

PAGE_SIZE = 25
MAX_EVIDENCE_LENGTH = 600
PROJECT_SOURCE, UPLOAD_SOURCE = "This project's finished text", "Gold files"


class Evaluation(NamedTuple):
    model: str
    evaluation_set: EvaluationSet
    analysis: ErrorAnalysis


def show_evaluation_form(state_key: str) -> None:
    """Store the `Evaluation` of a click on Compare in the session state, under `state_key`."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        models = list(dict.fromkeys([project.settings.model, *list_bundled_event_models()]))
        model = st.selectbox("Model", models, format_func=format_model_name, width=320)
        source = st.segmented_control(
            "Against", [PROJECT_SOURCE, UPLOAD_SOURCE], default=PROJECT_SOURCE, required=True
        )
    files = None
    if source == UPLOAD_SOURCE:
        files = st.file_uploader("Annotated documents, or an archive of them", accept_multiple_files=True)
    if not st.button("Compare", type="primary"):
        return
    st.session_state.pop(state_key, None)
    try:
        if files is None:
            evaluation_set = select_project_gold(project, model)
        else:
            evaluation_set = select_corpus_gold([(file.name, file.getvalue()) for file in files], model)
        with show_progress_bar("The model is reading", len(evaluation_set.documents)) as on_progress:
            analysis = analyze_errors(get_pipeline(model), evaluation_set.documents, on_progress)
    except EventnestError as error:
        show_errors("Nothing was compared.", error)
    else:
        st.session_state[state_key] = Evaluation(model, evaluation_set, analysis)


def show_summary(evaluation: Evaluation) -> None:
    model, evaluation_set, analysis = evaluation
    documents = format_count(len(evaluation_set.documents), "document")
    heading = f"{format_model_name(model)}, on {documents}, with their proteins given"
    st.text("\n".join([heading, *evaluation_set.notes]))
    if evaluation_set.document_ids:
        st.caption("Text that was finished from this model's suggestions inflates its scores.")
    show_scores(analysis.scores)


def show_error_list(evaluation: Evaluation) -> None:
    analysis, document_ids = evaluation.analysis, evaluation.evaluation_set.document_ids
    with st.container(horizontal=True, vertical_alignment="bottom"):
        event_types = st.multiselect(
            "Errors of type", sorted({error.type for error in analysis.errors}), placeholder="All"
        )
        kind = st.segmented_control("Kind", ["All", "Missed", "Wrong"], default="All", required=True)
    errors = [
        error
        for error in analysis.errors
        if (not event_types or error.type in event_types) and kind in ("All", get_error_kind(error))
    ]
    hint = " Click one to see it beside the gold." if errors else ""
    st.caption(f"{format_count(len(errors), 'error')}.{hint}")
    with paginate_items(errors, PAGE_SIZE) as page_errors:
        selection = select_row([build_error_row(analysis, error) for error in page_errors], "errors")
    for error in page_errors:
        if selection == (error.document_index, get_error_key(error)):
            show_error_dialog(analysis, error, document_ids[error.document_index] if document_ids else None)


def get_error_kind(error: PredictionError) -> str:
    return "Missed" if error.is_false_negative else "Wrong"


def get_error_key(error: PredictionError) -> str:
    """A gold event and a predicted event can have the same ID."""
    return f"{get_error_kind(error)} {error.event_id}"


def build_error_row(analysis: ErrorAnalysis, error: PredictionError) -> Row:
    document = analysis.gold_documents[error.document_index]
    note = "missed" if error.is_false_negative else f"wrong · {error.score or 0:.0%}"
    evidence = document.text[slice(*error.sentence)][:MAX_EVIDENCE_LENGTH]
    title = error.description
    return Row(error.document_index, title, f"{document.name} · {note}", evidence, get_error_key(error))


@st.dialog("Gold, and the model's prediction", width="large")
@authentication.guard_request
def show_error_dialog(analysis: ErrorAnalysis, error: PredictionError, document_id: int | None) -> None:
    st.text(f"{get_error_kind(error)}: {error.description}")
    for heading, documents in (("Gold", analysis.gold_documents), ("The model", analysis.predictions)):
        show_sentence(documents[error.document_index], project.schema, error.sentence, heading)
    if document_id is not None and st.button("Open in the editor"):
        session.select_project(project.id)
        session.open_document(document_id, error.event_id if error.is_false_negative else "")


project = session.get_unscoped_project()
evaluation_key = f"evaluation {project.id}"
with st.container(key="narrow"):
    st.subheader("Evaluate a model", anchor=False)
    show_evaluation_form(evaluation_key)
    if last_evaluation := st.session_state.get(evaluation_key):
        show_summary(last_evaluation)
        show_error_list(last_evaluation)
