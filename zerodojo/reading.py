"""Reads positions, one a line, from text files as people really save them."""

import codecs
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from games.errors import InputError
from games.game import Array, Game

MAX_LINE = 10_000
_MOST_TITLE_LINES = 5


@dataclass(frozen=True)
class Entry:
    """A line that should hold a position, with its state or with the reason that it has none."""

    source: str
    line: int
    state: Array | None = None
    error: InputError | None = None


def read_positions(game: Game, path: str) -> Iterator[Entry]:
    """Streams the file, or standard input for `-`. Skips blank lines, `#` comments and titles."""
    name = "standard input" if path == "-" else path
    titles: list[Entry] = []
    started = False
    for number, text in _lines(path, name):
        if not text.strip(' \t,;"') or text.startswith(("#", "//")):
            continue
        try:
            entry = Entry(name, number, game.parse(text))
        except InputError as error:
            entry = Entry(name, number, error=error)
        if entry.error and not started and _is_title(text) and len(titles) < _MOST_TITLE_LINES:
            titles.append(entry)
            continue
        started = True
        yield entry
    if not started:
        if not titles:
            raise InputError(f"{name} has no position in it")
        yield titles[0]


def _is_title(text: str) -> bool:
    """Words, as opposed to a position with a slip in it."""
    visible = "".join(text.split())
    return text.lstrip("\"'")[:1].isalpha() and 3 * sum(map(str.isalpha, visible)) > len(visible)


def _lines(path: str, name: str) -> Iterator[tuple[int, str]]:
    with _open_text(path, name) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
            if "\0" in line:
                raise InputError(f"{name}, line {number}: this is not a text file")
            if len(line.rstrip("\n")) > MAX_LINE:
                raise InputError(f"{name}, line {number}: longer than {MAX_LINE:,} characters")
            # Files that were joined carry a byte order mark each; DOS ends one with Ctrl-Z.
            yield number, line.replace("\ufeff", "").replace("\x1a", "").strip()


@contextmanager
def _open_text(path: str, name: str) -> Iterator[IO[str]]:
    try:
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as raw:
            yield io.TextIOWrapper(raw, _encoding(raw.peek(4)[:4]), errors="replace")
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}") from None


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if start[1::2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if start[::2] == b"\0\0" else "utf-8"
