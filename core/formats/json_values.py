"""Parsing a JSON value, a JSON array or JSON Lines as one sequence of values."""

import json
import re
from collections.abc import Iterator
from typing import Any

from eventnest.core.errors import FormatError

_WHITESPACE = re.compile(r"[\s\ufeff]*")
# An object on the first line, and another that starts in the first column of the next.
_JSON_LINES_START = re.compile(r"[\s\ufeff]*\{[^\n]*\S[^\S\n]*\n\s*?^\{", re.MULTILINE)


def parse_json_values(text: str, file: str) -> Iterator[Any]:
    """Yield the values of `text`. For a syntax error, a FormatError is yielded in JSON Lines, else raised."""
    if _JSON_LINES_START.match(text):
        for line_number, line in enumerate(text.split("\n"), 1):
            try:
                yield from _decode_values(line, file, line_number)
            except FormatError as error:
                yield error
    else:
        yield from _decode_values(text, file, 1)


def _decode_values(text: str, file: str, first_line_number: int) -> Iterator[Any]:
    decoder, offset = json.JSONDecoder(), 0
    while (whitespace := _WHITESPACE.match(text, offset)) and whitespace.end() < len(text):
        try:
            value, offset = decoder.raw_decode(text, whitespace.end())
        except json.JSONDecodeError as error:
            line_number = first_line_number + error.lineno - 1
            raise FormatError(file, f"invalid JSON ({error.msg})", line_number) from None
        except RecursionError, ValueError:
            raise FormatError(file, "the JSON is nested too deeply, or a number is too long") from None
        yield from value if isinstance(value, list) else [value]
