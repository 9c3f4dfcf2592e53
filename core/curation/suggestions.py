"""Prediction on stale sentences, and conversion of a model's output into suggestion runs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from eventnest.core.documents.conventions import is_core_role
from eventnest.core.documents.document import Annotation, Attribute, Document, Mention, remap_references
from eventnest.core.documents.keys import build_annotation_key
from eventnest.core.documents.nesting import sort_topologically
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.calibration import MIN_NEAR_MISS_SCORE
from eventnest.core.pipeline import Engine
from eventnest.core.review.record import SuggestionRun
from eventnest.core.review.state import Review


def predict_entities(reviews: Sequence[Review], engine: Engine) -> list[tuple[Review, Document]]:
    """Run the tagger on the `reviews` that need it. Return those that it tagged, each with its prediction."""
    untagged = [review for review in reviews if review.needs_entity_tagging]
    predictions = engine.tag_entities([review.record.original for review in untagged])
    return [
        (review, prediction)
        for review, prediction in zip(untagged, predictions, strict=True)
        if prediction is not review.record.original
    ]


def build_entity_run(current: Review, prediction: Document, engine: Engine, schema: Schema) -> SuggestionRun:
    """Convert the entities of `prediction`, with IDs that are unused in `current`.

    `current` may have changed during tagging. Entities that overlap an existing one, or are in a finished
    sentence, are dropped.
    """
    id_allocator = current.create_id_allocator()
    existing_spans = [
        entity.span
        for entity in current.full_document.given_entities
        if entity.type in engine.schema.given_entity_types
    ]
    entities = tuple(
        replace(entity, id=id_allocator.allocate("T"))
        for entity in prediction.given_entities
        if entity.id not in current.imported
        and entity.type in schema.given_entity_types
        and current.get_sentence_index_at(entity.span.start) not in current.finished
        and not any(map(entity.span.overlaps, existing_spans))
    )
    return SuggestionRun(engine.name, 0.0, {}, entities)


def predict_stale_sentences(reviews: Sequence[Review], engine: Engine) -> Iterator[Document]:
    """Yield a prediction for each of `reviews`, including near misses."""
    return engine.pipe(map(_build_model_input, reviews), min(MIN_NEAR_MISS_SCORE, engine.threshold))


def _build_model_input(review: Review) -> Document:
    """Return the whole text, with only the entities of stale sentences."""
    stale_indices = set(review.stale_sentences)
    entities = tuple(
        entity
        for entity in review.document.given_entities
        if review.get_sentence_index_at(entity.span.start) in stale_indices
    )
    return Document(review.document.name, review.text, entities, has_complete_entities=True)


def build_suggestion_run(
    snapshot: Review, current: Review, prediction: Document, engine: Engine, schema: Schema
) -> SuggestionRun:
    """Convert `prediction`, which was computed from `snapshot`, with IDs that are unused in `current`.

    Events outside the stale sentences, and events that violate `schema`, are dropped. An annotation that
    was suggested or decided before keeps its ID, so that a rejected event is not suggested again.
    """
    stale_indices = set(snapshot.stale_sentences)
    prediction = prediction.drop_annotations(
        event.id
        for event in prediction.events
        if schema.find_violations(event.type, prediction.get_argument_types(event))
        or snapshot.get_sentence_index_at(prediction.anchor(event.id).span.start) not in stale_indices
    )
    annotations = _assign_ids(prediction, current, stale_indices, schema)
    fingerprints = {index: snapshot.fingerprints[index] for index in snapshot.stale_sentences}
    return SuggestionRun(engine.name, engine.threshold, fingerprints, annotations)


def _assign_ids(
    prediction: Document, review: Review, stale_indices: set[int], schema: Schema
) -> tuple[Annotation, ...]:
    """Return the predicted mentions, events and flags with the IDs that they get in `review`."""
    existing = [
        *review.imported.values(),
        *review.suggested.values(),
        *(decision.annotation for decision in review.decisions.values()),
    ]
    existing_ids = {build_annotation_key(a): a.id for a in existing if not a.given}
    decided_events = [
        event
        for event in review.full_document.events
        if event.id in review.decisions and review.get_sentence_index(event.id) in stale_indices
    ]
    decided_triggers = [review.full_document.anchor(event.id) for event in decided_events]
    # A decision also covers the same event with another site or location.
    decided_ids = {build_annotation_key(event, is_core_role): event.id for event in decided_events}
    id_allocator = review.create_id_allocator()
    id_map = {entity.id: entity.id for entity in prediction.given_entities}
    mentions = [_align_trigger(m, decided_triggers) for m in prediction.mentions.values() if not m.given]
    flags = [
        attribute
        for attribute in prediction.get_annotations(Attribute)
        if attribute.type in schema.get_flags(prediction[attribute.target].type)
    ]
    annotations: dict[str, Annotation] = {}
    for predicted in (*mentions, *sort_topologically(prediction.events), *flags):
        annotation = remap_references(predicted, id_map)
        id = id_map[predicted.id] = (
            existing_ids.get(build_annotation_key(annotation))
            or decided_ids.get(build_annotation_key(annotation, is_core_role))
            or id_allocator.allocate(predicted.id[0])
        )
        annotations[id] = replace(annotation, id=id)
    return tuple(annotations.values())


def _align_trigger(mention: Mention, decided_triggers: Sequence[Mention]) -> Mention:
    """Give `mention` the span of an overlapping decided trigger of its type. Models differ in boundaries."""
    overlapping = (t for t in decided_triggers if t.type == mention.type and t.span.overlaps(mention.span))
    return replace(min(overlapping, key=lambda t: t.span != mention.span, default=mention), id=mention.id)
