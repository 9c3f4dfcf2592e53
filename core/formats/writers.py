"""Writing documents to a directory or a zip archive."""

from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from dataclasses import replace
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO
from zipfile import ZipFile

from eventnest.core.documents.document import Document
from eventnest.core.documents.schema import Schema
from eventnest.core.formats import manifest, schema_conf, standoff
from eventnest.core.formats.file_names import StemAllocator, build_file_stem
from eventnest.core.formats.interfaces import PerDocumentFormat, SingleFileFormat
from eventnest.core.formats.ledger import Job, hash_bytes
from eventnest.core.formats.manifest import DocumentStatus, Manifest
from eventnest.core.formats.output_policy import OutputDirectory
from eventnest.core.formats.registry import load_writer
from eventnest.core.limits import MB

SINGLE_FILE_STEM = "events"


class DocumentWriter(ABC):
    """Writes documents in `format`, which receives `schema`. Call `write`, then `finish`, then `commit`.

    The file of a single-file format is buffered until `finish`. Records include their status, so only
    standoff, brat and exports list documents in `manifest`.
    """

    def __init__(self, format: str, schema: Schema | None = None) -> None:
        self.format, self.schema = load_writer(format), schema
        self.is_standoff = ".txt" in self.format.suffixes
        self.manifest = Manifest()
        self._stem_allocator = StemAllocator()
        self._single_file_buffer = SpooledTemporaryFile(8 * MB)  # noqa: SIM115
        if isinstance(self.format, SingleFileFormat):
            self._single_file_buffer.write(self.format.header.encode())

    def reserve_stem(self, name: str, is_draft: bool = False) -> str:
        """Return the file stem of the document `name`. A second document of that name is an error."""
        return self._stem_allocator.allocate_stem(name, is_draft)

    def write(self, document: Document, is_draft: bool = False) -> None:
        self.write_reserved(document, self.reserve_stem(document.name, is_draft))

    def write_reserved(self, document: Document, stem: str, job: Job | None = None) -> None:
        """Write `document` under a `stem` from `reserve_stem`. `job` overrides the writer's default."""
        if isinstance(self.format, SingleFileFormat):
            self._single_file_buffer.write(self.format.format_record(document, self.schema).encode())
        else:
            self._write_files(self.format_files(document, stem), job)
        if self.is_standoff:
            self._set_status(stem, self._build_status(document, stem))
        elif self.manifest.project:
            status = DocumentStatus(document.name, document.finished, document.predicted)
            self._set_status(document.name, None if document.finished is None else status)

    def format_files(self, document: Document, stem: str) -> dict[str, bytes | None]:
        """Return the content of each file of `document` by name. None marks a file that must not exist."""
        assert isinstance(self.format, PerDocumentFormat)
        contents = {
            suffix: content.encode()
            for suffix, content in self.format.format_files(document, self.schema).items()
        }
        suffixes = standoff.SUFFIXES if self.is_standoff else self.format.suffixes
        return {stem + suffix: contents.get(suffix) for suffix in suffixes}

    def _build_status(self, document: Document, stem: str) -> DocumentStatus | None:
        """Return None if the files of `document` read back correctly without a manifest."""
        is_brat = ".ann" in self.format.suffixes
        status = DocumentStatus(document.name, document.finished, document.predicted)
        is_implied = status == DocumentStatus(stem) and not stem.endswith(manifest.DRAFT_SUFFIX)
        if is_implied and not (is_brat and document.annotated != bool(document.annotations)):
            return None
        return status._replace(is_unannotated=is_brat and not document.annotated)

    def _set_status(self, stem: str, status: DocumentStatus | None) -> None:
        if status:
            self.manifest.statuses[stem] = status

    def get_single_file_name(self, stem: str = SINGLE_FILE_STEM, is_draft: bool = False) -> str:
        """Return the file name of a single-file format."""
        return build_file_stem(stem) + (manifest.DRAFT_SUFFIX if is_draft else "") + self.format.suffixes[0]

    def finish(self, stem: str = SINGLE_FILE_STEM, is_draft: bool = False, job: Job | None = None) -> None:
        """Write the file of a single-file format, named after `stem`."""
        with self._single_file_buffer:
            if isinstance(self.format, SingleFileFormat):
                self._single_file_buffer.write(self.format.footer.encode())
                self._single_file_buffer.seek(0)
                self._write_stream(self.get_single_file_name(stem, is_draft), self._single_file_buffer, job)

    def close(self) -> None:
        self._single_file_buffer.close()

    def write_schema(self, schema: Schema) -> None:
        files = {schema_conf.FILE_NAME: schema_conf.format_schema(schema).encode()}
        if self.format.schema_formatter:
            files |= {
                name: content.encode() for name, content in self.format.schema_formatter(schema).items()
            }
        self._write_files(files, None)

    @abstractmethod
    def commit(self) -> None:
        """Publish what has been written, with the manifest."""

    @abstractmethod
    def _write_files(self, files: Mapping[str, bytes | None], job: Job | None) -> None: ...

    @abstractmethod
    def _write_stream(self, name: str, source: IO[bytes], job: Job | None) -> None: ...


class DirectoryWriter(DocumentWriter):
    """Stages documents in `directory`, whose manifest keeps its entries for all other documents.

    `written_names` are the names of the staged files, and `written_keys` the manifest keys that were set.
    """

    def __init__(
        self,
        directory: OutputDirectory,
        format: str = "standoff",
        job: Job | None = None,
        schema: Schema | None = None,
    ) -> None:
        self._saved_manifest = manifest.load_manifest(directory.path)
        super().__init__(format, schema)
        self.directory, self._job = directory, job
        self.manifest = replace(self._saved_manifest, statuses=dict(self._saved_manifest.statuses))
        self.written_names: set[str] = set()
        self.written_keys: set[str] = set()
        self._changed_stems: set[str] = set()

    def format_files(self, document: Document, stem: str) -> dict[str, bytes | None]:
        files = super().format_files(document, stem)
        # An .a1 that is also the input differs from its output only in whitespace, and is kept.
        path = self.directory.path / f"{stem}.a1"
        if (content := files.get(path.name)) is not None and path.is_file():
            existing_content = path.read_bytes()
            if existing_content.removeprefix(BOM_UTF8).split() == content.split():
                files[path.name] = existing_content
        return files

    def write_reserved(self, document: Document, stem: str, job: Job | None = None) -> None:
        old_status = self._saved_manifest.statuses.get(stem) or DocumentStatus(stem)
        is_relabeled = (old_status.finished, old_status.predicted) != (document.finished, document.predicted)
        if self.is_standoff and is_relabeled and not stem.endswith(manifest.DRAFT_SUFFIX):
            # Identical annotations conflict too if they would turn from gold into predictions, or back.
            for suffix in (".a2", ".ann"):
                self.directory.check_file(stem + suffix, job or self._job)
        if isinstance(self.format, PerDocumentFormat) and not (job or self._job):
            self._remove_other_version(document, stem)
        super().write_reserved(document, stem, job)

    def _remove_other_version(self, document: Document, stem: str) -> None:
        """A draft and the finished document have different stems, and must not both be read back."""
        is_draft = stem.endswith(manifest.DRAFT_SUFFIX)
        other_stem = stem.removesuffix(manifest.DRAFT_SUFFIX) if is_draft else stem + manifest.DRAFT_SUFFIX
        if self._saved_manifest.statuses.get(other_stem, DocumentStatus(other_stem)).name == document.name:
            self.directory.stage_removal(self.format_files(document, other_stem), None)
            self.remove_statuses([other_stem])

    def check_files(self, files: Mapping[str, bytes | None], job: Job) -> None:
        """Raise OutputExistsError unless `job` may write `files`. None means that the content is unknown."""
        for name, content in files.items():
            self.directory.check_file(name, job, None if content is None else hash_bytes(content))

    def register_predictions(self, names_by_stem: Mapping[str, str]) -> None:
        """List documents as predictions in advance, so that one manifest write covers many commits."""
        if self.is_standoff:
            for stem, name in names_by_stem.items():
                old_status = self.manifest.statuses.get(stem)
                self._set_status(
                    stem, DocumentStatus(name, (), True, bool(old_status and old_status.is_unannotated))
                )

    def remove_statuses(self, stems: Iterable[str]) -> None:
        for stem in stems:
            self.manifest.statuses.pop(stem, None)

    def _set_status(self, stem: str, status: DocumentStatus | None) -> None:
        self.written_keys.add(stem)
        self._changed_stems.add(stem)
        if status:
            self.manifest.statuses[stem] = status
        else:
            self.manifest.statuses.pop(stem, None)

    def commit_files(self) -> None:
        """Publish the staged files. Documents whose status changes have no finished text until `commit`."""
        saved_statuses = self._saved_manifest.statuses
        interim_statuses = {}
        for stem in self._changed_stems:
            old_status, new_status = (
                statuses.get(stem) or DocumentStatus(stem)
                for statuses in (saved_statuses, self.manifest.statuses)
            )
            if (old_status.finished, old_status.predicted) != (new_status.finished, new_status.predicted):
                interim_statuses[stem] = new_status._replace(finished=())
        self._changed_stems.clear()
        if interim_statuses:
            self._save_manifest(replace(self.manifest, statuses=saved_statuses | interim_statuses))
        self.directory.commit()

    def commit(self) -> None:
        self.commit_files()
        self._save_manifest(replace(self.manifest, statuses=dict(self.manifest.statuses)))

    def _save_manifest(self, new_manifest: Manifest) -> None:
        if new_manifest != self._saved_manifest:
            manifest.save_manifest(new_manifest, self.directory.path)
            self._saved_manifest = new_manifest

    def _write_files(self, files: Mapping[str, bytes | None], job: Job | None) -> None:
        self.directory.stage_files(files, job or self._job)
        self.written_names.update(name for name, content in files.items() if content is not None)

    def _write_stream(self, name: str, source: IO[bytes], job: Job | None) -> None:
        path = self.directory.create_staging_path()
        with path.open("wb") as target:
            copyfileobj(source, target)
        self.directory.stage_files({name: path}, job or self._job)
        self.written_names.add(name)


class ZipWriter(DocumentWriter):
    def __init__(self, archive: ZipFile, format: str = "standoff", schema: Schema | None = None) -> None:
        super().__init__(format, schema)
        self._archive = archive

    def commit(self) -> None:
        self._archive.writestr(manifest.FILE_NAME, manifest.format_manifest(self.manifest))

    def _write_files(self, files: Mapping[str, bytes | None], job: Job | None) -> None:
        for name, content in files.items():
            if content is not None:
                self._archive.writestr(name, content)

    def _write_stream(self, name: str, source: IO[bytes], job: Job | None) -> None:
        self._archive.writestr(name, source.read())
