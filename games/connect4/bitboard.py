"""Connect Four's rules on bitboards.

A state is two int64: the stones of the player to move, and all stones. Bit `7 * column + row` is
a cell, row 0 at the bottom. The seventh bit of each column stays empty, so no line wraps around.
"""

import numpy as np

from zerodojo.base.jit import bit_count, inlined_kernel, inner_kernel, lowest_bit
from zerodojo.games.game import NO_MOVE, Array

ROWS, COLUMNS = 6, 7
PLANES = 8
_COLUMN = (1 << ROWS) - 1
_BOTTOM = sum(1 << 7 * column for column in range(COLUMNS))
_BOARD = _BOTTOM * _COLUMN
ODD_ROWS = _BOTTOM * 0b010101


@inner_kernel
def has_four(stones: int) -> bool:
    found = 0
    for gap in (1, 6, 7, 8):
        pairs = stones & (stones >> gap)
        found |= pairs & (pairs >> 2 * gap)
    return found != 0


@inner_kernel
def winning_cells(stones: int, filled: int) -> int:
    cells = 0
    for gap in (1, 6, 7, 8):
        two_before = (stones << gap) & (stones << 2 * gap)
        two_after = (stones >> gap) & (stones >> 2 * gap)
        cells |= two_before & ((stones << 3 * gap) | (stones >> gap))
        cells |= two_after & ((stones >> 3 * gap) | (stones << gap))
    return cells & _BOARD & ~filled


@inner_kernel
def playable(filled: int) -> int:
    return (filled + _BOTTOM) & _BOARD


@inlined_kernel
def player(state: Array) -> int:
    return bit_count(state[1]) & 1


@inlined_kernel
def is_over(state: Array) -> bool:
    return has_four(state[0] ^ state[1]) or state[1] == _BOARD


@inlined_kernel
def list_moves(state: Array, moves: Array, scratch: Array) -> int:
    count = 0
    for column in range(COLUMNS):
        moves[count] = column
        count += 1 - (state[1] >> (7 * column + ROWS - 1) & 1)
    return count


@inlined_kernel
def play(state: Array, column: int, rewards: Array, scratch: Array) -> bool:
    own, filled, mover = state[0], state[1], player(state)
    cell = playable(filled) & (_COLUMN << 7 * column)
    state[0], state[1] = own ^ filled, filled | cell
    if has_four(own | cell):
        rewards[mover], rewards[1 - mover] = 1, -1
        return True
    return state[1] == _BOARD


@inlined_kernel
def forced_move(state: Array, scratch: Array) -> int:
    """A win on the spot, or else the block of one."""
    own, filled = state[0], state[1]
    cells = winning_cells(own, filled) & playable(filled)
    if not cells:
        cells = winning_cells(own ^ filled, filled) & playable(filled)
    return lowest_bit(cells) // 7 if cells else NO_MOVE


@inner_kernel
def mirror(state: Array, symmetry: int, mirrored: Array, scratch: Array) -> None:
    for word in range(2):
        for column in range(COLUMNS):
            stones = state[word] >> 7 * column & _COLUMN
            mirrored[word] |= stones << 7 * (COLUMNS - 1 - column)


@inlined_kernel
def _paint(plane: Array, cells: int, value: float) -> None:
    while cells:
        bit = lowest_bit(cells)
        plane[ROWS - 1 - bit % 7, bit // 7] = value
        cells &= cells - 1


@inner_kernel
def encode(state: Array, planes: Array, scratch: Array) -> None:
    """Each side's stones, winning cells and rows of its own parity; playable cells; the turn."""
    own, filled = state[0], state[1]
    empty = _BOARD & ~filled
    # When the board fills up by replies, the first player gets the odd rows.
    own_rows = ~ODD_ROWS if player(state) else ODD_ROWS
    _paint(planes[0], own, 1)
    _paint(planes[1], own ^ filled, 1)
    _paint(planes[2], winning_cells(own, filled), 1)
    _paint(planes[3], winning_cells(own ^ filled, filled), 1)
    _paint(planes[4], empty & own_rows, 1)
    _paint(planes[5], empty & ~own_rows, 1)
    _paint(planes[6], playable(filled), 1)
    _paint(planes[7], _BOARD if player(state) else 0, 1)


@inner_kernel
def encode_owners(state: Array, final: Array, planes: Array, scratch: Array) -> None:
    """Which side ends up with each cell that is still empty."""
    own = final[0] if player(state) == player(final) else final[0] ^ final[1]
    for side in range(2):
        _paint(planes[side], own ^ (final[1] * side), 1.0)
        _paint(planes[side], state[1], np.nan)
