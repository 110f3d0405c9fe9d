"""Gives each sheet of a workbook as rows of cells."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO, Any

from python_calamine import CalamineError, CalamineWorkbook

from zerodojo.base.errors import one_line
from zerodojo.games.reading.keys import is_answer
from zerodojo.games.reading.rows import Row, UnreadFile

SPREADSHEETS = ("xlsx", "xlsm", "xlsb", "xls", "ods")
MAX_BYTES, MAX_UNPACKED_BYTES, MAX_CELLS = 10 * 2**20, 100 * 2**20, 2_000_000
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,7})"[^>/]*>')
_HAS_VALUE = re.compile(rb"[^<]*(office:|table:formula)")
_REPEATS = re.compile(rb"-repeated\s*=\s*.(\d{1,30})")
_SPACES = re.compile(rb"text:c\s*=\s*.(\d{1,30})")
_EXACT = 10**15
"""A spreadsheet rounds any larger number, and so has lost digits of it."""


def read_sheets(file: IO[bytes]) -> Iterator[tuple[str, Iterator[Row]]]:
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
            yield name if len(names) > 1 else "", (_row(number, cells) for number, cells in rows)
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


def _row(number: int, values: list[Any]) -> Row:
    cells = [*map(_written, values)]
    csv.writer(text := io.StringIO(), lineterminator="\n").writerow(cells)
    return Row(number, text.getvalue()[:-1], cells)


def _written(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell)) if abs(cell) < _EXACT else f"{cell:.5E}"
    return str(cell).strip()
