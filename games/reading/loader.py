"""Opens a text, a file or each sheet of a workbook as rows, and refuses anything else by name."""

import csv
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import starmap
from typing import IO, Any

import chardet
import filetype
from chardet.registry import lookup_encoding
from python_calamine import CalamineError, CalamineWorkbook

from zerodojo.base.errors import InputError, one_line
from zerodojo.games.powers.notation import FILE_START, MAX_LINE, Lines
from zerodojo.games.reading import sgf
from zerodojo.games.reading.keys import is_answer
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import Row, UnreadFile, limited, plain

Text = str | bytes | os.PathLike[str]
"""A text itself, a file's bytes, or a file's path, where `-` is standard input."""

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_WINDOWS = ("cp1252", "cp1251", "cp932", "gb18030")
_DECLARED = re.compile(
    rb"""(?:(?<![A-Z])CA\s*\[|<\?xml[^>]*encoding\s*=\s*["']|\[(?:Charset|Encoding) "|"""
    rb"""\A#.{0,40}(?:coding|charset)[:=])\s*((?![Uu][Tt][Ff]|(?:US-)?ASCII)[\w-]+)"""
)
_ARCHIVES = ("zip", "gz", "bz2", "xz", "7z", "rar", "tar", "zst")
_SPREADSHEETS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
MAX_BYTES, MAX_UNPACKED_BYTES, MAX_CELLS = 10 * 2**20, 100 * 2**20, 2_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')
_HAS_VALUE = re.compile(rb"[^<]*(office:|table:formula)")
_REPEATS = re.compile(rb"-repeated\s*=\s*.(\d{1,30})")
_SPACES = re.compile(rb"text:c\s*=\s*.(\d{1,30})")
_EXACT = 10**15
"""A spreadsheet rounds any larger number, and so has lost digits of it."""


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
        raise InputError(f"{name_of(source)} {error}") from None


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
        elif (b"\0" in start and filetype.guess(start)) or not (
            encoding := _encoding_of(_telling_block(file, start))
        ):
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


def _telling_block(file: IO[bytes], start: bytes) -> bytes:
    """ASCII says nothing of the encoding, and a long file may have its first accent late."""
    if len(start) < FILE_START or not start.isascii() or b"\0" in start or not file.seekable():
        return start
    blocks = iter(lambda: file.read(FILE_START), b"")
    block = next((one for one in blocks if not one.isascii()), b"")
    file.seek(0)
    return start if _DECLARED.search(start) or b"\0" in block else block or start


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
    if suffix in _SPREADSHEETS or (start.startswith(b"PK") and b"xl/" in start):
        return _read_sheets(file)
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


def _read_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[Row]]]:
    """Each sheet's name, which is empty if it is the only one. Sheets of solutions are left out."""
    data = io.BytesIO(file.read(MAX_BYTES + 1))
    try:
        if len(data.getvalue()) > MAX_BYTES or _unpacks_too_large(data):
            raise UnreadFile("is too large a spreadsheet; save it as CSV")
        data.seek(0)
        book = CalamineWorkbook.from_filelike(data)
        names = [name for name in book.sheet_names if not is_answer(name)] or book.sheet_names
        for name in names:
            sheet = book.get_sheet_by_name(name)
            if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
                raise UnreadFile(f"has a sheet of over {MAX_CELLS:,} cells; save it as CSV")
            rows = enumerate(sheet.to_python(skip_empty_area=False), 1)
            yield name if len(names) > 1 else "", starmap(_sheet_row, rows)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        fault = f"is a spreadsheet that cannot be opened ({one_line(error, 60)}); save it as CSV"
        raise UnreadFile(fault) from None


def _unpacks_too_large(data: io.BytesIO) -> bool:
    """The library makes room for every cell up to the last, so one far away must not reach it."""
    if not zipfile.is_zipfile(data):
        return False
    archive = zipfile.ZipFile(data)
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        return True
    if "content.xml" in archive.namelist():
        return _repeats_too_much(archive.read("content.xml"))
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        cells = _FILLED_CELL.findall(archive.read(name)) or [(b"A", b"1")]
        column = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(column[::-1]))
        if width * max(int(row) for _, row in cells) > MAX_CELLS:
            return True
    return False


def _repeats_too_much(content: bytes) -> bool:
    """OpenDocument counts repeated rows, cells and spaces. The library expands all its sheets."""
    cells = size = 0
    for sheet in re.split(rb"<table:table[\s>]", content):
        rows = last_row = last_column = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            tag, *in_row = re.split(rb"<table:(?:covered-)?table-cell", row)
            rows, columns = rows + (height := _repeats(tag)), 0
            for cell in in_row:
                columns += (width := _repeats(cell))
                # Empty cells are repeated up to the sheet's far corner, and cost nothing.
                if _HAS_VALUE.match(cell):
                    last_row, last_column = rows, max(last_column, columns)
                    size += height * width * (len(cell) + sum(map(int, _SPACES.findall(cell))))
        cells += last_row * last_column
    return cells > MAX_CELLS or size > MAX_UNPACKED_BYTES


def _repeats(element: bytes) -> int:
    return int(found[1]) if (found := _REPEATS.search(element)) else 1


def _sheet_row(number: int, values: list[Any]) -> Row:
    cells = [*map(_written, values)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(cells)
    return Row(number, text.getvalue()[:-1], cells)


def _written(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT else f"{cell:.5E}"
    return str(cell).strip()
