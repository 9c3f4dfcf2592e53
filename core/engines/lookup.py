"""Resolution of model names and paths to directories. Imports neither PyTorch nor pydantic.

A model is named in one of three ways:
- an argument, as the user types it: `NAME`, `bundled:NAME` or a path;
- a reference, as the code passes it: a bundled name always means the bundled model, the rest are paths;
- a stored reference, in a JSON file: a reference, or a path that is relative to the file.
"""

import os
from pathlib import Path

from eventnest.core.errors import ModelError, ValidationError

BUNDLED_MODELS_DIRECTORY = Path(__file__).parents[1] / "models"
BUNDLED_PREFIX = "bundled:"
DEFAULT_MODEL = "ensemble"
DEFAULT_TAGGER = "proteins"
MODEL_FILE = "model.json"
CARD_FILE = "README.md"


def list_bundled_models() -> list[str]:
    return sorted(path.parent.name for path in BUNDLED_MODELS_DIRECTORY.glob(f"*/{MODEL_FILE}"))


def find_model_directory(model: str | Path) -> Path | None:
    """Return the directory of the reference `model`, or None if it has no `model.json`."""
    directory = BUNDLED_MODELS_DIRECTORY / model if model in list_bundled_models() else Path(model)
    return directory if (directory / MODEL_FILE).is_file() else None


def require_model_directory(model: str | Path) -> Path:
    """Return the directory of the reference `model`. Raise `ModelError` if it has no `model.json`."""
    if directory := find_model_directory(model):
        return directory
    names = ", ".join(list_bundled_models())
    raise ModelError(f"{model} is neither a bundled model ({names}) nor a directory with a {MODEL_FILE}")


def get_model_reference(model: str) -> str:
    """Return a reference that is independent of the working directory: a bundled name or absolute path."""
    return model if model in list_bundled_models() else str(require_model_directory(model).resolve())


def resolve_model_argument(argument: str) -> str:
    """Return the reference for `argument`.

    Raise `ValidationError` if it names both a bundled model and a model in the working directory.
    """
    name = argument.removeprefix(BUNDLED_PREFIX)
    if name not in list_bundled_models():
        return argument
    local_directory = Path(name)
    is_local = (local_directory / MODEL_FILE).is_file()
    if name == argument and is_local and not local_directory.samefile(BUNDLED_MODELS_DIRECTORY / name):
        raise ValidationError(
            f"{name} is ambiguous: give ./{name} for the model in {local_directory.resolve()}, "
            f"or {BUNDLED_PREFIX}{name} for the bundled model"
        )
    return name


def format_model_reference(model: str | Path, directory: Path, root: Path) -> str:
    """Return the reference to `model` to store in a file in `directory`.

    It is relative if `model` is under `root`, so that `root` can be moved or copied as a whole.
    """
    path = Path(model)
    if not (path.is_absolute() and path.resolve().is_relative_to(root.resolve())):
        return str(model)
    relative = path.resolve().relative_to(directory.resolve(), walk_up=True).as_posix()
    return relative if relative.startswith("../") else f"./{relative}"


def resolve_model_reference(reference: str, directory: Path) -> str:
    """Return the bundled name or absolute path for a `reference` read from a file in `directory`."""
    if reference.startswith(("./", "../")):
        return os.path.normpath(directory.resolve() / reference)
    return reference
