import numpy as np

from tests.support import constant_evaluator
from zerodojo import make_game
from zerodojo.actors.arena.intervals import elo_of
from zerodojo.actors.arena.match import Match, result_of, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.arena.strength import play_alone
from zerodojo.actors.play.names import named_player
from zerodojo.actors.play.players import network_player, rollouts_player

CONNECT4, SUDOKU = make_game("connect4"), make_game("sudoku")


def play_match(game, first, second, games, rng, level):
    openings = random_openings(game, -(-games // game.players), rng, level)
    return result_of(
        Match(game, (first, second), (rng, rng)).play(scheduled(game, openings, games))
    )


def test_a_fixed_player_against_itself_scores_a_half_over_varied_openings():
    player = network_player(CONNECT4, constant_evaluator(CONNECT4), 4)
    result = play_match(CONNECT4, player, player, 200, np.random.default_rng(0), 1)
    assert (result.score, result.distinct_games) == (0.5, 100)
    assert result.wins + result.draws + result.losses == 200


def test_rollouts_beat_random_from_either_side_of_the_table():
    rng = np.random.default_rng(0)
    strong, weak = rollouts_player(CONNECT4, rng), named_player(CONNECT4, "random", rng)
    assert play_match(CONNECT4, strong, weak, 11, rng, 1).wins == 11
    assert play_match(CONNECT4, weak, strong, 11, rng, 1).losses == 11


def test_elo_has_its_textbook_values():
    assert elo_of(0.75, 100) == 190.8
    assert np.isfinite(elo_of(1.0, 100))


def test_with_no_simulations_the_network_gets_no_help():
    player = network_player(CONNECT4, constant_evaluator(CONNECT4), 0)
    assert player.choose(CONNECT4, CONNECT4.parse("112233")[None], None)[0] == 0

    puzzles = SUDOKU.reset(2, 20, np.random.default_rng(0))
    player = network_player(SUDOKU, constant_evaluator(SUDOKU), 0)
    finals, solved, evaluations, _ = play_alone(SUDOKU, puzzles, player, follow_forced=False)
    assert not solved.any()
    assert (evaluations == (SUDOKU.chosen(finals) ^ SUDOKU.chosen(puzzles)).sum(axis=1)).all()
