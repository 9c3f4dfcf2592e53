"""The stored data of one document."""

from typing import NamedTuple

from eventnest.core.documents.document import Annotation, Document, Span
from eventnest.core.review.log import Action


class SuggestionRun(NamedTuple):
    """The output of one run of a model. Events that score below `threshold` are near misses.

    `fingerprints` maps the index of each sentence that the run covers to the checksum of its given entities.
    A tagger's run covers no sentence, and its `annotations` are the tagged entities.
    """

    model: str
    threshold: float
    fingerprints: dict[int, int]
    annotations: tuple[Annotation, ...]


class DocumentRecord(NamedTuple):
    """A document as imported (`original`), with its suggestion runs and its action log, oldest first.

    The first `superseded_run_count` runs are from before the project's last change of model.
    """

    id: int
    original: Document
    sentences: tuple[Span, ...]
    runs: tuple[SuggestionRun, ...] = ()
    log: tuple[Action, ...] = ()
    superseded_run_count: int = 0

    @property
    def last_action_id(self) -> int:
        return self.log[-1].id if self.log else 0

    @property
    def revision(self) -> int:
        """A counter that increases with every change, because runs and actions are never deleted."""
        return len(self.runs) + len(self.log) + self.superseded_run_count
