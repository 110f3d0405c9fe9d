import time

import numpy as np
import pytest

from tests.support import constant_evaluator, tree_search
from zerodojo import Game, make_game
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.search.puct import Puct

CONNECT4, SETTINGS = make_game("connect4"), SearchSettings("puct", follow_forced=False)


class Ring(Game):
    """Steps either way round a ring of twelve places, so positions repeat. Place 5 wins."""

    name, players, actions, max_steps, observation_shape = "ring", 1, 2, 100, (1, 1, 12)

    def reset(self, level, count, rng):
        return np.zeros((count, 1), np.int64)

    def to_move(self, states):
        return np.zeros(len(states), np.int64)

    def legal(self, states):
        return np.ones((len(states), 2), bool)

    def step(self, states, moves):
        after = (states + 2 * moves[:, None] - 1) % 12
        return after, (after == 5).astype(np.float32), after[:, 0] == 5

    def observe(self, states):
        return (states == np.arange(12)).astype(np.uint8)[:, None, None]


def evaluated_states(graph):
    seen, evaluate = [], constant_evaluator(CONNECT4)

    def watched(states):
        seen.extend(map(bytes, states))
        return evaluate(states)

    tree_search(CONNECT4, watched, SETTINGS, width=4, graph=graph).run(
        CONNECT4.reset(1, 1, None), 1500
    )
    return seen


def test_a_graph_judges_each_position_once_where_a_tree_repeats_many():
    in_graph, in_tree = evaluated_states(True), evaluated_states(False)
    assert len(set(in_graph)) == len(in_graph)
    assert len(set(in_tree)) < 0.8 * len(in_tree)


@pytest.mark.parametrize("width", [1, 4])
def test_a_game_that_repeats_positions_makes_no_cycle(width):
    game = Ring()
    search = tree_search(game, constant_evaluator(game), SETTINGS, width=width, graph=True)
    found = search.run(game.reset(1, 1, None), 500)
    assert found.returns[0, 0] > 0.5


def test_a_search_ends_early_once_no_other_move_is_left():
    search = tree_search(CONNECT4, constant_evaluator(CONNECT4), SETTINGS, graph=True)
    must_block = CONNECT4.parse("11223")[None]
    found = search.run(must_block, 5000, deadline=time.monotonic() + 600, early_stop=1.0)
    assert CONNECT4.move_name(found.moves[0]) == "4"
    assert search.unspent > 4000


def test_growing_exploration_returns_to_the_moves_that_look_worse():
    def evaluate(states):
        first_is_ahead = np.where(states[:, 1] & 1, 0.3, -0.3) * (1 - 2 * CONNECT4.to_move(states))
        return np.zeros((len(states), 7), np.float32), first_is_ahead[:, None] * [1, -1]

    def top_share(rule):
        search = tree_search(CONNECT4, evaluate, SETTINGS, selection=rule, graph=True)
        return search.run(CONNECT4.parse("444444")[None], 1000).policy_weights.max()

    assert top_share(Puct(0.5, growth=5.0)) < top_share(Puct(0.5))
