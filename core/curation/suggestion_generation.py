"""Running a model on a project's documents, and storing its predictions as suggestions.

No transaction is open during a prediction, so each document is loaded again before a run is stored.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import batched

from eventnest.core.curation import suggestions
from eventnest.core.curation.project import Project
from eventnest.core.documents.schema import Schema
from eventnest.core.pipeline import Engine
from eventnest.core.review.state import Review

_BATCH_SIZE = 32


def generate_suggestions(
    project: Project, document_ids: Sequence[int], get_engine: Callable[[], Engine]
) -> Iterator[int]:
    """Predict the stale sentences of the documents, and yield the size of each completed batch.

    `get_engine` is called only if a sentence is stale, since loading a model takes seconds. If the
    project's model changes during a prediction, the result is discarded and the batch stays stale.
    """
    schema = project.schema
    for batch in batched(document_ids, _BATCH_SIZE, strict=False):
        if reviews := [review for review in map(project.review, batch) if review.stale_sentences]:
            model_reference = project.settings.model
            engine = get_engine()
            reviews = _tag_entities(project, reviews, engine, schema)
            _predict_events(project, reviews, engine, schema, model_reference)
        yield len(batch)


def _tag_entities(project: Project, reviews: list[Review], engine: Engine, schema: Schema) -> list[Review]:
    """Store a tagger run for each document that needs one, and return the updated `reviews`."""
    tagged = suggestions.predict_entities(reviews, engine)
    if not tagged:
        return reviews
    with project.database.begin_write() as transaction:
        for review, prediction in tagged:
            current = project.load_review(transaction, review.record.id)
            if current.needs_entity_tagging:
                run = suggestions.build_entity_run(current, prediction, engine, schema)
                transaction.documents.add_suggestions(review.record.id, run)
    return [project.review(review.record.id) for review in reviews]


def _predict_events(
    project: Project, reviews: list[Review], engine: Engine, schema: Schema, model_reference: str
) -> None:
    predictions = list(suggestions.predict_stale_sentences(reviews, engine))
    with project.database.begin_write() as transaction:
        if transaction.projects.get_settings(project.id).model != model_reference:
            return
        for review, prediction in zip(reviews, predictions, strict=True):
            current = project.load_review(transaction, review.record.id)
            run = suggestions.build_suggestion_run(review, current, prediction, engine, schema)
            transaction.documents.add_suggestions(review.record.id, run)
