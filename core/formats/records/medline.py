"""Titles and abstracts in MEDLINE format, which PubMed's .nbib files have."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.input_files import BYTE_ORDER_MARK
from eventnest.core.formats.interfaces import Reader
from eventnest.core.formats.records.builder import build_pubmed_document
from eventnest.core.formats.records.line_stream import TextLines, scan_lines

_FIRST_LINE = re.compile(r"\s*PMID- ?\d")


def _is_medline(text: TextLines) -> bool:
    return bool(_FIRST_LINE.match(text.header))


def _insert_separators(lines: Iterable[str]) -> Iterator[str]:
    """Concatenated files lack the blank line by which Biopython separates records."""
    for line in lines:
        line = line.removeprefix(BYTE_ORDER_MARK)
        if line.startswith("PMID-"):
            yield "\n"
        if line.strip():
            yield line


def _split_records(text: TextLines) -> Iterator[Mapping[str, Any]]:
    # Deferred, because the detector of this module is applied to every .txt.
    from Bio import Medline

    yield from Medline.parse(_insert_separators(text.lines))  # type: ignore[no-untyped-call]


def _parse_record(record: Mapping[str, Any], default_name: str, schema: Schema | None) -> Document:
    title = record.get("TI") or record.get("TT") or " ".join(record.get("BTI", []))
    return build_pubmed_document(record.get("PMID", ""), [title, record.get("AB", "")])


READER = Reader(scanner=scan_lines, detector=_is_medline, splitter=_split_records, parser=_parse_record)
