"""What a stone would make on one line, for every arrangement of the five points to each side."""

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel, tree_kernel
from zerodojo.games.game import Array

NOTHING, TWO, OPEN_TWO, THREE, OPEN_THREE, FOUR, OPEN_FOUR, FIVE, TWO_FOURS, OVERLINE = range(10)
"""A four has one point that makes five, an open four two. The last two shapes are Black's fouls."""
FIVE_OR_MORE, EXACTLY_FIVE, WITH_FOULS = range(3)
"""The tables."""
REACH = 5
_SPAN = 2 * REACH + 1
WINDOW, _CENTRE = (1 << _SPAN) - 1, 1 << REACH
_CODES = 3 ** (2 * REACH)
_POWERS = np.insert(3 ** np.arange(2 * REACH), REACH, 0)
_TERNARY = ((np.arange(WINDOW + 1)[:, None] >> np.arange(_SPAN) & 1) @ _POWERS).astype(np.int32)


@inner_kernel
def _run_length(own: int) -> int:
    length = 1
    for sign in (-1, 1):
        at = REACH + sign
        while 0 <= at < _SPAN and own >> at & 1:
            length, at = length + 1, at + sign
    return length


@inner_kernel
def _classify(shapes: Array, table: int, own: int, blocked: int) -> int:
    """From the shapes of the windows with one more stone, which `shapes` already has."""
    length, code = _run_length(own), _TERNARY[own] + 2 * _TERNARY[blocked]
    if length == 5 or (length > 5 and table == FIVE_OR_MORE):
        return FIVE
    if length > 5:
        return OVERLINE if table == WITH_FOULS else NOTHING
    fives, best = 0, NOTHING
    for at in range(_SPAN):
        if not (own | blocked | _CENTRE) >> at & 1:
            shape = shapes[code + _POWERS[at]]
            fives += shape == FIVE
            if THREE <= shape <= OPEN_FOUR:
                best = max(best, shape - 2)
    if fives > 1:
        return TWO_FOURS if table == WITH_FOULS and length < 4 else OPEN_FOUR
    return FOUR if fives else best


@kernel
def _tabulate() -> Array:
    shapes = np.zeros((3, _CODES), np.uint8)
    for own in range(WINDOW, -1, -1):
        for blocked in range(WINDOW + 1):
            if not (own & blocked or (own | blocked) & _CENTRE):
                code = _TERNARY[own] + 2 * _TERNARY[blocked]
                for table in range(3):
                    shapes[table, code] = _classify(shapes[table], table, own, blocked)
    return shapes


SHAPES = _tabulate()


@tree_kernel
def shape_of(table: int, own: int, blocked: int) -> int:
    """The masks have the point at bit REACH. A bit in both is a wall."""
    return SHAPES[table, _TERNARY[own & ~blocked & WINDOW] + 2 * _TERNARY[blocked & WINDOW]]
