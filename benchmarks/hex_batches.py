"""The Hex of examples/hex.py as Numba loops over batches, to time `Rules` against."""

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.games.game import Array, Game, Transition

SIDE = 7
CELLS = TURN = SIDE * SIDE
OVER = TURN + 1
_STEPS = (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0)
# A step off the board leads back to the cell itself, which has been seen.
_NEIGHBOURS = np.array(
    [
        [
            (row + down) * SIDE + column + across
            if 0 <= row + down < SIDE and 0 <= column + across < SIDE
            else row * SIDE + column
            for down, across in _STEPS
        ]
        for row in range(SIDE)
        for column in range(SIDE)
    ],
    np.uint8,
)
_LINES = (1 << np.indices((SIDE, SIDE))).reshape(2, CELLS)
"""For each player and cell, a bit for the row or the column."""


@kernel
def _legal(states: Array) -> Array:
    legal = np.empty((len(states), CELLS), np.bool_)
    for n in range(len(states)):
        going = states[n, OVER] == 0
        for cell in range(CELLS):
            legal[n, cell] = going & (states[n, cell] == 0)
    return legal


@kernel
def _step(states: Array, moves: Array) -> Transition:
    after, stack = states.copy(), np.empty(CELLS, np.uint8)
    rewards, done = np.zeros((len(states), 2), np.float32), np.zeros(len(states), np.bool_)
    for n in range(len(after)):
        mover = after[n, TURN]
        after[n, moves[n]], after[n, TURN] = mover + 1, 1 - mover
        stack[0], waiting, seen, lines = moves[n], 1, 1 << moves[n], 0
        while waiting:
            waiting -= 1
            cell = stack[waiting]
            lines |= _LINES[mover, cell]
            for side in range(len(_STEPS)):
                near = _NEIGHBOURS[cell, side]
                if after[n, near] == mover + 1 and not seen >> near & 1:
                    stack[waiting], waiting, seen = near, waiting + 1, seen | 1 << near
        if lines == 2**SIDE - 1:
            rewards[n, mover], rewards[n, 1 - mover] = 1, -1
            done[n] = after[n, OVER] = True
    return after, rewards, done


@kernel
def _observe(states: Array) -> Array:
    planes = np.empty((len(states), 3, CELLS), np.uint8)
    for n in range(len(states)):
        turn = states[n, TURN]
        for cell in range(CELLS):
            planes[n, 0, cell] = states[n, cell] == 1 + turn
            planes[n, 1, cell] = states[n, cell] == 2 - turn
            planes[n, 2, cell] = turn
    return planes


class HexBatches(Game):
    """It has the same states, moves and planes."""

    name, players, actions, max_steps = "hex_batches", 2, CELLS, CELLS
    observation_shape, move_layout = (3, SIDE, SIDE), "cells"

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return np.zeros((count, OVER + 1), np.int8)

    def to_move(self, states: Array) -> Array:
        return states[:, TURN].astype(np.int64)

    def legal(self, states: Array) -> Array:
        return _legal(np.ascontiguousarray(states))

    def step(self, states: Array, moves: Array) -> Transition:
        return _step(np.ascontiguousarray(states), np.ascontiguousarray(moves, np.int64))

    def observe(self, states: Array) -> Array:
        return _observe(np.ascontiguousarray(states)).reshape(-1, *self.observation_shape)
