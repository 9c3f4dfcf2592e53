"""Recognizing the unedited output of releases that wrote no `.eventnest-ledger`."""

from dataclasses import replace
from hashlib import blake2b
from pathlib import Path

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.formats.file_names import MAX_STEM_BYTES, sanitize_name
from eventnest.core.formats.interfaces import SingleFileFormat
from eventnest.core.formats.registry import list_output_formats, load_writer

# A line for each document: a digest of its input and the models, and one of its files.
_LEDGER_FILE = ".eventnest-extracted"


def get_legacy_stem(name: str) -> str:
    """Return the file stem that those releases gave the document `name`."""
    return sanitize_name(name).encode()[:MAX_STEM_BYTES].decode(errors="ignore")


def strip_provenance(document: Document) -> Document:
    """Return `document` as it was written before records included their status."""
    return replace(document, finished=None, predicted=False)


class LegacyLedger:
    def __init__(self, directory: Path) -> None:
        self._directory, path = directory, directory / _LEDGER_FILE
        self._digests = set(path.read_text("ascii", "replace").split()) if path.is_file() else set()

    def find_unedited_files(self, stem: str) -> list[str]:
        """Return the names of the files of `stem` that are as `extract` wrote them."""
        names = []
        for format in map(load_writer, list_output_formats()) if self._digests else ():
            if not isinstance(format, SingleFileFormat):
                paths = [self._directory / (stem + suffix) for suffix in format.suffixes]
                contents = [path.read_bytes() if path.is_file() else None for path in paths]
                if blake2b(repr(contents).encode(), digest_size=12).hexdigest() in self._digests:
                    names += [path.name for path in paths]
        return names


class SingleFileMatcher:
    """Checks that the file at `path` consists of exactly the records that are consumed, in order."""

    def __init__(self, path: Path, format: SingleFileFormat) -> None:
        self._path, self._format, self._offset = path, format, 0
        self.has_header = self._consume_text(format.header)

    def _consume_text(self, text: str) -> bool:
        expected = text.encode()
        with self._path.open("rb") as stream:
            stream.seek(self._offset)
            is_match = stream.read(len(expected)) == expected
        self._offset += len(expected) if is_match else 0
        return is_match

    def consume_record(self, document: Document, schema: Schema | None = None) -> bool:
        """Advance past the record of `document`, and return whether it was next in the file."""
        return self._consume_text(self._format.format_record(document, schema))

    def consume_footer(self) -> bool:
        """Return whether the whole file has been matched."""
        return (
            self.has_header
            and self._consume_text(self._format.footer)
            and self._offset == self._path.stat().st_size
        )
