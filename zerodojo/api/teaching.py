"""What a person who works on a puzzle is told: the next deduction, and what a grid admits."""

from collections.abc import Collection

import numpy as np

from zerodojo.actors.play.players import best_first_player
from zerodojo.api.models import Source, playable
from zerodojo.api.positions import GameName, one_entry
from zerodojo.api.puzzles import puzzle_game
from zerodojo.api.solvers import Step, decided_step
from zerodojo.games.exact_cover import states as rules
from zerodojo.games.exact_cover.lessons import Deduction as Deduction
from zerodojo.games.exact_cover.lessons import Lesson as Lesson
from zerodojo.games.exact_cover.lessons import find_lesson
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle, Unsolvable
from zerodojo.games.exact_cover.techniques import constraints_of
from zerodojo.games.game import Array

_SIMULATIONS = 100
_QUICK_GUESSES = 2_000
"""For questions that are asked of every cell. An unanswered one only lights a cell too many."""


def next_lesson(game: GameName, puzzle: str, crossed_out: Collection[str] = ()) -> Lesson | None:
    """The deductions that lead to a move, or None if the named techniques lead to none.

    Of the moves that the person has `crossed_out`, those that can be proven are not taught again.
    """
    return find_lesson(*_read(game, puzzle), frozenset(crossed_out))


def searched_move(game: GameName, puzzle: str, model: Source) -> Step:
    """The hybrid agent's move where none is forced. `solve` would go on to search for the rest."""
    variant, state = _read(game, puzzle)
    player = best_first_player(variant, playable(variant, model)[1], _SIMULATIONS)
    return decided_step(variant, player.decisions(variant, state[None]), 0)


def may_be_solvable(game: GameName, puzzle: str) -> bool:
    """False only where a short search proves that there is no solution."""
    try:
        variant, state = _read(game, puzzle)
    except Unsolvable:
        return False
    return bool(rules.solve(variant.table, state[None], 1, _QUICK_GUESSES)[0][0])


def undecided_cells(game: GameName, puzzle: str) -> set[int]:
    """The cells that a short search cannot prove to be the same in every solution."""
    variant, state = _read(game, puzzle)
    live, givens = variant.legal(state[None]), variant.chosen(state[None])
    solution = variant.chosen(variant.solve_exactly(state[None], limit=1)[1]) & ~givens
    cell_of, undecided = constraints_of(variant).cell_of, set[int]()
    for option in np.flatnonzero(solution).tolist():
        if cell_of(option) not in undecided:
            without = variant.from_givens(givens, live & (np.arange(variant.actions) != option))
            (count,), other = rules.solve(variant.table, without, 1, _QUICK_GUESSES)
            if count == 1:
                differing = np.flatnonzero(solution & ~variant.chosen(other)).tolist()
                undecided.update(map(cell_of, differing))
            elif count:
                undecided.add(cell_of(option))
    return undecided


def _read(game: GameName, puzzle: str) -> tuple[ExactCoverPuzzle, Array]:
    entry = one_entry(puzzle_game(game, "a hint"), puzzle)
    if entry.error:
        raise entry.error
    assert isinstance(entry.game, ExactCoverPuzzle) and entry.state is not None
    return entry.game, entry.state
