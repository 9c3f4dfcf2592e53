"""The hidden journal that records which job wrote each file of an output directory."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError, field_serializer

from eventnest.core.atomic import write_atomically

FILE_NAME = ".eventnest-ledger"
_DIGEST_LENGTH = 32


def hash_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH]


def hash_file(path: Path) -> str | None:
    """Return the digest of the file at `path`, or None if there is no file."""
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:_DIGEST_LENGTH]


class Job(BaseModel, frozen=True):
    """The producer of a group of files. The field names are the keys in the ledger file.

    `name` identifies the command and those of its settings that a rerun must repeat. `sources` identifies
    the inputs; a rerun may add some. `key` is a digest of all that determines the content.
    """

    name: str
    sources: frozenset[str] = frozenset()
    key: str = ""

    @field_serializer("sources")
    def _sort_sources(self, sources: frozenset[str]) -> list[str]:
        return sorted(sources)

    def is_rerun_of(self, earlier: Job) -> bool:
        has_same_key = bool(self.key) and self.key == earlier.key
        return self.name == earlier.name and (has_same_key or self.sources >= earlier.sources)


class LedgerEntry(BaseModel):
    """One group of files. A digest of None means that the file is absent.

    `preexisting` files already had the content that `job` produced, so `job` does not own them.
    `errors` are the input errors of `job`, which a rerun reports again.
    """

    job: Job
    digests: dict[str, str | None]
    preexisting: list[str] = []
    errors: list[str] = []

    def format_line(self) -> bytes:
        # The leading line break separates the entry from a line that a crash truncated.
        return b"\n" + self.model_dump_json(exclude_defaults=True).encode()


class Ledger:
    """A write-ahead log: after a crash, both the old and the new version of a file have an entry."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / FILE_NAME
        self._entries: dict[str, list[LedgerEntry]] = defaultdict(list)
        self._is_modified = False
        for line in self._path.read_bytes().splitlines() if self._path.exists() else ():
            with suppress(ValidationError):
                self.index_entry(LedgerEntry.model_validate_json(line))

    def index_entry(self, entry: LedgerEntry) -> None:
        """Add `entry` in memory only."""
        for name in entry.digests:
            # An entry never authorizes the deletion of a file outside the directory.
            if Path(name).name == name:
                self._entries[name].append(entry)

    def has_entries(self) -> bool:
        return bool(self._entries)

    def get_entries(self, name: str) -> list[LedgerEntry]:
        """Return the entries of the file `name`, oldest first."""
        return self._entries.get(name, [])

    def append_entries(self, entries: list[LedgerEntry]) -> None:
        if entries:
            with self._path.open("ab") as stream:
                stream.writelines(entry.format_line() for entry in entries)
        for entry in entries:
            self.index_entry(entry)

    def drop_entries(self, name: str, current: LedgerEntry | None) -> None:
        """Drop every entry of the file `name` except `current`."""
        if self._entries.pop(name, None):
            self._is_modified = True
        if current:
            self._entries[name].append(current)

    def compact(self) -> None:
        if self._is_modified:
            entries = {id(entry): entry for _, group in sorted(self._entries.items()) for entry in group}
            write_atomically(self._path, b"".join(entry.format_line() for entry in entries.values()))
