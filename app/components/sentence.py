"""A read-only rendering of one sentence with its events."""

import streamlit as st

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.rendering.page import render_page


def show_sentence(document: Document, schema: Schema, sentence: Span, heading: str = "") -> None:
    outside_ids = (
        mention.id for mention in document.mentions.values() if not sentence.contains_span(mention.span)
    )
    color_scheme = st.context.theme.type or "light"
    st.iframe(render_page(document.drop_annotations(outside_ids), schema, [sentence], heading, color_scheme))
