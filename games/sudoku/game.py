"""Sudoku's table, levels and notation. Option `cells * digit + cell` writes a digit into a cell."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.descent import Descent, PolynomialForm
from zerodojo.games.exact_cover.grids import CELL, INK, GridPuzzle, JoinedSizes
from zerodojo.games.exact_cover.puzzle import ConstraintName, ExactCoverPuzzle, Level
from zerodojo.games.game import Array, Game
from zerodojo.games.sudoku.notation import BOXES, DIGITS, SIZE_OF_GRID, puzzle_in

_LEVELS = (Level(blank_share=0.4), Level(), Level("locked candidates"), Level("backtracking"))
_SMALLEST_LEVELS = tuple(Level(blank_share=share) for share in (0.4, 0.55, 0.65, 1.0))
"""Singles solve every 4x4 that has one solution, so only the blanks can grade it."""


@cache
def sudoku(size: int = 9, start_size: int | None = None) -> ExactCoverPuzzle:
    if start_size is None or start_size == size:
        return Sudoku(size)
    if start_size > size:
        raise InputError(f"the start_size of sudoku, {start_size}, is above its size, {size}")
    return JoinedSizes([sudoku(side) for side in BOXES if start_size <= side <= size])


class Sudoku(GridPuzzle, PolynomialForm):
    name = "sudoku"
    level_names = ("easy", "medium", "hard", "expert")
    polynomial_forms = ("power-sums", "product-sum")

    def __init__(self, size: int) -> None:
        self.size = size
        self._symbols = np.frombuffer(DIGITS[:size].encode(), np.uint8)
        height, width = BOXES[size]
        digit, row, column = np.indices((size,) * 3).reshape(3, -1)
        box = row // height * height + column // width
        pairs = [(row, column), (row, digit), (column, digit), (box, digit)]
        covers = [(kind * size + unit) * size + item for kind, (unit, item) in enumerate(pairs)]
        levels = _SMALLEST_LEVELS if size == min(BOXES) else _LEVELS
        super().__init__(np.stack(covers, axis=1), size, BOXES[size], levels)

    def breeding_parts(self) -> Sequence[ExactCoverPuzzle]:
        return [] if self.grades is _SMALLEST_LEVELS else [self]

    def constraint_name(self, constraint: int) -> ConstraintName:
        kind, unit, item = map(int, np.unravel_index(constraint, (4, self.size, self.size)))
        if kind == 0:
            return ConstraintName(None, f"r{unit + 1}c{item + 1}")
        return ConstraintName(DIGITS[item], f"{('row', 'column', 'box')[kind - 1]} {unit + 1}")

    def variant_for(self, text: str) -> Game:
        return sudoku(SIZE_OF_GRID[len(text)])

    def parse(self, text: str) -> Array:
        """The line's first field that is a grid, row by row. Other fields are ignored."""
        puzzle = puzzle_in(text)
        if len(puzzle) != self.size**2:
            raise InputError(f"a puzzle is {self.size**2} cells, but this has {len(puzzle)}")
        givens = np.frombuffer(puzzle.encode(), np.uint8) == self._symbols[:, None]
        return self.checked_start(puzzle, givens.ravel())

    def format(self, state: Array) -> str:
        chosen = self.chosen(state[None]).reshape(self.size, -1)
        symbols = np.where(chosen.any(axis=0), self._symbols[chosen.argmax(axis=0)], ord("."))
        return symbols.astype(np.uint8).tobytes().decode()

    def move_name(self, move: int) -> str:
        digit, row, column = np.unravel_index(move, self.observation_shape)
        return f"r{row + 1}c{column + 1}={DIGITS[digit]}"

    def draw(self, state: Array) -> str:
        height, width = BOXES[self.size]
        grid = np.array(list(self.format(state))).reshape(width, height, height, width)
        bands = (
            "\n".join(" | ".join(" ".join(cells) for cells in row) for row in band) for band in grid
        )
        rule = "-+-".join(["-" * (2 * width - 1)] * height)
        return f"\n{rule}\n".join(bands)

    def paint_cells(self, pen: Any, state: Array, centres: list[list[float]]) -> None:
        for centre, symbol in zip(centres, self.format(state), strict=True):
            pen.text(centre, symbol.strip("."), INK, anchor="mm", font_size=0.6 * CELL)

    def minimise(self, state: Array, form: str, seed: int, descent: Descent) -> None:
        from zerodojo.games.sudoku import polynomial  # noqa: PLC0415 - it needs an extra

        polynomial.minimise(self, state, form, seed, descent)
