"""A form for stored settings that other tabs and users may change too."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, NoReturn

import streamlit as st

from eventnest.app.components.errors import show_errors
from eventnest.core.errors import EventnestError


class _Submission(NamedTuple):
    """The result of a submission, kept for the next run. `error` is None on success."""

    error: str | None
    unsaved_names: frozenset[str] = frozenset()


class SettingsForm:
    """Saves only the edited fields, and reports a conflict if one of them has changed in `stored`.

    Create each widget with `key=get_key(name)` and the default `get_default(name)`. Streamlit identifies
    a widget without a key by its default, so it drops the first input after each change of that value.

    The baseline, which is the values that the form was filled with, is a hidden field. The browser submits
    it with the form, so it survives a server restart.
    """

    def __init__(self, key: str, stored: Mapping[str, str]) -> None:
        self._key, self._stored = key, dict(stored)
        self._baseline_key = f"baseline {key}"
        self._submission_key = f"submission {key}"
        self._assigned_names: set[str] = set()

    def get_key(self, name: str) -> str:
        return f"field {self._key} {name}"

    def get_default(self, name: str) -> str:
        """Empty if this run has assigned the widget's state, since Streamlit warns about having both."""
        return "" if name in self._assigned_names else self._stored[name]

    def is_outdated(self, name: str) -> bool:
        return self._get_baseline()[name] != self._stored[name]

    @contextmanager
    def show_form(self) -> Iterator[None]:
        """Create the form around the widgets of the `with` block, and show the last submission's result."""
        submission: _Submission | None = st.session_state.pop(self._submission_key, None)
        if submission:
            self._refresh_fields(submission.unsaved_names)
        with st.form(self._key, border=False):
            st.text_input("Baseline", "" if submission else json.dumps(self._stored), key=self._baseline_key)
            yield
        if submission and submission.error:
            show_errors("Nothing was changed.", submission.error)
            st.toast("Not saved. The reason is below the form.")
        elif submission:
            st.toast("Saved")

    def save_edits(self, write_edits: Callable[[dict[str, str]], None]) -> NoReturn:
        """Call `write_edits` with the edited fields by name, then rerun.

        `write_edits` must check, in the same transaction, that the values in `stored` are still current.
        """
        edits = self._get_edits()
        if conflicts := [
            name for name in edits if self.is_outdated(name) and edits[name] != self._stored[name]
        ]:
            self.report_conflict(
                "This was changed in another tab or by another user.",
                *(f"{name} is now: {self._stored[name] or '(empty)'}" for name in conflicts),
            )
        try:
            write_edits(edits)
        except EventnestError as error:
            self._finish_submission(_Submission(str(error), frozenset(edits)))
        self._finish_submission(_Submission(None))

    def report_conflict(self, *message_lines: str) -> NoReturn:
        """Rerun with an error. The user's input stays in the form, and the next submission saves it."""
        message = "\n".join([*message_lines, "Submit again to replace it with your version."])
        self._finish_submission(_Submission(message, frozenset(self._get_edits())))

    def _finish_submission(self, submission: _Submission) -> NoReturn:
        st.session_state[self._submission_key] = submission
        st.rerun()

    def _get_baseline(self) -> dict[str, str]:
        baseline: dict[str, str] = json.loads(st.session_state[self._baseline_key])
        return self._stored | baseline

    def _get_edits(self) -> dict[str, str]:
        baseline = self._get_baseline()
        values = {name: st.session_state.get(self.get_key(name)) for name in self._stored}
        return {
            name: value.strip()
            for name, value in values.items()
            if value is not None and value.strip() != baseline[name]
        }

    def _refresh_fields(self, unsaved_names: frozenset[str]) -> None:
        """A field that has the stored value is not assigned, since the user may be typing in it again."""
        for name, value in self._stored.items():
            key = self.get_key(name)
            if name not in unsaved_names and st.session_state.get(key, value) != value:
                st.session_state[key] = value
                self._assigned_names.add(name)
        st.session_state[self._baseline_key] = json.dumps(self._stored)
