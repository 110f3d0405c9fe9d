"""Puzzles with one solution, graded by the deductions that they need."""

import numpy as np

from zerodojo.base.jit import copy_row, inner_kernel, kernel, random_below
from zerodojo.games.exact_cover import solver
from zerodojo.games.exact_cover.solver import (
    SOLVED,
    CoverTable,
    Workspace,
    count_solutions,
    make_workspace,
)
from zerodojo.games.game import Array

TECHNIQUES = ("singles", "locked candidates", "backtracking")
SINGLES, LOCKED_CANDIDATES, BACKTRACKING = range(len(TECHNIQUES))
_ATTEMPTS = 10_000
_PROOF_GUESSES = 64
"""A given stays unless this many guesses prove it spare; on 16x16 a proof can take minutes."""


@inner_kernel
def _is_needed(table: CoverTable, work: Workspace, given: int, technique: int, seed: Array) -> bool:
    """Whether `technique` fails to finish `work.stack[0]`, the puzzle less one given."""
    board = work.stack[0]
    for constraint in table.covers[given]:
        live = board[constraint] & ~solver.OPEN
        if not live & (live - 1):
            return False
    if technique != BACKTRACKING:
        return solver.deduce(table, work, board, technique == LOCKED_CANDIDATES) != SOLVED
    # The puzzle had one solution, so any other must do without this given.
    solver.ban(table, board, given)
    return count_solutions(table, work, 1, _PROOF_GUESSES, seed)[0] != 0


@inner_kernel
def random_solution(table: CoverTable, work: Workspace, seed: Array) -> int:
    """Fill `work.solution`, in random order, and give its length."""
    for _ in range(_ATTEMPTS):
        # An unlucky start is quicker to abandon than to refute.
        copy_row(work.empty, work.stack[0])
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
    table: CoverTable, technique: int, blank_share: float, givable: int, count: int, seed: Array
) -> Array:
    """The givens, bool [count, options], of puzzles that `technique` solves and no lesser one does.

    Givens are taken from a random solution, in random order, while the technique still succeeds.
    Only the first `givable` options can be given; the others must follow from them.
    """
    work = make_workspace(table)
    givens = np.zeros((count, len(table.covers)), np.bool_)
    # later[i] is the board of the givens from i on; ANDed with `kept` it is a whole puzzle.
    later = np.empty_like(work.stack)
    kept, made, failures = np.empty_like(work.empty), 0, 0
    while made < count:
        solution = work.solution[: random_solution(table, work, seed)]
        solution = solution[solution < givable]
        choices = len(solution)
        most_blanks = max(1, round(blank_share * choices))
        copy_row(work.empty, later[choices])
        for index in range(choices - 1, -1, -1):
            copy_row(later[index + 1], later[index])
            solver.choose(table, later[index], solution[index])
        copy_row(work.empty, kept)
        givens[made] = False
        blanks = 0
        for index, given in enumerate(solution):
            for constraint in range(len(kept)):
                work.stack[0, constraint] = kept[constraint] & later[index + 1, constraint]
            if blanks == most_blanks or _is_needed(table, work, given, technique, seed):
                solver.choose(table, kept, given)
                givens[made, given] = True
            else:
                blanks += 1
        with_locked = technique == BACKTRACKING
        if technique == SINGLES or solver.deduce(table, work, kept, with_locked) != SOLVED:
            made, failures = made + 1, 0
        else:
            failures += 1
            if failures == _ATTEMPTS:
                raise ValueError("this table has no puzzles that need the level's technique")
    return givens
