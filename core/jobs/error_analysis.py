"""Error analysis: a model's scores on gold documents, with each false positive and false negative."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.documents.sentences import find_sentence_span, split_sentences
from eventnest.core.documents.verbalization import verbalize_events
from eventnest.core.evaluation.event_metrics import CORE_TASK, Scores, compute_scores, match_events
from eventnest.core.pipeline import Engine


class PredictionError(NamedTuple):
    """A gold event that was not predicted, or a predicted event that is not in the gold."""

    document_index: int
    is_false_negative: bool
    # An ID in the gold document for a false negative, and in the prediction for a false positive.
    event_id: str
    type: str
    description: str
    # None for a false negative.
    score: float | None
    sentence: Span


class ErrorAnalysis(NamedTuple):
    gold_documents: Sequence[Document]
    predictions: list[Document]
    scores: Scores
    errors: list[PredictionError]


def analyze_errors(
    engine: Engine,
    gold_documents: Sequence[Document],
    on_progress: Callable[[int], object] = lambda count: None,
) -> ErrorAnalysis:
    """Run `engine` with the gold entities. Sites and locations are ignored, as in GENIA's Task 1.

    `on_progress` is called with 1 after each document.
    """
    predictions: list[Document] = []
    errors: list[PredictionError] = []
    inputs = map(engine.prepare_evaluation_input, gold_documents)
    for index, (gold, prediction) in enumerate(zip(gold_documents, engine.pipe(inputs), strict=True)):
        predictions.append(prediction)
        errors += _find_errors(index, gold, prediction, engine.schema)
        on_progress(1)
    errors.sort(key=lambda error: (error.document_index, error.sentence))
    scores = compute_scores(zip(gold_documents, predictions, strict=True), CORE_TASK)
    return ErrorAnalysis(gold_documents, predictions, scores, errors)


def _find_errors(
    document_index: int, gold: Document, prediction: Document, schema: Schema
) -> Iterator[PredictionError]:
    sentences = split_sentences(gold)
    gold_matches, predicted_matches = match_events(gold, prediction, CORE_TASK)
    for document, matches, is_gold in ((gold, gold_matches, True), (prediction, predicted_matches, False)):
        descriptions = verbalize_events(document, schema)
        for event, is_matched in matches:
            if not is_matched:
                yield PredictionError(
                    document_index=document_index,
                    is_false_negative=is_gold,
                    event_id=event.id,
                    type=event.type,
                    description=descriptions[event.id],
                    score=None if is_gold else event.score,
                    sentence=find_sentence_span(sentences, document.anchor(event.id).span.start),
                )
