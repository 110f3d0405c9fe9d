"""Figure-Sudoku's files: a puzzle is a line of sixteen cells, or four rows of four."""

import re
from collections.abc import Iterator
from typing import Any

from zerodojo.games.figure_sudoku.game import FIGURE
from zerodojo.games.figure_sudoku.generator import CELLS, SIDE
from zerodojo.games.powers.notation import Record
from zerodojo.games.reading.grids import CellGrid, GridStyle, cells_of, find_grids, grid_in, is_trim
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.rows import Row


def _are_cells(cells: list[str]) -> bool:
    return 2 * sum(not cell or bool(FIGURE.fullmatch(cell)) for cell in cells) > len(cells)


_STYLE = GridStyle({SIDE: SIDE}, _are_cells)


class FigureSudokuMapper(Mapper):
    keys = ("puzzle", "givens", "clues", "initial", "grid", "board", "cells")
    example = "16 cells such as Cr .. T. .b"

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        for item in find_grids(((row, _is_drawn(row)) for row in rows), _STYLE):
            text = _of_line(item) if isinstance(item, Row) else attempt(_of_grid, item.value)
            yield item.line, text

    def resembles(self, value: Any) -> bool:
        words = re.findall(r"[\w.]+", str(value)[:1_000])
        return sum(len(word) // 2 for word in words if not FIGURE.sub("", word)) >= SIDE - 1

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, list):
            return " ".join(str(value).split())
        are_puzzles = any(len(str(one).split()) >= CELLS for one in value)
        return _of_grid(grid) if not are_puzzles and (grid := grid_in(value, _STYLE)) else None


def _is_drawn(row: Row) -> bool:
    cells = cells_of(row)
    is_row = len(cells) < CELLS and sum(map(bool, cells)) <= SIDE + 1 and _are_cells(cells)
    return is_row or is_trim(row)


def _of_grid(grid: CellGrid) -> str:
    return " ".join(cell or ".." for row in grid.cells for cell in row)


def _of_line(row: Row) -> str:
    """In a table with a column for each cell, an empty field is a cell with nothing given."""
    cells = row.fields()[row.fields()[0].isdigit() :]
    has_columns = len(cells) == CELLS and ".." not in cells
    return _of_grid(CellGrid([cells])) if has_columns else row.text.strip()


MAPPER = FigureSudokuMapper
