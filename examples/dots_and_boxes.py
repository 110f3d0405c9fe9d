"""Dots and Boxes on 3x3 boxes, in plain NumPy. Whoever closes a box moves again.

zerodojo check-game examples/dots_and_boxes.py
zerodojo train game=examples/dots_and_boxes.py stop.minutes=3 run.dir=runs/dots
zerodojo play examples/dots_and_boxes.py --model runs/dots
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import zerodojo

Array = NDArray[Any]

# The board is a grid of dots (even, even), boxes (odd, odd), and the lines between them.
# A state is that grid, then the player to move. A drawn line is 1; a box is 1 + its owner.
SIDE = 7
CELLS = SIDE * SIDE
ROWS, COLUMNS = np.indices((SIDE, SIDE)).reshape(2, CELLS)
IS_LINE = (ROWS + COLUMNS) % 2 == 1
BOXES = np.flatnonzero(ROWS * COLUMNS % 2)
SIDES: Array = BOXES[:, None] + [-SIDE, -1, 1, SIDE]
GRID = np.arange(CELLS).reshape(SIDE, SIDE)


class DotsAndBoxes(zerodojo.Symmetries, zerodojo.Notation, zerodojo.Game):
    name = "dots_and_boxes"
    players = 2
    actions = CELLS
    move_layout = "cells"
    max_steps = int(IS_LINE.sum())
    observation_shape = (8, SIDE, SIDE)
    # For Symmetries: the move that each move becomes under each turn and mirror of the square.
    move_symmetries = np.array(
        [np.rot90(grid, turns).ravel() for grid in (GRID, GRID.T) for turns in range(4)]
    )

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return np.zeros((count, CELLS + 1), np.int8)

    def to_move(self, states: Array) -> Array:
        return states[:, -1].astype(int)

    def legal(self, states: Array) -> Array:
        return IS_LINE & (states[:, :CELLS] == 0)

    def step(self, states: Array, moves: Array) -> tuple[Array, Array, Array]:
        after, movers = states.copy(), states[:, -1]
        after[np.arange(len(states)), moves] = 1
        closed = after[:, SIDES].all(axis=2) & (after[:, BOXES] == 0)
        after[:, BOXES] += closed * (1 + movers[:, None])
        after[:, -1] = np.where(closed.any(axis=1), movers, 1 - movers)
        done = ~(after[:, BOXES] == 0).any(axis=1)
        lead = (after[:, BOXES] == 1).sum(axis=1) - (after[:, BOXES] == 2).sum(axis=1)
        first = np.sign(lead) * done
        return after, np.stack([first, -first], axis=1).astype(np.float32), done

    def observe(self, states: Array) -> Array:
        """The open and the drawn lines; own and other boxes; open boxes by their sides drawn."""
        planes = np.zeros((len(states), 8, CELLS), np.uint8)
        owners, movers = states[:, BOXES], states[:, -1:]
        planes[:, 0] = self.legal(states)
        planes[:, 1] = IS_LINE & (states[:, :CELLS] == 1)
        planes[:, 2, BOXES], planes[:, 3, BOXES] = owners == 1 + movers, owners == 2 - movers
        planes[:, 4:, BOXES] = states[:, SIDES].sum(axis=2)[:, None] == np.arange(4)[:, None]
        return planes.reshape(-1, *self.observation_shape)

    def transform(self, states: Array, symmetry: int) -> Array:
        turned = states.copy()
        turned[:, self.move_symmetries[symmetry]] = states[:, :CELLS]
        return turned

    def move_name(self, move: int) -> str:
        return f"{'abcdefg'[COLUMNS[move]]}{ROWS[move] + 1}"

    def draw(self, state: Array) -> str:
        marks = np.where(IS_LINE, np.where(ROWS % 2, "|", "-"), "+")
        marks[IS_LINE & (state[:CELLS] == 0)] = " "
        marks[BOXES] = np.array([" ", "A", "B"])[state[BOXES]]
        rows = [f"{number} {' '.join(row)}" for number, row in enumerate(marks[GRID], 1)]
        return "\n".join(["  a b c d e f g", *rows])
