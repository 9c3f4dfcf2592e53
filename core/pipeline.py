"""The extraction interface, `Engine`, and its implementation from trained models, `Pipeline`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self, cast

from eventnest.core.documents.document import Document, Mention, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.engines.cues import add_cue_flags
from eventnest.core.engines.lookup import DEFAULT_MODEL, DEFAULT_TAGGER
from eventnest.core.errors import ModelError, ValidationError

if TYPE_CHECKING:
    from eventnest.core.engines.base import Model

# Documents are processed in chunks of about this size: enough to fill batches, with bounded memory.
_CHUNK_CHARACTER_COUNT = 200_000

type Spans = Iterable[tuple[int, int]]
type Input = Document | str | tuple[str, Spans]
type CueRules = Callable[[Document, Schema], Document]


class Engine(ABC):
    """Extracts scored events from documents."""

    name: str
    schema: Schema
    # Whether the output is entities instead of events.
    predicts_entities = False

    @property
    @abstractmethod
    def threshold(self) -> float:
        """The default minimum score of a predicted event."""

    @abstractmethod
    def predict(self, documents: Sequence[Document], threshold: float) -> list[Document]:
        """Add the events that score `threshold` or more to `documents`, which have only given entities."""

    @abstractmethod
    def tag_entities(self, documents: Sequence[Document]) -> list[Document]:
        """Add entities to the `documents` that lack them, and return the others unchanged."""

    def prepare_evaluation_input(self, gold: Document) -> Document:
        """Return the input for scoring on `gold`: its text, and its entities unless those are scored."""
        return (
            Document(gold.name, gold.text)
            if self.predicts_entities
            else replace(gold, has_complete_entities=True)
        )

    def __call__(self, text: Document | str, proteins: Spans | None = None) -> Document:
        """Extract from one text.

        `proteins` has the (start, end) character offsets of its proteins. If None, the tagger finds them.
        """
        if proteins is None:
            return next(self.pipe([text]))
        if isinstance(text, Document):
            raise ValidationError("proteins= requires a str as text; a Document already has its entities")
        return next(self.pipe([(text, proteins)]))

    def pipe(self, inputs: Iterable[Input], threshold: float | None = None) -> Iterator[Document]:
        """Extract from documents, texts or (text, proteins) pairs, in batches and in order.

        The events of an input document are discarded. A `threshold` below `self.threshold` adds near misses.
        """
        if isinstance(inputs, str):
            raise ValidationError(
                "pipe takes an iterable of inputs, not a str; for one text, call the engine"
            )
        threshold = self.threshold if threshold is None else threshold
        documents = (self._parse_input(item, f"document-{index}") for index, item in enumerate(inputs, 1))
        for chunk in _split_into_chunks(documents):
            yield from map(Document.mark_predicted, self.predict(self.tag_entities(chunk), threshold))

    def _parse_input(self, item: Input, default_name: str) -> Document:
        if isinstance(item, Document):
            return item.strip_events()
        if isinstance(item, str):
            return Document(default_name, item)
        if not (isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[0], str)):
            raise TypeError(f"expected a Document, a str or a (str, proteins) pair, got {item!r:.60}")
        text, spans = item[0], list(item[1])
        if spans and not self.schema.given_entity_types:
            raise ValidationError(f"{self.name} takes no given entities; omit proteins")
        if any(isinstance(span, str | int) or len(span) != 2 for span in spans):
            raise ValidationError(f"give each protein as (start, end) in characters, not {spans!r:.60}")
        entities = (
            Mention.from_span(text, span, f"T{index}", self.schema.given_entity_types[0], given=True)
            for index, span in enumerate(dict.fromkeys(Span(*span) for span in spans), 1)
        )
        return Document(default_name, text, tuple(entities), has_complete_entities=True)


def _split_into_chunks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    chunk: list[Document] = []
    character_count = 0
    for document in documents:
        chunk.append(document)
        character_count += len(document.text) + 1
        if character_count >= _CHUNK_CHARACTER_COUNT:
            yield chunk
            chunk, character_count = [], 0
    if chunk:
        yield chunk


class EntityTagger(Protocol):
    """The first stage of a `Pipeline`. A `Model` with `predicts_entities` implements it."""

    @property
    def schema(self) -> Schema: ...

    def tag_entities(self, documents: Sequence[Document]) -> list[Document]:
        """Add entities to every one of `documents`, and keep those that it already has."""


class LazyTagger:
    """An `EntityTagger` that loads `model` on first use, so that input with given entities never loads it."""

    def __init__(self, model: str | Path, device: str | None = None, int8: bool = True) -> None:
        self._model, self._device, self._int8 = model, device, int8

    @cached_property
    def _tagger(self) -> EntityTagger:
        from eventnest.core.engines.registry import load_model

        model = load_model(self._model, self._device, self._int8)
        if not model.predicts_entities:
            raise ModelError(f"{self._model} is not an entity tagger")
        return cast("EntityTagger", model)

    @property
    def schema(self) -> Schema:
        return self._tagger.schema

    def tag_entities(self, documents: Sequence[Document]) -> list[Document]:
        return self._tagger.tag_entities(documents)


class Pipeline(Engine):
    """Runs three stages on each document.

    `tagger` adds entities to a document that has none. It is skipped if it is None, or if it predicts none
    of the entity types of `event_model`. `event_model` then adds events, and `cues` adds flags to them.
    """

    def __init__(
        self, tagger: EntityTagger | None, event_model: Model, cues: CueRules = add_cue_flags
    ) -> None:
        self.tagger, self.event_model, self.cues = tagger, event_model, cues
        self.name = event_model.name
        self.schema = event_model.schema
        self.predicts_entities = event_model.predicts_entities

    @classmethod
    def from_model(
        cls, model: Model, tagger: str | Path | None = None, device: str | None = None, int8: bool = True
    ) -> Self:
        """Build the pipeline of `model`. An entity tagger is its own first stage, and adds no events.

        `tagger` defaults to the one in the model's manifest, then to `DEFAULT_TAGGER`. It is loaded on first
        use, with `device` and `int8`.
        """
        if model.predicts_entities:
            return cls(cast("EntityTagger", model), model)
        if not model.uses_given_entities:
            return cls(None, model)
        return cls(LazyTagger(tagger or model.metadata.default_tagger or DEFAULT_TAGGER, device, int8), model)

    @property
    def threshold(self) -> float:
        return self.event_model.threshold

    def tag_entities(self, documents: Sequence[Document]) -> list[Document]:
        entity_types = self.schema.given_entity_types
        untagged = {
            index: document
            for index, document in enumerate(documents)
            if self.schema.resolve_aliases(document).lacks_entities(entity_types)
        }
        if not (untagged and entity_types and self.tagger):
            return list(documents)
        if set(entity_types).isdisjoint(self.tagger.schema.given_entity_types):
            return list(documents)
        tagged = dict(zip(untagged, self.tagger.tag_entities(list(untagged.values())), strict=True))
        return [tagged.get(index, document) for index, document in enumerate(documents)]

    def predict(self, documents: Sequence[Document], threshold: float) -> list[Document]:
        if self.predicts_entities:
            return list(documents)
        return [
            self.cues(document, self.schema) for document in self.event_model.predict(documents, threshold)
        ]


def load_pipeline(
    model: str | Path = DEFAULT_MODEL,
    device: str | None = None,
    tagger: str | Path | None = None,
    int8: bool = True,
) -> Pipeline:
    """Load the pipeline of `model`. In `model` and `tagger`, a bundled name never means a relative path."""
    from eventnest.core.engines.registry import load_model

    return Pipeline.from_model(load_model(model, device, int8), tagger, device, int8)
