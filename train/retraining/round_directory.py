"""One round of retraining. Its state is derived from the files in its directory."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from filelock import FileLock, Timeout

from eventnest.core.atomic import write_atomically
from eventnest.core.engines.inspection import resolve_members
from eventnest.core.engines.lookup import MODEL_FILE
from eventnest.core.errors import ConflictError, ModelError, NotFoundError
from eventnest.train.retraining.round_files import (
    RESULT_FILE,
    RoundPlan,
    RoundProgress,
    RoundResult,
    read_plan,
    read_progress,
    read_result,
)
from eventnest.train.workflows.output_directory import CHECKPOINT_FILE

LOCK_FILE = "lock"
_CANCEL_FILE = "cancel"
_FAILURE_FILE = "failure.txt"
# Not zero, because `Round.state` holds the lock briefly too.
_LOCK_TIMEOUT_SECONDS = 2


class RoundState(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    DONE = "done"


class Round:
    """The properties read the directory on each access, because another process may run the round."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory.resolve()
        self.number = int(directory.name)
        self.snapshot_path = self.directory / "snapshot.zip"
        self.log_path = self.directory / "log.txt"

    @property
    def plan(self) -> RoundPlan:
        if not (plan := read_plan(self.directory)):
            raise NotFoundError(f"round {self.number} was deleted")
        return plan

    @property
    def progress(self) -> RoundProgress:
        return read_progress(self.directory)

    @property
    def result(self) -> RoundResult | None:
        """None until the round is done. A round that trained no tagger keeps the tagger of its plan."""
        result = read_result(self.directory)
        return replace(result, tagger=self.plan.tagger) if result and not result.tagger else result

    @property
    def failure_message(self) -> str:
        """The message of the exception that ended the last attempt, or an empty string."""
        path = self.directory / _FAILURE_FILE
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def is_canceled(self) -> bool:
        return (self.directory / _CANCEL_FILE).exists()

    @property
    def state(self) -> RoundState:
        """The operating system releases the lock when its process ends, so a crashed round is STOPPED."""
        if (self.directory / RESULT_FILE).exists():
            return RoundState.DONE
        if not self.directory.exists():  # acquiring the lock would create the directory
            return RoundState.STOPPED
        try:
            with FileLock(self.directory / LOCK_FILE, timeout=0):
                return RoundState.STOPPED
        except Timeout:
            return RoundState.RUNNING

    def list_model_directories(self) -> list[Path]:
        """Return the directories that hold a model or a checkpoint."""
        paths = (path for name in (MODEL_FILE, CHECKPOINT_FILE) for path in self.directory.glob(f"*/{name}"))
        return sorted({path.parent for path in paths})

    def contains_model(self, model: str) -> bool:
        """Return whether `model`, or a member of it, is in this round's directory."""
        paths = [model]
        with suppress(ModelError):
            paths += resolve_members(model)
        return any(Path(path).is_relative_to(self.directory) for path in paths)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Mark the round as running, and record any exception as its `failure_message`.

        Raises ConflictError if another process holds the lock.
        """
        try:
            with FileLock(self.directory / LOCK_FILE, timeout=_LOCK_TIMEOUT_SECONDS):
                (self.directory / _FAILURE_FILE).unlink(missing_ok=True)
                try:
                    yield
                except Exception as error:
                    write_atomically(self.directory / _FAILURE_FILE, (str(error) or repr(error)).encode())
                    raise
        except Timeout:
            raise ConflictError(f"round {self.number} is already running") from None
        finally:
            self._delete_if_canceled()

    def cancel(self) -> None:
        """Delete the directory. If the round is running, its process does so after the next step."""
        (self.directory / _CANCEL_FILE).touch()
        self._delete_if_canceled()

    def _delete_if_canceled(self) -> None:
        if self.is_canceled and self.state is not RoundState.RUNNING:
            shutil.rmtree(self.directory, ignore_errors=True)
