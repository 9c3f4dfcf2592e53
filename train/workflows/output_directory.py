"""The output directory of a training run."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eventnest.core.engines.lookup import MODEL_FILE
from eventnest.core.errors import OutputExistsError
from eventnest.core.formats.output_policy import lock_directory

CHECKPOINT_FILE = "checkpoint.pt"


@contextmanager
def lock_model_directory(output_directory: Path) -> Iterator[None]:
    """Lock `output_directory`, which must be empty or hold an interrupted run.

    A model is never replaced, because projects refer to models by path.
    """
    with lock_directory(output_directory):
        if (output_directory / MODEL_FILE).exists():
            raise OutputExistsError(
                f"{output_directory} already holds a model; choose another output directory"
            )
        has_files = any(not path.name.startswith(".") for path in output_directory.iterdir())
        if has_files and not (output_directory / CHECKPOINT_FILE).exists():
            raise OutputExistsError(f"{output_directory} is not empty; choose another output directory")
        yield


def check_model_output_directory(output_directory: Path) -> None:
    """Raise the errors of `lock_model_directory`. Must not be called while that lock is held."""
    with lock_model_directory(output_directory):
        pass
