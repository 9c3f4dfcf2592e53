"""A project's retraining rounds and models, as a set of files that works in any directory."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from pydantic import BaseModel

from eventnest.core.engines.inspection import compute_model_fingerprint
from eventnest.core.engines.lookup import (
    MODEL_FILE,
    format_model_reference,
    list_bundled_models,
    resolve_model_reference,
)
from eventnest.core.errors import CorruptDataError, EventnestError
from eventnest.core.store.database import Database
from eventnest.core.store.projects import ProjectSettings
from eventnest.core.store.transaction import Transaction

_CHUNK_BYTES = 1 << 20
_INDEX_FILE = ".index.json"
_EXTERNAL_DIRECTORY = "external"
_CANCEL_FILE = "cancel"
# A checkpoint is valid only for the model paths with which it was written.
_TRANSIENT_FILES = {"lock", "log.txt", "checkpoint.pt"}
# The files that refer to models, and the keys under which they do.
_REFERRING_FILES = {"plan.json", "history.json", MODEL_FILE}
_REFERENCE_KEYS = {"model", "tagger", "members"}
_PATH_IN_ROUNDS = re.compile(r"(?P<root>.*-models/project-\d+)/(?P<relative>.+)")
# `format_model_reference` takes absolute paths. Nothing is read from or written to this one.
_VIRTUAL_ROOT = Path("/model-bundle").absolute()

type ChunkReader = Callable[[], Iterable[bytes]]


@dataclass
class ModelBundle:
    """The keys of `files`, and relative paths in `references`, start at the rounds directory.

    `references` has the project's "model" and "tagger". `missing_models` lists the directories that those
    require and that were not found.
    """

    files: dict[str, ChunkReader] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)
    missing_models: list[str] = field(default_factory=list)

    def write_files(self, directory: Path) -> None:
        for path, read_chunks in self.files.items():
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            with (directory / path).open("wb") as stream:
                stream.writelines(read_chunks())
                stream.flush()
                os.fsync(stream.fileno())  # the database will refer to this file

    def resolve_references(self, directory: Path) -> dict[str, str]:
        return {key: resolve_model_reference(value, directory) for key, value in self.references.items()}


class _BundleIndex(BaseModel):
    """`source_references` are the settings that the stored bundle was collected for."""

    source_references: dict[str, str]
    model: str
    tagger: str
    missing_models: list[str]


def _get_references(settings: ProjectSettings | _BundleIndex) -> dict[str, str]:
    return {"model": settings.model, "tagger": settings.tagger}


def store_bundle(transaction: Transaction, bundle: ModelBundle, settings: ProjectSettings) -> None:
    for path, read_chunks in bundle.files.items():
        transaction.model_files.write_chunks(path, read_chunks())
    index = _BundleIndex(
        source_references=_get_references(settings), missing_models=bundle.missing_models, **bundle.references
    )
    transaction.model_files.write_chunks(_INDEX_FILE, [index.model_dump_json().encode()])


def load_stored_bundle(
    database: Database, transaction: Transaction, settings: ProjectSettings
) -> ModelBundle | None:
    """Return the bundle that the backup `database` holds. Its files are read lazily, in `transaction`.

    Return None if there is none, or if the backup has since been used as a database and its models changed.
    """
    if database.get_rounds_directory(settings.id).exists():
        return None
    paths = transaction.model_files.list_paths()
    if _INDEX_FILE not in paths:
        return None
    for path in paths:
        if PureWindowsPath(path).anchor or ".." in PureWindowsPath(path).parts:
            raise CorruptDataError(f"the stored file {path} is outside the rounds directory")
    try:
        index = _BundleIndex.model_validate_json(b"".join(transaction.model_files.read_chunks(_INDEX_FILE)))
    except ValueError as error:
        raise CorruptDataError(f"the stored file {_INDEX_FILE} is invalid") from error
    if index.source_references != _get_references(settings):
        return None
    files: dict[str, ChunkReader] = {
        path: partial(transaction.model_files.read_chunks, path) for path in paths if path != _INDEX_FILE
    }
    return ModelBundle(files, _get_references(index), index.missing_models)


def _find_rounds_directory(
    settings: ProjectSettings, parent_directory: Path | None, candidates: Sequence[Path]
) -> Path | None:
    """Find the rounds directory of a promoted model, given only the absolute path in `settings`.

    It is looked for in `parent_directory`, among `candidates`, and at its recorded path.
    """
    for reference in _get_references(settings).values():
        if match := _PATH_IN_ROUNDS.fullmatch(reference.replace("\\", "/")):
            recorded = Path(match["root"])
            moved = [parent_directory / recorded.parent.name / recorded.name] if parent_directory else []
            for root in (*moved, *(path for path in candidates if path.name == recorded.name), recorded):
                if _is_model_directory(root / match["relative"]):
                    return root
    return None


def collect_bundle(
    database: Database, settings: ProjectSettings, candidates: Sequence[Path] = ()
) -> ModelBundle:
    """Collect the project's rounds directory, and every other model that it or `settings` refers to.

    `candidates` are searched for the rounds directory if it is not in `database.models_directory`.
    """
    rounds_directory = database.get_rounds_directory(settings.id)
    if not rounds_directory.exists():
        parent_directory = database.path.parent if database.path else None
        rounds_directory = _find_rounds_directory(settings, parent_directory, candidates) or rounds_directory
    collector = _BundleCollector(rounds_directory.resolve())
    if rounds_directory.is_dir():
        collector.add_rounds()
    for key, reference in _get_references(settings).items():
        collector.bundle.references[key] = collector.relocate_reference(reference, Path(), PurePosixPath())
        collector.record_missing_models(collector.bundle.references[key], PurePosixPath())
    return collector.bundle


def _is_model_directory(path: Path) -> bool:
    return (path / MODEL_FILE).is_file()


def _is_same_model(first: Path, second: Path) -> bool:
    with suppress(EventnestError):
        return compute_model_fingerprint(first) == compute_model_fingerprint(second)
    return False


def _read_file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as stream:
        yield from iter(partial(stream.read, _CHUNK_BYTES), b"")


def _map_references(value: Any, convert: Callable[[str], str], key: str = "") -> Any:
    """Apply `convert` to each model reference in the JSON `value`, whose own key is `key`."""
    if isinstance(value, dict):
        return {name: _map_references(item, convert, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_map_references(item, convert, key) for item in value]
    return convert(value) if value and isinstance(value, str) and key in _REFERENCE_KEYS else value


class _BundleCollector:
    def __init__(self, root: Path) -> None:
        self.bundle = ModelBundle()
        self._root = root
        self._external_paths: dict[Path, PurePosixPath] = {}
        self._references_by_directory: dict[PurePosixPath, list[str]] = {}

    def add_rounds(self) -> None:
        """Omit canceled rounds, and models whose training is incomplete."""
        self._add_files(self._root, PurePosixPath())
        for directory in sorted(self._root.iterdir()):
            path = PurePosixPath(directory.name)
            if directory.is_dir() and not (path.name.startswith(".") or (directory / _CANCEL_FILE).exists()):
                self._add_files(directory, path)
                for model_file in sorted(directory.rglob(MODEL_FILE, recurse_symlinks=True)):
                    self._add_files(model_file.parent, path / model_file.parent.relative_to(directory))

    def _add_files(self, directory: Path, path: PurePosixPath) -> None:
        """Add the files that are directly in `directory` under `path`."""
        for file in sorted(directory.iterdir()):
            if file.is_file() and not (file.name.startswith(".") or file.name in _TRANSIENT_FILES):
                self.bundle.files[str(path / file.name)] = partial(_read_file_chunks, file)
                if file.name in _REFERRING_FILES:
                    self._relocate_file(file, path)

    def _relocate_file(self, file: Path, path: PurePosixPath) -> None:
        try:
            original = json.loads(file.read_bytes())
        except ValueError:  # a damaged file is copied as it is
            return
        references = self._references_by_directory[path] = []

        def convert(reference: str) -> str:
            references.append(self.relocate_reference(reference, file.parent, path))
            return references[-1]

        if (relocated := _map_references(original, convert)) != original:
            self.bundle.files[str(path / file.name)] = lambda: [
                f"{json.dumps(relocated, indent=2)}\n".encode()
            ]

    def relocate_reference(self, reference: str, directory: Path, path: PurePosixPath) -> str:
        """Convert `reference`, read from a file in `directory`, for that file's copy under `path`."""
        if reference in list_bundled_models():
            return reference
        absolute = resolve_model_reference(reference, directory)
        model_directory = self._find_model_directory(absolute, directory)
        if model_directory is None:
            return absolute
        if model_directory.is_relative_to(self._root):
            model_path = PurePosixPath(model_directory.relative_to(self._root))
        else:
            model_path = self._external_paths.get(model_directory) or self._add_external(model_directory)
        return format_model_reference(_VIRTUAL_ROOT / model_path, _VIRTUAL_ROOT / path, _VIRTUAL_ROOT)

    def _find_model_directory(self, reference: str, directory: Path) -> Path | None:
        """An absolute `reference` is stale if the rounds directory, or an ensemble, was moved or copied."""
        recorded = Path(reference)
        match = _PATH_IN_ROUNDS.fullmatch(reference.replace("\\", "/"))
        if match and Path(match["root"]).name == self._root.name:
            moved = self._root / match["relative"]
            if _is_model_directory(moved) and (
                moved == recorded or not recorded.exists() or _is_same_model(moved, recorded)
            ):
                return moved.resolve()
        sibling = [directory.parent / recorded.name] if _is_model_directory(directory) else []
        return next((path.resolve() for path in (recorded, *sibling) if _is_model_directory(path)), None)

    def _add_external(self, model_directory: Path) -> PurePosixPath:
        paths = (PurePosixPath(_EXTERNAL_DIRECTORY, str(index), model_directory.name) for index in count(1))
        used_paths = set(self._external_paths.values())
        path = next(path for path in paths if path not in used_paths and not (self._root / path).exists())
        self._external_paths[model_directory] = path
        self._add_files(model_directory, path)
        return path

    def record_missing_models(self, reference: str, path: PurePosixPath, is_member: bool = False) -> None:
        """Record the relocated `reference` if it was not found, or else each member that was not."""
        if reference in list_bundled_models():
            return
        resolved = Path(resolve_model_reference(reference, _VIRTUAL_ROOT / path))
        if not resolved.is_relative_to(_VIRTUAL_ROOT):
            self.bundle.missing_models.append(reference)
        elif not is_member:
            model_path = PurePosixPath(resolved.relative_to(_VIRTUAL_ROOT))
            for member in self._references_by_directory.get(model_path, ()):
                self.record_missing_models(member, model_path, is_member=True)
