"""A sequential test of whether A is ELO0 or ELO1 stronger than B, with both error rates at 5%.

It is the generalised SPRT of fishtest. The games of one opening are one observation, which for two
players has five values, and each hypothesis gets the likeliest distribution that has its mean.
"""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from zerodojo.games.game import Array

BOUND = math.log(0.95 / 0.05)
_BISECTIONS, _LEAST_BATCH, _MOST_BATCH = 32, 8, 128


class Sprt:
    def __init__(self, elo0: float, elo1: float, seats: int = 2) -> None:
        self._seats, self._seen = seats, set[Hashable]()
        self.means = [1 / (1 + (seats - 1) * 10 ** (-elo / 400)) for elo in (elo0, elo1)]
        self.counts, self.llr = np.zeros(2 * seats + 1, np.int64), 0.0
        """The rounds by A's half points in them, and the log-likelihood ratio of H1 to H0."""

    @property
    def verdict(self) -> str | None:
        return "H1" if self.llr >= BOUND else "H0" if self.llr <= -BOUND else None

    def add(self, identities: Sequence[Hashable], scores: Sequence[float]) -> None:
        """Games in rounds. Part of a round, or one that only repeats games, does not count."""
        for end in range(self._seats, len(scores) + 1, self._seats):
            games = slice(end - self._seats, end)
            if not self._seen.issuperset(identities[games]):
                self._seen.update(identities[games])
                self.counts[round(2 * sum(scores[games]))] += 1
        self.llr = float(self.ratio(self.counts))

    def ratio(self, counts: Array) -> Array:
        """The log-likelihood ratio of each row of such counts."""
        return _misfit(counts, self.means[0]) - _misfit(counts, self.means[1])


def batch_after(rounds: int) -> int:
    """The rounds to play together next. Large batches are faster, but overshoot the decision."""
    return min(max(_LEAST_BATCH, rounds // 8), _MOST_BATCH)


def _misfit(counts: Array, mean: float) -> Array:
    """The log-likelihood that the counts lose if their distribution must have this mean.

    That distribution is the counts over `1 + tilt * gaps`. At either end of the tilt's range it
    also gives weight to a score that was never seen, so a clean sweep is weighed exactly.
    """
    gaps = np.linspace(0, 1, counts.shape[-1]) - mean
    low, high = (np.full((*counts.shape[:-1], 1), -1 / gap) for gap in (gaps[-1], gaps[0]))
    for _ in range(_BISECTIONS):
        tilt = (low + high) / 2
        rises = (counts * gaps / (1 + tilt * gaps)).sum(axis=-1, keepdims=True) > 0
        low, high = np.where(rises, tilt, low), np.where(rises, high, tilt)
    return (counts * np.log1p(tilt * gaps)).sum(axis=-1)
