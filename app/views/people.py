"""The People page: the users who may sign in, and their roles."""

import streamlit as st

from eventnest.app.components.debounce import accept_click
from eventnest.app.components.errors import defer_error, show_deferred_error
from eventnest.app.state import authentication, session
from eventnest.core.curation.access import add_user, list_users, set_role
from eventnest.core.curation.teams import assignment
from eventnest.core.plural import format_count

ERROR_KEY = "people error"


def show_add_user_form() -> None:
    with (
        st.form("add user", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        email = st.text_input("Email address")
        if st.form_submit_button("Add as curator", type="primary"):
            with defer_error(ERROR_KEY):
                add_user(project.database, project.user, email)


def show_user_row(index: int, email: str, is_lead: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key=f"user-{index}"):
        st.text(f"{email} · {'lead' if is_lead else 'curator'}", width="stretch")
        if email == project.user.name:
            return
        st.button(
            "Make curator" if is_lead else "Make lead",
            f"role {email}",
            on_click=handle_role_change,
            args=(email, not is_lead),
            type="tertiary",
        )
        if st.button("Remove", f"remove {email}", type="tertiary"):
            confirm_user_removal(email)


@authentication.guard_request
def handle_role_change(email: str, is_lead: bool) -> None:
    if accept_click():
        with defer_error(ERROR_KEY):
            set_role(project.database, project.user, email, is_lead)


@st.dialog("Remove this person?")
@authentication.guard_request
def confirm_user_removal(email: str) -> None:
    assigned_count, begun_count = assignment.count_assignments(project.database, email)
    st.text(f"{email} loses access to every project on this server.")
    if assigned_count:
        st.write(
            f"They have begun {begun_count:,} of {format_count(assigned_count, 'assigned document')}. "
            "Their versions are closed: the sentences that they finished still count, and Merge does not "
            "wait for the rest. Adding the person again reopens the versions."
        )
    with st.container(horizontal=True):
        if st.button("Cancel"):
            st.rerun()
        if st.button("Remove and close their versions" if assigned_count else "Remove them", type="primary"):
            with defer_error(ERROR_KEY):
                set_role(project.database, project.user, email, None)
            st.rerun()


project = session.get_unscoped_project()
with st.container(key="narrow"):
    st.subheader("People", anchor=False)
    st.caption(
        "A curator works on the documents assigned to them. A lead can do everything, in every project."
    )
    show_add_user_form()
    show_deferred_error(ERROR_KEY)
    for index, (email, is_lead) in enumerate(list_users(project.database).items()):
        show_user_row(index, email, is_lead)
