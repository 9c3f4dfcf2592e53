"""Streaming extraction from a corpus into a directory, which resumes an interrupted run."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from eventnest.core.documents.document import Document
from eventnest.core.engines.inspection import compute_model_fingerprint
from eventnest.core.errors import ConflictError, EventnestError, OutputExistsError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.corpus_entry import CorpusEntry
from eventnest.core.formats.interfaces import SingleFileFormat
from eventnest.core.formats.ledger import Job, hash_bytes
from eventnest.core.formats.legacy_output import LegacyLedger, SingleFileMatcher, strip_provenance
from eventnest.core.formats.output_policy import describe_source, open_output_directory
from eventnest.core.formats.standoff import format_line
from eventnest.core.formats.writers import DirectoryWriter
from eventnest.core.nn.memory import freeze_gc

# Loads the model when it is called, and returns one prediction for each document, in order.
type Predict = Callable[[Iterable[Document]], Iterable[Document]]


@dataclass
class ExtractionResult:
    document_count: int = 0
    event_count: int = 0
    # The documents whose output was already up to date.
    skipped_count: int = 0


def compute_key(*values: object) -> str:
    """Return a digest of the JSON-serializable `values`."""
    return hash_bytes(json.dumps(values).encode())


def build_run_key(format: str, models: Sequence[str], *settings: object) -> str:
    """Return a digest of everything that determines a run's output, other than its input documents."""
    return compute_key(version("eventnest"), format, compute_model_fingerprint(*models), *settings)


@dataclass
class ExtractionJob:
    """Writes predictions for `corpus`. The errors of individual documents are appended to `corpus.errors`.

    `models` are the references of all models that the predictions depend on. `command` names the job in
    the ledger, and `settings` are its other options that change the predictions.
    """

    corpus: Corpus
    output_directory: Path
    format: str
    models: Sequence[str]
    overwrite: bool = False
    command: str = "extract"
    settings: Sequence[object] = ()

    def run(self, predict: Predict, on_progress: Callable[[int], object]) -> ExtractionResult:
        """Check every output file, then call `predict` if any is out of date.

        `on_progress` is called with the number of newly completed documents.
        """
        self.corpus.require_documents()
        key = build_run_key(self.format, self.models, *self.settings)
        with (
            open_output_directory(self.output_directory, self.overwrite) as directory,
            closing(DirectoryWriter(directory, self.format)) as writer,
        ):
            if writer.manifest.project and not self.overwrite:
                raise directory.build_exists_error(f"{self.output_directory} holds an export of curated work")
            run = _ExtractionRun(self.corpus, writer, Job(name=self.command, key=key), on_progress)
            run.protect_inputs()
            if isinstance(writer.format, SingleFileFormat):
                run.write_single_file(predict, writer.format)
            else:
                run.write_document_files(predict)
            writer.commit()
            return run.result


class _ExtractionRun:
    def __init__(
        self, corpus: Corpus, writer: DirectoryWriter, job: Job, on_progress: Callable[[int], object]
    ) -> None:
        self._corpus, self._writer, self._job, self._on_progress = corpus, writer, job, on_progress
        self._directory, self._resolved_path = writer.directory, writer.directory.path.resolve()
        self._is_output_by_directory: dict[Path, bool] = {}
        self.result = ExtractionResult()

    def _is_in_output(self, path: Path) -> bool:
        if path.parent not in self._is_output_by_directory:
            self._is_output_by_directory[path.parent] = path.parent.resolve() == self._resolved_path
        return self._is_output_by_directory[path.parent]

    def _is_job_output(self, path: Path) -> bool:
        jobs = self._directory.get_writer_jobs(path.name) if self._is_in_output(path) else ()
        return any(job.name == self._job.name for job in jobs)

    def protect_inputs(self) -> None:
        """Do not read earlier output as input, and never replace an input's annotations or records."""
        self._corpus.exclude_files(self._is_job_output)
        paths = [Path(file.path) for file in self._corpus.record_files]
        if self._writer.is_standoff:
            paths = [
                Path(entry.files[suffix].path)
                for entry in self._corpus.entries
                for suffix in entry.files.keys() & {".a2", ".ann"}
            ]
        elif isinstance(self._writer.format, SingleFileFormat):
            paths = [path for path in paths if path.name == self._writer.get_single_file_name()]
        else:
            paths = [path for path in paths if path.suffix in self._writer.format.suffixes]
        if path := next(filter(self._is_in_output, paths), None):
            raise OutputExistsError(f"{path} is an input and would be overwritten; choose another directory")

    def _build_job(self, entry: CorpusEntry, document: Document) -> Job:
        lines = [(annotation.given, format_line(annotation)) for annotation in document.annotations]
        key = compute_key(self._job.key, document.name, document.text, document.has_complete_entities, lines)
        source = describe_source(Path(entry.stem), self._resolved_path)
        return Job(name=self._job.name, sources=frozenset([source]), key=key)

    def _reserve_stems(self) -> Iterator[tuple[CorpusEntry, Document, str]]:
        """Make the first pass over the corpus, which reports invalid documents and allocates file stems."""
        for entry, document in self._corpus.read_entries(self._corpus.errors.append):
            try:
                stem = self._writer.reserve_stem(document.name)
            except ConflictError as error:
                self._corpus.errors.append(error)
            else:
                yield entry, document, stem

    def _predict_pending(
        self, predict: Predict, stems: dict[str, str]
    ) -> Iterator[tuple[Document, str, Job]]:
        """Make the second pass: yield (prediction, stem, job) for the document names in `stems`."""
        pending_outputs: deque[tuple[str, Job]] = deque()

        def read_inputs() -> Iterator[Document]:
            for entry, document in self._corpus.read_entries(lambda error: None):
                if stem := stems.pop(document.name, None):
                    pending_outputs.append((stem, self._build_job(entry, document)))
                    yield document

        predictions = predict(read_inputs()) if stems else ()
        with freeze_gc():
            for prediction in predictions:
                yield prediction.mark_predicted(), *pending_outputs.popleft()
                self._on_progress(1)
        self._corpus.errors += (
            ConflictError(f"{name}: the input changed during the run; rerun the command") for name in stems
        )

    def _count_document(self, document: Document) -> None:
        self.result.document_count += 1
        self.result.event_count += len(document.events)

    def write_document_files(self, predict: Predict) -> None:
        writer, legacy_ledger = self._writer, LegacyLedger(self._directory.path)
        pending_stems, names_by_stem = {}, {}
        for entry, document, stem in self._reserve_stems():
            job = self._build_job(entry, document)
            names_by_stem[stem] = document.name
            if self._directory.find_current_entry(stem + writer.format.suffixes[0], job):
                self.result.skipped_count += 1
                self._on_progress(1)
                continue
            input_names = {
                file.path.name for file in entry.files.values() if self._is_in_output(Path(file.path))
            }
            for name in set(legacy_ledger.find_unedited_files(stem)) - input_names:
                self._directory.adopt_file(name, job)
            writer.check_files(writer.format_files(document.strip_events(), stem), job)
            pending_stems[document.name] = stem
        writer.register_predictions(names_by_stem)
        for document, stem, job in self._predict_pending(predict, pending_stems):
            try:
                writer.write_reserved(document, stem, job)
            except EventnestError as error:
                self._corpus.errors.append(error)
            else:
                writer.commit_files()
                self._count_document(document)

    def write_single_file(self, predict: Predict, format: SingleFileFormat) -> None:
        stems, key = {}, self._job.key
        for entry, document, stem in self._reserve_stems():
            stems[document.name] = stem
            key = compute_key(key, self._build_job(entry, document).key)
        sources = frozenset(describe_source(path, self._resolved_path) for path in self._corpus.paths)
        job, name = Job(name=self._job.name, sources=sources, key=key), self._writer.get_single_file_name()
        if not stems:
            return  # every input is invalid, so an earlier file is kept
        if self._directory.find_current_entry(name, job):
            self.result.skipped_count = len(stems)
            return
        matcher = self._check_single_file(name, job, format)
        for document, stem, _ in self._predict_pending(predict, stems):
            if matcher and not matcher.consume_record(strip_provenance(document)):
                self._directory.check_file(name, job)
            self._writer.write_reserved(document, stem)
            self._count_document(document)
        if matcher and matcher.consume_footer():
            self._directory.adopt_file(name, job)
        self._writer.finish(job=job)

    def _check_single_file(self, name: str, job: Job, format: SingleFileFormat) -> SingleFileMatcher | None:
        """A file that predates the ledger is replaced only if this run reproduces it, record by record."""
        path = self._directory.path / name
        try:
            self._directory.check_file(name, job)
        except OutputExistsError:
            if self._directory.ledger.get_entries(name) or not path.is_file():
                raise
            matcher = SingleFileMatcher(path, format)
            with path.open("rb") as stream:
                has_header = matcher.has_header if format.header else stream.read(2) == b'{"'
            if not has_header:
                raise
            return matcher
        return None
