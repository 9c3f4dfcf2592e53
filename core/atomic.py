"""Atomic file writes: a reader sees either the old content or the new."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_PARTIAL_NAME = re.compile(r"\.eventnest-[0-9a-f]{16}\.part")


@contextmanager
def create_partial_path(directory: Path) -> Iterator[Path]:
    """Yield a hidden path in `directory` that no concurrent writer uses, and delete it afterwards."""
    partial_path = directory / f".eventnest-{secrets.token_hex(8)}.part"
    try:
        yield partial_path
    finally:
        partial_path.unlink(missing_ok=True)


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which is renamed to `path` if the block succeeds."""
    with create_partial_path(path.parent) as partial_path:
        yield partial_path
        partial_path.replace(path)


def remove_partial_files(directory: Path) -> None:
    """Remove the temporary files that a killed process left in `directory`."""
    for partial_path in directory.glob(".*.part"):
        if _PARTIAL_NAME.fullmatch(partial_path.name):
            partial_path.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replace_atomically(path) as partial_path:
        partial_path.write_bytes(content)
