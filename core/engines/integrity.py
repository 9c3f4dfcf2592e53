"""Integrity checks for the files of a model directory. Does not import PyTorch."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from eventnest.core.documents.schema import Schema
from eventnest.core.errors import ModelError
from eventnest.core.formats import schema_conf
from eventnest.core.nn.files import CONFIG_FILE, NETWORK_FILES, TOKENIZER_FILE, WEIGHTS_FILE

# An embedding table can be padded beyond the tokenizer's vocabulary, by this factor plus one block.
_MAX_VOCABULARY_PADDING = 1.5
_PADDING_BLOCK_SIZE = 256


class DamagedModelError(ModelError):
    """`path` is a model directory, or the file in it, that cannot be loaded."""

    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(
            f"{path}: the model is incomplete or damaged ({reason}); "
            "restore the model directory from a copy, or reinstall eventnest if it is a bundled model"
        )


@contextmanager
def report_damage(path: Path) -> Iterator[None]:
    """Raise any error in the block as a `DamagedModelError` for `path`."""
    try:
        yield
    except ModelError:
        raise
    except PermissionError as error:
        raise ModelError(f"{error.filename or path} cannot be read; grant read permission") from error
    except FileNotFoundError as error:
        raise DamagedModelError(path, "the file is missing") from error
    except Exception as error:  # tokenizers and safetensors raise the base class
        raise DamagedModelError(path, error) from error


def compute_checksum(path: Path) -> str:
    """Return the SHA-256 of `path`. Text files are hashed with LF line endings, which Git can convert."""
    with report_damage(path), path.open("rb") as file:
        if path.name == WEIGHTS_FILE:
            return hashlib.file_digest(file, "sha256").hexdigest()
        return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()


def compute_checksums(directory: Path) -> dict[str, str]:
    return {name: compute_checksum(directory / name) for name in NETWORK_FILES}


def verify_checksums(directory: Path, expected: Mapping[str, str]) -> None:
    for name, checksum in compute_checksums(directory).items():
        if checksum != expected.get(name):
            raise DamagedModelError(directory / name, "its SHA-256 differs from the checksum in model.json")


def check_text_files(directory: Path, count_schema_tokens: Callable[[Schema], int]) -> None:
    """Check a `directory` without checksums: each text file parses, and the tokenizer matches the network.

    `count_schema_tokens` returns the number of embeddings that the engine adds for a schema.
    """
    from tokenizers import Tokenizer

    with report_damage(directory / schema_conf.FILE_NAME):
        schema = schema_conf.parse_schema(
            (directory / schema_conf.FILE_NAME).read_text("utf-8-sig"), schema_conf.FILE_NAME
        )
    with report_damage(directory / CONFIG_FILE):
        embedding_count = int(json.loads((directory / CONFIG_FILE).read_bytes())["vocab_size"])
    with report_damage(directory / TOKENIZER_FILE):
        token_count = Tokenizer.from_buffer((directory / TOKENIZER_FILE).read_bytes()).get_vocab_size()
        max_count = token_count * _MAX_VOCABULARY_PADDING + _PADDING_BLOCK_SIZE + count_schema_tokens(schema)
        if not token_count <= embedding_count <= max_count:
            raise ValueError(f"it has {token_count} tokens, but vocab_size is {embedding_count}")
