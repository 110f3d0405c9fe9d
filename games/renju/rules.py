"""The functions of `Rules`: the moves, the planes, the symmetries and the auxiliary targets."""

import numpy as np

from zerodojo.base.jit import copy_row, inlined_kernel, inner_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.renju import board, lines
from zerodojo.games.renju.layout import (
    FORBIDDEN,
    HEADER,
    LAST_COLUMN,
    LAST_ROW,
    NO_LAST,
    OVER,
    STONES,
    WHITE,
    fresh_shape,
    line_through,
    points_of,
    shapes_of,
    size_of,
    turn_of,
)

PLANES = 20
COLOUR_PLANE = 3
FORBIDDEN_PLANE, _SHAPE_PLANE, _SHAPES_A_SIDE = 4, 6, 7


@inlined_kernel
def is_over(state: Array) -> bool:
    return state[OVER] != board.GOING


@inner_kernel
def list_moves(state: Array, moves: Array, scratch: Array) -> int:
    points, count = points_of(state), 0
    barred = STONES if turn_of(state) == WHITE else STONES | FORBIDDEN
    for at in range(len(points)):
        moves[np.uint64(count)] = at
        count += points[at] & barred == 0
    return count


@inlined_kernel
def play(state: Array, point: int, rewards: Array, scratch: Array) -> bool:
    board.play(state, point)
    return board.pay_out(state[OVER], rewards)


@inner_kernel
def encode(state: Array, planes: Array, scratch: Array) -> None:
    """Own stones, the other's, the last move, and the colour to move (2 for Black, 1 for White,
    0 off the board). Then each side's forbidden points, and for each side and shape, on how many
    lines a stone would make it.
    """
    points, shapes, turn, size = points_of(state), shapes_of(state), turn_of(state), size_of(state)
    if state[LAST_ROW] != NO_LAST:
        planes[2, state[LAST_ROW], state[LAST_COLUMN]] = 1
    for row in range(size):
        for column in range(size):
            at = np.uint32(row * size + column)
            stones = points[at] & STONES
            if stones != STONES:
                planes[COLOUR_PLANE, row, column] = 2 - turn
            if stones and stones != STONES:
                planes[(stones >> 1) ^ turn, row, column] = 1
            if points[at] & FORBIDDEN:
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
    paint_owners(points_of(state), points_of(final), turn_of(state), planes)


@inner_kernel
def paint_owners(now: Array, last: Array, turn: int, planes: Array) -> None:
    for side in range(2):
        colour, plane = np.uint8(1 << (turn ^ side)), planes[side].flat
        for at in range(len(now)):
            is_owned = np.float32(np.uint8(last[at] & STONES) == colour)
            plane[at] = np.float32(np.nan) if np.uint8(now[at] & STONES) else is_owned


@inlined_kernel
def turn_last_move(state: Array, image: Array, turned: Array) -> None:
    if state[LAST_ROW] != NO_LAST:
        size = size_of(state)
        last = image[wide(state[LAST_ROW]) * size + wide(state[LAST_COLUMN])]
        turned[LAST_ROW], turned[LAST_COLUMN] = last // size, last % size


@inner_kernel
def turn_board(state: Array, image: Array, turned: Array) -> None:
    """`image` has the point that each one becomes. Shapes move too, so none is worked out again."""
    copy_row(state[:HEADER], turned)
    turn_last_move(state, image, turned)
    points, shapes, size = points_of(state), shapes_of(state), size_of(state)
    new_points, new_shapes = points_of(turned), shapes_of(turned)
    for at in range(len(points)):
        new_points[np.uint32(image[at])] = points[at]
    for direction in range(4):
        stride = abs(image[1 + line_through(size, 1, direction)[0]] - image[1])
        new = 0 if stride == 1 else 1 if stride == size else 2 if stride == size + 1 else 3
        for at in range(len(points)):
            new_shapes[np.uint32(4 * image[at] + new)] = shapes[np.uint32(4 * at + direction)]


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
