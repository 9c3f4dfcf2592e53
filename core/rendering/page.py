"""Renders a document as a self-contained HTML page."""

from collections.abc import Sequence
from html import escape

from jinja2 import Template

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.sentences import split_sentences
from eventnest.core.formats.schema_conf import load_built_in_schema
from eventnest.core.rendering import read_assets, read_bundle
from eventnest.core.rendering.view import build_label_settings, build_sentence_views

_TEMPLATE: Template = Template(read_assets("page.html"), autoescape=True)
_ASSETS = {"css": read_assets("arcs.css"), "script": read_bundle("page")}
_MAX_FRAME_HEIGHT = 600


def render_page(
    document: Document,
    schema: Schema,
    sentences: Sequence[Span] | None = None,
    heading: str = "",
    color_scheme: str = "light dark",
) -> str:
    """Render `sentences`, by default all of `document`. `color_scheme` is a CSS `color-scheme` value."""
    if sentences is None:
        sentences = split_sentences(document)
    data = {
        "sentences": build_sentence_views(document, sentences, schema),
        "labelSettings": build_label_settings(schema, document),
    }
    return _TEMPLATE.render(
        _ASSETS, title=document.name, heading=heading, color_scheme=color_scheme, data=data
    )


def render_notebook_frame(document: Document) -> str:
    """Return the page in a sandboxed iframe, which isolates its styles and scripts from the notebook.

    A document does not refer to a schema, so the default schema supplies the colors and descriptions.
    """
    page = render_page(document, load_built_in_schema())
    height = min(_MAX_FRAME_HEIGHT, 60 + len(document.text) // 2 + 60 * len(document.events))
    style = f"width: 100%; height: {height}px; border: 0; resize: vertical"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
