"""Repetitions and the fifty-move rule in the search, whose cache and graph outlive each move."""

import numpy as np
import pytest

import zerodojo
from zerodojo.actors.play.players import network_player
from zerodojo.actors.search.tree import NO_NODE
from zerodojo.games.chess import rules
from zerodojo.games.chess.notation import fen_of
from zerodojo.games.play.moves import play_forced
from zerodojo.run.models import load_network

GAME = zerodojo.make_game("chess")
AHEAD = "6k1/5pp1/5n1p/8/8/8/Q4PPP/6K1 {} - - 0 1 moves "
"""White has a queen for a knight."""


@pytest.fixture(params=["waves", pytest.param("compiled", marks=pytest.mark.slow)])
def player(request):
    made = network_player(GAME, load_network(GAME, None), 600, one_game=True, children=8)
    made.search = made.search.clone(compiled=request.param == "compiled")
    return made


def decide(player, text):
    """The move, its value, and the moves that are proven to draw."""
    found = player.decisions(GAME, GAME.parse(text)[None])
    edges = player.search.trees.edges_of(0, 0)
    draws = edges["move"][edges["proven"] & (edges["q"] == 0)]
    return GAME.move_name(found.moves[0]), found.values[0], [*map(GAME.move_name, draws)]


def test_the_losing_side_repeats_but_only_where_its_history_allows(player):
    twice = AHEAD.format("w") + "a2b2 f6e8 b2a2 e8f6 a2b2 f6e8 b2a2"
    # The same board, the same counts, and the same last move.
    once = AHEAD.format("w") + "a2d2 f6e8 d2d4 e8c7 d4b2 c7e8 b2a2"
    assert fen_of(GAME.parse(twice)) == fen_of(GAME.parse(once))
    for _ in range(2):
        move, value, draws = decide(player, twice)
        assert (move, draws) == ("e8f6", ["e8f6"]) and value > -0.2
        _, value, draws = decide(player, once)
        assert value < -0.5 and not draws


def test_the_winning_side_avoids_the_repetition_that_it_is_steered_to(player):
    text = AHEAD.format("b") + "f6e8 a2b2 e8f6 b2a2 f6e8 a2b2 e8f6"
    decide(player, text)
    edges = player.search.trees.edges_of(0, 0)
    edges["prior"][edges["move"] == GAME.parse_move(GAME.parse(text), "b2a2")] = 0.99
    move, value, draws = decide(player, text)
    assert move != "b2a2" and value > 0.5 and draws == ["b2a2"]


def test_a_mate_is_proven_only_while_the_fifty_moves_leave_time(player):
    """It takes three plies, and no capture."""
    for clock, value in [(97, 1), (98, 0), (0, 1), (99, 0)]:
        found = player.decisions(GAME, GAME.parse(f"7k/8/5K2/8/8/8/8/R7 w - - {clock} 90")[None])
        assert (found.values[0], found.proven[0]) == (value, True)


def test_in_a_graph_that_is_kept_each_edge_leads_to_its_true_state(player):
    """Only the kings can move, so nearly every line repeats. Plies rise, so there is no cycle."""
    state, repetitions = GAME.parse("k1b5/1p1p4/1P1P4/8/8/4p1p1/4P1P1/5B1K w - - 0 1")[None], 0
    while not rules.is_over(state[0]) and state[0, rules.PLY] < 6:
        move, trees = player.decisions(GAME, state).moves, player.search.trees
        for node in range(trees.forest.roots["size"][0]):
            edges = trees.edges_of(0, node)
            edges = edges[edges["child"] != NO_NODE]
            after, _, done = GAME.step(trees.states[0, [node] * len(edges)], edges["move"])
            after[~done] = play_forced(GAME, after[~done])[0]
            np.testing.assert_array_equal(trees.states[0, edges["child"]], after)
            repetitions += (after[:, rules.ENDING] == rules.REPETITION).sum()
        state = GAME.step(state, move)[0]
    assert repetitions > 0


@pytest.mark.parametrize("piece", "QR")
def test_the_shipped_model_mates_a_bare_king(piece):
    player = network_player(GAME, load_network(GAME, None), 400, one_game=True)
    state, done = GAME.parse(f"8/8/8/3k4/8/8/8/{piece}3K3 b - - 0 1")[None], [False]
    while not done[0]:
        state, rewards, done = GAME.step(state, player.decisions(GAME, state).moves)
    assert rewards.tolist() == [[1, -1]]


def test_a_person_plays_in_the_terminal(cli):
    status, out, _ = cli("play", "chess", "--simulations", 8, typed="e2e5\ne4\nhint\nundo\nquit\n")
    assert status == 0
    assert "'e2e5' is not legal: the pawn on e2 cannot move to e5." in out
    assert out.count("4  . . . . P . . .") == 1 and out.count("2  P P P P P P P P") == 2
