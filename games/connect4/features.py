"""Connect Four's patterns for the table network. Each side to move has rows of its own."""

import numpy as np

from zerodojo.base.jit import bit_count, inner_kernel
from zerodojo.games.connect4.bitboard import COLUMNS, ODD_ROWS, ROWS, playable, winning_cells
from zerodojo.games.game import Array

FOURS = np.array(
    [
        [7 * (column + k) + row + k * slope for k in range(4)]
        for slope in (0, 1, -1)
        for column in range(COLUMNS - 3)
        for row in range(ROWS)
        if 0 <= row + 3 * slope < ROWS
    ],
    np.uint8,
)
_STACKS = COLUMNS * (ROWS - 2)
FIRST_COLUMN = 4**4 * len(FOURS)
FIRST_STACK = FIRST_COLUMN + 2 ** (ROWS + 1) * COLUMNS
FIRST_COUNT = FIRST_STACK + 5**3 * _STACKS
A_SIDE = FIRST_COUNT + 3**4
PATTERN_ROWS = 2 * A_SIDE
PATTERN_COUNT = len(FOURS) + COLUMNS + _STACKS + 1
SCRATCH_SIZE = 2 * 7 * COLUMNS


@inner_kernel
def list_patterns(state: Array, out: Array, scratch: Array) -> None:
    """Each row or diagonal of four, with its playable cells; each column's stones; who would win
    in each stack of three cells; and how many odd and even winning cells each side has.
    """
    own, filled, stones, threats = state[0], state[1], scratch, scratch[7 * COLUMNS :]
    free, first = playable(filled), A_SIDE * (bit_count(filled) & 1)
    wins, losses = winning_cells(own, filled), winning_cells(own ^ filled, filled)
    low, high = own | free, own ^ filled | free
    for cell in range(7 * COLUMNS):
        stones[cell] = (low >> cell & 1) | (high >> cell & 1) << 1
        threats[cell] = (wins >> cell & 1) | (losses >> cell & 1) << 1 | (filled >> cell & 1) << 2
    for k in range(len(FOURS)):
        code = k
        for along in range(4):
            code = 4 * code + stones[FOURS[k, along]]
        out[k] = first + code
    for column in range(COLUMNS):
        # One more than the filled cells is a bit just above them, which marks the height.
        code = (own >> 7 * column & 63) + (filled >> 7 * column & 63) + 1
        out[len(FOURS) + column] = first + FIRST_COLUMN + 2 ** (ROWS + 1) * column + code
        for row in range(ROWS - 2):
            stack, cell = (ROWS - 2) * column + row, 7 * column + row
            code = ((5 * stack + threats[cell]) * 5 + threats[cell + 1]) * 5 + threats[cell + 2]
            out[len(FOURS) + COLUMNS + stack] = first + FIRST_STACK + code
    code = 0
    for cells in (wins & ODD_ROWS, wins & ~ODD_ROWS, losses & ODD_ROWS, losses & ~ODD_ROWS):
        code = 3 * code + min(2, bit_count(cells))
    out[-1] = first + FIRST_COUNT + code
