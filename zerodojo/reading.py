"""Reads positions from text files as people really save them."""

import codecs
import io
import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game, Lines

MAX_LINE = 100_000
_MOST_TITLE_LINES = 5


@dataclass(frozen=True)
class Entry:
    """What should be a position, with its state or with the reason that it has none."""

    source: str
    line: int
    game: Game
    """The size of the game that it belongs to."""
    state: Array | None = None
    error: InputError | None = None
    text: str = ""


def read_positions(game: Game, path: str) -> Iterator[Entry]:
    """Streams the file, or standard input for `-`. Skips blank lines, `#` comments and titles."""
    name = "standard input" if path == "-" else path
    titles: list[Entry] = []
    started = False
    for number, record in game.records(read_lines(path, name)):
        if isinstance(record, InputError):
            entry = Entry(name, number, game, error=record)
        else:
            variant = game.variant_for(record)
            try:
                entry = Entry(name, number, variant, variant.parse(record), text=record)
            except InputError as error:
                entry = Entry(name, number, variant, error=error)
                may_be_title = type(error) is InputError and _is_title(record)
                if may_be_title and not started and len(titles) < _MOST_TITLE_LINES:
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
    has_a_word = re.search(r"[^\W\d]{3}", text) is not None
    return (
        has_a_word
        and text.lstrip("\"'")[:1].isalpha()
        and 3 * sum(map(str.isalpha, visible)) > len(visible)
    )


def read_lines(path: str, name: str, longest: int = MAX_LINE) -> Lines:
    with _open_text(path, name) as file:
        for number, line in enumerate(iter(lambda: file.readline(longest + 1), ""), 1):
            if "\0" in line:
                raise InputError(f"{name}, line {number}: this is not a text file")
            if len(line.rstrip("\n")) > longest:
                raise InputError(f"{name}, line {number}: longer than {longest:,} characters")
            # Files that were joined carry a byte order mark each; DOS ends one with Ctrl-Z.
            text = line.rstrip("\n").replace("\ufeff", "").replace("\x1a", "")
            # Word processors make an ellipsis of three dots; some keyboards type wide digits.
            yield number, text if text.isascii() else unicodedata.normalize("NFKC", text)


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
