"""How a position lies in a row of bytes, and how to walk the lines through a point.

A state is a header, a byte for each point, and four for each point's shapes, one a direction, with
Black's shape in the low half. Point `row * size + column` has row 0 at the bottom. A smaller board
of the curriculum lies in the middle, within walls: points with both colours' stones.
"""

from typing import Any

import numpy as np

from zerodojo.base.jit import inner_kernel, view_kernel
from zerodojo.games.game import Array
from zerodojo.games.renju.lines import EXACTLY_FIVE, FIVE_OR_MORE, REACH, WITH_FOULS, shape_of

RULE, SIZE, MARGIN, TURN, OVER, LAST_ROW, LAST_COLUMN, BEST_GRADE = range(8)
"""The header. BEST_GRADE is two bytes: each colour's highest grade on the board."""
HEADER = 9
NO_LAST = 255
FREESTYLE, STANDARD, RENJU = range(3)
BLACK, WHITE = 0, 1

STONES = 0b11
"""A point's byte has a bit for each colour's stone, or else two bits for each colour's grade."""
QUIET, MAKES_FOUR, WINS_SOON, MAKES_FIVE = range(4)
SUSPECT, FORBIDDEN = 1 << 6, 1 << 7
"""At a suspect point Black's shapes look like a foul. Whether they are one depends on the rest."""


# Numba would carry a byte on as unsigned, and make a float of its sum with a signed number.
@inner_kernel
def size_of(state: Array) -> Any:
    return np.int64(state[SIZE])


@inner_kernel
def turn_of(state: Array) -> Any:
    return np.int64(state[TURN])


@inner_kernel
def rule_of(state: Array) -> Any:
    return np.int64(state[RULE])


@view_kernel
def points_of(state: Array) -> Array:
    return state[HEADER : HEADER + size_of(state) ** 2]


@view_kernel
def shapes_of(state: Array) -> Array:
    return state[HEADER + size_of(state) ** 2 :]


@inner_kernel
def grade(point: int, colour: int) -> int:
    return point >> (2 + 2 * colour) & 3


@inner_kernel
def is_allowed(point: int, colour: int) -> bool:
    return not point & (STONES if colour == WHITE else STONES | FORBIDDEN)


@inner_kernel
def table_for(rule: int, colour: int) -> int:
    if rule == RENJU and colour == BLACK:
        return WITH_FOULS
    return EXACTLY_FIVE if rule == STANDARD else FIVE_OR_MORE


@inner_kernel
def line_through(size: int, point: int, direction: int) -> tuple[int, int, int]:
    """The stride of the line, and how many points it has before and after this one."""
    row = point // size
    left = point - row * size
    right, above = size - 1 - left, size - 1 - row
    if direction == 0:
        return 1, left, right
    if direction == 1:
        return size, row, above
    if direction == 2:
        return size + 1, min(row, left), min(above, right)
    return size - 1, min(row, right), min(above, left)


@inner_kernel
def gather(points: Array, point: int, stride: int, before: int, after: int) -> tuple[int, int]:
    """Each colour's mask of a stretch that starts at bit REACH, with walls all around."""
    black = white = -1 ^ (((1 << (before + after + 1)) - 1) << REACH)
    for index in range(before + after + 1):
        stones = points[point + (index - before) * stride]
        black |= (stones & 1) << (index + REACH)
        white |= (stones >> 1 & 1) << (index + REACH)
    return black, white


@inner_kernel
def fresh_shape(state: Array, point: int, direction: int, colour: int) -> int:
    """From the stones alone, for callers that put stones down on trial."""
    stride, before, after = line_through(size_of(state), point, direction)
    before = min(before, REACH)
    black, white = gather(points_of(state), point, stride, before, min(after, REACH))
    own, blocked = (white, black) if colour == WHITE else (black, white)
    return shape_of(table_for(rule_of(state), colour), own >> before, blocked >> before)
