"""Selecting the files of an input that belong to a corpus."""

import os
from pathlib import Path, PurePosixPath

from eventnest.core.errors import FormatError
from eventnest.core.formats import input_files, standoff
from eventnest.core.formats.input_files import ErrorHandler, InputFile
from eventnest.core.formats.records.detection import has_record_suffix
from eventnest.core.formats.sidecar_files import SIDECAR_FILE_NAMES

# A .txt with one of these stems is not a document, unless it has an annotation file.
NON_DOCUMENT_STEMS = {"readme", "license", "licence", "copying", "notice", "source", "sources", "changes"}
_MACOS_METADATA_DIRECTORY = "__MACOSX"

# A path on disk, or the name and content of an uploaded file.
type Input = str | Path | tuple[str, bytes]


class EmptyInputError(FormatError):
    """A directory or an archive contains no file in a supported format."""


def is_corpus_file(name: str) -> bool:
    """Return whether a file called `name` would be read as part of a corpus."""
    path = PurePosixPath(name)
    is_non_document = path.suffix.lower() == ".txt" and path.stem.lower() in NON_DOCUMENT_STEMS
    return _is_supported(path) and not is_non_document


def list_input_files(source: Input, on_error: ErrorHandler) -> list[InputFile]:
    """Return the supported files of `source`. `on_error` receives the error of each unreadable one.

    For a single file on disk, this includes the other files of its document and the sidecar files.
    """
    if isinstance(source, tuple):
        return _list_uploaded_files(*source, on_error)
    path = Path(os.path.normpath(source))
    if path.name == _MACOS_METADATA_DIRECTORY:
        return []
    if path.is_dir():
        return _require_files(input_files.list_directory_files(path, _is_supported, on_error), str(path))
    if path.is_file() and input_files.is_archive(path.name):
        return _list_archive_files(str(path), path, on_error)
    if not path.exists():
        raise FormatError(str(path), _describe_missing_path(path))
    if not _is_supported(PurePosixPath(path.name)) or path.name in SIDECAR_FILE_NAMES:
        return []
    suffixes = standoff.SUFFIXES if path.suffix.lower() in standoff.SUFFIXES else ()
    siblings = [path.with_suffix(variant) for suffix in suffixes for variant in (suffix, suffix.upper())]
    siblings += [path.with_name(name) for name in SIDECAR_FILE_NAMES]
    return [input_files.wrap_path(file) for file in dict.fromkeys([path, *siblings]) if file.is_file()]


def _list_uploaded_files(name: str, content: bytes, on_error: ErrorHandler) -> list[InputFile]:
    if input_files.is_archive(name):
        return _list_archive_files(name, content, on_error)
    path = PurePosixPath(name.replace("\\", "/").rpartition("/")[2])
    return [input_files.wrap_bytes(path, content)] if _is_supported(path) else []


def _list_archive_files(name: str, source: Path | bytes, on_error: ErrorHandler) -> list[InputFile]:
    return _require_files(input_files.list_archive_files(name, source, _is_supported, on_error), name)


def _describe_missing_path(path: Path) -> str:
    if any(parent.is_file() and input_files.is_archive(parent.name) for parent in path.parents):
        return "an archive is read whole; unpack it to use one of its directories"
    return "there is no such file or directory"


def _require_files(files: list[InputFile], input_name: str) -> list[InputFile]:
    if not files:
        suffixes = f"{', '.join(standoff.SUFFIXES[:-1])} or {standoff.SUFFIXES[-1]}"
        raise EmptyInputError(input_name, f"the input contains no {suffixes} files, and no literature files")
    return files


def _is_supported(path: PurePosixPath) -> bool:
    if any(part.startswith(".") or part == _MACOS_METADATA_DIRECTORY for part in path.parts):
        return False
    return (
        path.suffix.lower() in standoff.SUFFIXES or path.name in SIDECAR_FILE_NAMES or has_record_suffix(path)
    )
