import math

import numpy as np
import pytest

from benchmarks.sprt import KINDS, pair_chances, simulate
from zerodojo.actors.arena.sprt import BOUND, Sprt


def after(scores, identities=None, **options):
    test = Sprt(0, 20, **options)
    test.add(identities or range(len(scores)), scores)
    return test


@pytest.mark.parametrize("in_turn", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_error_has_a_rate_of_about_five_percent_at_most(kind, in_turn):
    test = Sprt(0, 100)
    for is_h1, mean in enumerate(test.means):
        accepted = simulate(test, pair_chances(mean, *KINDS[kind]), 600, is_h1, in_turn)[0]
        assert (accepted != is_h1).mean() < 0.07


def test_one_sided_results_have_their_exact_likelihoods():
    high = Sprt(0, 20).means[1]
    assert after([1] * 20).llr == pytest.approx(10 * math.log(2 * high))
    assert after([0] * 20).llr == pytest.approx(10 * math.log(2 - 2 * high))
    assert after([1, 0] * 10).llr == pytest.approx(10 * math.log(2 - 2 * high))
    assert [after([1] * games).verdict for games in (2, 104, 106)] == [None, None, "H1"]


def test_a_long_match_agrees_with_the_normal_approximation():
    counts, scores, test = np.array([300, 2000, 5000, 2300, 400]), np.arange(5) / 4, Sprt(0, 5)
    mean = np.average(scores, weights=counts)
    variance, (low, high) = np.average((scores - mean) ** 2, weights=counts), test.means
    expected = counts.sum() * (high - low) * (2 * mean - low - high) / (2 * variance)
    assert test.ratio(counts) == pytest.approx(expected, rel=0.01)
    assert expected > BOUND


def test_repeated_pairs_and_half_a_pair_are_no_evidence():
    assert after([1] * 1001, [0, 1] * 500 + [2]).counts.tolist() == [0, 0, 0, 0, 1]


def test_with_three_seats_a_third_of_the_wins_is_even():
    assert after([1, 0, 0] * 200, seats=3).verdict == "H0"
    assert after([1, 1, 0] * 200, seats=3).verdict == "H1"
