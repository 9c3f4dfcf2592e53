"""The dialog that deletes a document."""

import streamlit as st

from eventnest.app.state import authentication
from eventnest.core.curation.project import Project


@st.dialog("Delete this document?")
@authentication.guard_request
def confirm_document_deletion(project: Project, document_id: int) -> None:
    st.text(project.review(document_id).document.name)
    st.write("Its text, suggestions and everybody's decisions on it are deleted. This cannot be undone.")
    if st.button("Delete for good", type="primary"):
        project.remove_document(document_id)
        st.rerun()
