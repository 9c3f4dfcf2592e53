"""Name normalization, and parsing of the name lists of HGNC and UniProt."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from eventnest.core.errors import FormatError

# PostgreSQL cannot index a key of more than 2,700 bytes.
MAX_KEY_LENGTH = 500
_IGNORED_CHARACTERS = re.compile(r"[\s\-‐‑‒–—−]+")
# Each column's headers in HGNC's complete set and in its custom downloads. Names are in rank order.
_HGNC_COLUMNS = (
    ("hgnc id",),
    ("symbol", "approved symbol"),
    ("name", "approved name"),
    ("alias symbol", "alias symbols"),
    ("prev symbol", "previous symbols"),
)
_SYNONYM_RANK = 2


class LexiconEntry(NamedTuple):
    """A normalized name (`key`) and a database ID (`reference`) that it may denote.

    `label` describes the database record. `rank` is 0 for a primary name, and higher for other names.
    """

    key: str
    reference: str
    label: str
    rank: int


def normalize_name(name: str) -> str:
    """Return a key that is equal for names that differ only in case, hyphens and whitespace."""
    return _IGNORED_CHARACTERS.sub("", name).casefold()[:MAX_KEY_LENGTH]


def parse_lexicon(content: str, file_name: str) -> list[LexiconEntry]:
    """Parse a tab-separated download from HGNC or UniProt. Lines before the header are skipped.

    Raise `FormatError`, naming `file_name`, if `content` has no entries.
    """
    reader = csv.reader(io.StringIO(content.removeprefix("\ufeff"), newline=None), delimiter="\t")
    entries: dict[tuple[str, str], LexiconEntry] = {}
    header: list[str] = []
    try:
        for raw_cells in reader:
            cells = [" ".join(cell.split()) for cell in raw_cells]
            if not header:
                column_names = [cell.lower().replace("_", " ") for cell in cells]
                header = column_names if {"entry", "hgnc id"}.intersection(column_names) else []
                continue
            row = dict(zip(header, cells, strict=False))
            if row.get("entry") == "Entry":  # concatenated downloads repeat the header
                continue
            for entry in _parse_uniprot_row(row) if "entry" in header else _parse_hgnc_row(row):
                if entry.key:
                    entries.setdefault((entry.key, entry.reference), entry)
    except csv.Error as error:
        raise FormatError(file_name, f"it is not a table ({error})", reader.line_num) from None
    if not entries:
        raise FormatError(
            file_name,
            "expected tab-separated columns from HGNC (hgnc_id, symbol) or UniProt (Entry, Gene Names)",
        )
    return list(entries.values())


def _parse_hgnc_row(row: dict[str, str]) -> Iterator[LexiconEntry]:
    hgnc_id, symbol, full_name, *synonym_cells = (
        next((row[header] for header in headers if header in row), "") for headers in _HGNC_COLUMNS
    )
    accession = hgnc_id.removeprefix("HGNC:")
    if not accession.isdecimal():
        return
    label = f"{symbol} {full_name}".strip()
    synonyms = (synonym for cell in synonym_cells for synonym in re.split(r"[|,]", cell))
    for index, name in enumerate([symbol, full_name, *synonyms]):
        yield LexiconEntry(normalize_name(name), f"HGNC:{accession}", label, min(index, _SYNONYM_RANK))


def _parse_uniprot_row(row: dict[str, str]) -> Iterator[LexiconEntry]:
    if not (accession := row.get("entry")):
        return
    gene_names = row.get("gene names", "").replace(";", " ").split()
    # The cell has the recommended name, then synonyms in parentheses, then cleavage products in brackets.
    protein_names = re.split(r"\) \(| \(|\)$", row.get("protein names", "").partition(" [")[0])
    label = " ".join(filter(None, [row.get("entry name", ""), protein_names[0]]))
    primary_names = (*gene_names[:1], protein_names[0])
    for name in (*gene_names, *protein_names):
        rank = 0 if name in primary_names else _SYNONYM_RANK
        yield LexiconEntry(normalize_name(name), f"UniProt:{accession}", label, rank)
