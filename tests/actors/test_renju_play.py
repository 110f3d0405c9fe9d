from functools import partial

import numpy as np

from tests.support import as_network, constant_evaluator, tree_search
from zerodojo import make_game
from zerodojo.actors.play.players import network_player
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.run.models import load_network

GAME = make_game("renju")
WON_BY_FOURS = '{"black": "e8 f8 g8 h6 h7", "white": "d8 a1 c1 e1 o15"}'


@partial(as_network, GAME)
def even(observations):
    count = len(observations)
    return np.zeros((count, GAME.actions), np.float32), np.zeros((count, 2), np.float32)


def test_the_solver_backs_a_search_but_not_the_network_alone():
    state = GAME.parse(WON_BY_FOURS)[None]
    searched, alone = (
        network_player(GAME, even, n, explain=True).decisions(GAME, state) for n in (1, 0)
    )
    assert (GAME.move_name(searched.moves[0]), searched.values[0]) == ("h8", 1)
    assert [*map(GAME.move_name, searched.lines[0])][:2] == ["h8", "i8"]
    assert (GAME.move_name(alone.moves[0]), alone.values[0]) == ("b1", 0)


def test_a_move_that_allows_a_win_by_fours_is_proven_lost():
    state = GAME.parse(WON_BY_FOURS.replace("}", ', "to_move": "white"}'))[None]
    settings = SearchSettings("puct", children=GAME.actions, c_puct=100)
    found = tree_search(GAME, constant_evaluator(GAME), settings, solver_effort=100).run(state, 400)
    kept = {GAME.move_name(move) for move in found.policy_moves[found.policy_weights > 0]}
    assert {"h8", "i8"} <= kept
    assert len(kept) < 10


def test_a_deadline_that_has_passed_still_gives_a_legal_move():
    state = GAME.parse("h8 i9")[None]
    choices = network_player(GAME, even, 100_000, seconds=0.0).decisions(GAME, state)
    assert GAME.legal(state)[0, choices.moves[0]]
    assert choices.evaluations[0] == 1


def test_the_tree_is_kept_between_moves_and_its_main_line_is_legal():
    player = network_player(GAME, load_network(GAME, "shipped"), 200, one_game=True, explain=True)
    state = GAME.parse("h8 i9")[None]
    line = player.decisions(GAME, state).lines[0]
    assert len(line) > 2
    states = [state]
    for move in line:
        assert GAME.legal(states[-1])[0, move]
        states.append(GAME.step(states[-1], np.array([move]))[0])
    player.decisions(GAME, states[2])
    assert player.search.trees.forest.nodes["visits"][0, 0] > 201
