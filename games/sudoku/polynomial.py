"""Sudoku as a least-squares problem over real numbers. This module needs the `classical` extra.

Each unit must have the product n! and the power sums of 1..n. The sums of powers 1 to n force a
permutation; the product and the plain sum alone do not.
"""

import math

import numpy as np
from scipy.optimize import least_squares

from zerodojo.games.exact_cover.descent import Descent
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.games.sudoku.notation import BOXES

_MOST_EVALUATIONS = 100


class Objective:
    """Residuals over the blank cells' values, each scaled so that all are of one size."""

    def __init__(self, size: int, grid: Array, form: str) -> None:
        """`grid` is [size * size], with 0 for a blank."""
        self._size, self._grid = size, grid.astype(float)
        self.blanks = np.flatnonzero(grid == 0)
        height, width = BOXES[size]
        cells = np.arange(size * size).reshape(size, size)
        boxes = cells.reshape(width, height, height, width).transpose(0, 2, 1, 3)
        self._units = np.concatenate([cells, cells.T, boxes.reshape(size, size)])
        self._powers = np.arange(1, (size if form == "power-sums" else 1) + 1)
        # Powers are of the values moved to -1..1: the same equations, without numbers like 16^16.
        self._middle, self._reach = (size + 1) / 2, (size - 1) / 2
        self._sums = (np.linspace(-1, 1, size)[:, None] ** self._powers).sum(axis=0)

    def residuals(self, values: Array) -> Array:
        """[units * (1 + powers)]"""
        units = self._filled(values)
        sums = (self._centred(units)[..., None] ** self._powers).sum(axis=1) - self._sums
        return np.column_stack([self._products(units) - 1, sums]).ravel()

    def jacobian(self, values: Array) -> Array:
        """[residuals, blanks]"""
        units, powers = self._filled(values), self._powers
        by_sums = powers * self._centred(units)[..., None] ** (powers - 1) / self._reach
        by_product = self._products(units)[:, None] / units
        whole = np.zeros((len(units), len(self._grid), 1 + len(powers)))
        whole[np.arange(len(units))[:, None], self._units] = np.dstack([by_product, by_sums])
        return whole[:, self.blanks].transpose(0, 2, 1).reshape(-1, len(self.blanks))

    def _filled(self, values: Array) -> Array:
        grid = self._grid.copy()
        grid[self.blanks] = values
        return grid[self._units]

    def _centred(self, units: Array) -> Array:
        return (units - self._middle) / self._reach

    def _products(self, units: Array) -> Array:
        return units.prod(axis=1) / math.factorial(self._size)


def minimise(game: ExactCoverPuzzle, state: Array, form: str, seed: int, descent: Descent) -> None:
    """Descend from random points, round each result, and check it. The energy is the residual."""
    size, rng = game.observation_shape[0], np.random.default_rng(seed)
    chosen = game.chosen(state[None]).reshape(size, -1)
    objective = Objective(size, (chosen.argmax(axis=0) + 1) * chosen.any(axis=0), form)

    def residuals(values: Array) -> Array:
        found = objective.residuals(values)
        descent.note(float(found @ found))
        if descent.remaining <= 0:
            raise TimeoutError
        return found

    while descent.start_again():
        values = rng.uniform(1, size, len(objective.blanks))
        try:
            if len(values):
                bounds = 0.5, size + 0.5
                values = least_squares(
                    residuals, values, objective.jacobian, bounds, max_nfev=_MOST_EVALUATIONS
                ).x
        except TimeoutError:
            continue
        digits = values.round().clip(1, size).astype(int)
        descent.note(float(np.square(objective.residuals(digits)).sum()))
        descent.offer(game, state, (digits - 1) * size * size + objective.blanks)
