"""Puzzles on a square grid: their symmetries, their pictures, and several sizes as one game."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from zerodojo.games.exact_cover import states as rules
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle, Level
from zerodojo.games.game import Array
from zerodojo.games.powers import Symmetries
from zerodojo.games.powers.notation import Pictures

CELL, INK, _PAPER = 48, "#222222", "#ffffff"


class GridPuzzle(ExactCoverPuzzle, Symmetries, Pictures):
    """Its options are a plane of cells for each symbol. `box` is a height and a width."""

    def __init__(
        self, covers: Array, side: int, box: tuple[int, int], grades: Sequence[Level]
    ) -> None:
        options = np.arange(len(covers)).reshape(-1, side, side)
        super().__init__(covers, (len(options), side, side), grades)
        self._side, self._box = side, box
        views = [options, options.transpose(0, 2, 1)] if box[0] == box[1] else [options]
        flips = (), (1,), (2,), (1, 2)
        self.move_symmetries = np.array([np.flip(v, axes).ravel() for v in views for axes in flips])

    @abstractmethod
    def paint_cells(self, pen: Any, state: Array, centres: list[list[float]]) -> None:
        """With Pillow's `ImageDraw`, around each cell's x and y."""

    def picture(self, state: Array) -> Array:
        from PIL import Image, ImageDraw  # noqa: PLC0415 - it would slow every start

        side, end = self._side, self._side * CELL
        pen = ImageDraw.Draw(image := Image.new("RGB", (end, end), _PAPER))
        centres = (np.indices((side, side))[::-1].reshape(2, -1).T + 0.5) * CELL
        self.paint_cells(pen, state, centres.tolist())
        for line in range(side + 1):
            pen.line([(0, line * CELL), (end, line * CELL)], INK, 1 if line % self._box[0] else 4)
            pen.line([(line * CELL, 0), (line * CELL, end)], INK, 1 if line % self._box[1] else 4)
        return np.array(image)


class JoinedSizes(ExactCoverPuzzle):
    """The option tables of several sizes, joined into one.

    A puzzle of one size leaves the other sizes' constraints already covered, and its state ends
    with the number of its size. The rules and the constraint ResNet see only live options.
    """

    def __init__(self, parts: Sequence[ExactCoverPuzzle]) -> None:
        self.name, self._parts = parts[0].name, parts
        constraints = np.cumsum([0, *(len(part.table.members) for part in parts)])
        self._firsts = np.cumsum([0, *(part.actions for part in parts)])
        covers = [part.table.covers + constraints[index] for index, part in enumerate(parts)]
        grades = [grade for part in parts for grade in part.grades]
        super().__init__(np.concatenate(covers), (int(self._firsts[-1]), 1, 1), grades)
        self._places = [
            (index, level)
            for index, part in enumerate(parts)
            for level in range(1, part.levels + 1)
        ]
        self.level_names = tuple(
            f"{name}-{part.observation_shape[1]}" for part in parts for name in part.level_names
        )
        rng = np.random.default_rng(0)
        solved = [part.chosen(part.solve_exactly(part.reset(1, 1, rng))[1]) for part in parts]
        self._solved = np.concatenate(solved, axis=1)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        index, own_level = self._places[level - 1]
        part = self._parts[index]
        return self._joined(index, part.chosen(part.reset(own_level, count, rng)))

    def breeding_parts(self) -> Sequence[ExactCoverPuzzle]:
        return [part for part in self._parts if part.breeding_parts()]

    def from_part(self, index: int, givens: Array) -> Array:
        return self._joined(self._parts.index(self.breeding_parts()[index]), givens)

    def _joined(self, index: int, own: Array) -> Array:
        givens = self._solved.repeat(len(own), axis=0)
        givens[:, self._options(index)] = own
        return np.column_stack([self.from_givens(givens), np.full(len(own), index)])

    def format(self, state: Array) -> str:
        part, own = self._in_play(state)
        return part.format(own)

    def draw(self, state: Array) -> str:
        part, own = self._in_play(state)
        return part.draw(own)

    def move_name(self, move: int) -> str:
        index = int(np.searchsorted(self._firsts, move, side="right")) - 1
        return self._parts[index].move_name(move - self._firsts[index])

    def _options(self, index: int) -> slice:
        return slice(self._firsts[index], self._firsts[index + 1])

    def _in_play(self, state: Array) -> tuple[ExactCoverPuzzle, Array]:
        options = self._options(state[-1])
        masks = self.legal(state[None])[:, options], self.chosen(state[None])[:, options]
        return self._parts[state[-1]], rules.pack(*masks)[0]
