"""Detecting the format of a record file, and reading it one record at a time."""

import gzip
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import EventnestError, FormatError
from eventnest.core.formats import registry
from eventnest.core.formats.input_files import InputFile, translate_read_errors
from eventnest.core.formats.records.line_stream import TextLines

_GZIP_SUFFIX = ".gz"
_HEADER_BYTES = 256
# What a parser raises if a field of the record is missing or has the wrong type.
_FIELD_ERRORS = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)

# A `Reader.parser` that is bound to its record.
type _BoundParser = Callable[[str, Schema | None], Document]


def _get_content_suffix(path: PurePosixPath) -> str:
    return PurePosixPath(path.name.lower().removesuffix(_GZIP_SUFFIX)).suffix


def has_record_suffix(path: PurePosixPath) -> bool:
    """Return whether the name of `path` identifies a record file. For a .txt, see `has_record_header`."""
    is_text = path.suffix.lower() == registry.TEXT_SUFFIX
    return not is_text and _get_content_suffix(path) in registry.list_input_suffixes()


def has_record_header(file: InputFile) -> bool:
    """Return whether the .txt `file` starts as a record file, and so is not the text of one document."""
    try:
        with file.open() as stream:
            header = TextLines(stream.read(_HEADER_BYTES).decode("utf-8-sig", "replace"))
    except OSError:  # the error is reported when the file is read as a document
        return False
    return any(reader.detector(header) for reader in registry.load_readers(registry.TEXT_SUFFIX).values())


def read_records(file: InputFile, schema: Schema | None = None) -> Iterator[Document | FormatError]:
    """Yield a document or an error for each record of `file`.

    An invalid record does not stop the later ones, unless the file's syntax is broken there.
    XML or JSON in an unknown format has no records, and is not an error.
    """
    path = str(file.path)
    stem = PurePosixPath(file.path.name.removesuffix(_GZIP_SUFFIX)).stem
    try:
        with translate_read_errors(file.path), file.open() as raw_stream:
            is_compressed = file.path.suffix.lower() == _GZIP_SUFFIX
            stream: Any = gzip.open(raw_stream) if is_compressed else raw_stream  # noqa: SIM115
            for record_number, parse in enumerate(_detect_records(stream, file.path), 1):
                default_name = stem if record_number == 1 else f"{stem}-{record_number}"
                try:
                    yield parse if isinstance(parse, FormatError) else parse(default_name, schema)
                except EventnestError as error:
                    yield FormatError(path, f"record {record_number}: {error}")
                except _FIELD_ERRORS as error:
                    reason = f"record {record_number} has a missing or invalid field ({error!r:.200})"
                    yield FormatError(path, reason)
    except EventnestError as error:
        yield error if isinstance(error, FormatError) else FormatError(path, str(error))


def _detect_records(stream: IO[bytes], path: PurePosixPath) -> Iterator[_BoundParser | FormatError]:
    """The format is detected for each node, because one file may mix formats that share a scanner."""
    readers = registry.load_readers(_get_content_suffix(path))
    (scan,) = {reader.scanner for reader in readers.values()}
    for node in scan(stream, str(path), readers):
        if isinstance(node, FormatError):
            yield node
        elif reader := next((reader for reader in readers.values() if reader.detector(node)), None):
            for record in reader.splitter(node):
                yield partial(reader.parser, record)
