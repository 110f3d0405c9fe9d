"""A toy game whose positions each allow a few of many moves. Released code can run it too."""

import numpy as np

from zerodojo import CellPatterns, Game, Lookups, Patterns

SIDE, CELLS, TURNS = 6, 36, 8


class Scatter(Game):
    """A move puts a stone on its cell, or is an extra one. Their sum picks the winner."""

    name, players, max_steps = "scatter", 2, TURNS
    observation_shape, move_layout = (2, SIDE, SIDE), "cells"

    def __init__(self, planes=40, extra=0):
        self.on_board, self.actions = planes * CELLS, planes * CELLS + extra

    def reset(self, level, count, rng):
        """The cells, the turn, and the sum of the moves."""
        return np.zeros((count, CELLS + 2), np.int16)

    def to_move(self, states):
        return states[:, CELLS] % 2

    def legal(self, states):
        moves = np.arange(self.actions)
        legal = (moves + states[:, -1:]) % 13 == 0
        legal &= (states[:, moves % CELLS] == 0) | (moves >= self.on_board)
        legal[:, -1] = True
        return legal & (states[:, CELLS, None] < TURNS)

    def step(self, states, moves):
        after, rows = states.copy(), np.flatnonzero(moves < self.on_board)
        after[rows, moves[rows] % CELLS] = 1 + self.to_move(states)[rows]
        after[:, CELLS] += 1
        after[:, -1] += moves.astype(np.int16)
        done = after[:, CELLS] == TURNS
        return after, np.outer(done * (after[:, -1] % 2 * 2 - 1), [1, -1]).astype("f4"), done

    def observe(self, states):
        stones = np.stack([states[:, :CELLS] == 1, states[:, :CELLS] == 2], axis=1)
        return stones.reshape(-1, *self.observation_shape).astype(np.uint8)


class ScatterPatterns(Scatter, Patterns):
    pattern_rows = 3 * CELLS + 13

    def patterns(self, states):
        return np.c_[states[:, :CELLS] + 3 * np.arange(CELLS), 3 * CELLS + states[:, -1] % 13]


class ScatterByCell(Scatter, CellPatterns):
    """A third of the cells are no site."""

    pattern_rows, line_kinds = 3 + 13 * CELLS, 3

    def cell_patterns(self, states):
        owners, cells = np.nonzero((np.arange(CELLS) + states[:, -1:]) % 3)
        lines = [states[owners, (cells + step) % CELLS] for step in (1, 6, 7, 5)]
        rows = np.column_stack([*lines, 3 + 13 * cells + states[owners, -1] % 13])
        return Lookups(rows, cells, np.searchsorted(owners, np.arange(len(states) + 1)))
