"""The Curate page: the editor, and a footer with the open document's storage location and downloads."""

import streamlit as st

from eventnest.app.components.deletion_dialog import confirm_document_deletion
from eventnest.app.components.downloads import show_download_dialog
from eventnest.app.components.editor import show_editor
from eventnest.app.state import session
from eventnest.core.curation.teams.assignment import list_assignees

project = session.get_current_project()
document_id = session.get_current_document_id()
if document_id is None and project.scope.curator:
    st.info("No document of this project is assigned to you yet.")
    st.stop()
if document_id is None:
    st.info("This project has no documents yet.")
    st.page_link(session.DOCUMENTS_PAGE, label="Add documents", icon=":material/upload:")
    st.stop()

show_editor()

with st.container(key="editor-footer", horizontal=True, vertical_alignment="center"):
    caption = f"{project.settings.name}, saved in {session.describe_storage_location(project)}"
    if project.scope.curator:
        caption += f". This is the version of {project.scope.curator}."
    elif assignees := list_assignees(project, document_id):
        caption += f". What you finish here overrides the work of {' and '.join(assignees)}."
    st.text(caption, width="stretch")
    if not project.scope.curator and st.button("Delete…", type="tertiary"):
        confirm_document_deletion(project, document_id)
    if st.button("Download…", icon=":material/download:"):
        show_download_dialog(project, document_id)
