"""The patterns around each empty point that matters, for the table network.

No pattern tells a position from its mirror image, so the network needs no training on symmetries.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import inner_kernel, lowest_bit, stack_space, wide
from zerodojo.games.game import Array
from zerodojo.games.renju import lines
from zerodojo.games.renju.board import STONES, points_of, shapes_of, size_of, turn_of

SHAPES = lines.OVERLINE + 1
LINE_KINDS = 4 * SHAPES**2
"""What each colour would make on a line, for either turn, on a straight line and on a diagonal."""
_LINES, _RINGS, MIXES = 7_381, 1_107, 715
FIRST_LINE = LINE_KINDS
FIRST_RING = FIRST_LINE + _LINES
FIRST_MIX = FIRST_RING + _RINGS
FIRST_FLAGS = FIRST_MIX + 4 * MIXES
ROWS = FIRST_FLAGS + 8
PATTERNS = 12
_BORDER, _WALL = 4, 3
_ROWS, _COLUMNS, _RISING, _FALLING = range(0, 160, 40)
"""Where the words of each direction's lines start."""
ENOUGH, FEW_STONES = 4, 6
PROMISE = np.array([0, 1, 2, 4, 4, 4, 4, 4, 4, 4, 0, 0, 0, 0, 0, 0])
"""What a shape counts towards a point's being a site. Stones nearby count too."""


class _Tables(NamedTuple):
    line: Array
    """By the four points to each side, at two bits each: own, other or wall."""
    ring: Array
    """By the eight points around, likewise."""
    mix: Array
    """By one colour's shapes in the four directions."""
    promise: Array
    """By both colours' shapes in one direction."""


def _classes(digits: Array, orders: list[list[int]], is_possible: Array) -> Array:
    """Numbers the possible rows of `digits`, alike if one of `orders` makes them the same."""
    powers = (digits.max() + 1) ** np.arange(digits.shape[1])
    least = np.min([digits[is_possible][:, order] @ powers for order in orders], axis=0)
    numbers = np.zeros(len(digits), np.int16)
    numbers[is_possible] = np.unique(least, return_inverse=True)[1]
    return numbers


@cache
def tables() -> _Tables:
    codes = np.arange(2**16)[:, None]
    points, shapes = codes >> 2 * np.arange(8) & 3, codes >> 4 * np.arange(4) & 15
    walls = (points == _WALL).astype(int)
    ends_in_walls = (np.diff(walls[:, :4]) <= 0).all(axis=1) & (np.diff(walls[:, 4:]) >= 0).all(1)
    line = _classes(points, [[*range(8)], [*range(8)][::-1]], ends_in_walls)

    square = np.insert(np.arange(8), 4, -1).reshape(3, 3)
    turned = [np.rot90(side, turns) for side in (square, square.T) for turns in range(4)]
    edges = [sum(1 << image[0]) for image in turned]
    corners = [sum(1 << image[0]) | sum(1 << image[:, 0]) for image in turned]
    is_edge = np.isin(walls @ (1 << np.arange(8)), [0, *edges, *corners])
    ring = _classes(points, [image[image >= 0].tolist() for image in turned], is_edge)

    mix = _classes(np.sort(shapes), [[*range(4)]], shapes.max(axis=1) < SHAPES)
    return _Tables(line, ring, mix, np.add.outer(PROMISE, PROMISE).ravel().astype(np.uint8))


@inner_kernel
def list_sites(state: Array, tables: _Tables, rows: Array, cells: Array) -> int:
    # The game's scratch is of bytes, and these are words.
    words, stones = stack_space(), stack_space()
    return _describe(state, tables, words, stones, _read_board(state, words, stones), rows, cells)


@inner_kernel
def _read_board(state: Array, words: Array, stones: Array) -> int:
    """Each line as a word of two bits a point, and each row's stones as one bit. Counts them."""
    points, size, turn = points_of(state), size_of(state), turn_of(state)
    for line in range(2 * size - 1):
        first, last = max(0, line - size + 1), min(line, size - 1)
        words[_ROWS + line] = words[_COLUMNS + line] = ~(((1 << 2 * size) - 1) << 2 * _BORDER)
        words[_RISING + line] = words[_FALLING + line] = ~(
            ((1 << 2 * (last - first + 1)) - 1) << 2 * (_BORDER + first)
        )
    count = 0
    for row in range(size + 4):
        stones[row] = 0
    for row in range(size):
        filled = 0
        for column in range(size):
            filled |= wide(points[np.uint32(row * size + column)] & STONES != 0) << column
        while filled:
            column, filled = lowest_bit(filled), filled & (filled - 1)
            stone = wide(points[row * size + column] & STONES)
            if stone != _WALL:
                stone ^= 3 * turn
                stones[row + 2] |= 1 << column
                count += 1
            words[_ROWS + row] |= stone << 2 * (_BORDER + column)
            words[_COLUMNS + column] |= stone << 2 * (_BORDER + row)
            words[_RISING + row - column + size - 1] |= stone << 2 * (_BORDER + row)
            words[_FALLING + row + column] |= stone << 2 * (_BORDER + row)
    return count


@inner_kernel
def _describe(
    state: Array,
    tables: _Tables,
    words: Array,
    stones: Array,
    count: int,
    rows: Array,
    cells: Array,
) -> int:
    points, shapes, size, turn = points_of(state), shapes_of(state), size_of(state), turn_of(state)
    sites = 0
    for row in range(size):
        three = stones[row + 1] | stones[row + 2] | stones[row + 3]
        two_rows = stones[row] | stones[row + 4]
        beside = three | three << 1 | three >> 1
        near = two_rows | (two_rows | stones[row + 2]) << 2 | (two_rows | stones[row + 2]) >> 2
        if count <= FEW_STONES:
            near |= two_rows << 1 | two_rows >> 1 | three << 2 | three >> 2
            near |= beside | (not count and row == size // 2) << size // 2
        chosen = 0
        for column in range(size):
            point = np.uint32(row * size + column)
            worth = max(
                3 * (beside >> column & 1), (2 << (count <= FEW_STONES)) * (near >> column & 1)
            )
            for line in range(4):
                worth += tables.promise[shapes[np.uint32(4 * point + line)]]
            chosen |= wide((worth >= ENOUGH) & (points[point] & STONES == 0)) << column
        while chosen:
            column, chosen = lowest_bit(chosen), chosen & (chosen - 1)
            point, out = row * size + column, rows[sites]
            own = other = 0
            for line in range(4):
                both = wide(shapes[np.uint32(4 * point + line)])
                mine, theirs = both >> 4 * turn & 15, both >> 4 * (1 - turn) & 15
                out[line] = ((2 * turn + line // 2) * SHAPES + mine) * SHAPES + theirs
                own, other = own << 4 | mine, other << 4 | theirs
            out[4] = _line(tables, words[_ROWS + row], column)
            out[5] = _line(tables, words[_COLUMNS + column], row)
            out[6] = _line(tables, words[_RISING + row - column + size - 1], row)
            out[7] = _line(tables, words[_FALLING + row + column], row)
            shift = 2 * (_BORDER + column - 1)
            below = words[_ROWS + row - 1] >> shift & 63 if row else 63
            above = words[_ROWS + row + 1] >> shift & 63 if row < size - 1 else 63
            level = words[_ROWS + row] >> shift
            ring = below | (level & 3) << 6 | (level >> 4 & 3) << 8 | above << 10
            out[8] = FIRST_RING + tables.ring[np.uint32(ring)]
            out[9] = FIRST_MIX + 2 * turn * MIXES + tables.mix[np.uint32(own)]
            out[10] = FIRST_MIX + (2 * turn + 1) * MIXES + tables.mix[np.uint32(other)]
            out[11] = FIRST_FLAGS + 4 * turn + (points[point] >> 6)
            cells[sites], sites = point, sites + 1
    return sites


@inner_kernel
def _line(tables: _Tables, word: int, index: int) -> int:
    around = word >> 2 * index
    return FIRST_LINE + tables.line[np.uint32(around & 0xFF | around >> 2 & 0xFF00)]
