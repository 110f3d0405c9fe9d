"""Streams the puzzles of a file: one a line, grids, SadMan sections or OpenSudoku XML."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from zerodojo.base.errors import InputError, shown
from zerodojo.games.notation import Lines, Record
from zerodojo.games.sudoku.cells import (
    BOXES,
    DIGITS,
    canonical,
    grid_field,
    is_mostly_cells,
    split_cells,
)

_SECTION = re.compile(r"\[([A-Za-z][A-Za-z ]{3,})\]")
_XML_PUZZLE = re.compile(r"""<game\b[^>]*?\bdata\s*=\s*["']([^"']*)""")
_LABEL = re.compile(r".*:|[^\W\d][^\d]*\d+\W*")
"""Such as `Hard:` or `Grid 02`."""
_RULE = re.compile(r"""[-+=|*.:,;~"'\s\u2500-\u257f]*""")
_WIDEST = max(BOXES)
_MOST_RULES = 64


class _Row(NamedTuple):
    line: int
    cells: Sequence[str]
    after_gap: bool

    @property
    def filler(self) -> str | None:
        """Its one symbol, if it could be a rule or a spreadsheet's empty row just as well."""
        return self.cells[0] if set(self.cells) in ({"-"}, {""}) else None


def read_puzzles(lines: Lines) -> Iterator[Record]:
    """Each puzzle as one line of digits and dots, or the reason that it cannot be read."""
    grid, skipping, after_gap, last_listed = _Grid(), False, False, -1
    for number, line in lines:
        text = line.strip()
        if section := _SECTION.fullmatch(text):
            # SadMan's other sections hold a game in progress and its pencil marks.
            skipping = section[1].lower() in ("state", "pencilmarks", "colours", "colors")
        if text.startswith(("#", "//", "%", "```")) or skipping:
            after_gap = True
            continue
        if text.startswith("<"):
            yield from (_record(number, cells) for cells in _XML_PUZZLE.findall(text))
            continue
        cells = grid_field(text) or split_cells(line)
        if _RULE.fullmatch(text) and not _could_be_blank_row(text, cells):
            after_gap |= not text.strip(' \t,;"')
        elif section or _is_words(text, cells):
            in_list = last_listed == number - 1 or grid.is_list_up_to(number - 1)
            yield from grid.flush()
            if in_list and not section and not _LABEL.fullmatch(text):
                yield number, InputError(f"{shown(text)} is not a puzzle")
        elif len(cells) > _WIDEST + 2:
            yield from grid.flush()
            yield _record(number, cells)
            last_listed = number
        elif last_listed == number - 1 and len(cells) not in BOXES:
            yield _record(number, cells)
            last_listed = number
        elif len(cells) >= min(BOXES) - 1:
            yield from grid.add(_Row(number, cells, after_gap))
            after_gap = False
    yield from grid.flush()


def _could_be_blank_row(text: str, cells: Sequence[str]) -> bool:
    return (
        len(cells) in BOXES
        and len(set(cells)) == 1
        and cells[0] in ("", *".*-")
        and "+" not in text
    )


def _is_words(text: str, cells: Sequence[str]) -> bool:
    if not is_mostly_cells(cells) or re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return True
    # The letters A to G are digits only on the largest grid.
    return len(cells) < _WIDEST - 2 and sum(map(str.isalpha, cells)) >= 2


def _record(line: int, cells: Sequence[str]) -> Record:
    try:
        return line, canonical(cells)
    except InputError as error:
        return line, error


class _Grid:
    """The rows that have not yet made a puzzle. It waits for one row more, to see where it ends."""

    def __init__(self) -> None:
        self._rows: list[_Row] = []

    def is_list_up_to(self, line: int) -> bool:
        rows = self._counted()
        return bool(rows) and rows[-1].line == line and _is_list(rows)

    def add(self, row: _Row) -> Iterator[Record]:
        self._rows = [*self._rows[-_MOST_RULES:], row]
        rows = self._counted()
        if len(rows) < min(BOXES) or len(rows) <= (size := _size(rows)):
            return
        gaps = [index for index in range(1, size + 1) if rows[index].after_gap]
        if spacers := [] if gaps else _spacers(rows, size):
            self._rows = [row for row in self._rows if row not in spacers]
            return
        # A grid that runs on past its last row began at the last gap: the one before is short.
        banded = gaps == list(range(BOXES[size][0], size, BOXES[size][0]))
        end = gaps[-1] if gaps and not banded and not _is_list(rows) else size
        self._rows = [row for row in self._rows if row.line > rows[end - 1].line]
        if end == size and not gaps and None not in (rows[0].filler, rows[size].filler):
            yield rows[0].line, InputError("is this grid's top row blank, or its last? Write 0s")
        else:
            yield from _puzzles(rows[:end])

    def flush(self) -> Iterator[Record]:
        if self._rows:
            rows, self._rows = self._counted(), []
            yield from _puzzles(rows) if rows else ()

    def _counted(self) -> list[_Row]:
        """A row of only `-` or empty fields is blank cells if other rows use them so."""
        used = {None, *(cell for row in self._rows if row.filler is None for cell in row.cells)}
        return [row for row in self._rows if row.filler in used]


def _spacers(rows: Sequence[_Row], size: int) -> list[_Row]:
    """Of a grid that is one row too long, the empty rows that stand above it or between bands."""
    if rows[size].filler is not None and None in (rows[0].filler, rows[1].filler):
        return []
    if rows[0].filler is not None:
        return [rows[0]]
    band = BOXES[size][0]
    between = rows[band :: band + 1]
    return list(between) if all(row.filler is not None for row in between) else []


def _size(rows: Sequence[_Row]) -> int:
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    return min(BOXES, key=lambda size: abs(size - width))


def _is_list(rows: Sequence[_Row]) -> bool:
    """Sixteen cells are a whole 4x4, unless the lines around them have higher digits."""
    higher = set(DIGITS[min(BOXES) :])
    rich = sum(any(cell.upper() in higher for cell in row.cells) for row in rows)
    return _size(rows) == _WIDEST and (3 * rich <= len(rows) or len(rows) < min(BOXES))


def _puzzles(rows: Sequence[_Row]) -> Iterator[Record]:
    size, first = _size(rows), rows[0].line
    odd = [row for row in rows if len(row.cells) != size]
    if _is_list(rows):
        yield from (_record(row.line, row.cells) for row in rows)
    elif len(rows) == 1:
        yield first, InputError(f"{len(rows[0].cells)} cells on their own are not a puzzle")
    elif odd:
        fault = f"this row has {len(odd[0].cells)} cells, but its grid is {size} wide"
        yield odd[0].line, InputError(fault)
    elif len(rows) != size:
        yield first, InputError(f"this grid is {size} cells wide, but has {len(rows)} rows")
    else:
        yield _record(first, [cell for row in rows for cell in row.cells])
