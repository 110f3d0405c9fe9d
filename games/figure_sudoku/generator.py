"""Figure-Sudoku puzzles with one solution, and a difficulty within a level's band."""

from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel, random_below
from zerodojo.games.exact_cover import board as boards
from zerodojo.games.exact_cover.difficulty import difficulty
from zerodojo.games.exact_cover.generator import random_solution
from zerodojo.games.exact_cover.solver import Workspace, count_solutions, make_workspace
from zerodojo.games.exact_cover.table import Table
from zerodojo.games.game import Array

SIDE, CELLS = 4, 16
UNKNOWN = -1
_GUESSES = 10_000


class Band(NamedTuple):
    low: float
    high: float
    partial_cells: int = 0
    fewest_open: int = 1
    most_open: int = CELLS
    """Open cells are those that are blank or partial."""


@inner_kernel
def _lay_out(table: Table, empty: Array, givens: Array, board: Array) -> None:
    copy_row(empty, board)
    for cell in range(CELLS):
        shape, colour = givens[0, cell], givens[1, cell]
        if shape != UNKNOWN and colour != UNKNOWN:
            boards.choose(table, board, (shape * SIDE + colour) * CELLS + cell)
        elif shape != UNKNOWN or colour != UNKNOWN:
            for figure in range(CELLS):
                if figure // SIDE != shape and figure % SIDE != colour:
                    boards.ban(table, board, figure * CELLS + cell)


@inner_kernel
def _score(table: Table, work: Workspace, empty: Array, givens: Array, seed: Array) -> float:
    """Infinite unless the puzzle has exactly one solution."""
    _lay_out(table, empty, givens, work.stack[0])
    found, length = count_solutions(table, work, 2, _GUESSES, seed)
    if found != 1:
        return np.inf
    _lay_out(table, empty, givens, work.stack[0])
    return difficulty(table, work.stack[0], CELLS, work.solution[:length])


@kernel
def scores(table: Table, givens: Array) -> Array:
    """The difficulty [N] of givens [N, 2, 16]: each cell's shape, then its colour."""
    work, result = make_workspace(table), np.empty(len(givens))
    empty = np.empty(len(table.members), np.int64)
    boards.clear(table, empty)
    for index in range(len(givens)):
        result[index] = _score(table, work, empty, givens[index], np.zeros(1, np.int64))
    return result


@kernel
def generate(table: Table, band: Band, count: int, seed: Array) -> Array:
    """Givens [count, 2, 16]. Cells go, in random order, until the band's score is reached."""
    work = make_workspace(table)
    empty = np.empty(len(table.members), np.int64)
    boards.clear(table, empty)
    puzzles = np.empty((count, 2, CELLS), np.int64)
    made = 0
    while made < count:
        random_solution(table, work, empty, seed)
        givens, order = puzzles[made], work.solution % CELLS
        for option in work.solution:
            givens[0, option % CELLS], givens[1, option % CELLS] = divmod(option // CELLS, SIDE)
        # Two half-known cells in a full grid never make a second solution.
        for cell in order[: band.partial_cells]:
            givens[random_below(seed, 2), cell] = UNKNOWN
        opened = band.partial_cells
        for cell in order[band.partial_cells :]:
            shape, colour = givens[0, cell], givens[1, cell]
            givens[:, cell] = UNKNOWN
            score = _score(table, work, empty, givens, seed)
            if score >= band.high or opened == band.most_open:
                givens[0, cell], givens[1, cell] = shape, colour
                continue
            opened += 1
            if score >= band.low and opened >= band.fewest_open:
                made += 1
                break
    return puzzles
