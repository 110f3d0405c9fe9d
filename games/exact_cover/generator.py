"""Puzzles with one solution, graded by the deductions that they need."""

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel, random_below
from zerodojo.games.exact_cover import board as boards
from zerodojo.games.exact_cover.board import SOLVED, STUCK
from zerodojo.games.exact_cover.solver import Workspace, count_solutions, make_workspace
from zerodojo.games.exact_cover.table import Table
from zerodojo.games.game import Array

TECHNIQUES = ("singles", "locked candidates", "backtracking")
SINGLES, LOCKED_CANDIDATES, BACKTRACKING = range(len(TECHNIQUES))
_ATTEMPTS = 10_000
_PROOF_GUESSES = 64
"""A given stays unless this many guesses prove it spare; on 16x16 a proof can take minutes."""


@inner_kernel
def _deduce(table: Table, work: Workspace, technique: int) -> int:
    board = work.stack[0]
    while True:
        status, _ = boards.choose_singles(table, board, work.trail, 0)
        if status != STUCK or technique == SINGLES or not boards.ban_locked(table, board):
            return status


@inner_kernel
def _is_needed(table: Table, work: Workspace, given: int, technique: int, seed: Array) -> bool:
    """Whether `technique` fails to finish `work.stack[0]`, the puzzle less one given."""
    board = work.stack[0]
    for constraint in table.covers[given]:
        live = board[constraint] & ~boards.OPEN
        if not live & (live - 1):
            return False
    if technique != BACKTRACKING:
        return _deduce(table, work, technique) != SOLVED
    # The puzzle had one solution, so any other must do without this given.
    boards.ban(table, board, given)
    return count_solutions(table, work, 1, _PROOF_GUESSES, seed)[0] != 0


@inner_kernel
def random_solution(table: Table, work: Workspace, empty: Array, seed: Array) -> int:
    """Fill `work.solution`, in random order, and give its length."""
    for _ in range(_ATTEMPTS):
        # An unlucky start is quicker to abandon than to refute.
        copy_row(empty, work.stack[0])
        found, length = count_solutions(table, work, 1, 8 * table.longest, seed)
        if found == 1:
            break
    else:
        raise ValueError("this table has no solution, or none that is easy to find")
    solution = work.solution
    for index in range(1, length):
        other = random_below(seed, index + 1)
        solution[index], solution[other] = solution[other], solution[index]
    return length


@kernel
def generate(
    table: Table, technique: int, blank_share: float, givable: int, count: int, seed: Array
) -> Array:
    """The givens, bool [count, options], of puzzles that `technique` solves and no lesser one does.

    Givens are taken from a random solution, in random order, while the technique still succeeds.
    Only the first `givable` options can be given; the others must follow from them.
    """
    work = make_workspace(table)
    givens = np.zeros((count, len(table.covers)), np.bool_)
    # later[i] is the board of the givens from i on; ANDed with `kept` it is a whole puzzle.
    later = np.empty_like(work.stack)
    kept, empty = np.empty_like(later[0]), np.empty_like(later[0])
    boards.clear(table, empty)
    made, failures = 0, 0
    while made < count:
        solution = work.solution[: random_solution(table, work, empty, seed)]
        solution = solution[solution < givable]
        choices = len(solution)
        most_blanks = max(1, round(blank_share * choices))
        copy_row(empty, later[choices])
        for index in range(choices - 1, -1, -1):
            copy_row(later[index + 1], later[index])
            boards.choose(table, later[index], solution[index])
        copy_row(empty, kept)
        givens[made] = False
        blanks = 0
        for index, given in enumerate(solution):
            for constraint in range(len(kept)):
                work.stack[0, constraint] = kept[constraint] & later[index + 1, constraint]
            if blanks == most_blanks or _is_needed(table, work, given, technique, seed):
                boards.choose(table, kept, given)
                givens[made, given] = True
            else:
                blanks += 1
        copy_row(kept, work.stack[0])
        if technique == SINGLES or _deduce(table, work, technique - 1) != SOLVED:
            made, failures = made + 1, 0
        else:
            failures += 1
            if failures == _ATTEMPTS:
                raise ValueError("this table has no puzzles that need the level's technique")
    return givens
