"""The best-first search for exact-cover puzzles."""

import numpy as np
import pytest

from tests.support import ROOT, constant_evaluator
from zerodojo import make_game
from zerodojo.actors.arena.strength import play_alone
from zerodojo.actors.play.players import SearchPlayer
from zerodojo.actors.search.best_first import BestFirstSearch

SUDOKU = make_game("sudoku")


@pytest.mark.parametrize(
    "game", [SUDOKU, make_game("figure_sudoku"), make_game(ROOT / "examples/queens.py")]
)
def test_best_first_finds_every_solution_and_keeps_to_its_budget(game):
    network = constant_evaluator(game)
    states = game.reset(game.levels, 30, np.random.default_rng(0))
    player = SearchPlayer(BestFirstSearch(game, network), 1_000)
    assert np.array_equal(
        game.chosen(play_alone(game, states, player, True).states),
        game.chosen(game.solve_exactly(states)[1]),
    )
    open_states = (settled := game.play_forced(states))[0][~settled[2]]
    if len(open_states):
        assert BestFirstSearch(game, network).run(open_states, 2).evaluations.max() <= 2


def test_best_first_proves_that_a_wrong_move_has_no_solution():
    network = constant_evaluator(SUDOKU)
    state = SUDOKU.play_forced(SUDOKU.reset(4, 1, np.random.default_rng(3)))[0]
    wrong = np.flatnonzero(SUDOKU.legal(state) & ~SUDOKU.chosen(SUDOKU.solve_exactly(state)[1]))
    after, _, done = SUDOKU.play_forced(SUDOKU.step(state.repeat(len(wrong), axis=0), wrong)[0])
    found = BestFirstSearch(SUDOKU, network).run(after[~done], 1_000)
    assert (set(found.values), found.proven.all()) == ({-1}, True)


def test_one_simulation_plays_out_to_the_solution_if_the_odds_are_right():
    states, _, done = SUDOKU.play_forced(SUDOKU.reset(4, 20, np.random.default_rng(0)))
    solutions = SUDOKU.chosen(SUDOKU.solve_exactly(states := states[~done])[1])

    def knowing(_):
        return np.where(solutions, 5, -5).astype(np.float32), np.zeros((len(states), 1))

    found = BestFirstSearch(SUDOKU, knowing).run(states, 1)
    assert solutions[np.arange(len(states)), found.moves].all()
    assert (set(found.values), set(found.evaluations), found.proven.all()) == ({1}, {1}, True)


def test_each_puzzle_has_a_budget_of_its_own():
    states = SUDOKU.from_givens(np.zeros((3, SUDOKU.actions), bool))
    search = BestFirstSearch(SUDOKU, constant_evaluator(SUDOKU))
    assert search.run(states, np.array([1, 0, 1])).evaluations.tolist() == [1, 0, 1]


def test_no_open_position_is_lost_while_the_leading_move_is_doubted():
    states = SUDOKU.play_forced(SUDOKU.reset(4, 40, np.random.default_rng(1)))
    states = states[0][~states[2]]
    solutions = SUDOKU.chosen(SUDOKU.solve_exactly(states)[1])
    found = BestFirstSearch(SUDOKU, constant_evaluator(SUDOKU)).run(states, 3)
    assert 0 < found.proven.sum() < len(states)
    assert set(found.values[found.proven]) == {1}
    assert solutions[np.arange(len(states)), found.moves][found.values > 0.999].all()
