"""Sets of squares as int64, in which bit `8 * rank + file` is a square, and what pieces attack.

Sliders use kindergarten bitboards, whose tables are small enough to be constants of a kernel.
"""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from zerodojo.base.jit import tree_kernel, wide
from zerodojo.games.game import Array

FILE_A, RANK_1 = 0x0101010101010101, 0xFF
_FILE_B, _NOT_A, _NOT_H = FILE_A << 1, ~FILE_A, 0x7F7F7F7F7F7F7F7F
_FILE_TO_RANK = 0x0080402010080400
Steps = Iterable[tuple[int, int]]
AXES = (0, 1), (1, 0), (1, 1), (1, -1)
JUMPS = [(up, right) for up, right in product((-2, -1, 1, 2), repeat=2) if abs(up * right) == 2]
DIRECTIONS = [(sign * up, sign * right) for up, right in AXES for sign in (1, -1)]


def _walk(square: int, steps: Steps, length: int = 7, filled: int = 0) -> int:
    reached = 0
    for up, right in steps:
        for far in range(1, length + 1):
            rank, file = square // 8 + far * up, square % 8 + far * right
            if not (0 <= rank < 8 and 0 <= file < 8):
                break
            reached |= 1 << 8 * rank + file
            if filled >> 8 * rank + file & 1:
                break
    return reached


def _sets(numbers: Any) -> Array:
    return np.array(numbers, np.uint64).view(np.int64)


def _file_attacks() -> Array:
    table = [[0] * 64 for _ in range(8)]
    for rank, inner in product(range(8), range(64)):
        filled = sum((inner >> at & 1) << 8 * at + 8 for at in range(6))
        table[rank][filled * _FILE_TO_RANK >> 58 & 63] = _walk(8 * rank, DIRECTIONS[2:4], 7, filled)
    return _sets(table)


KNIGHT_ATTACKS = _sets([_walk(square, JUMPS, 1) for square in range(64)])
KING_ATTACKS = _sets([_walk(square, DIRECTIONS, 1) for square in range(64)])
_LINES = _sets([[_walk(at, DIRECTIONS[2 * k : 2 * k + 2]) for k in range(4)] for at in range(64)])
"""[square, axis]: the other squares of its rank, its file and its diagonals."""
_ALONG = _sets(
    [[_walk(file, DIRECTIONS[:2], 7, 2 * x) * FILE_A for x in range(64)] for file in range(8)]
)
"""[file, the six inner files that are filled]: the files that are attacked."""
_UPWARD = _file_attacks()


@tree_kernel
def without_lowest(squares: int) -> int:
    """Unsigned, as the compiler assumes that a signed difference does not overflow."""
    return squares & wide(np.uint64(squares) - np.uint64(1))


@tree_kernel
def flipped(squares: int) -> int:
    """As the other side sees them. It compiles to one instruction."""
    squares = squares >> 8 & 0x00FF00FF00FF00FF | (squares & 0x00FF00FF00FF00FF) << 8
    squares = squares >> 16 & 0x0000FFFF0000FFFF | (squares & 0x0000FFFF0000FFFF) << 16
    return squares >> 32 & 0xFFFFFFFF | squares << 32


@tree_kernel
def below(squares: int) -> int:
    return squares >> 8 & 2**56 - 1


@tree_kernel
def beside(squares: int) -> int:
    return squares << 1 & _NOT_A | squares >> 1 & _NOT_H


@tree_kernel
def _along(square: int, axis: int, filled: int) -> int:
    line = _LINES[square, axis]
    return _ALONG[square & 7, (filled & line) * _FILE_B >> 58 & 63] & line


@tree_kernel
def bishop_attacks(square: int, filled: int) -> int:
    return _along(square, 2, filled) | _along(square, 3, filled)


@tree_kernel
def rook_attacks(square: int, filled: int) -> int:
    inner = (filled >> (square & 7) & FILE_A) * _FILE_TO_RANK >> 58 & 63
    return _UPWARD[square >> 3, inner] << (square & 7) | _along(square, 0, filled)


@tree_kernel
def line_through(square: int, other: int) -> int:
    """Without `square` itself. It is empty if they share no line."""
    found = 0
    for axis in range(4):
        found |= _LINES[square, axis] * (_LINES[square, axis] >> other & 1)
    return found


@tree_kernel
def between(square: int, other: int) -> int:
    return line_through(square, other) & (-1 << square ^ -1 << other) & ~(1 << other)
