"""The interface between documents and a network's inputs and outputs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence, Sized
from itertools import islice
from typing import NamedTuple

from eventnest.core.documents.document import Document, Span
from eventnest.core.engines.list_windows import build_inference_windows
from eventnest.core.engines.windows import Window, WindowTokenizer, build_windows

# Drop reasons that several engines report. Each completes the sentence "the event ...".
NOT_IN_ANY_WINDOW = "has no given entity in its sentence, or spans sentences"
UNKNOWN_EVENT_TYPE = "has a type that the schema lacks"
INVALID_ARGUMENT = "has an argument that the schema does not allow"


class EncodedTargets[Target](NamedTuple):
    """One target for each input, and one drop reason for each annotation that they lose, wholly or partly."""

    targets: list[Target]
    drop_reasons: list[str]


class TaskModule[Input, Target, Output, Prediction](ABC):
    """An engine's encoding and decoding, for both training and inference. It holds no weights."""

    @abstractmethod
    def encode_input(self, document: Document, sentences: Iterable[Span] | None = None) -> list[Input]:
        """Return one network input for each window of `sentences`, or of the whole document if None."""

    @abstractmethod
    def encode_target(self, document: Document, inputs: Sequence[Input]) -> EncodedTargets[Target]:
        """Return the gold annotations of `document` as the training targets of its `inputs`."""

    @abstractmethod
    def decode_output(self, inputs: Sequence[Input], outputs: Sequence[Output]) -> list[Prediction]:
        """Return the predictions for one document, given the network's output for each of its `inputs`."""


def select_windows(
    document: Document, sentences: Iterable[Span] | None, tokenizer: WindowTokenizer
) -> list[Window]:
    """Return the windows of `sentences`. If None, return the inference windows, which cover long lists."""
    if sentences is None:
        return build_inference_windows(document, tokenizer)
    return list(build_windows(document, sentences, tokenizer))


def split_by_document[Item](items: Iterable[Item], inputs_by_document: Iterable[Sized]) -> list[list[Item]]:
    """Split `items`, one for each input of a batch of documents, into one list for each document."""
    iterator = iter(items)
    return [list(islice(iterator, len(inputs))) for inputs in inputs_by_document]
