"""Uniform read access to files on disk, uploads, and members of zip and tar archives."""

import io
import lzma
import os
import stat
import tarfile
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from eventnest.core.errors import FormatError
from eventnest.core.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_MEMBERS, MAX_FILE_BYTES, MB

BYTE_ORDER_MARK = "\ufeff"
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")

# zipfile raises RuntimeError for a member that is encrypted, or has an unsupported compression method.
_READ_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)

type PathFilter = Callable[[PurePosixPath], bool]
# Receives the error of an input that is skipped. Without a handler, the error is raised.
type ErrorHandler = Callable[[FormatError], object]


@dataclass(frozen=True)
class InputFile:
    """`path` is a unique key, and names the file in messages. It need not exist on disk."""

    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]

    def read_bytes(self) -> bytes:
        with translate_read_errors(self.path), self.open() as stream:
            return stream.read()

    def read_text(self) -> str:
        if self.size > MAX_FILE_BYTES:
            raise FormatError(str(self.path), f"the file is over the limit of {MAX_FILE_BYTES // MB} MB")
        return decode_text(self.read_bytes(), str(self.path))


def decode_text(content: bytes, file: str, first_line_number: int = 1) -> str:
    try:
        text = content.decode("utf-8")
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + first_line_number
        raise FormatError(file, "the file is not UTF-8 text; save it as UTF-8", line_number) from None
    if "\0" in text:
        raise FormatError(file, "the file contains NUL bytes, so it is UTF-16 or binary; save it as UTF-8")
    return text


def is_blank(text: str) -> bool:
    return not text.strip(f"{BYTE_ORDER_MARK} \t\r\n")


def is_archive(name: str) -> bool:
    return name.lower().endswith(ARCHIVE_SUFFIXES)


def _check_name_encoding(path: PurePosixPath) -> None:
    """A file's name becomes a document's name, which is stored and written as UTF-8."""
    try:
        path.name.encode()
    except UnicodeEncodeError:
        raise FormatError(_escape_path(path), "the file name is not UTF-8; rename it") from None


def _escape_path(path: PurePosixPath) -> str:
    return os.fsencode(path).decode(errors="backslashreplace")


@contextmanager
def _skip_on_error(path: PurePosixPath, on_error: ErrorHandler | None) -> Iterator[None]:
    try:
        with translate_read_errors(path):
            yield
    except FormatError as error:
        if on_error is None:
            raise
        on_error(error)


def wrap_path(path: Path) -> InputFile:
    _check_name_encoding(PurePosixPath(path))
    with translate_read_errors(PurePosixPath(path)):
        return InputFile(PurePosixPath(path.as_posix()), path.stat().st_size, lambda: path.open("rb"))


def wrap_bytes(path: PurePosixPath, content: bytes) -> InputFile:
    return InputFile(path, len(content), partial(io.BytesIO, content))


def list_directory_files(
    root: Path, is_included: PathFilter, on_error: ErrorHandler | None = None
) -> list[InputFile]:
    """Symbolic links are followed, but no directory is read twice and no ancestor of `root` is read."""
    files = []
    visited_directories = set(root.resolve().parents)
    pending = deque([root])

    def visit_entry(path: Path) -> None:
        relative_path = PurePosixPath(path.relative_to(root).as_posix())
        if is_included(relative_path) and stat.S_ISREG(path.stat().st_mode):
            files.append(wrap_path(path))
        # A directory is entered only if a text file in it would be included.
        elif is_included(relative_path / "document.txt"):
            is_link = stat.S_ISLNK(path.lstat().st_mode)
            if is_link and not path.suffix:
                path.stat()  # raises for a link to an absent or inaccessible directory
            if path.is_dir():
                (pending.append if is_link else pending.appendleft)(path)

    while pending:
        directory = pending.popleft()
        if (resolved_directory := directory.resolve()) not in visited_directories:
            visited_directories.add(resolved_directory)
            with _skip_on_error(PurePosixPath(directory), on_error):
                for path in sorted(directory.iterdir()):
                    with _skip_on_error(PurePosixPath(path), on_error):
                        visit_entry(path)
    return files


def list_archive_files(
    name: str, source: Path | bytes, is_included: PathFilter, on_error: ErrorHandler | None = None
) -> list[InputFile]:
    """Read the members that `is_included` accepts into memory. No member is written to disk."""
    archive = PurePosixPath(name)
    files, members = [], []
    total_size = 0
    with translate_read_errors(archive), ExitStack() as exit_stack:
        stream: IO[bytes] = io.BytesIO(source) if isinstance(source, bytes) else source.open("rb")
        exit_stack.enter_context(stream)
        # The limits are checked before any member is read, so an oversized archive uses no memory.
        iterate_members = _iterate_zip_members if name.lower().endswith(".zip") else _iterate_tar_members
        for member in iterate_members(stream, exit_stack):
            members.append(member)
            total_size += member.size
            if total_size > MAX_ARCHIVE_BYTES or len(members) > MAX_ARCHIVE_MEMBERS:
                limit = f"{MAX_ARCHIVE_BYTES // MB:,} MB or {MAX_ARCHIVE_MEMBERS:,} files"
                raise FormatError(name, f"the archive unpacks to more than the limit of {limit}; split it")
        for path, _, read_content in members:
            parts = [part for part in path.replace("\\", "/").split("/") if part not in ("", ".", "..")]
            if read_content and parts and is_included(PurePosixPath(*parts)):
                member_path = archive.joinpath(*parts)
                with _skip_on_error(member_path, on_error):
                    _check_name_encoding(member_path)
                    files.append(wrap_bytes(member_path, read_content()))
    return files


class _ArchiveMember(NamedTuple):
    """`read_content` is None for a directory or a device."""

    path: str
    size: int
    read_content: Callable[[], bytes] | None


def _iterate_zip_members(stream: IO[bytes], exit_stack: ExitStack) -> Iterator[_ArchiveMember]:
    archive = exit_stack.enter_context(zipfile.ZipFile(stream))

    def read_content(info: zipfile.ZipInfo) -> bytes:
        with archive.open(info) as member:
            return member.read(info.file_size + 1)

    for info in archive.infolist():
        yield _ArchiveMember(
            info.filename, info.file_size, None if info.is_dir() else partial(read_content, info)
        )


def _iterate_tar_members(stream: IO[bytes], exit_stack: ExitStack) -> Iterator[_ArchiveMember]:
    archive = exit_stack.enter_context(tarfile.open(fileobj=stream))  # noqa: SIM115

    def read_content(info: tarfile.TarInfo) -> bytes:
        if not info.isfile():
            raise OSError(
                "the member is a link; create the archive with `tar --dereference --hard-dereference`"
            )
        member = archive.extractfile(info)
        assert member
        return member.read()

    for info in archive:
        is_file_or_link = info.isfile() or info.issym() or info.islnk()
        yield _ArchiveMember(info.name, info.size, partial(read_content, info) if is_file_or_link else None)


@contextmanager
def translate_read_errors(path: PurePosixPath) -> Iterator[None]:
    """Convert an I/O or decompression error in the block to a FormatError for `path`."""
    try:
        yield
    except _READ_ERRORS as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(":")
        raise FormatError(_escape_path(path), f"cannot be read ({reason})") from None
