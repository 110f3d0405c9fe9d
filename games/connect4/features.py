"""Connect Four's patterns for the table network. Each side to move has rows of its own."""

import numpy as np

from zerodojo.base.jit import bit_count, inner_kernel
from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.connect4 import bitboard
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
_OWN, _OTHER, _WINS, _LOSSES, _, _, _PLAYABLE, _TURN = range(bitboard.PLANES)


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


def write_patterns(observations: Symbol) -> Symbol:
    """The same in ONNX. Each code is a sum over the planes, capped for the winning cells."""
    # By plane, column and row from the bottom, how much a cell adds.
    codes, firsts = [], []

    def code(first: int) -> np.ndarray:
        codes.append(np.zeros((bitboard.PLANES, COLUMNS, ROWS), np.float32))
        codes[-1][_TURN, 0, 0] = A_SIDE
        firsts.append(first)
        return codes[-1]

    for number, cells in enumerate(FOURS):
        worth = np.outer([1, 2, 3], [64, 16, 4, 1])
        code(4**4 * number)[[[_OWN], [_OTHER], [_PLAYABLE]], cells // 7, cells % 7] = worth
    for column in range(COLUMNS):
        first = FIRST_COLUMN + 2 ** (ROWS + 1) * column + 1
        code(first)[[_OWN, _OTHER], column] = np.outer([2, 1], 2 ** np.arange(ROWS))
    for stack in range(_STACKS):
        column, row = divmod(stack, ROWS - 2)
        planes, worth = [_WINS, _LOSSES, _OWN, _OTHER], np.outer([1, 2, 4, 4], [25, 5, 1])
        code(FIRST_STACK + 5**3 * stack)[planes, column, row : row + 3] = worth
    code(FIRST_COUNT)
    counts = np.zeros((4, bitboard.PLANES, COLUMNS, ROWS), np.float32)
    for count, (plane, parity) in enumerate([(_WINS, 0), (_WINS, 1), (_LOSSES, 0), (_LOSSES, 1)]):
        counts[count, plane, :, parity::2] = 1
    into_last = np.zeros((4, len(codes)), np.float32)
    into_last[:, -1] = 27, 9, 3, 1

    def summed(weights: np.ndarray) -> Symbol:
        as_observed = weights.swapaxes(2, 3)[:, :, ::-1]
        return observations.flatten() @ as_observed.reshape(len(weights), -1).T

    capped = summed(counts).op("Min", 2.0) @ into_last
    return (summed(np.array(codes)) + capped).cast(np.int64) + firsts
