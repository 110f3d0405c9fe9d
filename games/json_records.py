"""Positions as JSON: one object a line, or spread over several, with or without a list around."""

import json
import re
from collections.abc import Iterator
from typing import Any

from zerodojo.base.errors import BadRecord, InputError
from zerodojo.games.notation import Lines, Record

MAX_OBJECT = 100_000
_BETWEEN = " \t\n[],"
_STRAIGHT_QUOTES = str.maketrans("\u201c\u201d", '""')


def split_objects(lines: Lines) -> Iterator[Record]:
    """A broken object ends where the next one starts, and so costs no other."""
    pending, start = "", 0
    for number, line in lines:
        if line.lstrip().startswith(("#", "//", "```")):
            continue
        if pending and (re.match(r"\s*\{", line) or not pending.startswith("{")):
            yield start, pending
            pending = ""
        start = start if pending else number
        pending = f"{pending}\n{line.translate(_STRAIGHT_QUOTES)}".lstrip(_BETWEEN)
        while "}" in line and pending.startswith("{"):
            try:
                end = json.JSONDecoder().raw_decode(pending)[1]
            except (ValueError, RecursionError):
                break
            yield start, pending[:end]
            pending, start = pending[end:].lstrip(_BETWEEN), number
        if len(pending) > MAX_OBJECT:
            raise InputError(f"line {start}: a position is over {MAX_OBJECT:,} characters")
    if pending:
        yield start, pending


def read_object(text: str, example: str) -> dict[str, Any]:
    """With its keys in lower case."""
    if not text.lstrip().startswith("{"):
        raise InputError(f"a position is JSON, such as {example}")
    try:
        return {key.lower(): value for key, value in json.loads(text).items()}
    except json.JSONDecodeError as error:
        raise BadRecord(f"not valid JSON: {error.msg}, at character {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise BadRecord("the JSON is nested too deeply, or has too long a number") from None


def names_in(value: Any, key: str) -> list[str]:
    """A list of strings, or one string with spaces or commas between them."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise BadRecord(f"{key} must be a list of strings")
    return value
