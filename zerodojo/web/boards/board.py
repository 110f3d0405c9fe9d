"""A board of stones or discs on the page. stone_board.js draws it, and reports each move."""

from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import Any

from nicegui import ui

Cell = tuple[int, int]
"""The row from the top, and the column."""
_LEAST_HEAT = 0.005


class StoneBoard(ui.element, component="stone_board.js", dependencies=["../static/gestures.js"]):
    """With `falls`, a move names a column. `sides` are the players' colours."""

    def __init__(self, falls: bool, sides: Sequence[str]) -> None:
        super().__init__()
        self._falls = falls
        self.props.update(falls=falls, sides=list(sides))

    def show(
        self,
        rows: Sequence[str],
        *,
        last: str | None = None,
        won: bool = False,
        fouls: Mapping[str, str] | None = None,
        heat: Mapping[str, float] | None = None,
        hint: str | None = None,
        turn: int | None = None,
    ) -> None:
        """`rows` are of `X`, `O` and `.`. `turn` is the side that the person may move now."""
        marks: dict[Cell, dict[str, Any]] = {}

        def mark(move: str, is_played: bool = False, **more: Any) -> None:
            marks.setdefault(self._cell(rows, move, is_played), {}).update(more)

        for move, foul in (fouls or {}).items():
            mark(move, foul=foul.replace("-", " "))
        for move, share in (heat or {}).items():
            if share >= _LEAST_HEAT:
                mark(move, heat=share)
        if hint:
            mark(hint, hint=True)
        if last:
            mark(last, True, last=True)
            for cell in self._winning_line(rows, self._cell(rows, last, True)) if won else ():
                marks.setdefault(cell, {})["winning"] = True
        numbered = {row * len(rows[0]) + column: one for (row, column), one in marks.items()}
        self.props.update(rows=list(rows), marks=numbered, turn=turn)

    def _cell(self, rows: Sequence[str], move: str, is_played: bool) -> Cell:
        if not self._falls:
            return len(rows) - int(move[1:]), ord(move[0]) - ord("a")
        column = int(move) - 1
        return sum(row[column] == "." for row in rows) - (not is_played), column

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
