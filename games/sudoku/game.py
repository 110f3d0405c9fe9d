"""Sudoku's table, levels and notation. Option `81 * digit + cell` writes a digit into a cell."""

import re

import numpy as np

from games.errors import InputError, shown
from games.exact_cover.generator import BACKTRACKING, LOCKED_CANDIDATES, SINGLES
from games.exact_cover.puzzle import ExactCoverPuzzle, Level, Unsolvable
from games.game import Array

BOX = 3
SIZE = BOX * BOX
CELLS = SIZE * SIZE
_DIGITS = "123456789"
_BLANKS = ".0_*-"
_LEVELS = (Level(SINGLES, 0.4), Level(SINGLES), Level(LOCKED_CANDIDATES), Level(BACKTRACKING))


class Sudoku(ExactCoverPuzzle):
    name = "sudoku"

    def __init__(self) -> None:
        digit, row, column = np.indices((SIZE, SIZE, SIZE)).reshape(3, -1)
        box = row // BOX * BOX + column // BOX
        pairs = [(row, column), (row, digit), (column, digit), (box, digit)]
        covers = [kind * CELLS + unit * SIZE + item for kind, (unit, item) in enumerate(pairs)]
        super().__init__(np.stack(covers, axis=1), (SIZE, SIZE, SIZE), _LEVELS)
        options = np.arange(self.actions).reshape(self.observation_shape)
        self.move_symmetries = np.array(
            [
                np.rot90(view, turns, axes=(1, 2)).ravel()
                for view in (options, options.transpose(0, 2, 1))
                for turns in range(4)
            ]
        )

    def parse(self, text: str) -> Array:
        """The line's first field of 81 cells, row by row. Other fields are ignored."""
        cells = _puzzle_field(text)
        puzzle = "".join("." if cell in _BLANKS else cell for cell in cells)
        givens = (np.array(list(puzzle)) == np.array(list(_DIGITS))[:, None]).ravel()
        constraint = self.clash(givens)
        if constraint is not None:
            kind, unit, digit = np.unravel_index(constraint, (4, SIZE, SIZE))
            where = ("cell", "row", "column", "box")[kind]
            raise Unsolvable(puzzle, f"{_DIGITS[digit]} is given twice in {where} {unit + 1}")
        return self.from_givens(givens[None])[0]

    def format(self, state: Array) -> str:
        chosen = self.chosen(state[None]).reshape(SIZE, CELLS)
        symbols = np.where(chosen.any(axis=0), chosen.argmax(axis=0) + ord("1"), ord("."))
        return symbols.astype(np.uint8).tobytes().decode()

    def move_name(self, move: int) -> str:
        digit, cell = divmod(int(move), CELLS)
        return f"r{cell // SIZE + 1}c{cell % SIZE + 1}={_DIGITS[digit]}"

    def draw(self, state: Array) -> str:
        grid = np.array(list(self.format(state))).reshape(BOX, BOX, BOX, BOX)
        bands = (
            "\n".join(" | ".join(" ".join(cells) for cells in row) for row in band) for band in grid
        )
        return "\n------+-------+------\n".join(bands)


def _puzzle_field(text: str) -> str:
    fields = re.split(r"""[\s,;:"'#]+""", text)
    # The first long field is the puzzle even if it is faulty: the next may be its solution.
    cells = next((field for field in fields if len(field) > CELLS // 2), max(fields, key=len))
    if len(cells) != CELLS:
        raise InputError(f"a puzzle is {CELLS} cells on one line, but this has {len(cells)}")
    for index, cell in enumerate(cells, 1):
        if cell not in _DIGITS + _BLANKS:
            raise InputError(f"cell {index} is {shown(cell)}, not a digit or a blank")
    return cells
