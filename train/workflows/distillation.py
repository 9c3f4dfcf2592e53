"""Distillation: labels text with one model or ensemble, as training data for another model."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import tee

from eventnest.core.documents.document import Document, Event
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.event_tree import build_event_trees
from eventnest.core.engines.restoration import restore_events
from eventnest.core.errors import ValidationError
from eventnest.core.pipeline import Engine


def generate_labels(
    engine: Engine, documents: Iterable[Document], kept_types: Collection[str] = ()
) -> Iterator[Document]:
    """Yield `documents` with predicted events. For `kept_types`, their input events are used instead."""
    if unknown_types := set(kept_types) - engine.schema.events.keys():
        raise ValidationError(f"the schema of {engine.name} has no event type {min(unknown_types)}")
    sources, inputs = tee(map(engine.schema.resolve_aliases, documents))
    for source, prediction in zip(sources, engine.pipe(inputs), strict=True):
        replaced_ids = (event.id for event in prediction.events if event.type in kept_types)
        predicted_trees = build_event_trees(prediction.drop_annotations(replaced_ids))
        kept_trees = build_event_trees(_select_valid_events(source, engine.schema, kept_types))
        trees = [*predicted_trees.values(), *kept_trees.values()]
        yield restore_events(prediction.strip_events(), trees, engine.schema)


def _select_valid_events(document: Document, schema: Schema, types: Collection[str]) -> Document:
    """Drop the arguments that `schema` forbids, then the events that are invalid or not of `types`."""

    def drop_invalid_arguments(event: Event) -> Event:
        arguments = tuple(
            argument
            for argument in event.arguments
            if not schema.find_violations(event.type, [(argument.base_role, document[argument.target].type)])
        )
        return replace(event, arguments=arguments)

    annotations = tuple(
        drop_invalid_arguments(annotation) if isinstance(annotation, Event) else annotation
        for annotation in document.annotations
    )
    trimmed = replace(document, annotations=annotations)
    return trimmed.drop_annotations(
        event.id
        for event in trimmed.events
        if event.type not in types or not schema.allows_event(trimmed, event)
    )
