"""Download buttons, and the download dialog of a document."""

from collections.abc import Callable
from io import BytesIO

import streamlit as st

from eventnest.app.state import authentication
from eventnest.core.curation.exports.exporting import build_standalone_files, export_zip
from eventnest.core.curation.project import Project
from eventnest.core.curation.teams.version_comparison import VersionComparison
from eventnest.core.formats.file_names import build_file_stem
from eventnest.core.formats.manifest import DRAFT_SUFFIX
from eventnest.core.rendering.page import render_page


def show_download_button(
    label: str,
    content: str | Callable[[], bytes],
    file_name: str,
    *,
    is_primary: bool = False,
    key: str | None = None,
) -> None:
    """`content` is text, or a function that is called when the button is clicked."""
    st.download_button(
        label,
        content,
        file_name,
        "application/octet-stream",
        key,
        on_click="ignore",
        type="primary" if is_primary else "secondary",
    )


def build_export_zip(
    project: Project, format_name: str, *, is_draft: bool, document_ids: list[int] | None = None
) -> bytes:
    stream = BytesIO()
    export_zip(project, stream, format_name, is_draft, document_ids)
    return stream.getvalue()


@st.dialog("Download this document")
@authentication.guard_request
def show_download_dialog(project: Project, document_id: int) -> None:
    review = VersionComparison.load(project, document_id).build_merged_review()
    is_draft = not review.is_finished
    stem = build_file_stem(review.document.name) + (DRAFT_SUFFIX if is_draft else "")
    if is_draft:
        st.warning(
            f"This is a **draft**: {len(review.finished)} of {len(review.sentences)} sentences are finished. "
            "It has the suggestions that you have not rejected, and *draft* in its file names."
        )
    else:
        st.success("The document is finished, so this is gold.")
    if review.has_changed_entities:
        st.caption("Its proteins were found or changed here, so the .a2 only comes with its .a1, in the zip.")
    with st.container(horizontal=True):
        show_download_button(
            "All as a zip",
            lambda: build_export_zip(project, "standoff", is_draft=is_draft, document_ids=[document_id]),
            f"{stem}.zip",
            is_primary=True,
        )
        for suffix, content in build_standalone_files(review).items():
            show_download_button(suffix, content, stem + suffix)
    heading = review.document.name + (" (draft)" if is_draft else "")
    html = render_page(review.document, project.schema, review.sentences, heading)
    show_download_button("A web page of it", html, f"{stem}.html")
