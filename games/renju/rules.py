"""The functions of `Rules`: moves, planes, symmetries, stored rows and random play."""

import numpy as np

from zerodojo.base.jit import (
    copy_row,
    inlined_kernel,
    inner_kernel,
    random_below,
    stack_space,
    wide,
)
from zerodojo.games.game import Array
from zerodojo.games.renju import board, lines
from zerodojo.games.renju.board import LAST_COLUMN, LAST_ROW, STONES, points_of, size_of, turn_of

PLANES = 20
COLOUR_PLANE = 3
FORBIDDEN_PLANE, _SHAPE_PLANE, _SHAPES_A_SIDE = 4, 6, 7
_WEIGHTS = np.random.default_rng(0).integers(2**63, size=board.HEADER + 20**2) | 1


@inlined_kernel
def is_over(state: Array) -> bool:
    return state[board.OVER] != board.GOING


@inner_kernel
def list_moves(state: Array, moves: Array, scratch: Array) -> int:
    points, count = points_of(state), 0
    barred = STONES if turn_of(state) == board.WHITE else STONES | board.FORBIDDEN
    for at in range(len(points)):
        moves[np.uint64(count)] = at
        count += points[at] & barred == 0
    return count


@inlined_kernel
def play(state: Array, point: int, rewards: Array, scratch: Array) -> bool:
    board.place_stone(state, point)
    return board.pay_out(state[board.OVER], rewards)


@inner_kernel
def position_key(state: Array) -> int:
    """A hash of all but the last move, and the shapes, which follow from the stones."""
    key = -_WEIGHTS[LAST_ROW] * state[LAST_ROW] - _WEIGHTS[LAST_COLUMN] * state[LAST_COLUMN]
    for at in range(board.HEADER + size_of(state) ** 2):
        key += _WEIGHTS[np.uint64(at)] * state[np.uint64(at)]
    return key


@inner_kernel
def encode(state: Array, planes: Array, scratch: Array) -> None:
    """Own stones, the other's, the last move, and the colour to move (2 for Black, 1 for White,
    0 off the board). Then each side's forbidden points, and for each side and shape, on how many
    lines a stone would make it.
    """
    points, shapes = points_of(state), board.shapes_of(state)
    turn, size = turn_of(state), size_of(state)
    if state[LAST_ROW] != board.NO_LAST:
        planes[2, state[LAST_ROW], state[LAST_COLUMN]] = 1
    for row in range(size):
        for column in range(size):
            at = np.uint32(row * size + column)
            stones = points[at] & STONES
            if stones != STONES:
                planes[COLOUR_PLANE, row, column] = 2 - turn
            if stones and stones != STONES:
                planes[(stones >> 1) ^ turn, row, column] = 1
            if points[at] & board.FORBIDDEN:
                planes[FORBIDDEN_PLANE + turn, row, column] = 1
            for direction in range(4):
                both = wide(shapes[np.uint32(4 * at + direction)])
                if both:
                    for colour in range(2):
                        shape = both >> 4 * colour & 15
                        first = _SHAPE_PLANE + _SHAPES_A_SIDE * (colour ^ turn) - lines.TWO
                        if lines.TWO <= shape <= lines.FIVE:
                            planes[np.uint32(first + shape), row, column] += 1


@inner_kernel
def encode_owners(state: Array, final: Array, planes: Array, scratch: Array) -> None:
    """Whether the mover, then the other side, ends up with each point that is still empty."""
    _paint_owners(points_of(state), points_of(final), turn_of(state), planes)


@inner_kernel
def _paint_owners(now: Array, last: Array, turn: int, planes: Array) -> None:
    for side in range(2):
        colour, plane = np.uint8(1 << (turn ^ side)), planes[side].flat
        for at in range(len(now)):
            is_owned = np.float32(np.uint8(last[at] & STONES) == colour)
            plane[at] = np.float32(np.nan) if np.uint8(now[at] & STONES) else is_owned


@inlined_kernel
def _turn_last_move(state: Array, image: Array, turned: Array) -> None:
    if state[LAST_ROW] != board.NO_LAST:
        size = size_of(state)
        last = image[wide(state[LAST_ROW]) * size + wide(state[LAST_COLUMN])]
        turned[LAST_ROW], turned[LAST_COLUMN] = last // size, last % size


@inner_kernel
def turn_board(state: Array, image: Array, turned: Array) -> None:
    """`image` has the point that each one becomes. Shapes move too, so none is worked out again."""
    copy_row(state[: board.HEADER], turned)
    _turn_last_move(state, image, turned)
    points, shapes, size = points_of(state), board.shapes_of(state), size_of(state)
    new_points, new_shapes = points_of(turned), board.shapes_of(turned)
    for at in range(len(points)):
        new_points[np.uint32(image[at])] = points[at]
    for direction in range(4):
        stride = abs(image[1 + board.line_through(size, 1, direction)[0]] - image[1])
        new = 0 if stride == 1 else 1 if stride == size else 2 if stride == size + 1 else 3
        for at in range(len(points)):
            new_shapes[np.uint32(4 * image[at] + new)] = shapes[np.uint32(4 * at + direction)]


_STORED_HEADER = board.BEST_GRADE


def stored_size(points: int) -> int:
    """The replay keeps the header up to its grades, and two bits a point."""
    return _STORED_HEADER + (points + 3) // 4


@inlined_kernel
def _stone(row: Array, point: int) -> int:
    return wide(row[np.uint32(_STORED_HEADER + (point >> 2))]) >> 2 * (point & 3) & STONES


@inner_kernel
def store(state: Array, row: Array) -> None:
    copy_row(state[:_STORED_HEADER], row)
    points = points_of(state)
    for index in range(len(points) // 4):
        packed = 0
        for part in range(4):
            packed |= (points[np.uint64(4 * index + part)] & STONES) << 2 * part
        row[np.uint64(_STORED_HEADER + index)] = packed
    if len(points) % 4:  # A square leaves no other remainder than 1.
        row[-1] = points[-1] & STONES


@inner_kernel
def _unpack(row: Array, points: Array) -> None:
    for index in range(len(points) // 4):
        packed = row[np.uint64(_STORED_HEADER + index)]
        for part in range(4):
            points[np.uint64(4 * index + part)] = packed >> 2 * part & STONES
    if len(points) % 4:
        points[-1] = row[-1]


@inner_kernel
def restore(row: Array, state: Array, scratch: Array) -> None:
    copy_row(row[:_STORED_HEADER], state)
    _unpack(row, points_of(state))
    board.rebuild(state)


@inner_kernel
def turn_stored(row: Array, image: Array, turned: Array) -> None:
    """`image` has the point that each one becomes."""
    copy_row(row[:_STORED_HEADER], turned)
    _turn_last_move(row, image, turned)
    for first in range(0, len(image), 4):
        if row[_STORED_HEADER + first // 4]:
            for point in range(first, min(first + 4, len(image))):
                to = image[point]
                turned[_STORED_HEADER + (to >> 2)] |= _stone(row, point) << 2 * (to & 3)


@inner_kernel
def encode_stored_owners(row: Array, final: Array, planes: Array, scratch: Array) -> None:
    """As `encode_owners`, with no need to work out the shapes."""
    count = size_of(row) ** 2
    now, last = scratch[:count], scratch[count : 2 * count]
    _unpack(row, now)
    _unpack(final, last)
    _paint_owners(now, last, turn_of(row), planes)


_OPENING_TRIES = 100


@inner_kernel
def _random_game(state: Array, seed: Array) -> int:
    """Gives its OVER. Only the stones are kept up, as no point but the chosen one is looked at."""
    points, colour, empty, count = points_of(state), turn_of(state), stack_space(), 0
    for at in range(len(points)):
        if not points[at] & STONES:
            empty[count], count = at, count + 1
    while count:
        untried = count
        while True:
            if not untried:
                return board.WON_BY + board.WHITE
            pick, untried = random_below(seed, untried), untried - 1
            point = empty[pick]
            empty[pick], empty[untried] = empty[untried], point
            has_fouls = colour == board.BLACK and board.rule_of(state) == board.RENJU
            if not has_fouls or board.foul_at(state, point) == board.NO_FOUL:
                break
        for direction in range(4):
            if board.fresh_shape(state, point, direction, colour) == lines.FIVE:
                return board.WON_BY + colour
        points[point], colour, count = 1 << colour, 1 - colour, count - 1
        empty[untried] = empty[count]
    return board.DRAWN


@inner_kernel
def playout(state: Array, returns: Array, seed: Array) -> None:
    """It spoils the state."""
    board.pay_out(_random_game(state, seed), returns)


@inner_kernel
def opening_move(state: Array, move: Array, seed: Array) -> None:
    """The first stone goes anywhere off the edge, and each later one near an earlier one."""
    points, size = points_of(state), size_of(state)
    inset, turn = state[board.MARGIN] + 2, turn_of(state)
    centre, reach, stones = size // 2 * (size + 1), size // 2 - inset, 0
    for at in range(len(points)):
        if board.is_allowed(points[at], turn):
            move[0] = at
        elif 0 < points[at] & STONES < STONES:
            stones += 1
            if not random_below(seed, stones):
                centre, reach = at, 3 if random_below(seed, 4) == 0 else 2
    for _ in range(_OPENING_TRIES):
        row = centre // size + random_below(seed, 2 * reach + 1) - reach
        column = centre % size + random_below(seed, 2 * reach + 1) - reach
        on_board = 0 <= row < size and 0 <= column < size
        if on_board and board.is_allowed(points[row * size + column], turn):
            move[0] = row * size + column
            break
