"""Boards drawn as text, or as rows of numbers."""

import re

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading.grids import Grid, Layout, cells_of, is_trim
from zerodojo.games.reading.rows import Row, UnreadFile
from zerodojo.games.renju.formats.move_lists import OFFSETS, points_in
from zerodojo.games.renju.notation import SIZES, GameRecord
from zerodojo.games.stones import Point

_MARKS = {
    **dict.fromkeys(["", "0", *".+-_*\u00b7\u30fb\u5341"]),
    **dict.fromkeys(["1", "black", *"xb@\u25cf\u26ab\u00d7"], 0),
    **dict.fromkeys(["2", "-1", "white", *"ow\u25cb\u25ef\u26aa"], 1),
}
_CROSSINGS = dict.fromkeys(range(0x250C, 0x254C), ".") | dict.fromkeys([0x2500, 0x2501], "")
_ADVICE = "draw it with X for Black, O and ."


def split(row: Row) -> list[str]:
    return cells_of(row._replace(text=row.text.translate(_CROSSINGS)))


def _are_marks(cells: list[str]) -> bool:
    """With a slip or a row's number among them."""
    filled = [cell.lower() for cell in cells if cell]
    others = sum(cell not in _MARKS for cell in filled)
    is_row = len(cells) >= SIZES[0] - 2 and max(map(len, cells)) < 6
    return is_row and others <= 1 + (len(filled) - others) // 6


LAYOUT = Layout({size: size for size in SIZES}, _are_marks, is_sparse=True, split=split)


def is_drawn(row: Row) -> bool:
    """Also with a slip in it, so that the slip is reported and costs no other message."""
    cells = split(row) if len(row.text) < 1_000 else []
    filled = [cell for cell in cells if cell]
    if is_trim(row) and (len(filled) >= SIZES[0] or re.fullmatch(r"\W{3,}|\s*\]\W*", row.text)):
        if "hj" in "".join(cells).lower():
            raise UnreadFile("has a board with no column i, as in Go; here the columns are a to o")
        return True
    # Pairs of dx,dy are small numbers too, but no pair comes twice.
    pairs = [*zip(filled[::2], filled[1::2], strict=False)]
    if filled[1:] and OFFSETS.fullmatch(row.text) and len(pairs) - len(set(pairs)) < 2:
        return False
    return _are_marks(cells) and not points_in(row.text)


def read(grid: Grid) -> GameRecord:
    """X, or 1, is Black. The first row is the top one, unless the rows' numbers say otherwise."""
    rows = [[*map(str.lower, row)] for row in grid.cells]
    stones: tuple[list[Point], list[Point]] = [], []
    for y, row in enumerate(rows if grid.labels[:1] == ("1",) else rows[::-1]):
        for x, cell in enumerate(row):
            if cell not in _MARKS:
                raise InputError(f"the board has {shown(cell)}; {_ADVICE}")
            if (colour := _MARKS[cell]) is not None:
                stones[colour].append(Point(x, y))
    used = {cell for row in rows for cell in row}
    if any(used >= both for both in ({"2", "-1"}, {"b", "x"}, {"w", "o"}, {"0", "."})):
        raise InputError(f"the board has too many kinds of marks; {_ADVICE}")
    return GameRecord(len(rows), (), tuple(stones[0]), tuple(stones[1]))
