"""Error messages on a page."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from eventnest.core.errors import EventnestError

_MAX_ERRORS_WITHOUT_SCROLLING = 8


def show_errors(heading: str, *errors: EventnestError | str) -> None:
    """Show `errors` as plain text: they may quote users' input, which st.error would render as Markdown."""
    st.error(heading)
    with st.container(border=True, height=240 if len(errors) > _MAX_ERRORS_WITHOUT_SCROLLING else "content"):
        st.text("\n".join(map(str, errors)))


@contextmanager
def defer_error(state_key: str) -> Iterator[None]:
    """Catch an error for `show_deferred_error`, since a callback or a dialog cannot write to the page."""
    try:
        yield
    except EventnestError as error:
        st.session_state[state_key] = str(error)


def show_deferred_error(state_key: str) -> None:
    if message := st.session_state.pop(state_key, None):
        show_errors("Nothing was changed.", message)
