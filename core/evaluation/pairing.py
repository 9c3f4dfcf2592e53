"""Pairing of gold documents with predictions, by document name."""

from collections.abc import Iterator
from contextlib import suppress

from eventnest.core.documents.document import Document
from eventnest.core.errors import EventnestError, FormatError, ValidationError
from eventnest.core.formats import standoff
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.corpus_entry import CorpusEntry
from eventnest.core.formats.discovery import EmptyInputError

_DRAFT_GOLD_MESSAGE = "is a draft; finish its sentences in the editor and export again"
_PREDICTED_GOLD_MESSAGE = (
    "contains model predictions; give GOLD before ANSWERS, or review the predictions and export them"
)


class DocumentPairs:
    """An iterable of (gold, prediction) pairs.

    A prediction may be an .a2 file alone, which then refers to the gold .a1. A missing one has no events.
    If `is_entity_task` is true, a document with only entities counts as annotated.
    `missing_predictions` and `unmatched_predictions` are the names that only one corpus has.
    `unfinished_count` is set by iteration.
    """

    def __init__(self, gold: Corpus, predictions: Corpus, is_entity_task: bool = False) -> None:
        predictions.errors = [error for error in predictions.errors if not isinstance(error, EmptyInputError)]
        for corpus in (gold, predictions):
            corpus.raise_errors()
        self._gold, self._predictions = gold, predictions
        self._is_entity_task = is_entity_task
        all_gold_entries = gold.index_by_name()
        self._gold_entries, self._predicted_entries = (
            {name: entry for name, entry in entries.items() if self._has_annotations(entry)}
            for entries in (all_gold_entries, predictions.index_by_name())
        )
        self.unannotated_count = len(all_gold_entries) - len(self._gold_entries)
        self.unfinished_count = 0
        self.missing_predictions = self._gold_entries.keys() - self._predicted_entries.keys()
        self.unmatched_predictions = self._predicted_entries.keys() - self._gold_entries.keys()
        if not self._gold_entries:
            raise ValidationError(
                "the gold corpus has no .a2 or .ann files with annotations, and no annotated records"
            )
        if self.unmatched_predictions and len(self.missing_predictions) == len(self._gold_entries):
            raise ValidationError(
                f"no answer has the name of a gold document, such as {min(self._gold_entries)}.a2"
            )

    def _has_annotations(self, entry: CorpusEntry) -> bool:
        if entry.is_annotated or not self._is_entity_task:
            return entry.is_annotated
        if isinstance(entry.record, Document):
            return entry.record.has_complete_entities or bool(entry.record.given_entities)
        return ".a1" in entry.files

    def iterate_gold(self) -> Iterator[Document]:
        """Yield the readable gold documents. Iterating over the pairs reports the others."""
        for entry in self._gold_entries.values():
            with suppress(EventnestError):
                yield self._gold.read_entry(entry)

    def __iter__(self) -> Iterator[tuple[Document, Document]]:
        """Unreadable documents raise one error at the end, because a score without them would mislead."""
        self.unfinished_count = predicted_count = 0
        for name, entry in self._gold_entries.items():
            try:
                gold = self._gold.read_entry(entry)
                if gold.finished == ():
                    self.unfinished_count += 1
                    predicted_count += gold.predicted
                    self.missing_predictions.discard(name)
                else:
                    yield gold, self._read_prediction(gold, self._predicted_entries.get(name))
            except EventnestError as error:
                self._gold.errors.append(error)
        self._gold.raise_errors()
        if self.unfinished_count == len(self._gold_entries):
            reason = _PREDICTED_GOLD_MESSAGE if predicted_count else _DRAFT_GOLD_MESSAGE
            raise ValidationError(f"the gold corpus has no finished text: {entry.stem} {reason}")

    def _read_prediction(self, gold: Document, entry: CorpusEntry | None) -> Document:
        if not entry:
            return Document(gold.name, gold.text) if self._is_entity_task else gold.strip_events()
        if entry.record:
            prediction = self._predictions.read_entry(entry)
            if prediction.text != gold.text:
                raise FormatError(
                    str(entry.stem), f"the text of {entry.name} differs from the gold document's"
                )
            return prediction
        if ".txt" in entry.files and entry.files[".txt"].read_text() != gold.text:
            raise FormatError(str(entry.files[".txt"].path), "its text differs from the gold document's")
        if entry.files.keys() <= {".a2", ".txt"}:
            return standoff.parse_document(
                gold.name, gold.text, entry.read_layers(".a2"), gold.strip_events().annotations
            )
        return self._predictions.read_annotations(entry, gold.text)
