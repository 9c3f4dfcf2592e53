"""Debouncing of buttons whose action puts another button at the same screen position."""

import time

import streamlit as st

_DEBOUNCE_SECONDS = 1.0
_STATE_KEY = "debounce deadline"


def accept_click() -> bool:
    """Return whether to act on a click. It is False for the second half of a double click."""
    if time.monotonic() < st.session_state.get(_STATE_KEY, 0):
        st.toast("The second click was ignored.")
        return False
    st.session_state[_STATE_KEY] = float("inf")
    return True


def start_debounce_interval() -> None:
    """Call at the end of a page. The interval starts when the result of a click is rendered."""
    if st.session_state.get(_STATE_KEY) == float("inf"):
        st.session_state[_STATE_KEY] = time.monotonic() + _DEBOUNCE_SECONDS
