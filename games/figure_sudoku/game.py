"""Figure-Sudoku's table, levels and notation. Option `16 * figure + cell` places a figure.

Figure `4 * shape + colour`. A state notes the partial givens, as a bit for each attribute and cell.
"""

import re
from itertools import pairwise
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.exact_cover import states as rules
from zerodojo.games.exact_cover.grids import CELL, GridPuzzle
from zerodojo.games.exact_cover.puzzle import ConstraintName
from zerodojo.games.figure_sudoku import generator
from zerodojo.games.figure_sudoku.generator import CELLS, SIDE, UNKNOWN, Band
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import without_comment

SHAPES = ("circle", "square", "triangle", "hexagon")
COLOURS = ("red", "green", "blue", "yellow")
FIGURE = re.compile(r"[CSTH.][rgby.]|\.", re.IGNORECASE | re.ASCII)
_PAINTS = ("#d7301f", "#1a9850", "#2166ac", "#f0b400", "#bbbbbb")
_CORNERS = (64, 4, 3, 6)
_LETTERS = "CSTH.", "rgby."
"""The last, which UNKNOWN indexes, stands for an attribute that is not given."""
_SCORES = (2, 3, 5, 7, 9, 12, 15, 19, 23, 27, 31, 36, np.inf)
"""Level n's difficulty is from the nth of these up to the next."""
BANDS = [Band(float(low), float(high)) for low, high in pairwise(_SCORES)]
BANDS[10] = BANDS[10]._replace(partial_cells=1)
BANDS[11] = BANDS[11]._replace(partial_cells=2, fewest_open=11, most_open=13)


class FigureSudoku(GridPuzzle):
    name = "figure_sudoku"

    def __init__(self) -> None:
        shape, colour, row, column = np.indices((SIDE,) * 4).reshape(4, -1)
        pairs = [(row, column), (shape, colour)]
        pairs += [(line, attribute) for attribute in (shape, colour) for line in (row, column)]
        covers = [kind * CELLS + unit * SIDE + item for kind, (unit, item) in enumerate(pairs)]
        super().__init__(np.stack(covers, axis=1), SIDE, (SIDE, SIDE), ())
        self.levels = len(BANDS)

    def reset(self, level: int, count: int, rng: np.random.Generator) -> Array:
        seed = rng.integers(2**63, size=1)
        attributes = generator.generate(self.table, BANDS[level - 1], int(count), seed)
        return np.hstack([self.from_givens(*_options(attributes)), _notes(attributes)])

    def attributes(self, states: Array) -> Array:
        """[N, 2, 16]: each cell's shape and colour as far as they are known, else UNKNOWN."""
        figures = self.chosen(states).reshape(-1, SIDE, SIDE, CELLS)
        known = np.stack([figures.any(axis=2), figures.any(axis=1)], axis=1)
        notes = self.notes(states)
        known |= rules.unpack(notes, 2 * SIDE * CELLS).reshape(known.shape)
        return np.where(known.any(axis=2), known.argmax(axis=2), UNKNOWN)

    def one_hot(self, states: Array) -> Array:
        """Ten planes: no shape and the four shapes, then no colour and the four colours."""
        planes = self.attributes(states)[:, :, None] == np.arange(UNKNOWN, SIDE)[:, None]
        return planes.reshape(len(states), -1, SIDE, SIDE)

    def transform(self, states: Array, symmetry: int) -> Array:
        cells = np.argsort(self.move_symmetries[symmetry, :CELLS])
        notes = rules.unpack(self.notes(states), 2 * SIDE * CELLS)
        turned = _pack(notes.reshape(len(states), -1, CELLS)[:, :, cells])
        return np.hstack([super().transform(states, symmetry), turned])

    def constraint_name(self, constraint: int) -> ConstraintName:
        kind, unit, item = map(int, np.unravel_index(constraint, (6, SIDE, SIDE)))
        if kind == 0:
            return ConstraintName(None, f"r{unit + 1}c{item + 1}")
        if kind == 1:
            return ConstraintName(f"the {COLOURS[item]} {SHAPES[unit]}", "the grid")
        name = f"a {SHAPES[item]}" if kind < 4 else COLOURS[item]
        return ConstraintName(name, f"{'column' if kind % 2 else 'row'} {unit + 1}")

    def parse(self, text: str) -> Array:
        """Sixteen cells such as `Cr`, `T.`, `.b` and `..`. A solution after them is ignored."""
        cells = _cells_in(text)
        attributes = np.array(
            [[_LETTERS[part].index(cell[part]) for cell in cells] for part in (0, 1)]
        )[None]
        attributes[attributes == SIDE] = UNKNOWN
        givens, allowed = _options(attributes)
        state = self.checked_start(" ".join(cells), givens[0], allowed[0])
        return np.concatenate([state, _notes(attributes)[0]])

    def format(self, state: Array) -> str:
        pairs = self.attributes(state[None])[0].T
        return " ".join(_LETTERS[0][shape] + _LETTERS[1][colour] for shape, colour in pairs)

    def move_name(self, move: int) -> str:
        shape, colour, row, column = np.unravel_index(move, (SIDE,) * 4)
        return f"r{row + 1}c{column + 1}={_LETTERS[0][shape]}{_LETTERS[1][colour]}"

    def draw(self, state: Array) -> str:
        rows = np.reshape(self.format(state).split(), (SIDE, SIDE))
        return "\n".join(" ".join(row) for row in rows)

    def paint_cells(self, pen: Any, state: Array, centres: list[list[float]]) -> None:
        """A shape with no colour is grey, and a colour with no shape is a bar."""
        for (x, y), shape, colour in zip(centres, *self.attributes(state[None])[0], strict=True):
            if shape != UNKNOWN:
                pen.regular_polygon((x, y, 0.38 * CELL), _CORNERS[shape], fill=_PAINTS[colour])
            elif colour != UNKNOWN:
                pen.line([(x - 0.3 * CELL, y), (x + 0.3 * CELL, y)], _PAINTS[colour], CELL // 8)


def _options(attributes: Array) -> tuple[Array, Array]:
    """Bool [N, 256]: the options that are given, and those that agree with what is given."""
    wanted = np.indices((SIDE, SIDE)).reshape(2, CELLS, 1)
    same = attributes[:, :, None] == wanted
    allowed = same | (attributes[:, :, None] == UNKNOWN)
    return same.all(axis=1).reshape(-1, CELLS**2), allowed.all(axis=1).reshape(-1, CELLS**2)


def _notes(attributes: Array) -> Array:
    partial = (attributes == UNKNOWN).any(axis=1)[:, None, None]
    return _pack((attributes[:, :, None] == np.arange(SIDE)[:, None]) & partial)


def _pack(bits: Array) -> Array:
    rows = np.ascontiguousarray(bits).reshape(-1, 2 * SIDE * CELLS)
    return np.packbits(rows, axis=1, bitorder="little").view(np.int64)


def _cells_in(text: str) -> list[str]:
    """An id before the cells, and a level, a status or a solution after them, are left out."""
    fields = re.findall(r"""[^\s,;|/"'\[\]]+""", without_comment(text))
    for end in (0, -1, CELLS):
        while len(fields) not in (CELLS, 2 * CELLS) and fields[end:] and _is_remark(fields[end]):
            del fields[end]
    if len(fields) not in (CELLS, 2 * CELLS):
        raise InputError(f"a puzzle is {CELLS} cells split by spaces, but this has {len(fields)}")
    cells, second = fields[:CELLS], fields[CELLS:]
    if "." in "".join(second):
        if "." in "".join(cells):
            raise InputError("this line has two puzzles; give each a line of its own")
        cells = second
    for index, field in enumerate(cells, 1):
        if not FIGURE.fullmatch(field):
            wanted = "a shape (C S T H .) and a colour (r g b y .)"
            raise InputError(f"cell {index} is {shown(field)}, not {wanted}")
    return [field.ljust(2, ".").capitalize() for field in cells]


def _is_remark(field: str) -> bool:
    return (field.isdigit() or len(field) > 2) and bool(FIGURE.sub("", field))
