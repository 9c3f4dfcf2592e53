"""The shards of a bulk job. Each is written atomically to one file, so running it twice is idempotent."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, islice
from pathlib import Path
from typing import NamedTuple

from eventnest.core.atomic import replace_atomically
from eventnest.core.errors import EventnestError, ValidationError
from eventnest.core.formats.corpus import Corpus
from eventnest.core.formats.input_files import is_archive
from eventnest.core.formats.output_policy import describe_source
from eventnest.core.formats.registry import load_shard_writer
from eventnest.core.jobs.extraction import compute_key
from eventnest.core.limits import MB
from eventnest.core.pipeline import Engine

SHARD_FILE_PREFIX = "part-"
_TEXTS_PER_SHARD = 200
_BYTES_PER_SHARD = 2 * MB
_MAX_SHARDS_PER_FILE = 64


class Shard(NamedTuple):
    """Every `stride`-th document of `input_paths`, starting at `start_index`."""

    input_paths: tuple[Path, ...]
    start_index: int
    stride: int
    format: str
    output_path: Path


class ShardResult(NamedTuple):
    """The result of one shard. Ray transfers it as a table row, so the fields have only plain types."""

    document_count: int
    event_count: int
    errors: list[str]
    warnings: list[str]
    output_path: str


def plan_shards(
    inputs: Iterable[Path], output_directory: Path, format: str, run_key: str
) -> tuple[list[Shard], list[EventnestError]]:
    """Return the shards, and the errors of the inputs that cannot be read.

    A shard's file name is a hash of `run_key` and of the path, size and modification time of its inputs.
    """
    paths = list(dict.fromkeys(path.resolve() for path in inputs))
    archives = [path for path in paths if is_archive(path.name) and path.is_file()]
    corpus = Corpus(path for path in paths if path not in archives)
    if not archives:
        corpus.require_documents()
    resolved_directory = output_directory.resolve()
    if any(resolved_directory.is_relative_to(path) for path in paths):
        raise ValidationError(f"{output_directory} is among the inputs; choose a directory outside them")

    def build_shards(input_paths: Sequence[Path], shard_count: int) -> Iterator[Shard]:
        signatures = [
            (describe_source(path, output_directory), path.stat().st_size, path.stat().st_mtime_ns)
            for path in input_paths
        ]
        for index in range(shard_count):
            name = f"{SHARD_FILE_PREFIX}{compute_key(run_key, signatures)}-{index:02}.{format}"
            yield Shard(tuple(input_paths), index, shard_count, format, resolved_directory / name)

    shards: list[Shard] = []
    for path in (*archives, *(Path(file.path) for file in corpus.record_files)):
        shards += build_shards([path], min(path.stat().st_size // _BYTES_PER_SHARD + 1, _MAX_SHARDS_PER_FILE))
    for entries in batched(corpus.entries, _TEXTS_PER_SHARD, strict=False):
        shards += build_shards(
            sorted(Path(file.path) for entry in entries for file in entry.files.values()), 1
        )
    return shards, corpus.errors


class _MessageCollector(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


@contextmanager
def _collect_warnings() -> Iterator[list[str]]:
    """Yield a list that receives eventnest's logged warnings. A worker's stderr does not reach the user."""
    logger, collector = logging.getLogger("eventnest"), _MessageCollector()
    logger.addHandler(collector)
    try:
        yield collector.messages
    finally:
        logger.removeHandler(collector)


def run_shard(shard: Shard, engine: Engine) -> ShardResult:
    corpus = Corpus(shard.input_paths, given_only=True)
    document_count = event_count = 0
    with (
        _collect_warnings() as warnings,
        replace_atomically(shard.output_path) as path,
        load_shard_writer(shard.format)(path) as write_document,
    ):
        for document in engine.pipe(islice(corpus, shard.start_index, None, shard.stride)):
            write_document(document.mark_predicted())
            document_count += 1
            event_count += len(document.events)
    # Every shard of a file parses the whole file, so only the first reports its errors.
    errors = [] if shard.start_index else list(map(str, corpus.errors))
    return ShardResult(document_count, event_count, errors, warnings, str(shard.output_path))
