"""A move by counting stones in lines, for when the time is up and the kernels are not ready.

It is plain Python, as NumPy would hand the interpreter to the compiling thread at every call.
"""

from collections.abc import Container, Iterator
from typing import NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.games.stones import Point
from zerodojo.interop.gomocup.board import ManagerBoard

_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
_STONE, _EMPTY, _BLOCKED = "x", ".", "o"
_REACH = 5
_WORTH = 0, 1, 4, 30, 100, 0
"""Of five cells that a side could still fill, by its stones among them."""


class _Outlook(NamedTuple):
    """What a stone on a point would make."""

    wins: bool
    is_foul: bool
    is_open_four: bool
    worth: int


def fallback_move(board: ManagerBoard, rule: str, blocked: Container[str]) -> Point:
    """It wins if it can, else stops a five, else makes or stops an open four, else builds."""
    middle = (board.size - 1) / 2

    def rank(point: Point) -> tuple[float, ...]:
        own, other = (_outlook(board, point, side, rule) for side in (True, False))
        urgency = not own.is_foul, own.wins, other.wins, own.is_open_four, other.is_open_four
        distance = abs(point.row - middle) + abs(point.column - middle)
        return *urgency, 5 * own.worth + 4 * other.worth, -distance

    points = (Point(column, row) for row in range(board.size) for column in range(board.size))
    free = [one for one in points if one not in board.stones and board.name(one) not in blocked]
    if not free:
        raise InputError("no point is free")
    return max(free, key=rank)


def _outlook(board: ManagerBoard, point: Point, side: bool, rule: str) -> _Outlook:
    """A three that only looks open also counts, so a point that it calls no foul is legal."""
    has_fouls = rule == "renju" and side == board.has_black
    wins = is_long = is_open_four = False
    fours = threes = worth = 0
    for line in _lines(board, point, side):
        if line.count(_STONE) == 1:
            continue
        before, after = line[:_REACH], line[_REACH:]
        run = len(line) - len(before.rstrip(_STONE)) - len(after.lstrip(_STONE))
        wins |= run == 5 or (run > 5 and not has_fouls and rule != "standard")
        is_long |= run > 5
        live = [(at, line[at : at + 5]) for at in range(1, 6) if _BLOCKED not in line[at : at + 5]]
        worth += sum(_WORTH[cells.count(_STONE)] for _, cells in live)
        # The two ways to finish an open four are one four.
        own = {(at + c.index(_STONE), c.strip(_EMPTY)) for at, c in live if c.count(_STONE) == 4}
        opens = [line[at + 1 : at + 5] for at in range(1, 5) if line[at] == line[at + 5] == _EMPTY]
        fours += len(own)
        threes += not own and any(c.count(_STONE) == 3 and _EMPTY in c for c in opens)
        is_open_four |= _STONE * 4 in opens
    if has_fouls and not wins and (is_long or fours > 1 or threes > 1):
        return _Outlook(False, True, False, 0)
    return _Outlook(wins, False, is_open_four or fours > 1, worth)


def _lines(board: ManagerBoard, point: Point, side: bool) -> Iterator[str]:
    """The four through this point, with a stone on it."""
    marks, inside = {side: _STONE, not side: _BLOCKED, None: _EMPTY}, range(board.size)
    stones: dict[tuple[int, int], bool] = {**board.stones, point: side}  # type: ignore[dict-item]
    for up, across in _DIRECTIONS:
        steps = range(-_REACH, _REACH + 1)
        cells = ((point.column + step * across, point.row + step * up) for step in steps)
        yield "".join(
            [
                marks[stones.get(at)] if at[0] in inside and at[1] in inside else _BLOCKED
                for at in cells
            ]
        )
