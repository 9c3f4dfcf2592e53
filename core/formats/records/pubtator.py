"""PubTator: a line for the title, one for the abstract, and one for each mention."""

import re
from collections.abc import Iterator
from itertools import groupby

from eventnest.core.documents.document import Document, Span
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ValidationError
from eventnest.core.formats.input_files import BYTE_ORDER_MARK
from eventnest.core.formats.interfaces import Reader
from eventnest.core.formats.records.builder import DocumentBuilder, format_pubmed_name
from eventnest.core.formats.records.line_stream import TextLines, scan_lines

_TITLE_LINE = re.compile(r"\s*[^\s|]+\|t\|")
_TEXT_LINE = re.compile(r"[^\s|]+\|\w+\|(.*)", re.DOTALL)


def _is_pubtator(text: TextLines) -> bool:
    return bool(_TITLE_LINE.match(text.header))


def _split_records(text: TextLines) -> Iterator[list[str]]:
    title_count = 0

    def count_titles(line: str) -> int:
        nonlocal title_count
        title_count += bool(_TITLE_LINE.match(line))
        return title_count

    lines = (line.removeprefix(BYTE_ORDER_MARK).rstrip("\r\n") for line in text.lines if line.strip())
    return (list(group) for _, group in groupby(lines, count_titles))


def _parse_record(lines: list[str], default_name: str, schema: Schema | None) -> Document:
    id = re.split(r"[|\t]", lines[0], maxsplit=1)[0]
    # PubTator's offsets count one character between the title and the abstract.
    text = "\n".join(match[1] for line in lines if (match := _TEXT_LINE.match(line)))
    builder = DocumentBuilder(format_pubmed_name(id) if id.isdecimal() else id, text, schema)
    for line in (line for line in lines if not _TEXT_LINE.match(line)):
        fields = line.split("\t")
        if fields[0] != id or len(fields) < 4:
            raise ValidationError(f"expected {id} and then tab-separated fields, found {line[:60]!r}")
        if fields[1].isdecimal():  # any other line is a relation between database IDs
            start, end, expected_text, type, reference = [*fields[1:], "", ""][:5]
            builder.add_entity(line, type, [Span(int(start), int(end))], expected_text, reference)
    return builder.build_document()


READER = Reader(scanner=scan_lines, detector=_is_pubtator, splitter=_split_records, parser=_parse_record)
