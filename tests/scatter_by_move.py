"""The toy game of `scatter.py`, with patterns for its moves."""

import numpy as np

from tests.scatter import CELLS, ScatterPatterns
from zerodojo.games.powers.move_patterns import MovePatterns


class ScatterByMove(ScatterPatterns, MovePatterns):
    """Only the cells with a stone have a pattern, so the lists are padded."""

    move_pattern_rows = CELLS + 40 + 2

    def patterns(self, states):
        found = super().patterns(states)
        found[:, :CELLS][states[:, :CELLS] == 0] = -1
        return -np.sort(-found)

    def move_patterns(self, states, lists):
        plane, cell = np.divmod(lists.moves, CELLS)
        wins = CELLS + 40 + (lists.moves + states[:, -1:]) % 2
        is_listed = np.arange(plane.shape[1]) < lists.counts[:, None]
        return np.stack([cell, CELLS + plane, wins], axis=2) * is_listed[:, :, None]
