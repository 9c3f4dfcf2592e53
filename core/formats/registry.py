"""The table of file formats, from which `--to`, detection, suffix lists and messages are derived.

To add a format, write a module that defines a `Reader` or a writer (see `interfaces`), and add one entry
to `FORMATS`. A module is imported when its format is first used, so this one imports no parser.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from eventnest.core.errors import ValidationError
from eventnest.core.formats.interfaces import Reader, ShardWriter, Writer

TEXT_SUFFIX = ".txt"
_XML_SUFFIXES = (".xml", ".nxml")
_JSON_SUFFIXES = (".json", ".jsonl")
_LINE_SUFFIXES = (".nbib", ".medline", ".pubtator", TEXT_SUFFIX)


@dataclass(frozen=True)
class Format:
    """One file format. `reader`, `writer` and `shard_writer` are `module:attribute`, within this package.

    `name` is the value of `--to`, `title` appears in messages, and `description` on the export form.
    `suffixes` are those of the input files that are offered to the detector of `reader`.
    `writer` serves `extract`, `export` and `eventnest.write`; `shard_writer` serves `bulk`.
    """

    name: str
    title: str
    description: str = ""
    suffixes: tuple[str, ...] = ()
    reader: str = ""
    writer: str = ""
    shard_writer: str = ""


FORMATS = (
    Format("pubmed", "PubMed XML", suffixes=_XML_SUFFIXES, reader="records.pubmed:READER"),
    Format("jats", "JATS", suffixes=_XML_SUFFIXES, reader="records.jats:READER"),
    Format("medline", "MEDLINE", suffixes=_LINE_SUFFIXES, reader="records.medline:READER"),
    Format("pubtator", "PubTator", suffixes=_LINE_SUFFIXES, reader="records.pubtator:READER"),
    # A standoff or brat document consists of several files, so `Corpus` reads it without a `Reader`.
    Format("standoff", "BioNLP standoff", "BioNLP .txt, .a1 and .a2", writer="standoff:STANDOFF_WRITER"),
    Format("brat", "brat", "brat's .txt and .ann", writer="standoff:BRAT_WRITER"),
    Format(
        "jsonl",
        "JSON Lines",
        "A JSON line for each document",
        suffixes=_JSON_SUFFIXES,
        reader="records.jsonl:READER",
        writer="records.jsonl:WRITER",
        shard_writer="records.jsonl:open_shard",
    ),
    Format(
        "pubannotation",
        "PubAnnotation",
        "PubAnnotation JSON",
        suffixes=_JSON_SUFFIXES,
        reader="records.pubannotation:READER",
        writer="records.pubannotation:WRITER",
    ),
    Format(
        "bioc",
        "BioC",
        "BioC XML",
        suffixes=_XML_SUFFIXES,
        reader="records.bioc:XML_READER",
        writer="records.bioc:WRITER",
    ),
    Format("bioc-json", "BioC", suffixes=_JSON_SUFFIXES, reader="records.bioc:JSON_READER"),
    Format("csv", "CSV", "A row for each event, with its sentence", writer="records.csv_events:WRITER"),
    Format(
        "duee",
        "DuEE",
        "DuEE's JSON Lines, for flat events",
        suffixes=_JSON_SUFFIXES,
        reader="records.duee:READER",
        writer="records.duee:WRITER",
    ),
    Format("parquet", "Parquet", shard_writer="records.parquet:open_shard"),
)


def list_output_formats() -> dict[str, Format]:
    """Return the formats that have a `writer`, by name."""
    return {format.name: format for format in FORMATS if format.writer}


def list_shard_formats() -> dict[str, Format]:
    """Return the formats that have a `shard_writer`, by name."""
    return {format.name: format for format in FORMATS if format.shard_writer}


def list_input_suffixes() -> set[str]:
    """Return the suffixes of the files that a `reader` may accept."""
    return {suffix for format in FORMATS for suffix in format.suffixes}


def list_output_suffixes() -> set[str]:
    """Return the suffixes of the files that a `writer` creates. This imports every writer."""
    return {suffix for name in list_output_formats() for suffix in load_writer(name).suffixes}


def describe_input_formats() -> str:
    """Return the titles of the formats that have a `reader`, as "A, B or C"."""
    *titles, last_title = dict.fromkeys(format.title for format in FORMATS if format.reader)
    return f"{', '.join(titles)} or {last_title}"


def load_readers(suffix: str) -> dict[str, Reader[Any, Any]]:
    """Return the readers of files with `suffix` by title, in the order in which they are tried."""
    readers = [(f.title, _import_attribute(f.reader)) for f in FORMATS if suffix in f.suffixes]
    return dict(sorted(readers, key=lambda item: -item[1].priority))


def load_writer(name: str) -> Writer:
    """Return the writer of the format `name`, or raise ValidationError."""
    writer: Writer = _import_attribute(_select_format(name, list_output_formats()).writer)
    return writer


def load_shard_writer(name: str) -> ShardWriter:
    """Return the shard writer of the format `name`, or raise ValidationError."""
    writer: ShardWriter = _import_attribute(_select_format(name, list_shard_formats()).shard_writer)
    return writer


def _select_format(name: str, formats: dict[str, Format]) -> Format:
    if name not in formats:
        raise ValidationError(f"there is no format {name}; use one of {', '.join(formats)}")
    return formats[name]


def _import_attribute(reference: str) -> Any:
    return resolve_name(f"{__package__}.{reference}")
