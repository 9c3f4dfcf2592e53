"""Reading the documents of files, directories and archives."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ConflictError, EventnestError, FormatError, NotFoundError, ValidationError
from eventnest.core.formats import manifest, registry, schema_conf, standoff
from eventnest.core.formats.corpus_entry import CorpusEntry
from eventnest.core.formats.discovery import NON_DOCUMENT_STEMS, Input, list_input_files
from eventnest.core.formats.file_names import build_file_stem
from eventnest.core.formats.input_files import InputFile
from eventnest.core.formats.provenance import apply_finished_ranges
from eventnest.core.formats.records import detection
from eventnest.core.formats.sidecar_files import SIDECAR_FILE_NAMES, SidecarFiles


class Corpus:
    """The documents of `inputs`, read one at a time.

    An invalid input or document does not stop the others: iteration appends its error to `errors`.
    With `given_only`, .a2 files are not read. With `reviewed`, an empty .ann means that there are no events.
    `schema` defaults to the schema files among the inputs. `entries` are the standoff documents, and
    `record_files` the files that hold whole documents.
    """

    def __init__(
        self,
        inputs: Iterable[Input],
        schema: Schema | None = None,
        *,
        given_only: bool = False,
        reviewed: bool = False,
    ) -> None:
        self._is_given_only, self._is_reviewed = given_only, reviewed
        self._sidecar_files = SidecarFiles()
        self.errors: list[EventnestError] = []
        self.paths: list[Path] = []
        files: list[InputFile] = []
        for source in inputs:
            if not isinstance(source, tuple):
                self.paths.append(Path(source))
            try:
                files += list_input_files(source, self.errors.append)
            except EventnestError as error:
                self.errors.append(error)
        self.entries, self.record_files = self._classify_files(files)
        self.schema = schema or self._sidecar_files.load_schema()

    def _classify_files(self, files: Iterable[InputFile]) -> tuple[list[CorpusEntry], list[InputFile]]:
        """Register the sidecar files, and return the standoff entries and the record files, each sorted."""
        entries_by_stem: dict[PurePosixPath, CorpusEntry] = {}
        record_files: dict[PurePosixPath, InputFile] = {}
        for file in files:
            if file.path.name in SIDECAR_FILE_NAMES:
                self._sidecar_files.add_file(file)
            elif detection.has_record_suffix(file.path):
                record_files[file.path] = file
            else:
                stem = file.path.with_suffix("")
                entry = CorpusEntry(stem, self._sidecar_files, is_reviewed=self._is_reviewed)
                entries_by_stem.setdefault(stem, entry).add_file(file)
        entries = []
        for _, entry in sorted(entries_by_stem.items()):
            if entry.is_text_only and entry.name.lower() in NON_DOCUMENT_STEMS:
                continue
            if entry.is_text_only and detection.has_record_header(entry.files[".txt"]):
                record_files[entry.files[".txt"].path] = entry.files[".txt"]
            else:
                entries.append(entry)
        # Some corpora include each document a second time, as JSON or XML beside its standoff files.
        annotated_stems = {entry.stem for entry in entries if not entry.is_text_only}
        paths = (path for path in sorted(record_files) if path.with_suffix("") not in annotated_stems)
        return entries, [record_files[path] for path in paths]

    @classmethod
    def from_schema_option(
        cls, inputs: Iterable[Input], schema: str | None, *, reviewed: bool = False
    ) -> Corpus:
        """`schema` is the value of `--schema`: a built-in schema's name, a path, "infer" or None."""
        loaded_schema = schema_conf.load_schema(schema) if schema and schema != "infer" else None
        corpus = cls(inputs, loaded_schema, reviewed=reviewed)
        if schema == "infer":
            corpus.schema = Schema.infer(corpus._read_valid_documents())
        return corpus

    def resolve_schema(self) -> Schema:
        """Return `schema` if set, else the default schema if it allows every event, else an inferred one."""
        if self.schema:
            return self.schema
        default_schema = schema_conf.load_built_in_schema()
        schema_without_aliases = replace(default_schema, aliases={})
        has_violation = any(
            schema_without_aliases.find_violations(event.type, document.get_argument_types(event))
            for document in self._read_valid_documents()
            for event in document.events
        )
        return Schema.infer(self._read_valid_documents()) if has_violation else default_schema

    def _read_valid_documents(self) -> Iterator[Document]:
        """Errors are discarded here, so that iterating over the corpus reports each only once."""
        for entry in self._iterate_entries():
            with suppress(EventnestError):
                yield self.read_entry(entry)

    def _iterate_entries(self) -> Iterator[CorpusEntry]:
        """Search results often overlap, so a record that equals an earlier one is skipped."""
        yield from self.entries
        record_hashes = set()
        for file in self.record_files:
            for record in detection.read_records(file, self.schema):
                if isinstance(record, FormatError) or hash(record) not in record_hashes:
                    record_hashes.add(hash(record))
                    yield CorpusEntry(file.path, self._sidecar_files, record=record)

    def require_documents(self) -> None:
        """Raise if the corpus has no entry."""
        if not any(self._iterate_entries()):
            self.raise_errors()
            formats = registry.describe_input_formats()
            raise NotFoundError(f"no documents were found: give .txt files, or {formats}")

    @property
    def document_count(self) -> int | None:
        """The number of documents, or None if counting them would require parsing record files."""
        return None if self.record_files else len(self.entries)

    def __iter__(self) -> Iterator[Document]:
        return (document for _, document in self.read_entries(self.errors.append))

    def read_entries(
        self, on_error: Callable[[EventnestError], object]
    ) -> Iterator[tuple[CorpusEntry, Document]]:
        for entry in self._iterate_entries():
            try:
                yield entry, self.read_entry(entry)
            except EventnestError as error:
                on_error(error)

    def read_all(self) -> list[Document]:
        """Return every document, or raise one error that lists all invalid inputs."""
        self.require_documents()
        documents = list(self)
        self.raise_errors()
        return documents

    def raise_errors(self) -> None:
        if self.errors:
            raise ValidationError("\n".join(map(str, self.errors)))

    def read_entry(self, entry: CorpusEntry) -> Document:
        if isinstance(entry.record, FormatError):
            raise entry.record
        if entry.record:
            return _apply_status(entry, entry.record.strip_events() if self._is_given_only else entry.record)
        if ".txt" not in entry.files:
            path = next(iter(entry.files.values())).path
            raise FormatError(str(path), f"its text, {entry.name}.txt, is missing")
        return self.read_annotations(entry, entry.files[".txt"].read_text())

    def read_annotations(self, entry: CorpusEntry, text: str) -> Document:
        """Parse the annotation files of `entry` against `text`, which may come from another corpus."""
        if entry.conflicting_file:
            raise FormatError(str(entry.conflicting_file.path), "two different files have this name")
        if ".ann" in entry.files and entry.files.keys() & {".a1", ".a2"}:
            path = entry.files[".ann"].path
            raise FormatError(str(path), "an .a1 or .a2 annotates the same text; remove one or the other")
        suffixes = (".a1", ".ann") if self._is_given_only else (".a1", ".a2", ".ann")
        document = standoff.parse_document(entry.name, text, entry.read_layers(*suffixes))
        if ".ann" in entry.files:
            document = standoff.mark_given_entities(
                document, self.schema or schema_conf.load_built_in_schema()
            )
            document = replace(document, annotated=entry.is_annotated)
        return _apply_status(entry, document)

    def exclude_files(self, is_excluded: Callable[[Path], bool]) -> None:
        """Drop the files for which `is_excluded` is true, but keep the texts and records if none remain."""
        entries = [
            entry
            for entry in self.entries
            if not (".txt" in entry.files and is_excluded(Path(entry.files[".txt"].path)))
        ]
        record_files = [file for file in self.record_files if not is_excluded(Path(file.path))]
        if entries or record_files:
            self.entries, self.record_files = entries, record_files
        for entry in self.entries:
            for suffix, file in list(entry.files.items()):
                if suffix != ".txt" and is_excluded(Path(file.path)):
                    del entry.files[suffix]

    def index_by_name(self) -> dict[str, CorpusEntry]:
        """Return the entries by name, for pairing with another corpus. A duplicate name is an error.

        A key is the name's file stem if that is unique, so that a record pairs with the files made from it.
        """
        entries_by_name = defaultdict(list)
        for entry in self._iterate_entries():
            if isinstance(entry.record, FormatError):
                raise entry.record
            entries_by_name[entry.name].append(entry)
        for name, entries in entries_by_name.items():
            if len(entries) > 1:
                raise ConflictError(
                    f"two documents are called {name}: {entries[0].stem} and {entries[1].stem}"
                )
        stem_counts = Counter(map(build_file_stem, entries_by_name))
        return {
            build_file_stem(name) if stem_counts[build_file_stem(name)] == 1 else name: entries[0]
            for name, entries in entries_by_name.items()
        }


def _apply_status(entry: CorpusEntry, document: Document) -> Document:
    status = entry.get_status()
    if status and status.predicted:
        return document.mark_predicted()
    if not status or status.finished is None:
        return document
    try:
        return apply_finished_ranges(document, status.finished)
    except ValidationError as error:
        raise FormatError(str(entry.stem.parent / manifest.FILE_NAME), str(error)) from None
