"""One search on several threads, as a kernel and in Python."""

import threading
import time

import numpy as np
import pytest

from tests.support import as_network, constant_evaluator
from tests.toy_games import DiceTree, RandomTree, perfect_returns
from tests.toy_rules import Dice
from zerodojo import make_game
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.search.search import SearchOptions, TreeSearch
from zerodojo.games.play.chance import first_turns
from zerodojo.games.play.moves import legal_lists, random_opening
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.backend import NumbaBackend
from zerodojo.run.models import load_network

POSITIONS = {"connect4": ["44", "4453"], "renju": ["h8 i9 j8", "h8 h9 j10"]}


def shipped_search(name, **options):
    """With few children, so that many nodes are widened."""
    game, settings = make_game(name), SearchSettings("puct", children=2, narrow=True, temperature=2)
    cache = EvaluationCache(game, load_network(game, "shipped"), 1)
    search = TreeSearch(
        game, cache, settings, SearchOptions(graph=True, solver_effort=30, **options)
    )
    assert bool(search._compiled) == options.get("compiled", False)
    return search, np.stack([*map(game.parse, POSITIONS[name])])


def assert_sound(search):
    """No descent is left out or under way, and no two nodes share an edge."""
    nodes, edges, roots = (array[0] for array in search.trees.forest[:3])
    nodes, owners = nodes[: roots["size"]], np.zeros(len(edges), int)
    assert roots["edges"] <= len(edges)
    assert nodes["visits"].all()
    for node in nodes:
        own = edges[node["first"] : node["first"] + node["children"]]
        owners[node["first"] : node["first"] + node["children"]] += 1
        assert not own["pending"].any()
        assert len(set(own["move"])) == len(own)
        assert ((own["child"] >= 0) == (own["visits"] > 0)).all()
        assert node["proven"] or node["visits"] >= own["visits"].sum()
    assert owners.max() == 1


@pytest.mark.parametrize("name", POSITIONS)
def test_the_kernel_finds_what_the_waves_in_python_do(name):
    (kernel, states), (python, _) = shipped_search(name, compiled=True), shipped_search(name)
    found, expected = kernel.run(states, 400), python.run(states, 400)
    assert found.evaluations.tolist() == expected.evaluations.tolist()
    np.testing.assert_allclose(found.policy_weights, expected.policy_weights, atol=1e-6)
    np.testing.assert_allclose(found.returns, expected.returns, atol=1e-5)


def test_one_thread_repeats_exactly():
    search, states = shipped_search("connect4", compiled=True, width=32)
    first, second = (search.run(states[:1], 5000) for _ in range(2))
    assert first.policy_weights.tolist() == second.policy_weights.tolist()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("name", POSITIONS)
def test_threads_spend_the_budget_on_one_sound_graph_and_agree_with_one_thread(name, compiled):
    search, states = shipped_search(name, compiled=compiled, width=8, threads=4)
    found = search.run(states[:1], 3000, reuse=True)
    assert search.trees.forest.nodes["visits"][0, 0] == 3001
    assert_sound(search)
    assert found.values == pytest.approx(
        shipped_search(name)[0].run(states[:1], 3000).values, abs=0.2
    )
    search.run(search.game.step(states[:1], found.moves)[0], 3000, reuse=True)
    assert_sound(search)


def test_threads_prove_what_one_does():
    search, _ = shipped_search("connect4", compiled=True, width=8, threads=4)
    rng, game = np.random.default_rng(0), search.game
    states = random_opening(game, game.reset(1, 40, rng), np.full(40, 26), rng)
    exact = search.clone(threads=1).run(states, 5000)
    assert set(exact.values[exact.proven]) >= {-1, 1}
    for state, value in zip(states[exact.proven], exact.values[exact.proven], strict=True):
        found = search.run(state[None], 50_000)
        assert (found.proven[0], found.values[0]) == (True, value)


def python_search(game, predict=None, **options):
    network = as_network(game, predict) if predict else constant_evaluator(game)
    settings = SearchSettings("puct", c_puct=20.0, children=2, follow_forced=False)
    options = SearchOptions(width=4, threads=3, compiled=True, **options)
    return TreeSearch(game, EvaluationCache(game, network, 0), settings, options)


@pytest.mark.parametrize("graph", [False, True])
@pytest.mark.parametrize("players", [1, 2, 3])
def test_a_game_in_numpy_is_searched_exactly_and_called_by_one_thread_at_a_time(players, graph):
    game, inside = RandomTree(players, 7), threading.Lock()
    step, root = game.step, game.reset(1, 1, None)
    best = max(one[game.to_move(root)[0]] for one in perfect_returns(game, root[0]).values())

    def guarded(states, moves):
        assert inside.acquire(blocking=False)
        time.sleep(1e-4)
        inside.release()
        return step(states, moves)

    game.step = guarded
    found = python_search(game, graph=graph).run(root, 100_000)
    assert (found.proven[0], found.values[0]) == (True, pytest.approx(best, abs=1e-5))


def test_threads_share_a_tree_with_chance():
    game = DiceTree(3, 5)
    search = python_search(game)
    search.run(first_turns(game, 1, 1, np.random.default_rng(0)), 300)
    assert_sound(search)


def test_an_error_on_another_thread_ends_the_search():
    game = make_game("connect4")

    def predict(observations):
        time.sleep(1e-3)
        if threading.current_thread() is not threading.main_thread():
            raise KeyError("lost")
        return constant_evaluator(game)(observations)

    with pytest.raises(KeyError, match="lost"):
        python_search(game, predict, graph=True).run(game.reset(1, 1, None), 100_000)


def test_the_kernel_of_a_table_network_over_windows_and_many_moves_gives_its_answers():
    game = Dice()
    network = NumbaBackend(game, untrained_model(game, NetSettings("sparse", 1, 16)))
    states = first_turns(game, 1, 5, np.random.default_rng(0))
    expected = network.listed(network.observe(states), lists := legal_lists(game, states))
    (kernel, weights), answers = network.as_kernel(), [*map(np.zeros_like, expected)]
    kernel(weights, states, lists, *answers, np.zeros(game.scratch_size, game.state_type))
    assert all(map(np.array_equal, answers, expected))
