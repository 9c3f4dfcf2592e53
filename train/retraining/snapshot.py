"""The documents that a round trains on, and those that it holds out."""

from collections.abc import Iterable
from pathlib import Path

from eventnest.core.documents.schema import Schema
from eventnest.core.formats.corpus import Corpus
from eventnest.core.plural import format_count
from eventnest.train.data.splits import Split, split_project_documents
from eventnest.train.data.training_data import InsufficientDataError, read_training_identifiers


def read_snapshot(path: Path, models: Iterable[str]) -> tuple[Split, Schema]:
    """Split the snapshot at `path`. No paper that one of `models` was trained on is held out."""
    corpus = Corpus([path])
    training, held_out = split_project_documents(corpus.read_all(), read_training_identifiers(*models))
    if not any(document.events for document in training):
        raise InsufficientDataError(
            f"there are no finished events to train on, "
            f"with {format_count(len(held_out), 'document')} held out; "
            "finish sentences with events in more documents, and train again"
        )
    return (training, held_out), corpus.resolve_schema()
