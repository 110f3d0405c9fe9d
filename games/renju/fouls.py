"""Black's fouls in Renju, as Piskvork judges them."""

from zerodojo.base.jit import inner_kernel, stack_space
from zerodojo.games.game import Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.layout import (
    BLACK,
    STONES,
    fresh_shape,
    line_through,
    points_of,
    size_of,
)

NO_FOUL, DOUBLE_FOUR, DOUBLE_THREE, OVERLINE = range(4)
NAMES = {DOUBLE_FOUR: "double-four", DOUBLE_THREE: "double-three", OVERLINE: "overline"}
_FIVE, _UNSURE = 4, 5
_NO_POINT = -1


@inner_kernel
def _at_a_glance(state: Array, point: int) -> int:
    fours, threes, overlines = 0, 0, 0
    for direction in range(4):
        shape = fresh_shape(state, point, direction, BLACK)
        if shape == lines.FIVE:
            return _FIVE
        fours += (lines.FOUR <= shape <= lines.OPEN_FOUR) + 2 * (shape == lines.TWO_FOURS)
        threes += shape == lines.OPEN_THREE
        overlines += shape == lines.OVERLINE
    if fours > 1:
        return DOUBLE_FOUR
    if overlines:
        return OVERLINE
    return _UNSURE if threes > 1 else NO_FOUL


@inner_kernel
def _straight_four_point(state: Array, point: int, end: int) -> int:
    """The point at one of the eight ends of this stone's runs, if it makes a straight four."""
    points = points_of(state)
    stride, before, after = line_through(size_of(state), point, end >> 1)
    for _ in range(after if end & 1 else before):
        point += stride if end & 1 else -stride
        if points[point] & STONES != 1 << BLACK:
            if points[point] & STONES:
                break
            is_straight = fresh_shape(state, point, end >> 1, BLACK) == lines.OPEN_FOUR
            return point if is_straight else _NO_POINT
    return _NO_POINT


@inner_kernel
def foul_at(state: Array, point: int) -> int:
    """The foul that Black would commit at an empty point. The state is changed and put back.

    A three counts if a move that is itself allowed, and no five, makes it a straight four. The
    recursion is written out because Numba cannot keep a recursive kernel on disk.
    """
    verdict = _at_a_glance(state, point)
    if verdict != _UNSURE:
        return NO_FOUL if verdict == _FIVE else verdict
    points, callers, depth = points_of(state), stack_space(), 0
    end, threes = 0, 0
    points[point] |= 1 << BLACK
    while True:
        if threes > 1 or end == 8:
            points[point] ^= 1 << BLACK
            verdict = DOUBLE_THREE if threes > 1 else NO_FOUL
            if not depth:
                return verdict
            depth -= 1
            point, end, threes = callers[depth] >> 8, callers[depth] >> 4 & 15, callers[depth] & 15
        else:
            extension = _straight_four_point(state, point, end)
            if extension == _NO_POINT:
                end += 1
                continue
            verdict = _at_a_glance(state, extension)
            if verdict == _UNSURE:
                callers[depth] = point << 8 | end << 4 | threes
                point, end, threes, depth = extension, 0, 0, depth + 1
                points[point] |= 1 << BLACK
                continue
        if verdict == NO_FOUL:
            threes, end = threes + 1, end | 1
        end += 1
