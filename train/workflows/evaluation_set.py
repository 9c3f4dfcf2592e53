"""Selecting the gold documents on which a model is evaluated: those that it was not trained on."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eventnest.core.curation.exports.exporting import load_gold_documents
from eventnest.core.curation.project import Project
from eventnest.core.documents.document import Document
from eventnest.core.engines.inspection import list_bundled_event_models
from eventnest.core.errors import ValidationError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.discovery import Input
from eventnest.core.plural import format_count
from eventnest.train.data.training_data import exclude_training_documents, has_training_record


class EvaluationSet(NamedTuple):
    """`notes` describe the omitted documents. `document_ids` is empty unless they are from a project."""

    documents: list[Document]
    notes: list[str]
    document_ids: Sequence[int] = ()


def format_model_name(model: str) -> str:
    """Return the last component of a model's path, marked as a directory if a bundled model has that name."""
    name = Path(model).name
    return f"{name} (directory)" if name != model and name in list_bundled_event_models() else name


def select_project_gold(project: Project, model: str) -> EvaluationSet:
    """Select from the finished text of `project`. Raises ValidationError if no gold event remains."""
    documents_by_id = load_gold_documents(project)
    ids_by_name = {document.name: document_id for document_id, document in documents_by_id.items()}
    documents, notes = _select_held_out(list(documents_by_id.values()), model)
    return EvaluationSet(documents, notes, [ids_by_name[document.name] for document in documents])


def select_corpus_gold(inputs: Sequence[Input], model: str) -> EvaluationSet:
    """Select from the annotated files in `inputs`. Raises ValidationError if no gold event remains."""
    all_documents = Corpus(inputs).read_all()
    gold_documents = [
        document for document in all_documents if document.annotated and document.finished != ()
    ]
    documents, notes = _select_held_out(gold_documents, model)
    if skipped_count := len(all_documents) - len(gold_documents):
        skipped = format_count(skipped_count, "document")
        notes.insert(0, f"Left out {skipped}: drafts, predictions or unannotated.")
    return EvaluationSet(documents, notes)


def _select_held_out(gold_documents: Sequence[Document], model: str) -> tuple[list[Document], list[str]]:
    if not any(document.events for document in gold_documents):
        raise ValidationError(
            "there are no gold events: finish some sentences, or give files with an .a2 that is neither "
            "a draft nor a prediction"
        )
    held_out = exclude_training_documents(model, gold_documents)
    if not any(document.events for document in held_out):
        raise ValidationError(
            f"{format_model_name(model)} was trained on all the papers here that have gold events; "
            "finish sentences in other documents, or give other gold files"
        )
    notes = []
    if training_count := len(gold_documents) - len(held_out):
        notes.append(
            f"Left out {format_count(training_count, 'document')} from papers that it was trained on."
        )
    if not has_training_record(model):
        notes.append("This model does not record its training documents, so they could not be left out.")
    return held_out, notes
