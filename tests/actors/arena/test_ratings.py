from itertools import combinations

import numpy as np
import pytest

from zerodojo.actors.arena.intervals import Outcome, Sample
from zerodojo.actors.arena.ratings import Pairing, Pool, Ratings


def pairing(first, second, wins, seats=1):
    outcomes = (Outcome(number // seats, number, won) for number, won in enumerate(wins))
    return Pairing(first, second, Sample.of(outcomes))


def played(elo, first, second, games, rng, seats=2):
    chance = 1 / (1 + (seats - 1) * 10 ** ((elo[second] - elo[first]) / 400))
    return pairing(first, second, rng.random(games) < chance, seats)


def test_two_players_differ_by_the_textbook_elo():
    gap, margin = Ratings.unknown(2).given([pairing(0, 1, [0, 1, 1, 1] * 2_500)]).lead([0], [1])
    assert (gap, margin) == pytest.approx((190.8, 7.9), abs=0.1)


@pytest.mark.parametrize("seats", [2, 4])
def test_the_intervals_hold_the_true_ratings_nineteen_times_in_twenty(seats):
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        elo = rng.normal(0, 200, 5)
        results = [played(elo, *pair, 60, rng, seats) for pair in combinations(range(5), 2)]
        ratings = Ratings.unknown(5).given(results, seats)
        for player in range(5):
            found, margin = ratings.lead([player], range(5))
            held.append(abs(found - elo[player] + elo.mean()) <= margin)
    assert 0.92 < np.mean(held) < 0.99


def test_they_hold_when_each_opening_suits_some_players_against_all_the_others():
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        skill = rng.normal(size=(6, 40)).repeat(2, axis=1)
        results = [pairing(a, b, skill[a] > skill[b], 2) for a, b in combinations(range(6), 2)]
        ratings = Ratings.unknown(6).given(results)
        held += [np.less_equal(*np.abs(ratings.lead([one], range(6)))) for one in range(6)]
    assert 0.92 < np.mean(held) < 0.98


def test_a_clean_sweep_is_finite_and_a_long_one_is_no_noise():
    for games, is_clear in ((2, False), (20, True)):
        gap, margin = Ratings.unknown(2).given([pairing(0, 1, [1] * games, 2)]).lead([0], [1])
        assert (0 < gap < 1_000, gap > margin) == (True, is_clear)


def rated(true_elo, rng, size=6):
    pool, found = Pool.from_bytes(None), []
    for step in range(1, len(true_elo)):
        scores = {one: played(true_elo, step, one, 40, rng).scores for one in pool.opponents(rng)}
        pool, figures = pool.joined_by(step, 60.0 * step, scores, 2)
        pool = Pool.from_bytes(pool.thinned(size).to_bytes())
        found.append(figures["elo"])
    return pool, np.array(found)


def test_the_pools_rating_follows_a_run_far_past_its_first_weights_and_then_stays():
    true_elo = np.minimum(100 * np.arange(200), 2_000)
    pool, found = rated(true_elo, np.random.default_rng(1))
    assert found[19] == pytest.approx(2_000, abs=350)
    assert abs(found[150:].mean() - found[30:80].mean()) < 100
    assert (len(pool.steps), pool.steps[0], pool.steps[-1]) == (6, 0, 199)
    assert np.diff(pool.steps).max() < 80


def test_a_rollback_takes_its_members_out_of_the_pool():
    pool, _ = rated(np.zeros(5), np.random.default_rng(0))
    assert (pool.before(3).steps, pool.before(0).steps) == ([0, 1, 2], [0])
