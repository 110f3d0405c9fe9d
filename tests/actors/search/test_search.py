import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.actors.search import seeded_searches
from tests.support import (
    ROOT,
    as_network,
    constant_evaluator,
    random_states,
    tree_search,
)
from tests.toy_games import Corridor, DoubleNim, RandomTree, perfect_returns
from zerodojo import make_game
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.games.game import MoveLists
from zerodojo.games.play.moves import legal_lists, listed, moves_needing_no_search

CONNECT4 = make_game("connect4")
every_kind = pytest.mark.parametrize("kind", ["gumbel", "puct", "graph"])


def make_search(game, kind, evaluate=None, width=1, **settings):
    settings = SearchSettings(kind.replace("graph", "puct"), **{"follow_forced": False} | settings)
    return tree_search(
        game, evaluate or constant_evaluator(game), settings, width=width, graph=kind == "graph"
    )


@pytest.mark.parametrize(("name", "kind"), seeded_searches.CASES)
def test_seeded_searches_play_the_moves_that_they_were_released_with(name, kind):
    game, (settings, options) = seeded_searches.GAMES[name](), seeded_searches.SEARCHES[kind]
    shape = {key: options[key] for key in options.keys() & {"width", "graph"}}
    search = tree_search(game, seeded_searches.opinions(game), SearchSettings(**settings), **shape)

    def run(states, simulations, rng, reuse):
        found = search.run(states, simulations, rng, reuse=reuse)
        return found.moves, found.returns

    played = seeded_searches.played(game, run, "noise" in options, "reuse" in options)
    released = json.loads((ROOT / "tests/released/searches.json").read_text())[f"{name}, {kind}"]
    for (moves, returns), (old_moves, old_returns) in zip(played, released, strict=True):
        assert moves == old_moves
        assert returns == pytest.approx(old_returns, rel=1e-4, abs=2e-4)


@every_kind
@pytest.mark.parametrize("follow_forced", [False, True])
@pytest.mark.parametrize("width", [1, 8])
def test_connect_four_wins_and_blocks_at_four(kind, follow_forced, width):
    states = np.stack([CONNECT4.parse("112233"), CONNECT4.parse("11223")])
    found = make_search(CONNECT4, kind, width=width, follow_forced=follow_forced).run(states, 200)
    assert [CONNECT4.move_name(move) for move in found.moves] == ["4", "4"]
    assert found.proven.tolist() == [True, False]
    assert found.returns[0].tolist() == [1, -1]
    assert (found.policy_weights[found.policy_moves == 3] > 0.8).all()


@every_kind
def test_a_player_who_moves_twice_is_searched_perfectly(kind):
    game = DoubleNim()
    states = np.array([[stones, ply] for stones in range(1, 10) for ply in range(4)])
    found = make_search(game, kind).run(states, 2000)
    assert found.proven.all()
    assert set(found.returns[:, 0]) == {-1, 1}
    for state, move, values in zip(states, found.moves, found.returns, strict=True):
        returns, mover = perfect_returns(game, state), game.to_move(state[None])[0]
        assert values[mover] == returns[move][mover] == max(r[mover] for r in returns.values())


@every_kind
@given(players=st.integers(1, 4), seed=st.integers(0, 10**6), width=st.sampled_from([1, 4]))
def test_proofs_are_exact_for_any_players_turns_and_rewards(kind, players, seed, width):
    game = RandomTree(players, seed)
    root = game.reset(1, 1, None)
    search = make_search(game, kind, width=width, c_puct=20.0, value_scale=0.0)
    found = search.run(root, 3000)
    returns, mover = perfect_returns(game, root[0]), game.to_move(root)[0]
    best = max(returns, key=lambda move: returns[move][mover])
    assert found.proven[0]
    assert found.moves[0] == best
    np.testing.assert_allclose(found.returns[0], returns[best], atol=1e-5)


@every_kind
@pytest.mark.parametrize("simulations", range(2, 12))
@pytest.mark.parametrize("value", [0.5, -0.5])
def test_a_puzzles_value_keeps_its_sign_at_every_depth(kind, simulations, value):
    game = Corridor(50)

    def evaluate(states):
        logits = np.tile(np.float32([-30, 0]), (len(states), 1))
        return logits, np.full((len(states), 1), value, np.float32)

    found = make_search(game, kind, evaluate).run(game.reset(1, 1, None), simulations)
    assert found.moves[0] == 1
    assert found.returns[0, 0] == pytest.approx(value)


@every_kind
@pytest.mark.parametrize("length", range(1, 7))
def test_a_puzzles_solution_is_proven_at_every_depth(kind, length):
    game = Corridor(length)
    found = make_search(game, kind).run(game.reset(1, 1, None), 100)
    assert (found.moves[0], found.returns[0, 0], found.proven[0]) == (1, 1, True)


@every_kind
@pytest.mark.parametrize("name", ["connect4", "sudoku"])
@pytest.mark.parametrize("simulations", [0, 1, 20])
def test_an_illegal_move_with_a_huge_logit_is_never_played(kind, name, simulations):
    game = make_game(name)
    states = random_states(game, 16)
    if name == "connect4":
        states[:] = game.parse("444444")

    def evaluate(leaves):
        return np.where(game.legal(leaves), 0, 1000.0), np.zeros((len(leaves), game.players))

    found = make_search(game, kind, evaluate).run(states, simulations, np.random.default_rng(0))
    legal = game.legal(states)
    assert legal[np.arange(16), found.moves].all()
    rows, slots = np.nonzero(found.policy_moves >= 0)
    assert legal[rows, found.policy_moves[rows, slots]].all()
    assert np.isfinite(found.policy_weights).all()


def test_only_the_best_moves_are_listed_and_the_rest_keep_their_share():
    def evaluate(states):
        return np.tile(np.log([1, 2, 3, 10, 1, 2.5, 0.5]), (len(states), 1)), 0.0 * states

    found = make_search(CONNECT4, "gumbel", evaluate, children=3).run(CONNECT4.parse("-")[None], 0)
    policy = dict(zip(found.policy_moves[0].tolist(), found.policy_weights[0], strict=True))
    assert policy == pytest.approx({3: 0.5, 2: 0.15, 5: 0.125})


@every_kind
def test_a_loss_is_not_proven_while_some_moves_have_no_edge(kind):
    game = Corridor(4)
    found = make_search(game, kind, children=1).run(game.reset(1, 1, None), 30)
    assert (found.proven[0], found.returns[0, 0]) == (True, 1)


def test_sequential_halving_shares_the_visits_as_published():
    search = make_search(CONNECT4, "gumbel", considered=4)
    search.run(CONNECT4.parse("-")[None], 32, np.random.default_rng(0))
    assert sorted(search.trees.edges_of(0, 0)["visits"]) == [0, 0, 0, 4, 4, 12, 12]


def test_gumbel_with_equal_values_samples_from_the_prior():
    prior = np.array([0.05, 0.1, 0.15, 0.4, 0.15, 0.1, 0.05])
    search = make_search(CONNECT4, "gumbel", lambda s: (np.tile(np.log(prior), (len(s), 1)), 0 * s))
    found = search.run(CONNECT4.reset(1, 4000, None), 4, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(found.moves) / 4000, prior, atol=0.025)


@every_kind
def test_each_tree_has_its_own_budget_and_ignores_its_neighbours(kind):
    states, budgets = np.stack([CONNECT4.parse(text) for text in ("4", "44", "17")]), [3, 12, 7]
    search = make_search(CONNECT4, kind)
    together = search.run(states, np.array(budgets))
    assert together.evaluations.tolist() == [4, 13, 8]
    alone = search.run(states[1:2], 12)
    assert alone.policy_weights[0].tolist() == together.policy_weights[1].tolist()


@every_kind
def test_noise_varies_the_moves_and_without_it_they_are_fixed(kind):
    search, states = make_search(CONNECT4, kind), CONNECT4.reset(1, 64, None)
    assert len(set(search.run(states, 16).moves)) == 1
    assert len(set(search.run(states, 16, np.random.default_rng(0)).moves)) == 7


@every_kind
def test_a_wide_wave_takes_distinct_leaves_and_leaves_no_virtual_loss(kind):
    sizes = []

    def evaluate(states):
        sizes.append(len(states))
        return constant_evaluator(CONNECT4)(states)

    search = make_search(CONNECT4, kind, evaluate, width=16)
    search.run(CONNECT4.parse("4")[None], 800)
    assert max(sizes) == 16
    assert len(sizes) < 160
    assert not search.trees.forest.edges["pending"].any()
    assert search.trees.forest.nodes["visits"][0, 0] == 801


@every_kind
def test_a_tree_is_reused_through_a_whole_game(kind):
    search = make_search(CONNECT4, kind, width=4, follow_forced=True)
    state, done, root_visits = CONNECT4.parse("-")[None], [False], []
    while not done[0]:
        found = search.run(state, 150, reuse=True)
        assert CONNECT4.legal(state)[0, found.moves[0]]
        root_visits.append(search.trees.forest.nodes["visits"][0, 0])
        state, _, done = CONNECT4.step(state, found.moves)
    assert root_visits[0] == 151
    assert min(root_visits[1:4]) > 151


def test_a_reused_tree_that_had_to_be_cut_still_finds_the_win():
    game = Corridor(30)
    search, state = make_search(game, "puct"), game.reset(1, 1, None)
    for simulations in (200, *[2] * 29):
        state, rewards, _ = game.step(state, search.run(state, simulations, reuse=True).moves)
    assert rewards[0, 0] == 1


def test_forced_moves_and_only_moves_need_no_search():
    states = np.stack([CONNECT4.parse("11223"), CONNECT4.parse("44")])
    assert moves_needing_no_search(CONNECT4, states, True).tolist() == [3, -1]
    assert moves_needing_no_search(CONNECT4, states, False).tolist() == [-1, -1]
    assert moves_needing_no_search(DoubleNim(), np.array([[1, 0]]), False).tolist() == [0]


def fingerprint(offset):
    def predict(observations):
        code = observations.reshape(len(observations), -1) @ np.arange(8 * 42) ** 2 % 1009 + offset
        return np.float32(code[:, None] + np.arange(7)), np.float32(-code[:, None] - np.arange(2))

    return as_network(CONNECT4, predict)


def test_the_cache_merges_equal_leaves_and_forgets_old_weights():
    cache = EvaluationCache(CONNECT4, fingerprint(0), 1)
    states = np.stack([CONNECT4.parse(text) for text in ("123", "321", "4", "123")])
    before = cache(states)[0]
    cache(states)
    assert (cache.requests, cache.predictions) == (8, 2)
    cache.use(fingerprint(1))
    assert (cache(states)[0] == before + 1).all()


@pytest.mark.parametrize("megabytes", [0, 0.001, 1])
def test_a_cache_of_any_size_gives_the_networks_answers(megabytes):
    cache = EvaluationCache(CONNECT4, fingerprint(0), megabytes)
    for seed in (0, 1, 0, 1):
        states = random_states(CONNECT4, 200, seed)
        expected = fingerprint(0)(CONNECT4.observe(states))
        assert all(map(np.array_equal, cache(states), expected))
        lists = legal_lists(CONNECT4, states)
        assert np.array_equal(cache(states, lists)[0], listed(expected[0], lists))


def test_the_cache_tells_apart_positions_that_look_alike_but_have_other_moves():
    cache, states = EvaluationCache(CONNECT4, fingerprint(0), 1), CONNECT4.reset(1, 4, None)
    lists = MoveLists(np.int32([[1, 2], [2, 1], [1, 2], [1, 2]]), np.int32([2, 2, 1, 0]))
    for _ in range(2):
        logits = cache(states, lists)[0]
        assert np.array_equal(logits, listed(fingerprint(0)(CONNECT4.observe(states))[0], lists))
    assert (cache.requests, cache.predictions) == (6, 3)


def test_puct_mixes_dirichlet_noise_into_the_roots_priors():
    search = make_search(CONNECT4, "puct", noise_share=1.0, noise_concentration=3.5)
    search.run(CONNECT4.reset(1, 4000, None), 0, np.random.default_rng(0))
    priors = search.trees.forest.edges["prior"][:, :7]
    expected = np.random.default_rng(0).dirichlet([0.5] * 7, 4000)
    np.testing.assert_allclose(priors.sum(axis=1), 1, atol=1e-5)
    shares = [0.1, 0.3, 0.5, 0.7, 0.9, 0.99]
    np.testing.assert_allclose(np.quantile(priors, shares), np.quantile(expected, shares), rtol=0.1)


@every_kind
def test_a_barred_move_is_left_out_even_if_it_is_forced(kind):
    search, state = make_search(CONNECT4, kind, follow_forced=True), CONNECT4.parse("112233")[None]
    found = search.run(state, 50, barred=np.arange(7) == 3)
    assert set(found.policy_moves[0]) == {0, 1, 2, 4, 5, 6, -1}


@every_kind
def test_a_search_halts_when_it_is_told_to(kind):
    search, answers = make_search(CONNECT4, kind), iter([False] * 5 + [True])
    search.run(CONNECT4.parse("4")[None], 100, must_halt=answers.__next__)
    assert search.unspent == 95
