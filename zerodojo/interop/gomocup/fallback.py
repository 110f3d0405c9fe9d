"""A move by counting stones in lines, for when the time is up and the kernels are not ready.

It is plain Python, as NumPy would hand the interpreter to the compiling thread at every call.
"""

from collections.abc import Container, Iterator

from zerodojo.base.errors import InputError
from zerodojo.games.powers.stones import Point
from zerodojo.interop.gomocup.board import ManagerBoard

_REACH = 5
_WORTH = 0, 1, 4, 30, 200, 0
"""Of five cells that a side could still fill, by its stones among them."""


def fallback_move(board: ManagerBoard, rule: str, blocked: Container[str]) -> Point:
    """It wins if it can, else stops a five, else takes the point that most lines want."""
    middle = (board.size - 1) / 2

    def rank(point: Point) -> tuple[float, ...]:
        (wins, may_be_foul, worth), (loses, _, threat) = (
            outlook(board, point, is_own, rule) for is_own in (True, False)
        )
        distance = abs(point.row - middle) + abs(point.column - middle)
        return wins, not may_be_foul, loses, 5 * worth + 4 * threat, -distance

    points = (Point(column, row) for row in range(board.size) for column in range(board.size))
    free = [one for one in points if one not in board.stones and board.name(one) not in blocked]
    if not free:
        raise InputError("no point is free")
    return max(free, key=rank)


def outlook(board: ManagerBoard, point: Point, is_own: bool, rule: str) -> tuple[bool, bool, int]:
    """Whether a side's stone there wins, whether it may be a foul, and what its lines are worth."""
    has_fouls = rule == "renju" and is_own == board.has_black
    wins, forks, worth = False, 0, 0
    for line in _lines(board, point, is_own):
        run = len(line) - len(line[:_REACH].rstrip("x")) - len(line[_REACH:].lstrip("x"))
        wins |= run == 5 or (run > 5 and not has_fouls and rule != "standard")
        fives = (line[start : start + 5] for start in range(1, 6))
        counts = [five.count("x") for five in fives if "o" not in five]
        worth += sum(_WORTH[count] for count in counts)
        # A foul takes two lines with three stones or more, or one with five.
        forks += (max(counts, default=0) >= 3) * (1 + (line.count("x") >= 5))
    return wins, has_fouls and forks > 1, worth


def _lines(board: ManagerBoard, point: Point, is_own: bool) -> Iterator[str]:
    """The four through a point: x for the side's stones and the point, o where it is barred."""
    marks = {tuple(at): "x" if own == is_own else "o" for at, own in board.stones.items()}
    marks[point] = "x"
    steps, inside = range(-_REACH, _REACH + 1), set(range(board.size))
    for up, across in (0, 1), (1, 0), (1, 1), (1, -1):
        cells = [(point.column + step * across, point.row + step * up) for step in steps]
        yield "".join(marks.get(at, "." if inside.issuperset(at) else "o") for at in cells)
