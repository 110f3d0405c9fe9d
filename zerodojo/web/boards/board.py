"""A board of stones or discs on the page. stone_board.js draws it, and reports each move."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any

from nicegui import ui

from zerodojo.web.catalog import BoardKind

PASS = "pass"
Cell = tuple[int, int]
"""The row from the top, and the column."""
Mark = dict[str, Any]
"""On a stone: `number`, `last`, `winning`, `fouled`, `dead`, and `grade` with its `glyph`.

On a point: `foul`, `heat`, `hint`, `better`, `branch`, `offer`, `barred`, `ko`, `rank` with its
`chance`, and `ahead` with its `side`. A record's `label` may be on either, and so may the `owner`,
from -1 for the second player to 1 for the first.
"""
Marked = Sequence[tuple[str, Mark]]


class StoneBoardView(
    ui.element, component="stone_board.js", dependencies=["../static/gestures.js"]
):
    """Where discs fall, a move names a column."""

    def __init__(self, kind: BoardKind) -> None:
        super().__init__()
        self._falls, self._letters = kind.falls, kind.letters
        self.props.update(falls=kind.falls, sides=list(kind.sides), letters=kind.letters)

    def show(
        self,
        rows: Sequence[str],
        *,
        played: Marked = (),
        points: Marked = (),
        ahead: Marked = (),
        won: bool = False,
        turn: int | None = None,
        editing: bool = False,
    ) -> None:
        """`rows` are of `X`, `O` and `.`. `turn` is the side that the person may move now.

        The marks are for the moves that were `played` up to here, for the `points` of moves that
        could be made now, and for a line of moves `ahead`.
        """
        marks: dict[Cell, Mark] = {}
        cells = self._cells(rows, played[::-1], -1)
        # A stone may have been captured since, and its point played again.
        standing = [((y, x), mark) for (y, x), mark in cells[::-1] if rows[y][x] != "."]
        lone = (found for one in points for found in self._cells(rows, [one], 1))
        for cell, mark in (*standing, *lone, *self._cells(rows, ahead, 1)):
            marks.setdefault(cell, {}).update(mark)
        for cell in self._winning_line(rows, cells[0][0]) if won and cells else ():
            marks.setdefault(cell, {})["winning"] = True
        numbered = {row * len(rows[0]) + column: one for (row, column), one in marks.items()}
        self.props.update(rows=list(rows), marks=numbered, turn=turn, editing=editing)

    def _cells(self, rows: Sequence[str], moves: Marked, way: int) -> list[tuple[Cell, Mark]]:
        """`way` is 1 for moves that are made one after another, and -1 for moves taken back."""
        if not self._falls:
            placed = (one for one in moves if one[0] != PASS)
            return [(point_of(rows, move, self._letters), mark) for move, mark in placed]
        gaps, cells = [column.count(".") for column in zip(*rows, strict=True)], []
        for move, mark in moves:
            column = int(move) - 1
            cells.append(((gaps[column] - (way > 0), column), mark))
            gaps[column] -= way
        return cells

    def _winning_line(self, rows: Sequence[str], last: Cell) -> list[Cell]:
        own = {
            (row, column)
            for row, line in enumerate(rows)
            for column, stone in enumerate(line)
            if stone == rows[last[0]][last[1]]
        }

        def ray(down: int, right: int) -> list[Cell]:
            cells = ((last[0] + step * down, last[1] + step * right) for step in count(1))
            return list(takewhile(own.__contains__, cells))

        length = 4 if self._falls else 5
        lines = [[last, *ray(y, x), *ray(-y, -x)] for y, x in ((0, 1), (1, 0), (1, 1), (1, -1))]
        # The shortest, as under some rules a longer line beside it does not win.
        return min((line for line in lines if len(line) >= length), key=len, default=[])


def point_of(rows: Sequence[str], name: str, letters: str) -> Cell:
    return len(rows) - int(name[1:]), letters.index(name[0])


def named_points(rows: Sequence[str], letters: str) -> dict[str, str]:
    """What is on each point of a board of stones, by its name."""
    return {
        f"{letters[column]}{len(rows) - row}": stone
        for row, line in enumerate(rows)
        for column, stone in enumerate(line)
    }
