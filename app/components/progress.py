"""A progress bar that counts documents."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st


@contextmanager
def show_progress_bar(label: str, total_count: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar by a count. The bar is removed when the block exits."""
    placeholder, completed_count = st.empty(), 0

    def advance_bar(count: int) -> None:
        nonlocal completed_count
        completed_count += count
        fraction = min(completed_count / max(total_count, 1), 1)
        placeholder.progress(fraction, f"{label}: {completed_count:,} of {total_count:,}")

    advance_bar(0)
    try:
        yield advance_bar
    finally:
        placeholder.empty()
