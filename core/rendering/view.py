"""Converts a document to the JSON that the rendering scripts take.

Offsets are code points in the document's text. Keys are camelCase, because JavaScript reads them.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any
from zlib import crc32

from eventnest.core.documents.document import (
    Attribute,
    Document,
    Equiv,
    Event,
    Mention,
    Relation,
    Span,
    UnknownAnnotation,
)
from eventnest.core.documents.polarity import FLAG_QUALIFIERS
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.sentences import find_sentence_index
from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.formats.standoff import format_line

type View = dict[str, Any]

_ENTITY_COLORS = ("#4c8fe0", "#8a94a6", "#7fa89a", "#b59a6a", "#a58bc4", "#5fb0c9")
_EVENT_COLORS = (
    *("#d9a514", "#e58a3a", "#a9744f", "#21b0b0", "#a06be0", "#e062b0"),
    *("#7d82e8", "#35a85b", "#e5534b", "#9aab2c", "#c77f9e", "#3f9fb5", "#b08968"),
)


def build_label_settings(schema: Schema, document: Document) -> View:
    """Return the options of `renderSentence` in arcs.js that are the same for every sentence."""
    return {"typeStyles": build_type_styles(schema, document), "flagQualifiers": [*FLAG_QUALIFIERS.items()]}


def build_type_styles(schema: Schema, document: Document | None = None) -> dict[str, View]:
    """Return a color and a label for each type in `schema` or `document`.

    The label is an abbreviation, unless another type has the same one.
    """
    colors = dict(zip(schema.entities, cycle(_ENTITY_COLORS))) | dict(
        zip(schema.events, cycle(_EVENT_COLORS))
    )
    for annotation in (*document.mentions.values(), *document.events) if document else ():
        colors.setdefault(
            annotation.type, _EVENT_COLORS[crc32(annotation.type.encode()) % len(_EVENT_COLORS)]
        )
    abbreviations = {type: _abbreviate_type(type) for type in colors}
    counts = Counter(abbreviations.values())
    return {
        type: {"color": colors[type], "label": label if counts[label] == 1 else type.replace("_", " ")}
        for type, label in abbreviations.items()
    }


def _abbreviate_type(type: str) -> str:
    words = type.replace("_", " ").split()
    if len(words) > 1:
        return " ".join(word if len(word) <= 4 else word[:3] for word in words)
    return type if len(type) <= 8 else f"{type[:7]}."


def build_sentence_views(document: Document, sentences: Sequence[Span], schema: Schema) -> list[View]:
    """Return one view per span in `sentences`.

    A mention is in the sentence where it starts, an event in that of its trigger, and a relation in that of
    its first argument.
    """
    views: list[View] = [
        {"start": start, "text": document.text[start:end], "mentions": [], "events": [], "relations": []}
        for start, end in sentences
    ]
    if not views:
        return views

    def find_view(id: str) -> View:
        return views[find_sentence_index(sentences, document.anchor(id).span.start)]

    for mention in sorted(document.mentions.values(), key=lambda mention: mention.span):
        find_view(mention.id)["mentions"].append(_build_mention_view(document, mention))
    descriptions = verbalize_events(document, schema)
    for event in sorted(document.events, key=lambda event: document.anchor(event.id).span):
        find_view(event.id)["events"].append(_build_event_view(document, event, descriptions[event.id]))
    for relation in document.get_annotations(Relation):
        argument_ids = [id for id in relation.references if isinstance(document[id], Mention | Event)]
        if len(argument_ids) > 1:
            find_view(argument_ids[0])["relations"].append(
                {"type": relation.type, "argumentIds": argument_ids}
            )
    return views


def index_annotation_views(sentence_views: Iterable[View]) -> dict[str, View]:
    """Return the mention and event views of `sentence_views` by ID."""
    return {
        view["id"]: view
        for sentence in sentence_views
        for view in (*sentence["mentions"], *sentence["events"])
    }


def list_unrendered_lines(document: Document) -> list[str]:
    """Return the standoff lines of the annotations whose kind is unknown."""
    return [format_line(annotation) for annotation in document.get_annotations(UnknownAnnotation)]


def _build_mention_view(document: Document, mention: Mention) -> View:
    equivs = (referrer for referrer in document.get_referrers(mention.id) if isinstance(referrer, Equiv))
    return _build_annotation_view(
        document,
        mention,
        {
            "fragments": mention.fragments,
            "text": mention.text,
            "isGiven": mention.given,
            "reference": document.get_reference_value(mention.id),
            "equivalentIds": [id for equiv in equivs for id in equiv.members if id != mention.id],
        },
    )


def _build_event_view(document: Document, event: Event, description: str) -> View:
    arguments = [
        {
            "role": argument.role,
            "baseRole": argument.base_role,
            "groupNumber": argument.number,
            "target": argument.target,
        }
        for argument in event.arguments
    ]
    optional_fields = {"trigger": event.trigger, "description": description, "dissent": event.dissent}
    required_fields = {"arguments": arguments, "flags": document.flags(event.id), "score": event.score}
    return _build_annotation_view(document, event, optional_fields) | required_fields


def _build_annotation_view(document: Document, annotation: Mention | Event, fields: View) -> View:
    """Empty `fields` are omitted, because a long paper has thousands of annotations."""
    note = document.get_note(annotation.id)
    # An event's attributes without a value are its flags, which have their own key.
    attributes = [
        f"{referrer.type} {referrer.value}".strip()
        for referrer in document.get_referrers(annotation.id)
        if type(referrer) is Attribute and (referrer.value or isinstance(annotation, Mention))
    ]
    fields = fields | {"note": note and note.tail, "attributes": attributes}
    return {"id": annotation.id, "type": annotation.type} | {
        key: value for key, value in fields.items() if value
    }
