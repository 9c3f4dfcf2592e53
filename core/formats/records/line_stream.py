"""The scanner of line-based formats."""

import io
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

from eventnest.core.errors import ValidationError
from eventnest.core.formats.input_files import BYTE_ORDER_MARK, decode_text, is_blank
from eventnest.core.formats.interfaces import Reader
from eventnest.core.limits import MAX_RECORD_BYTES


class TextLines(NamedTuple):
    """A text file. A detector sees only `header`, its beginning; `lines` streams all of it, once."""

    header: str
    lines: Iterable[str] = ()


def scan_lines(stream: IO[bytes], path: str, readers: Mapping[str, Reader[Any, Any]]) -> Iterator[TextLines]:
    """Yield the whole file as one node, from its first non-blank line. An empty file has no node."""
    lines = _decode_lines(stream, path)
    first_line = next((line for line in lines if not is_blank(line)), "")
    if first_line := first_line.removeprefix(BYTE_ORDER_MARK):
        node = TextLines(first_line, chain([first_line], lines))
        if not any(reader.detector(node) for reader in readers.values()):
            raise ValidationError(f"expected {' or '.join(readers)}, found {first_line.strip()[:40]!r}")
        yield node


def _decode_lines(stream: IO[bytes], path: str) -> Iterator[str]:
    for line_number, line in enumerate(iter(partial(stream.readline, MAX_RECORD_BYTES), b""), 1):
        yield from io.StringIO(decode_text(line, path, line_number), newline=None)
