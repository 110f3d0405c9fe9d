"""A position as a row of bytes, Black's fouls, and what a move does to both.

A state is a header, a byte for each point, and four for each point's shapes, one a direction, with
Black's shape in the low half. Point `row * size + column` has row 0 at the bottom. A smaller board
of the curriculum lies in the middle, within walls: points with both colours' stones.
"""

from typing import Any

import numpy as np

from zerodojo.base.jit import inner_kernel, lowest_bit, stack_space, tree_kernel, view_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.renju import lines

RULE, SIZE, MARGIN, TURN, OVER, LAST_ROW, LAST_COLUMN, BEST_GRADE = range(8)
"""The header. BEST_GRADE is two bytes: each colour's highest grade on the board."""
HEADER = 9
NO_LAST = 255
FREESTYLE, STANDARD, RENJU = range(3)
BLACK, WHITE = 0, 1
GOING, DRAWN, WON_BY = 0, 1, 2
"""A state's OVER. The winner's colour is added to WON_BY."""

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


@tree_kernel
def table_for(rule: int, colour: int) -> int:
    if rule == RENJU and colour == BLACK:
        return lines.WITH_FOULS
    return lines.EXACTLY_FIVE if rule == STANDARD else lines.FIVE_OR_MORE


@tree_kernel
def line_through(size: int, point: int, direction: int) -> tuple[int, int, int]:
    """The stride of the line, and how many points it has before and after this one."""
    row = wide(np.uint32(point) // np.uint32(size))
    left = point - row * size
    right, above = size - 1 - left, size - 1 - row
    if direction == 0:
        return 1, left, right
    if direction == 1:
        return size, row, above
    if direction == 2:
        return size + 1, min(row, left), min(above, right)
    return size - 1, min(row, right), min(above, left)


@tree_kernel
def gather(points: Array, point: int, stride: int, before: int, after: int) -> tuple[int, int]:
    """Each colour's mask of a stretch that starts at bit REACH, with walls all around."""
    black = white = -1 ^ (((1 << (before + after + 1)) - 1) << lines.REACH)
    for index in range(before + after + 1):
        stones = points[point + (index - before) * stride]
        black |= (stones & 1) << (index + lines.REACH)
        white |= (stones >> 1 & 1) << (index + lines.REACH)
    return black, white


@inner_kernel
def fresh_shape(state: Array, point: int, direction: int, colour: int) -> int:
    """From the stones alone, for callers that put stones down on trial."""
    stride, before, after = line_through(size_of(state), point, direction)
    before = min(before, lines.REACH)
    black, white = gather(points_of(state), point, stride, before, min(after, lines.REACH))
    own, blocked = (white, black) if colour == WHITE else (black, white)
    return lines.shape_of(table_for(rule_of(state), colour), own >> before, blocked >> before)


NO_FOUL, DOUBLE_FOUR, DOUBLE_THREE, OVERLINE = range(4)
FOUL_NAMES = {DOUBLE_FOUR: "double-four", DOUBLE_THREE: "double-three", OVERLINE: "overline"}
_FIVE, _UNSURE = 4, 5
_NO_POINT = -1


@inner_kernel
def _foul_by_shapes(state: Array, point: int) -> int:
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
    """Black's foul at an empty point, as Piskvork judges it. The state is changed and put back.

    A three counts if a move that is itself allowed, and no five, makes it a straight four. The
    recursion is written out because Numba cannot keep a recursive kernel on disk.
    """
    verdict = _foul_by_shapes(state, point)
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
            verdict = _foul_by_shapes(state, extension)
            if verdict == _UNSURE:
                callers[depth] = point << 8 | end << 4 | threes
                point, end, threes, depth = extension, 0, 0, depth + 1
                points[point] |= 1 << BLACK
                continue
        if verdict == NO_FOUL:
            threes, end = threes + 1, end | 1
        end += 1


# Four-bit counters, so that one sum tallies a point's four directions.
_FOURS, _OPEN_FOURS, _FIVES, _THREES, _OVERLINES = (15 << 4 * field for field in range(5))
_TALLY = np.zeros(16, np.int64)
_TALLY[[lines.FOUR, lines.TWO_FOURS, lines.OPEN_FOUR]] = 0x1, 0x2, 0x11
_TALLY[[lines.FIVE, lines.OPEN_THREE, lines.OVERLINE]] = 0x100, 0x1000, 0x10000
_TALLIES = np.add.outer(_TALLY << 32, _TALLY).ravel()
"""By both colours' shapes, with White's tally in the high half."""


# These have no branches, which a processor could not predict.
@tree_kernel
def _grade_of(tally: int) -> int:
    wins_soon = tally & _OPEN_FOURS | tally & _FOURS & ~1
    return max(MAKES_FIVE * (tally & _FIVES > 0), WINS_SOON * (wins_soon > 0), tally & 1)


@tree_kernel
def _regrade(points: Array, shapes: Array, point: int, rule: int) -> None:
    both = 0
    for direction in range(4):
        both += _TALLIES[shapes[4 * point + direction]]
    fouls = both & (_FOURS & ~1 | _THREES & ~0x1000 | _OVERLINES)
    suspect = (rule == RENJU) & (fouls > 0) & (both & _FIVES == 0)
    points[point] = _grade_of(both) << 2 | _grade_of(both >> 32) << 4 | SUSPECT * suspect


@tree_kernel
def _refresh_line(state: Array, point: int, direction: int, reach: int) -> None:
    points, shapes, rule = points_of(state), shapes_of(state), rule_of(state)
    stride, before, after = line_through(size_of(state), point, direction)
    black, white = gather(points, point, stride, before, after)
    # Walls are in both masks. With no stone within reach, a point has no shape.
    near = black ^ white
    for shift in (1, 2, 4, 3):
        near |= near >> shift
    near &= (2 << before + reach) - (1 << max(0, before - reach))
    left = near & ~(black | white) >> lines.REACH
    while left:
        index, left = lowest_bit(left), left & (left - 1)
        at, ours, theirs = point + (index - before) * stride, black >> index, white >> index
        both = lines.shape_of(table_for(rule, BLACK), ours, theirs)
        shapes[4 * at + direction] = (
            both | lines.shape_of(table_for(rule, WHITE), theirs, ours) << 4
        )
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
def place_stone(state: Array, point: int) -> None:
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


@inner_kernel
def owner_of_a_five(state: Array) -> int:
    """The colour that has a winning row on the board, or -1."""
    points = points_of(state)
    for at in range(len(points)):
        for colour in range(2):
            for direction in range(4):
                is_own = points[at] & STONES == 1 << colour
                if is_own and fresh_shape(state, at, direction, colour) == lines.FIVE:
                    return colour
    return -1
