"""Opens a text or a file as rows, and refuses by name what is neither text nor a spreadsheet."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import chardet
import filetype
from chardet.registry import lookup_encoding

from zerodojo.base.errors import InputError
from zerodojo.games.notation import FILE_START, MAX_LINE, Lines
from zerodojo.games.reading import sgf
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import Row, UnreadFile, limited, plain
from zerodojo.games.reading.sheets import SPREADSHEETS, read_sheets

Text = str | bytes | os.PathLike[str]
"""A text itself, a file's bytes, or a file's path, where `-` is standard input."""

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS = ("cp1252", "cp1251", "cp932", "gb18030")
_DECLARED = re.compile(
    rb"""(?:(?<![A-Z])CA\s*\[|<\?xml[^>]*encoding\s*=\s*["']|\[(?:Charset|Encoding) "|"""
    rb"""\A#.{0,40}(?:coding|charset)[:=])\s*((?![Uu][Tt][Ff]|(?:US-)?ASCII)[\w-]+)"""
)
_ARCHIVES = ("zip", "gz", "bz2", "xz", "7z", "rar", "tar", "zst")


def name_of(source: Text) -> str:
    if not isinstance(source, os.PathLike):
        return "the text"
    return "standard input" if os.fspath(source) == "-" else os.fspath(source)


@contextmanager
def naming_faults(source: Text) -> Iterator[None]:
    """Puts the file's name into what is wrong with it as a whole."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{name_of(source)}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{name_of(source)} mixes encodings; save it as UTF-8") from None
    except UnreadFile as error:
        raise InputError(f"{name_of(source)} {error.fault}") from None


def read_lines(source: Text, longest: int = MAX_LINE) -> Lines:
    with naming_faults(source):
        for _, rows in load(source, longest):
            yield from ((row.line, plain(row.text)) for row in rows)


def load(
    source: Text, longest: int, mapper: Mapper | None = None
) -> Iterator[tuple[str, Iterator[Row]]]:
    """The rows of a text, or those of each sheet with the sheet's name."""
    if isinstance(source, str):
        yield "", _rows(io.StringIO(source, newline=None), longest)
        return
    name = os.path.basename(source) if isinstance(source, os.PathLike) else ""
    with io.BufferedReader(_open(source), FILE_START) as file:
        start = file.peek(FILE_START)
        if mapper and (text := mapper.text_of_binary(start, name)) is not None:
            if len(file.read(len(start) + 1)) > len(start):
                raise UnreadFile(f"is over {FILE_START:,} bytes, too long for its format")
            yield "", _rows(io.StringIO(text), longest)
        # Some signatures are so short that a title can start with one, but text has no null bytes.
        elif (b"\0" in start and filetype.guess(start)) or not (encoding := _encoding_of(start)):
            yield from _sheets_of(file, start, name)
        elif sgf.ROOT_WITH_CHARSET.search(start):
            games = sgf.ROOT_WITH_CHARSET.split(file.read(sgf.MAX_SIZE + 1))
            if file.read(1):
                raise UnreadFile(sgf.TOO_LARGE)
            # Each game of a collection declares its own encoding.
            text = "".join(game.decode(_encoding_of(game) or "ascii") for game in games)
            yield "", _rows(io.StringIO(text, newline=None), longest)
        else:
            yield "", _rows(io.TextIOWrapper(file, encoding), longest)


def _open(source: bytes | os.PathLike[str]) -> io.FileIO | io.BytesIO:
    if not isinstance(source, os.PathLike):
        return io.BytesIO(source)
    if os.fspath(source) == "-":
        return io.FileIO(sys.stdin.fileno(), closefd=False)
    return io.FileIO(os.path.expanduser(source))


def _encoding_of(data: bytes) -> str | None:
    """None if it is not text. Editors save as Unicode and leave a declaration as it was."""
    declared = (name := _DECLARED.search(data)) and lookup_encoding(name[1].decode())
    candidates = (*_UNICODE, *([declared] if declared else _WINDOWS))
    usual = declared or "utf-8"
    return chardet.detect(data, include_encodings=candidates, no_match_encoding=usual)["encoding"]


def _sheets_of(file: IO[bytes], start: bytes, name: str) -> Iterator[tuple[str, Iterator[Row]]]:
    kind = filetype.guess(start)
    suffix = kind.extension if kind else os.path.splitext(name)[1][1:].lower()
    # Not every program orders a workbook's parts so that its signature shows.
    if suffix in SPREADSHEETS or (start.startswith(b"PK") and b"xl/" in start):
        return read_sheets(file)
    advice = "unpack it first" if suffix in _ARCHIVES else "save the positions as plain text or CSV"
    if kind and kind.mime.startswith("image"):
        advice = "type the position as text"
    what = f" but {suffix.upper()}" if kind else f" (.{suffix})" if suffix else ""
    raise UnreadFile(f"is not a text file{what}; {advice}")


def _rows(file: IO[str], longest: int) -> Iterator[Row]:
    lines = enumerate(iter(lambda: file.readline(longest + 2), ""), 1)
    # Files that were joined carry a byte order mark each; DOS ends one with Ctrl-Z.
    rows = (Row(number, line.rstrip("\n\x1a").lstrip("\ufeff")) for number, line in lines)
    for row in limited(rows, longest):
        if "\0" in row.text:
            raise UnreadFile(f"is not a text file in line {row.line}; save it as UTF-8")
        yield row
