"""Connect Four's patterns from its observations, as ONNX operations. They are nearly linear."""

import numpy as np

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.connect4 import features
from zerodojo.games.connect4.bitboard import COLUMNS, PLANES, ROWS

_OWN, _OTHER, _WINS, _LOSSES, _, _, _PLAYABLE, _TURN = range(PLANES)


def write(observations: Symbol) -> Symbol:
    """Each code is a sum over the planes, which for the counts of winning cells has a cap."""
    # By plane, column and row from the bottom, how much a cell adds.
    codes, firsts = [], []

    def code(first: int) -> np.ndarray:
        codes.append(np.zeros((PLANES, COLUMNS, ROWS), np.float32))
        codes[-1][_TURN, 0, 0] = features.A_SIDE
        firsts.append(first)
        return codes[-1]

    for number, cells in enumerate(features.FOURS):
        worth = np.outer([1, 2, 3], [64, 16, 4, 1])
        code(4**4 * number)[[[_OWN], [_OTHER], [_PLAYABLE]], cells // 7, cells % 7] = worth
    for column in range(COLUMNS):
        first = features.FIRST_COLUMN + 2 ** (ROWS + 1) * column + 1
        code(first)[[_OWN, _OTHER], column] = np.outer([2, 1], 2 ** np.arange(ROWS))
    for stack in range(COLUMNS * (ROWS - 2)):
        column, row = divmod(stack, ROWS - 2)
        planes, worth = [_WINS, _LOSSES, _OWN, _OTHER], np.outer([1, 2, 4, 4], [25, 5, 1])
        code(features.FIRST_STACK + 5**3 * stack)[planes, column, row : row + 3] = worth
    code(features.FIRST_COUNT)
    counts = np.zeros((4, PLANES, COLUMNS, ROWS), np.float32)
    for count, (plane, parity) in enumerate([(_WINS, 0), (_WINS, 1), (_LOSSES, 0), (_LOSSES, 1)]):
        counts[count, plane, :, parity::2] = 1
    into_last = np.zeros((4, len(codes)), np.float32)
    into_last[:, -1] = 27, 9, 3, 1

    def summed(weights: np.ndarray) -> Symbol:
        as_observed = weights.swapaxes(2, 3)[:, :, ::-1]
        return observations.flatten() @ as_observed.reshape(len(weights), -1).T

    capped = summed(counts).op("Min", 2.0) @ into_last
    return (summed(np.array(codes)) + capped).cast(np.int64) + firsts
