"""Figure-Sudoku puzzles with one solution, and a difficulty within a level's band."""

import math
from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import bit_count, copy_row, inner_kernel, kernel, lowest_bit, random_below
from zerodojo.games.exact_cover import solver
from zerodojo.games.exact_cover.generator import random_solution
from zerodojo.games.exact_cover.solver import (
    OPEN,
    STUCK,
    CoverTable,
    Workspace,
    count_solutions,
    make_workspace,
)
from zerodojo.games.game import Array

SIDE, CELLS = 4, 16
UNKNOWN = -1
_GUESSES = 10_000
NAKED_SINGLE, HIDDEN_SINGLE, LOCKED_CANDIDATES, TRIAL = 1.0, 2.0, 4.0, 8.0


class Band(NamedTuple):
    low: float
    high: float
    partial_cells: int = 0
    fewest_open: int = 1
    most_open: int = CELLS
    """Open cells are those that are blank or partial."""


@inner_kernel
def _difficulty(table: CoverTable, board: Array, solution: Array) -> float:
    """Solve `board` in place as a person would, always by the easiest deduction that there is.

    A step costs its kind, plus the bits of choice in it: log2 of the live options for each one that
    can be deduced. The first CELLS constraints are cells; `solution` is the right options.
    """
    score = 0.0
    while solver.status(board) == STUCK:
        options, naked, hidden, move = 0, 0, 0, -1
        for constraint in range(len(board)):
            size = bit_count(board[constraint] & ~OPEN)
            options += size * (constraint < CELLS)
            if size == 1:
                naked += constraint < CELLS
                hidden += constraint >= CELLS
                if move < 0:
                    move = table.members[constraint, lowest_bit(board[constraint])]
        if naked:
            score += NAKED_SINGLE + math.log2(options / naked)
        elif hidden:
            score += HIDDEN_SINGLE + math.log2(max(1, options / hidden))
        elif solver.ban_locked(table, board):
            score += LOCKED_CANDIDATES
            continue
        else:
            score += TRIAL + math.log2(options)
            for option in solution:
                if solver.is_live(table, board, option):
                    move = option
        solver.choose(table, board, move)
    return score


@inner_kernel
def _lay_out(table: CoverTable, work: Workspace, givens: Array) -> None:
    board = work.stack[0]
    copy_row(work.empty, board)
    for cell in range(CELLS):
        shape, colour = givens[0, cell], givens[1, cell]
        if shape != UNKNOWN and colour != UNKNOWN:
            solver.choose(table, board, (shape * SIDE + colour) * CELLS + cell)
        elif shape != UNKNOWN or colour != UNKNOWN:
            for figure in range(CELLS):
                if figure // SIDE != shape and figure % SIDE != colour:
                    solver.ban(table, board, figure * CELLS + cell)


@inner_kernel
def score_of(table: CoverTable, work: Workspace, givens: Array, seed: Array) -> float:
    """Of givens [2, 16], each cell's shape and its colour. Infinite with no unique solution."""
    _lay_out(table, work, givens)
    found, length = count_solutions(table, work, 2, _GUESSES, seed)
    if found != 1:
        return np.inf
    _lay_out(table, work, givens)
    return _difficulty(table, work.stack[0], work.solution[:length])


@kernel
def generate(table: CoverTable, band: Band, count: int, seed: Array) -> Array:
    """Givens [count, 2, 16]. Cells go, in random order, until the band's score is reached."""
    work = make_workspace(table)
    puzzles = np.empty((count, 2, CELLS), np.int64)
    made = 0
    while made < count:
        random_solution(table, work, seed)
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
            score = score_of(table, work, givens, seed)
            if score >= band.high or opened == band.most_open:
                givens[0, cell], givens[1, cell] = shape, colour
                continue
            opened += 1
            if score >= band.low and opened >= band.fewest_open:
                made += 1
                break
    return puzzles
