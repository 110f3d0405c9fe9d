"""The rules. A state is the cells: 1 for the first player's stones, and -1 for the second's."""

import numpy as np

import zerodojo

from .board import Array, lines_of, mirrors_of


class InARow(zerodojo.Symmetries, zerodojo.Notation, zerodojo.Game):
    name = "in_a_row"
    version = 1
    players = 2
    move_layout = "cells"

    def __init__(self, rows: int = 6, columns: int = 6, line: int = 4) -> None:
        if not 2 <= line <= min(rows, columns) <= max(rows, columns) <= 26:
            raise zerodojo.InputError("line must be 2 or more, and each side from line to 26")
        self.actions = self.max_steps = rows * columns
        self.observation_shape = (3, rows, columns)
        self.grid = np.arange(self.actions).reshape(rows, columns)
        self.lines = lines_of(self.grid, line)
        self.move_symmetries = mirrors_of(self.grid)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        return np.zeros((count, self.actions), np.int8)

    def to_move(self, states: Array) -> Array:
        return states.sum(axis=1, dtype=int)

    def legal(self, states: Array) -> Array:
        return (states == 0) & (self.winner(states) == 0)[:, None]

    def step(self, states: Array, moves: Array) -> tuple[Array, Array, Array]:
        after = states.copy()
        after[np.arange(len(states)), moves] = 1 - 2 * self.to_move(states)
        winner = self.winner(after)
        rewards = np.stack([winner, -winner], axis=1).astype(np.float32)
        return after, rewards, (winner != 0) | after.all(axis=1)

    def observe(self, states: Array) -> Array:
        """The mover's stones, the other player's, and the empty cells."""
        own = states * (1 - 2 * self.to_move(states))[:, None]
        planes = np.stack([own == 1, own == -1, own == 0], axis=1)
        return planes.reshape(-1, *self.observation_shape).astype(np.uint8)

    def winner(self, states: Array) -> Array:
        """[N]: the stone that fills a line, or 0."""
        sums = states[:, self.lines].sum(axis=2)
        return np.sign((sums * (abs(sums) == self.lines.shape[1])).sum(axis=1))

    def transform(self, states: Array, symmetry: int) -> Array:
        return states[:, self.move_symmetries[symmetry]]

    def move_name(self, move: int) -> str:
        row, column = divmod(move, self.grid.shape[1])
        return f"{chr(ord('a') + column)}{row + 1}"

    def draw(self, state: Array) -> str:
        letters = " ".join(self.move_name(int(move))[0] for move in self.grid[0])
        marks = np.array([".", "X", "O"])[state[self.grid]]
        rows = [f"{number:2} {' '.join(row)}" for number, row in enumerate(marks, 1)]
        return "\n".join([f"   {letters}", *rows])
