"""The rows that the replay keeps: the header up to its grades, and two bits a point."""

import numpy as np

from zerodojo.base.jit import copy_row, inlined_kernel, inner_kernel, wide
from zerodojo.games.game import Array
from zerodojo.games.renju.board import rebuild
from zerodojo.games.renju.layout import BEST_GRADE, STONES, points_of, size_of, turn_of
from zerodojo.games.renju.rules import paint_owners, turn_last_move

_HEADER = BEST_GRADE


def size_for(points: int) -> int:
    return _HEADER + (points + 3) // 4


@inlined_kernel
def _stone(row: Array, point: int) -> int:
    return wide(row[np.uint32(_HEADER + (point >> 2))]) >> 2 * (point & 3) & STONES


@inner_kernel
def store(state: Array, row: Array) -> None:
    copy_row(state[:_HEADER], row)
    points = points_of(state)
    for index in range(len(points) // 4):
        packed = 0
        for part in range(4):
            packed |= (points[np.uint64(4 * index + part)] & STONES) << 2 * part
        row[np.uint64(_HEADER + index)] = packed
    if len(points) % 4:  # A square leaves no other remainder than 1.
        row[-1] = points[-1] & STONES


@inner_kernel
def _unpack(row: Array, points: Array) -> None:
    for index in range(len(points) // 4):
        packed = row[np.uint64(_HEADER + index)]
        for part in range(4):
            points[np.uint64(4 * index + part)] = packed >> 2 * part & STONES
    if len(points) % 4:
        points[-1] = row[-1]


@inner_kernel
def restore(row: Array, state: Array, scratch: Array) -> None:
    copy_row(row[:_HEADER], state)
    _unpack(row, points_of(state))
    rebuild(state)


@inner_kernel
def turn_board(row: Array, image: Array, turned: Array) -> None:
    """`image` has the point that each one becomes."""
    copy_row(row[:_HEADER], turned)
    turn_last_move(row, image, turned)
    for first in range(0, len(image), 4):
        if row[_HEADER + first // 4]:
            for point in range(first, min(first + 4, len(image))):
                to = image[point]
                turned[_HEADER + (to >> 2)] |= _stone(row, point) << 2 * (to & 3)


@inner_kernel
def encode_owners(row: Array, final: Array, planes: Array, scratch: Array) -> None:
    """As `rules.encode_owners`, with no need to work out the shapes."""
    count = size_of(row) ** 2
    now, last = scratch[:count], scratch[count : 2 * count]
    _unpack(row, now)
    _unpack(final, last)
    paint_owners(now, last, turn_of(row), planes)
