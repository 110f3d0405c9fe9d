"""Seeded simulations: an interval must hold the truth about 19 times in 20."""

import numpy as np
import pytest

from zerodojo.actors.arena.intervals import Outcome, Sample, wilson_interval

TRIALS = 400


def rounds_of(values, identities=None):
    """`values` is [rounds, seats]. Rounds with the same identity are repeats."""
    identities = range(len(values)) if identities is None else identities
    return Sample.of(
        Outcome(number, (identity, seat), value)
        for number, (identity, row) in enumerate(zip(identities, values, strict=True))
        for seat, value in enumerate(row)
    )


def independent(rng, rate, rounds):
    return rounds_of(rng.random((rounds, 2)) < rate)


def alike_in_both_seats(rng, rate, rounds):
    return rounds_of((rng.random((rounds, 1)) < rate).repeat(2, axis=1))


def mostly_decided_by_the_opening(rng, rate, rounds):
    return rounds_of(
        np.where(rng.random((rounds, 1)) < 0.8, [1, 0], rng.random((rounds, 2)) < rate)
    )


def repeated_unevenly(rng, rate, rounds):
    picks = rng.geometric(0.15, rounds)
    return rounds_of((rng.random((picks.max() + 1, 2)) < rate)[picks], picks)


@pytest.mark.parametrize(("rate", "rounds"), [(0.5, 50), (0.9, 50), (0.7, 8)])
@pytest.mark.parametrize(
    "play", [independent, alike_in_both_seats, mostly_decided_by_the_opening, repeated_unevenly]
)
def test_a_scores_interval_holds_the_true_score(play, rate, rounds):
    rng = np.random.default_rng(0)
    truth = 0.4 + 0.2 * rate if play is mostly_decided_by_the_opening else rate
    low, high = np.transpose([play(rng, rate, rounds).score_interval() for _ in range(TRIALS)])
    assert np.mean((low <= truth) & (truth <= high)) > 0.92


@pytest.mark.parametrize(("openings", "rounds"), [(50, 50), (5, 50), (3, 3)])
def test_an_interval_of_points_holds_the_true_mean(openings, rounds):
    rng, held, picks = np.random.default_rng(0), [], np.arange(rounds) % openings
    for _ in range(TRIALS):
        points = rng.normal(20, 5, (openings, 1)) + rng.normal(0, 2, (openings, 2))
        low, high = rounds_of(points[picks], picks).points_interval(32)
        held.append(low <= 20 <= high)
    assert 0.92 < np.mean(held) < 0.995


def test_independent_games_get_about_the_textbook_width_and_even_pairs_less():
    rng, textbook = np.random.default_rng(0), np.ptp(wilson_interval(0.5, 1_000))
    assert np.ptp(independent(rng, 0.5, 500).score_interval()) == pytest.approx(textbook, rel=0.1)
    assert np.ptp(rounds_of([[1, 0]] * 500).score_interval()) < textbook / 5


def test_repeats_add_no_evidence():
    once, often = rounds_of([[1, 1]]), rounds_of([[1, 1]] * 100, [0] * 100)
    assert often.score_interval() == once.score_interval() == wilson_interval(1, 1)


def test_wilsons_interval_has_its_textbook_values():
    assert wilson_interval(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson_interval(1.0, 10) == pytest.approx((0.7225, 1.0), abs=1e-4)
