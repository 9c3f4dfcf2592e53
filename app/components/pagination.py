"""Pagination of a long list."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st


@contextmanager
def paginate_items[T](items: Sequence[T], page_size: int) -> Iterator[Sequence[T]]:
    """Yield the items of the selected page. The content of the `with` block is above the page selector."""
    container = st.container()
    page_count = math.ceil(len(items) / page_size)
    page_number = st.pagination(page_count) if page_count > 1 else 1
    with container:
        yield items[(page_number - 1) * page_size : page_number * page_size]
