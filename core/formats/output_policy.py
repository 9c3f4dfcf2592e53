"""The output policy: a job replaces only files that it wrote and that have not changed since."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from eventnest.core.atomic import create_partial_path, remove_partial_files
from eventnest.core.errors import OutputExistsError, ValidationError
from eventnest.core.formats.ledger import Job, Ledger, LedgerEntry, hash_file

OVERWRITE_FLAG = "--overwrite"
_LOCK_FILE = ".eventnest-lock"
_STAGING_DIRECTORY = ".eventnest-staging"
_logger = logging.getLogger(__name__)


@contextmanager
def _create_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and check that it is writable. New directories that stay empty are removed."""
    missing_directories = list(
        takewhile(lambda path: not os.path.lexists(path), [directory, *directory.parents])
    )
    try:
        try:
            directory.mkdir(parents=True, exist_ok=True)
            with create_partial_path(directory) as probe:
                probe.touch()
        except OSError as error:
            raise ValidationError(
                f"cannot write to the directory {directory} ({error.strerror}); choose another output path"
            ) from None
        yield
    finally:
        for path in missing_directories:
            with suppress(OSError):
                path.rmdir()


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory`, check that it is writable, and wait until no other job writes to it."""
    with ExitStack() as stack:
        lock = FileLock(directory / _LOCK_FILE)
        while not lock.is_locked:
            stack.enter_context(_create_directory(directory))
            # A job that fails removes the directory that it created, also while this one waits.
            with suppress(FileNotFoundError):
                try:
                    lock.acquire(timeout=1)
                except Timeout:
                    _logger.warning("Waiting for another eventnest job that writes to %s", directory)
                    lock.acquire()
        try:
            remove_partial_files(directory)
            yield
        finally:
            # filelock retries if the inode that it locked was unlinked, so this admits no second holder.
            with suppress(OSError):
                (directory / _LOCK_FILE).unlink()
            lock.release()


@contextmanager
def create_output_file(path: Path, overwrite: bool = False) -> Iterator[Path]:
    """Yield a temporary path, which becomes `path` if the block succeeds."""
    exists_error = OutputExistsError(f"{path} already exists; choose another name, or pass {OVERWRITE_FLAG}")
    if path.is_dir():
        raise OutputExistsError(f"{path} is a directory; choose another name")
    if os.path.lexists(path) and not overwrite:
        raise exists_error
    with _create_directory(path.parent), create_partial_path(path.parent) as partial_path:
        yield partial_path
        if not overwrite:
            # Unlike a rename, a link fails if `path` exists. Not every file system has links.
            with suppress(OSError):
                path.hardlink_to(partial_path)
                return
            if os.path.lexists(path):
                raise exists_error
        partial_path.replace(path)


def describe_source(path: Path, directory: Path) -> str:
    """Identify the input `path` so that moving it together with the output `directory` changes nothing."""
    source = str(path.resolve())
    with suppress(ValueError):  # Windows has no relative path between drives
        source = os.path.relpath(source, directory.resolve())
    return source.encode(errors="backslashreplace").decode()


class _StagedGroup(NamedTuple):
    files: Mapping[str, Path | None]
    digests: dict[str, str | None]
    job: Job | None
    errors: Sequence[str]


class OutputDirectory:
    """A locked directory. Groups of files are staged, and nothing visible changes before `commit`.

    A job of None owns no files and records none. `overwrite_option` is the name of `overwrite` in messages.
    """

    def __init__(self, path: Path, overwrite: bool, overwrite_option: str) -> None:
        self.path, self.overwrite, self._overwrite_option = path, overwrite, overwrite_option
        self.ledger = Ledger(path)
        self._staged: list[_StagedGroup] = []
        self._staging_ids = count()

    def list_files(self) -> list[str]:
        """Return the names of the entries that are not hidden."""
        return sorted(path.name for path in self.path.iterdir() if not path.name.startswith("."))

    def build_exists_error(self, reason: str) -> OutputExistsError:
        return OutputExistsError(f"{reason}; choose another directory, or pass {self._overwrite_option}")

    def get_writer_jobs(self, name: str) -> list[Job]:
        """Return the jobs that wrote the file `name` as it is now."""
        return self._get_writer_jobs(name, hash_file(self.path / name))

    def _get_writer_jobs(self, name: str, digest: str | None) -> list[Job]:
        entries = self.ledger.get_entries(name) if digest else ()
        return [
            entry.job for entry in entries if entry.digests[name] == digest and name not in entry.preexisting
        ]

    def is_owned(self, name: str, job: Job | None) -> bool:
        return job is not None and any(map(job.is_rerun_of, self.get_writer_jobs(name)))

    def adopt_file(self, name: str, job: Job) -> None:
        """Let `job` replace the file `name`, which the caller has shown to be its unedited output."""
        self.ledger.index_entry(LedgerEntry(job=job, digests={name: hash_file(self.path / name)}))

    def find_current_entry(self, name: str, job: Job) -> LedgerEntry | None:
        """Return the entry of the group of `name`, if the group is what `job` would write again."""
        for entry in reversed(self.ledger.get_entries(name)):
            if job.key and (entry.job.name, entry.job.key) == (job.name, job.key):
                if any(hash_file(self.path / member) != digest for member, digest in entry.digests.items()):
                    return None
                for member in entry.digests:
                    if len(self.ledger.get_entries(member)) > 1:  # a crash left the superseded ones
                        self.ledger.drop_entries(member, entry)
                return entry
        return None

    def check_file(self, name: str, job: Job | None, new_digest: str | None = None) -> None:
        """Raise OutputExistsError unless `job` may replace or delete the file `name`.

        A file whose digest is `new_digest` is not changed by the write, and so never conflicts.
        """
        path = self.path / name
        if path.is_dir():
            raise OutputExistsError(f"{path} is a directory; move it, or choose another output directory")
        if self.overwrite or (digest := hash_file(path)) in (None, new_digest):
            return
        writer_jobs = self._get_writer_jobs(name, digest)
        if job is None:
            raise self.build_exists_error(f"{path} already exists")
        if any(map(job.is_rerun_of, writer_jobs)):
            return
        if writer_jobs:
            raise self.build_exists_error(
                f"{path} is the output of another command, or of other inputs or settings"
            )
        entries = self.ledger.get_entries(name)
        if any(entry.digests[name] and name not in entry.preexisting for entry in entries):
            raise self.build_exists_error(f"{path} was edited after eventnest wrote it")
        raise self.build_exists_error(f"{path} already exists, and there is no record that this job wrote it")

    def create_staging_path(self, suffix: str = "") -> Path:
        staging_directory = self.path / _STAGING_DIRECTORY
        staging_directory.mkdir(exist_ok=True)
        return staging_directory / f"{os.getpid()}-{next(self._staging_ids)}{suffix}"

    def stage_files(
        self, files: Mapping[str, bytes | Path | None], job: Job | None, errors: Sequence[str] = ()
    ) -> None:
        """Stage a group that is replaced together, in which each file depends only on earlier ones.

        A value is the content, a path from `create_staging_path`, or None to delete the file.
        """
        paths: dict[str, Path | None] = {}
        for name, content in files.items():
            if isinstance(content, bytes):
                path = paths[name] = self.create_staging_path()
                path.write_bytes(content)
            else:
                paths[name] = content
        digests = {name: hash_file(path) if path else None for name, path in paths.items()}
        self._check_group(digests, job)
        self._staged.append(_StagedGroup(paths, digests, job, errors))

    def stage_removal(self, names: Iterable[str], job: Job | None) -> None:
        """Stage the deletion of stale files, which `commit` does first, in reverse order."""
        digests: dict[str, str | None] = dict.fromkeys(names)
        self._check_group(digests, job)
        self._staged.insert(0, _StagedGroup(dict.fromkeys(digests), digests, None, ()))

    def _check_group(self, digests: Mapping[str, str | None], job: Job | None) -> None:
        for name, digest in digests.items():
            self.check_file(name, job, digest)

    def commit(self) -> None:
        staged, self._staged = self._staged, []
        for group in staged:
            self._commit_group(group)

    def _commit_group(self, group: _StagedGroup) -> None:
        old_digests = {name: hash_file(self.path / name) for name in group.files}
        changed_names = [name for name, digest in group.digests.items() if digest != old_digests[name]]
        entry = None
        if group.job:
            preexisting = [
                name
                for name, digest in group.digests.items()
                if digest and name not in changed_names and not self._get_writer_jobs(name, digest)
            ]
            entry = LedgerEntry(
                job=group.job, digests=group.digests, preexisting=preexisting, errors=list(group.errors)
            )
            self.ledger.append_entries([entry])
        if changed_names:
            # Dependent files are deleted first, so that a crash never pairs annotations with another text.
            names = list(group.files)
            replaced_names = names[names.index(changed_names[0]) :]
            for name in reversed(replaced_names):
                if name != changed_names[0] or not group.files[name]:
                    (self.path / name).unlink(missing_ok=True)
            for name in replaced_names:
                if path := group.files[name]:
                    path.replace(self.path / name)
        for name in group.files if entry else changed_names:
            self.ledger.drop_entries(name, entry)


@contextmanager
def open_output_directory(
    path: Path, overwrite: bool = False, overwrite_option: str = OVERWRITE_FLAG
) -> Iterator[OutputDirectory]:
    """Lock `path` for the block. Files that are staged but not committed are discarded."""
    with lock_directory(path):
        try:
            output_directory = OutputDirectory(path, overwrite, overwrite_option)
            yield output_directory
            output_directory.ledger.compact()
        finally:
            shutil.rmtree(path / _STAGING_DIRECTORY, ignore_errors=True)
