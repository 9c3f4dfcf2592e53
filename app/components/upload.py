"""The forms that import files, pasted text and PMIDs, and the reports of those imports."""

from collections.abc import Callable
from concurrent.futures import Future

import streamlit as st

from eventnest.app.components.errors import show_errors
from eventnest.app.state import authentication, session
from eventnest.app.state.workspace import get_import_jobs, get_suggestion_worker
from eventnest.core.curation.access import Permission
from eventnest.core.curation.import_jobs import ImportReport, ImportState
from eventnest.core.curation.project import Project
from eventnest.core.errors import EventnestError
from eventnest.core.formats.pasted_text import build_text_input
from eventnest.core.formats.registry import describe_input_formats
from eventnest.core.plural import format_count

_MAX_DEMO_TEXT_LENGTH = 20_000
_POLL_SECONDS = 0.5


def show_upload_forms(project: Project) -> None:
    """Each form's key has the project's ID, so input for one project is never submitted to another."""
    st.subheader("Add documents", anchor=False)
    if project.has_permission(Permission.SERVER):
        files_tab, paste_tab, pubmed_tab = st.tabs(["Files", "Paste", "PubMed IDs"])
        with files_tab:
            _show_files_form(project)
        with paste_tab:
            _show_paste_form(project, None)
        with pubmed_tab:
            _show_pubmed_form(project)
    else:
        _show_paste_form(project, _MAX_DEMO_TEXT_LENGTH)
    with st.container():
        for index, (report_id, report) in enumerate(get_import_jobs().list_reports(project).items()):
            _show_report(project, report_id, report, is_newest=index == 0)
    get_suggestion_worker().preload(project)


def _show_files_form(project: Project) -> None:
    with st.form(f"upload {project.id}", clear_on_submit=True, border=False):
        files = st.file_uploader(
            f"Plain text, with any `.a1`, `.a2` or `.ann`; {describe_input_formats()}; "
            "or a zip or tar of them.",
            accept_multiple_files=True,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            is_submitted = st.form_submit_button("Add", type="primary")
            is_reviewed = st.checkbox("Their events are already reviewed")
    if is_submitted and files:
        inputs = [(file.name, file.getvalue()) for file in files]
        _start_import(lambda: get_import_jobs().import_files(project, inputs, is_reviewed))
    elif is_submitted:
        st.info("There are no files to add; choose some first.")


def _show_paste_form(project: Project, max_length: int | None) -> None:
    with st.form(f"paste {project.id}", border=False):
        text = st.text_area("An abstract, or any other text", height=140, max_chars=max_length)
        if not st.form_submit_button("Find events", type="primary"):
            return
    if job := _start_import(
        lambda: get_import_jobs().import_files(project, [build_text_input(text[:max_length])])
    ):
        with st.spinner("Importing…"):
            report = job.result()
        if report.first_document_id and report.new_count + report.existing_count == 1 and not report.errors:
            get_import_jobs().dismiss_complete_reports(project)
            session.open_document(report.first_document_id)


def _show_pubmed_form(project: Project) -> None:
    with st.form(f"pubmed {project.id}", border=False):
        pmid_text = st.text_area("PMIDs or PubMed links. They are sent to NCBI.", height=68)
        if st.form_submit_button("Fetch", type="primary"):
            _start_import(lambda: get_import_jobs().import_from_pubmed(project, pmid_text))


def _start_import(start_job: Callable[[], Future[ImportReport]]) -> Future[ImportReport] | None:
    try:
        return start_job()
    except EventnestError as error:
        show_errors("Nothing was added.", error)
        return None


@st.fragment(run_every=_POLL_SECONDS)
@authentication.guard_request
def _show_import_progress(project: Project, report_id: int) -> None:
    report = get_import_jobs().list_reports(project).get(report_id)
    if not report or report.state is not ImportState.RUNNING:
        st.rerun()
    st.info(f"Importing: {format_count(report.processed_count, 'document')} so far. You can leave this page.")


def _show_report(project: Project, report_id: int, report: ImportReport, is_newest: bool) -> None:
    if report.state is ImportState.RUNNING:
        _show_import_progress(project, report_id)
        return
    if report.state is ImportState.INTERRUPTED:
        st.warning(
            f"An import stopped after {format_count(report.processed_count, 'document')}. "
            "Add the same input again: the documents that are already in the project are skipped."
        )
    elif report.first_document_id:
        existing_note = f" Already there: {report.existing_count:,}." if report.existing_count else ""
        prefix = "Added" if is_newest else "An earlier import added"
        st.success(f"{prefix} {format_count(report.new_count, 'document')}.{existing_note}")
    if report.notes:
        st.text("\n".join(report.notes))
    if report.errors:
        show_errors("Some inputs were not added. Correct them and add them again.", *report.errors)
    with st.container(horizontal=True):
        document_id = report.first_document_id if is_newest else None
        if (
            document_id
            and project.has_document(document_id)
            and st.button("Start curating", f"open report {report_id}", type="primary")
        ):
            get_import_jobs().dismiss_complete_reports(project)
            session.open_document(document_id)
        if st.button("Dismiss", f"dismiss report {report_id}"):
            get_import_jobs().dismiss_report(project, report_id)
            st.rerun()
