"""The `patterns` baseline: win, block, or else the best point by a table of both sides' shapes."""

import numpy as np

from zerodojo.base.jit import inner_kernel, random_below
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.layout import (
    is_allowed,
    points_of,
    shapes_of,
    size_of,
    turn_of,
)
from zerodojo.games.renju.threats import forced_move

_WORTH = np.zeros(16, np.int64)
_WORTH[[lines.TWO, lines.OPEN_TWO, lines.THREE]] = 4, 20, 24
_WORTH[[lines.OPEN_THREE, lines.FOUR, lines.OPEN_FOUR]] = 100, 90, 10_000
_DOUBLE_FOUR, _FOUR_THREE, _DOUBLE_THREE = 10_000, 4_000, 1_000
_ATTACK, _DEFENCE = 5, 4


@inner_kernel
def _worth(shapes: Array, point: int, colour: int) -> tuple[int, bool]:
    """What a stone there is worth to a colour, and whether it makes a four and a three."""
    worth, fours, threes = 0, 0, 0
    for direction in range(4):
        shape = shapes[4 * point + direction] >> 4 * colour & 15
        worth += _WORTH[shape]
        fours += shape == lines.FOUR
        threes += shape == lines.OPEN_THREE
    worth += _DOUBLE_FOUR * (fours > 1) + _DOUBLE_THREE * (threes > 1)
    return worth + _FOUR_THREE * (fours * threes > 0), fours * threes > 0


@inner_kernel
def choose(state: Array, move: Array, seed: Array) -> None:
    """Ties go to the point nearest the centre, and then to chance."""
    move[0] = forced_move(state, state[:0])
    if move[0] != NO_MOVE:
        return
    points, shapes = points_of(state), shapes_of(state)
    turn, size, best = turn_of(state), size_of(state), -(2**62)
    for at in range(len(points)):
        if is_allowed(points[at], turn):
            worth, is_four_three = _worth(shapes, at, turn)
            # A four keeps the move, so it comes before the block of an open three.
            score = _ATTACK * (worth + 2 * _DOUBLE_FOUR * is_four_three)
            if is_allowed(points[at], 1 - turn):
                score += _DEFENCE * _worth(shapes, at, 1 - turn)[0]
            off_centre = max(abs(at // size - size // 2), abs(at % size - size // 2))
            score = (16 * score - off_centre) * 1024 + random_below(seed, 1024)
            if score > best:
                move[0], best = at, score
