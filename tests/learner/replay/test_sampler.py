import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zerodojo.learner.replay.limiter import RateLimiter
from zerodojo.learner.replay.sampler import PrioritizedSampler
from zerodojo.learner.replay.sum_tree import SumTree
from zerodojo.learner.settings import ReplaySettings

DTYPE = np.dtype([("number", "i8")])


def numbered(start, count):
    return np.arange(start, start + count).view(DTYPE)


def filled(priorities, alpha=0.6):
    sampler = PrioritizedSampler(DTYPE, len(priorities) + 3, alpha)
    sampler.add(numbered(0, len(priorities)))
    sampler.update(np.arange(len(priorities)), np.array(priorities))
    return sampler


def frequencies(sampler):
    rng = np.random.default_rng(0)
    drawn = np.concatenate([sampler.sample(50, 1, rng)[1] for _ in range(2000)])
    return np.bincount(drawn) / len(drawn)


@pytest.mark.parametrize("alpha", [0.0, 0.6, 1.0])
def test_sampling_frequencies_match_the_priorities(alpha):
    priorities = np.random.default_rng(0).uniform(0.05, 10, 100)
    expected = priorities**alpha / (priorities**alpha).sum()
    np.testing.assert_allclose(frequencies(filled(priorities, alpha)), expected, atol=1e-3)


def test_full_importance_weights_undo_the_priorities():
    sampler = filled([0.1, 1, 10, 5])
    _, numbers, importance = sampler.sample(20_000, 1.0, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(numbers, importance) / 20_000, 0.25, atol=0.01)
    assert (sampler.sample(10, 0.0, np.random.default_rng(0))[2] == 1).all()


@pytest.mark.parametrize("bad", [0.0, np.nan, np.inf, -1.0])
@pytest.mark.parametrize("other", [1.0, 0.0, np.nan])
def test_a_priority_of_zero_or_nan_hides_nothing(bad, other):
    sampler = filled([bad, other, bad, other])
    sampler.add(numbered(4, 1))
    assert (frequencies(sampler) > 0).sum() == 5
    assert np.isfinite(sampler.sample(64, 1.0, np.random.default_rng(0))[2]).all()


@given(st.integers(1, 70), st.lists(st.tuples(st.integers(1, 90), st.integers(0, 30)), min_size=1))
def test_only_the_positions_held_are_drawn(capacity, changes):
    sampler, rng = PrioritizedSampler(DTYPE, capacity, 0.6), np.random.default_rng(0)
    for added, dropped in changes:
        sampler.add(numbered(sampler.end, added))
        sampler.drop_before(min(sampler.first + dropped, sampler.end - 1))
        sampler.update(np.arange(sampler.end), rng.random(sampler.end))
        positions, numbers, _ = sampler.sample(64, 0.5, rng)
        assert len(sampler) <= capacity
        assert (positions["number"] == numbers).all()
        assert sampler.first <= numbers.min() <= numbers.max() < sampler.end


def test_the_sum_tree_does_not_drift():
    tree, rng = SumTree(1000), np.random.default_rng(0)
    for _ in range(100):
        tree.set(np.arange(1000), rng.random(1000) * 1e9)
    tree.set(np.arange(1000), 1e-9 * (np.arange(1000) == 617))
    assert tree.total == 1e-9
    assert set(tree.sample(100, rng)) == {617}


@pytest.mark.parametrize(("learner_speed", "ratio"), [(1, 2), (50, 5), (1000, 8)])
def test_the_limiter_holds_only_the_side_that_leaves_the_band(learner_speed, ratio):
    limiter = RateLimiter(ReplaySettings(samples_per_position=4, tolerance=2, min_window=100), 1)
    positions = samples = 0
    for _ in range(20_000):
        assert not (limiter.holds_actors and limiter.holds_learner())
        if not limiter.holds_actors:
            limiter.added(10)
            positions += 10
        if not limiter.holds_learner():
            limiter.sampled(learner_speed)
            samples += learner_speed
    assert samples / positions == pytest.approx(ratio, rel=0.02)


@pytest.mark.parametrize("cores", [1, 2, 8, 64])
@pytest.mark.parametrize("steps_a_core", [0.1, 1, 10])
def test_cores_move_until_the_target_is_met_and_none_ever_idles(cores, steps_a_core):
    """In a tick, an actor plays what one step needs. Cores move only every 25 ticks."""
    settings = ReplaySettings(samples_per_position=4, min_window=1000)
    limiter, played, trained, resting = RateLimiter(settings, 40, most_cores=cores), 0, 0, 0
    for tick in range(40_000):
        if not tick % 25 or limiter.holds_learner():
            resting = limiter.cores
        assert resting == cores or not limiter.holds_actors or limiter.cores == cores
        limiter.added(10 * (cores - resting))
        played += 10 * (cores - resting)
        if not limiter.holds_learner():
            limiter.sampled(samples := int(40 * steps_a_core * max(1, resting)))
            trained += samples
    assert trained / played == pytest.approx(4, rel=0.05)
