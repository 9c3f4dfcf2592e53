"""The scanner of JSON formats, and the serialization of one line of JSON Lines."""

import json
from collections.abc import Iterator, Mapping
from typing import IO, Any

from eventnest.core.errors import FormatError, ValidationError
from eventnest.core.formats.input_files import decode_text
from eventnest.core.formats.interfaces import Reader
from eventnest.core.formats.json_values import parse_json_values
from eventnest.core.limits import MAX_JSON_BYTES, MB

type JsonObject = Mapping[str, Any]


def scan_json(
    stream: IO[bytes], path: str, readers: Mapping[str, Reader[Any, Any]]
) -> Iterator[JsonObject | FormatError]:
    """Yield the top-level objects. A file without any reader's marker key is skipped without parsing."""
    content = stream.read(MAX_JSON_BYTES + 1)
    if len(content) > MAX_JSON_BYTES:
        raise ValidationError(f"the file is over the limit of {MAX_JSON_BYTES // MB} MB for JSON; split it")
    keys = {f'"{key}"'.encode() for reader in readers.values() for key in reader.markers}
    # Without its NUL bytes, a UTF-16 file matches too, and `decode_text` reports its encoding.
    if any(key in content.replace(b"\0", b"") for key in keys):
        values = parse_json_values(decode_text(content, path), path)
        yield from (value for value in values if isinstance(value, dict | FormatError))


def format_json_line(record: JsonObject) -> str:
    """Also escape U+0085, U+2028 and U+2029, which JSON allows but some readers treat as line breaks."""
    line = json.dumps(record, ensure_ascii=False)
    return line.replace("\x85", "\\u0085").replace("\u2028", "\\u2028").replace("\u2029", "\\u2029") + "\n"
