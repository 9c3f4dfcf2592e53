"""The types of the readers and writers that `registry` refers to."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import FormatError

# Takes a stream, its path for messages, and all readers of its suffix by title. It yields a FormatError
# in place of a malformed node if the nodes after it can still be read.
type Scanner[Node] = Callable[[IO[bytes], str, Mapping[str, Reader[Any, Any]]], Iterator[Node | FormatError]]


def _wrap_node(node: Any) -> list[Any]:
    return [node]


@dataclass(frozen=True, kw_only=True)
class Reader[Node, Record]:
    """Reads a format in which one file holds whole documents.

    `scanner` parses a file into nodes, such as XML elements or JSON values. Formats that share a suffix
    share it. `markers` are the XML tags or JSON keys that it must look for.
    `detector` returns whether a node is in this format. A higher `priority` is tried first.
    `splitter` divides a node into records, one for each document. By default a node is one record.
    `parser` takes a record, the name to use if it has none, and the corpus's schema if there is one.
    """

    scanner: Scanner[Node]
    markers: tuple[str, ...] = ()
    detector: Callable[[Node], bool]
    priority: int = 0
    splitter: Callable[[Node], Iterable[Record]] = _wrap_node
    parser: Callable[[Record, str, Schema | None], Document]


@dataclass(frozen=True, kw_only=True)
class _OutputFormat:
    """`schema_formatter` returns the format's schema files by name, if it has any but annotation.conf."""

    suffixes: tuple[str, ...]
    schema_formatter: Callable[[Schema], dict[str, str]] | None = None


@dataclass(frozen=True, kw_only=True)
class PerDocumentFormat(_OutputFormat):
    """A writer of separate files for each document. `format_files` returns their content by suffix."""

    format_files: Callable[[Document, Schema | None], dict[str, str]]


@dataclass(frozen=True, kw_only=True)
class SingleFileFormat(_OutputFormat):
    """A writer of one file: `header`, the result of `format_record` for each document, and `footer`."""

    format_record: Callable[[Document, Schema | None], str]
    header: str = ""
    footer: str = ""


type Writer = PerDocumentFormat | SingleFileFormat

# Opens a file, and provides a function that appends one document to it.
type ShardWriter = Callable[[Path], AbstractContextManager[Callable[[Document], object]]]
