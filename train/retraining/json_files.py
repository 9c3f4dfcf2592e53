"""Reading and writing the versioned JSON files of retraining."""

import json
from pathlib import Path

import pydantic

from eventnest.core.atomic import write_atomically
from eventnest.core.errors import ConflictError, FormatError

_FORMAT_VERSION = 1


def read_json_file[T: pydantic.BaseModel](path: Path, file_type: type[T], remedy: str) -> T | None:
    """Return the content of `path`, or None if it does not exist.

    Raises FormatError, whose message ends with `remedy`, if the content is not a valid `file_type`, and
    ConflictError if it has another format version.
    """
    try:
        content = dict(json.loads(path.read_bytes()))
        if (version := content.pop("version", None)) != _FORMAT_VERSION:
            raise ConflictError(
                f"{path} is from a newer release (format version {version}); upgrade eventnest"
            )
        return file_type.model_validate(content)
    except FileNotFoundError:
        return None
    except pydantic.ValidationError as error:
        first_error = error.errors()[0]
        reason = f"{'.'.join(map(str, first_error['loc']))}: {first_error['msg']}"
    except (ValueError, TypeError) as error:
        reason = str(error)
    raise FormatError(str(path), f"the file is damaged ({reason}); {remedy}")


def write_json_file(path: Path, content: pydantic.BaseModel) -> None:
    # Not model_dump_json, which writes a NaN loss as null and so makes the file invalid.
    write_atomically(path, json.dumps({"version": _FORMAT_VERSION, **content.model_dump()}).encode())
