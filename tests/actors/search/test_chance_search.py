"""The search with dice, with points, and with more moves than a node starts with."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import as_network, constant_evaluator, tree_search
from tests.toy_games import DiceTree, Needle, RandomTree, expectimax
from zerodojo import CHANCE, Game
from zerodojo.actors.play.players import network_player
from zerodojo.actors.search.interface import SearchSettings

both_rules = pytest.mark.parametrize("kind", ["gumbel", "puct"])
seeds = st.integers(0, 10**6)


def assert_within_its_arrays(search):
    nodes, edges, roots = search.trees.forest[:3]
    assert roots["size"].max() <= nodes.shape[1]
    assert roots["edges"].max() <= edges.shape[1]
    for tree, size in enumerate(roots["size"]):
        assert not any(search.trees.edges_of(tree, node)["pending"].any() for node in range(size))


@both_rules
@given(
    players=st.integers(1, 4),
    seed=seeds,
    width=st.sampled_from([1, 4]),
    stakes=st.sampled_from([0.19, 500]),
    children=st.sampled_from([1, 3]),
)
def test_the_search_ends_at_expectimax(kind, players, seed, width, stakes, children):
    game = DiceTree(players, seed, stakes)
    settings = SearchSettings(kind, c_puct=50.0, value_scale=0.0, children=children)
    search = tree_search(game, constant_evaluator(game), settings, width=width)
    found = search.run(root := game.reset(1, 1, None), 4000)
    best, returns = expectimax(game, root)
    assert found.proven[0]
    np.testing.assert_allclose(found.returns[0], best, atol=1e-4 * stakes)
    np.testing.assert_allclose(returns[found.moves[0]], best, atol=1e-4 * stakes)
    assert_within_its_arrays(search)


@both_rules
@given(seed=seeds, simulations=st.integers(1, 60))
def test_whatever_is_proven_early_is_exact(kind, seed, simulations):
    game = DiceTree(2, seed)
    search = tree_search(game, constant_evaluator(game), SearchSettings(kind))
    search.run(game.reset(1, 1, None), simulations)
    nodes = search.trees.forest.nodes[0, : search.trees.forest.roots["size"][0]]
    for index in np.flatnonzero(nodes["proven"] & (nodes["children"] > 0)):
        exact = expectimax(game, search.trees.states[0, index][None])[0]
        np.testing.assert_allclose(nodes["value"][index, :2], exact, atol=1e-5)


class Lottery(Game):
    """One move, `draws` throws of a loaded die that each pay, and then moves without end."""

    name, players, actions, max_steps, typical_points = "lottery", 1, 1, 9, 1
    observation_shape = (1, 1, 1)

    def __init__(self, outcomes, draws=1):
        self.outcomes, self._draws = outcomes, draws
        self.odds = np.random.default_rng(0).dirichlet(np.ones(outcomes))

    def reset(self, level, count, rng):
        return np.zeros((count, 1), int)

    def to_move(self, states):
        return np.where((states[:, 0] > 0) & (states[:, 0] <= self._draws), CHANCE, 0)

    def legal(self, states):
        return np.ones((len(states), 1), bool)

    def chances(self, states):
        return np.tile(self.odds, (len(states), 1))

    def step(self, states, moves):
        return states + 1, (moves[:, None] / self.outcomes), np.zeros(len(states), bool)

    def observe(self, states):
        return states[:, :, None, None]

    @property
    def mean(self):
        return self._draws * self.odds @ np.arange(self.outcomes) / self.outcomes


@both_rules
def test_outcomes_are_visited_in_proportion_and_added_as_the_visits_grow(kind):
    game, added = Lottery(100), []
    search = tree_search(game, constant_evaluator(game), SearchSettings(kind))
    for simulations in (8, 60, 1500):
        found = search.run(game.reset(1, 1, None), simulations)
        added.append(len(edges := search.trees.edges_of(0, 1)))
        assert found.evaluations[0] == 1 + simulations
        assert_within_its_arrays(search)
    assert added[0] < added[1] <= added[2] == 100
    np.testing.assert_allclose(edges["visits"], 1500 * game.odds[edges["move"]], atol=2)
    assert found.returns[0, 0] == pytest.approx(game.mean, abs=1e-3)


@pytest.mark.parametrize(("simulations", "draws"), [(1, 1), (3, 1), (2, 30)])
def test_a_few_visits_favour_no_outcome(simulations, draws):
    game = Lottery(20, draws)
    search = tree_search(game, constant_evaluator(game), SearchSettings())
    found = search.run(game.reset(1, 4000, None), simulations, np.random.default_rng(0))
    assert found.returns.mean() == pytest.approx(game.mean, rel=0.03)


@both_rules
@given(seed=seeds)
def test_a_tree_with_dice_is_reused(kind, seed):
    game, rng = DiceTree(2, seed), np.random.default_rng(seed)
    settings = SearchSettings(kind, c_puct=50.0, value_scale=0.0, children=1)
    search = tree_search(game, constant_evaluator(game), settings)
    state, done = game.reset(1, 1, None), [False]
    while not done[0]:
        if game.to_move(state)[0] == CHANCE:
            moves = rng.choice(3, 1, p=game.chances(state)[0])
        else:
            found = search.run(state, rng.choice([2, 9, 300]), reuse=True)
            assert_within_its_arrays(search)
            if found.proven[0]:
                np.testing.assert_allclose(found.returns[0], expectimax(game, state)[0], atol=1e-5)
            moves = found.moves
        state, _, done = game.step(state, moves)


def opinionated(game, spread):
    """Its priors and values are noise, which is the same for the same position."""

    def predict(observations):
        keys = (1000 * observations.reshape(len(observations), -1).sum(axis=1))[:, None]
        logits = spread * np.sin(keys + np.arange(game.actions) ** 2)
        return logits.astype(np.float32), 0.3 * np.sin(keys + np.arange(game.players))

    return as_network(game, predict)


@pytest.mark.parametrize("players", [1, 2])
@pytest.mark.parametrize("spread", [0, 6])
def test_a_player_finds_a_win_in_one_among_200_moves(players, spread):
    game = Needle(players)
    states = game.reset(1, 20, np.random.default_rng(0))
    choices = network_player(game, opinionated(game, spread), 2000).decisions(game, states)
    assert (choices.moves == states[:, 0]).all()
    assert (choices.policy_moves == choices.moves[:, None]).any(axis=1).all()


@pytest.mark.parametrize("graph", [False, True])
@given(seed=seeds, simulations=st.integers(1, 80))
def test_a_node_with_few_edges_is_searched_as_one_with_all(graph, seed, simulations):
    game = RandomTree(2, seed)
    network = opinionated(game, 1)
    searches = (
        tree_search(
            game,
            lambda states: network(game.observe(states)),
            SearchSettings("puct", children=n),
            graph=graph,
        )
        for n in (1, 3)
    )
    narrow, wide = (search.run(game.reset(1, 1, None), simulations) for search in searches)
    assert (narrow.moves, narrow.evaluations) == (wide.moves, wide.evaluations)
    np.testing.assert_allclose(narrow.returns, wide.returns, atol=1e-5)


def test_a_reply_far_down_the_priors_is_found_in_the_end():
    game = Needle()
    game.legal = lambda states: (states[:, 2:] < 6) & (np.arange(200) < 1 + 199 * states[:, 2:])
    search = tree_search(game, constant_evaluator(game), SearchSettings("puct", children=4))
    found = search.run(np.array([[199, 1, 0]]), 3000)
    assert (found.proven[0], found.returns[0, 0]) == (True, -1)
    assert_within_its_arrays(search)


def test_in_self_play_the_roots_noise_can_bring_up_any_move():
    game = Needle()
    search = tree_search(game, constant_evaluator(game), SearchSettings(children=8, considered=4))
    found = search.run(np.tile([0, 5, 0], (3000, 1)), 4, np.random.default_rng(0))
    assert len(set(found.moves)) == 200
    assert (found.policy_weights.sum(axis=1) < 0.1).all()
