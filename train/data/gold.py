"""Selection of the documents that are gold for a model: no drafts, predictions or unannotated text."""

from collections.abc import Callable, Sequence

from eventnest.core.documents.document import Document
from eventnest.core.engines.base import Model
from eventnest.core.formats import manifest
from eventnest.core.plural import format_count
from eventnest.train.data.training_data import InsufficientDataError


def select_gold(
    documents: Sequence[Document], model: Model, log_message: Callable[[str], None]
) -> list[Document]:
    """Return the `documents` with finished annotations of the kind that `model` predicts."""
    finished = [document for document in documents if document.finished != ()]
    if model.predicts_entities:
        gold = [
            document
            for document in finished
            if document.annotated or not document.lacks_entities(model.schema.given_entity_types)
        ]
        suffix, annotation_kind = ".a1", "entities"
        has_annotations = any(
            document.restrict_to_spans(document.finished).given_entities for document in gold
        )
    else:
        gold = [document for document in finished if document.annotated]
        suffix, annotation_kind = ".a2", "events"
        has_annotations = any(document.restrict_to_spans(document.finished).events for document in gold)
    predicted_count = sum(document.predicted for document in documents)
    prediction_message = (
        f"Left out {format_count(predicted_count, 'document')} of model predictions, which are not gold. "
        "To learn from predictions, use train --extra; "
        f"if they were reviewed, delete {manifest.FILE_NAME} beside them."
    )
    if not has_annotations:
        raise InsufficientDataError(
            f"there is nothing to train on: no document has {annotation_kind} in finished text"
            + (f". {prediction_message}" if predicted_count else "")
        )
    if predicted_count:
        log_message(prediction_message)
    if unannotated_count := len(documents) - len(gold) - predicted_count:
        log_message(
            f"Left out {format_count(unannotated_count, 'document')} with no {suffix} or no finished text."
        )
    return gold
