"""Several sizes of a puzzle as one game, so that a curriculum can climb through them."""

from collections.abc import Sequence

import numpy as np

from zerodojo.games.exact_cover import states as rules
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array


class Ladder(ExactCoverPuzzle):
    """The sizes' tables side by side. A state has all but one of them solved, and notes which.

    The rules and the constraint ResNet work on live options alone, so they need know nothing of it.
    """

    def __init__(self, rungs: Sequence[ExactCoverPuzzle]) -> None:
        self.name, self._rungs = rungs[0].name, rungs
        constraints = np.cumsum([0, *(len(rung.table.members) for rung in rungs)])
        self._firsts = np.cumsum([0, *(rung.actions for rung in rungs)])
        covers = [rung.table.covers + constraints[index] for index, rung in enumerate(rungs)]
        grades = [grade for rung in rungs for grade in rung.grades]
        super().__init__(np.concatenate(covers), (int(self._firsts[-1]), 1, 1), grades)
        self._places = [
            (index, level)
            for index, rung in enumerate(rungs)
            for level in range(1, rung.levels + 1)
        ]
        self.level_names = tuple(
            f"{name}-{rung.observation_shape[1]}" for rung in rungs for name in rung.level_names
        )
        rng = np.random.default_rng(0)
        solved = [rung.chosen(rung.solve_exactly(rung.reset(1, 1, rng))[1]) for rung in rungs]
        self._solved = np.concatenate(solved, axis=1)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        index, own_level = self._places[level - 1]
        rung, givens = self._rungs[index], self._solved.repeat(count, axis=0)
        givens[:, self._options(index)] = rung.chosen(rung.reset(own_level, count, rng))
        return np.column_stack([self.from_givens(givens), np.full(count, index)])

    def format(self, state: Array) -> str:
        rung, own = self._in_play(state)
        return rung.format(own)

    def draw(self, state: Array) -> str:
        rung, own = self._in_play(state)
        return rung.draw(own)

    def move_name(self, move: int) -> str:
        index = int(np.searchsorted(self._firsts, move, side="right")) - 1
        return self._rungs[index].move_name(move - self._firsts[index])

    def _options(self, index: int) -> slice:
        return slice(self._firsts[index], self._firsts[index + 1])

    def _in_play(self, state: Array) -> tuple[ExactCoverPuzzle, Array]:
        options = self._options(state[-1])
        masks = self.legal(state[None])[:, options], self.chosen(state[None])[:, options]
        return self._rungs[state[-1]], rules.pack(*masks)[0]
