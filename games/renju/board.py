"""Puts stones down, and keeps the shapes, grades and forbidden points of a state up to date."""

import numpy as np

from zerodojo.base.jit import inner_kernel
from zerodojo.games.game import Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.fouls import NO_FOUL, foul_at
from zerodojo.games.renju.layout import (
    BEST_GRADE,
    BLACK,
    FORBIDDEN,
    LAST_COLUMN,
    LAST_ROW,
    MAKES_FIVE,
    MAKES_FOUR,
    OVER,
    QUIET,
    RENJU,
    STONES,
    SUSPECT,
    TURN,
    WHITE,
    WINS_SOON,
    gather,
    grade,
    line_through,
    points_of,
    rule_of,
    shapes_of,
    size_of,
    table_for,
    turn_of,
)

GOING, DRAWN, WON_BY = 0, 1, 2
"""A state's OVER. The winner's colour is added to WON_BY."""

_WINDOW = (1 << 2 * lines.REACH + 1) - 1
# Four-bit counters, so that one sum tallies a point's four directions.
_FOURS, _OPEN_FOURS, _FIVES, _THREES, _OVERLINES = (15 << 4 * field for field in range(5))
_TALLY = np.zeros(16, np.int64)
_TALLY[[lines.FOUR, lines.TWO_FOURS, lines.OPEN_FOUR]] = 0x1, 0x2, 0x11
_TALLY[[lines.FIVE, lines.OPEN_THREE, lines.OVERLINE]] = 0x100, 0x1000, 0x10000


@inner_kernel
def _grade_of(tally: int) -> int:
    if tally & _FIVES:
        return MAKES_FIVE
    if tally & _OPEN_FOURS or tally & _FOURS > 1:
        return WINS_SOON
    return MAKES_FOUR if tally & _FOURS else QUIET


@inner_kernel
def _regrade(points: Array, shapes: Array, point: int, rule: int) -> None:
    black, white = 0, 0
    for direction in range(4):
        black += _TALLY[shapes[4 * point + direction] & 15]
        white += _TALLY[shapes[4 * point + direction] >> 4]
    looks_foul = black & _FOURS > 1 or black & _THREES > 0x1000 or black & _OVERLINES > 0
    suspect = rule == RENJU and looks_foul and not black & _FIVES
    points[point] = _grade_of(black) << 2 | _grade_of(white) << 4 | SUSPECT * suspect


@inner_kernel
def _refresh_line(state: Array, point: int, direction: int, reach: int) -> None:
    points, shapes, rule = points_of(state), shapes_of(state), rule_of(state)
    stride, before, after = line_through(size_of(state), point, direction)
    black, white = gather(points, point, stride, before, after)
    if black == white:
        return
    for index in range(max(0, before - reach), before + min(after, reach) + 1):
        # Walls are in both masks. With no stone within reach, a point has no shape.
        if not (black | white) >> (index + lines.REACH) & 1 and (black ^ white) >> index & _WINDOW:
            at = point + (index - before) * stride
            both = lines.shape_of(table_for(rule, BLACK), black >> index, white >> index)
            both |= lines.shape_of(table_for(rule, WHITE), white >> index, black >> index) << 4
            if shapes[4 * at + direction] != both:
                shapes[4 * at + direction] = both
                _regrade(points, shapes, at, rule)


@inner_kernel
def _survey(state: Array) -> None:
    """Judge the suspect points, note the best grades, and end a game that has no move left."""
    points = points_of(state)
    flags, empty, black, white = np.uint8(0), 0, np.uint8(0), np.uint8(0)
    for at in range(len(points)):
        flags = np.uint8(flags | points[at])
        empty += points[at] & STONES == 0
        black = max(black, np.uint8(points[at] & 0b1100))
        white = max(white, np.uint8(points[at] & 0b110000))
    state[BEST_GRADE + BLACK], state[BEST_GRADE + WHITE] = black >> 2, white >> 4
    forbidden = 0
    if flags & SUSPECT:
        for at in range(len(points)):
            if points[at] & SUSPECT:
                is_foul = foul_at(state, at) != NO_FOUL
                points[at] = points[at] & (FORBIDDEN - 1) | FORBIDDEN * is_foul
                forbidden += is_foul
    if state[OVER] == GOING and not empty:
        state[OVER] = DRAWN
    elif state[OVER] == GOING and turn_of(state) == BLACK and forbidden == empty:
        state[OVER] = WON_BY + WHITE


@inner_kernel
def play(state: Array, point: int) -> None:
    """An allowed move, in place."""
    points, shapes, colour = points_of(state), shapes_of(state), turn_of(state)
    if grade(points[point], colour) == MAKES_FIVE:
        state[OVER] = WON_BY + colour
    points[point], state[TURN] = 1 << colour, 1 - colour
    state[LAST_ROW], state[LAST_COLUMN] = point // size_of(state), point % size_of(state)
    for direction in range(4):
        shapes[4 * point + direction] = 0
        _refresh_line(state, point, direction, lines.REACH)
    _survey(state)


@inner_kernel
def rebuild(state: Array) -> None:
    """Fill in a state that has only its header and its stones, and zeros elsewhere."""
    size = size_of(state)
    for index in range(size):
        _refresh_line(state, index * size, 0, size)
        for direction in range(1, 4):
            _refresh_line(state, index, direction, size)
        if index:
            _refresh_line(state, index * size, 2, size)
            _refresh_line(state, index * size + size - 1, 3, size)
    _survey(state)


@inner_kernel
def pay_out(over: int, rewards: Array) -> bool:
    """Write the rewards [2] for a state's OVER; true if the game has ended."""
    if over >= WON_BY:
        rewards[over - WON_BY], rewards[1 - (over - WON_BY)] = 1, -1
    return over != GOING
