"""Fits Elo ratings to results, by the Bradley-Terry model, and says how sure they are."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.arena.intervals import DOUBT, Z_95, Sample
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array

POOL_FORMAT = 1
_SLOPE = math.log(10) / 400
"""Log-odds for each point of Elo."""
_VAGUE = 3_000.0**2
_LONGEST_STEP, _MOST_STEPS = 200.0, 200


class Pairing(NamedTuple):
    """The scores of `first` against `second` in all the other seats.

    Rounds of one number share their opening with those of other pairings.
    """

    first: int
    second: int
    scores: Sample


@dataclass(frozen=True)
class Ratings:
    """What is known of some players' ratings, as a normal distribution."""

    means: Array
    covariance: Array

    @classmethod
    def unknown(cls, players: int) -> "Ratings":
        return cls(np.zeros(players), _VAGUE * np.eye(players))

    def with_newcomer(self, guess: float) -> "Ratings":
        covariance = np.pad(self.covariance, (0, 1))
        covariance[-1, -1] = _VAGUE
        return Ratings(np.append(self.means, guess), covariance)

    def of(self, players: Sequence[int]) -> "Ratings":
        """Without the others, but with all that their games have shown."""
        return Ratings(self.means[list(players)], self.covariance[np.ix_(players, players)])

    def given(self, results: Sequence[Pairing], seats: int = 2) -> "Ratings":
        """After these results. Each player also gets one even round, so no rating is infinite."""
        rows = ((*one[:2], one.scores.mean, one.scores.rounds) for one in results)
        first, second, scores, rounds = map(np.array, zip(*rows, strict=True))
        signs = np.eye(len(self.means))[first] - np.eye(len(self.means))[second]
        met = np.abs(signs).sum(axis=0)
        even = 1 / np.maximum(met[first], met[second])
        points, rounds = scores * rounds + even / seats, rounds + even
        prior, means = np.linalg.inv(self.covariance), self.means
        for _ in range(_MOST_STEPS):
            expected = 1 / (1 + (seats - 1) * np.exp(-_SLOPE * signs @ means))
            gradient = _SLOPE * (points - rounds * expected) @ signs - prior @ (means - self.means)
            information = _SLOPE**2 * rounds * expected * (1 - expected)
            precision = prior + signs.T * information @ signs
            step = np.linalg.solve(precision, gradient)
            means = means + step / max(1.0, np.abs(step).max() / _LONGEST_STEP)
            if np.abs(step).max() < 1e-3:
                break
        # The sandwich estimator, as the model takes every round for one win or loss, on its own.
        inverse = np.linalg.inv(precision)
        return Ratings(means, inverse @ (prior + _noise(results, signs, information)) @ inverse)

    def lead(self, players: Sequence[int], others: Sequence[int]) -> tuple[float, float]:
        """The mean rating of some players less that of others, and the 95% margin of that."""
        rows = np.eye(len(self.means))
        weights = rows[list(players)].mean(axis=0) - rows[list(others)].sum(0) / max(1, len(others))
        variance = max(0.0, weights @ self.covariance @ weights)
        return float(weights @ self.means), Z_95 * math.sqrt(variance)


def _noise(results: Sequence[Pairing], signs: Array, information: Array) -> Array:
    """The covariance of the gradient. What pairings do in the same opening is added up first."""
    by_round = np.zeros((signs.shape[1], max(len(one.scores.residuals) for one in results)))
    unseen = np.zeros(len(results))
    for index, (first, second, scores) in enumerate(results):
        scale = information[index] * scores.dispersion / (scores.squares + DOUBT)
        pulls, unseen[index] = math.sqrt(scale) * scores.residuals, scale * DOUBT
        by_round[first, : len(pulls)] += pulls
        by_round[second, : len(pulls)] -= pulls
    return by_round @ by_round.T + signs.T * unseen @ signs


def rating_figures(elo: float, margin: float) -> dict[str, float | list[float]]:
    return {"elo": round(elo, 1), "elo_interval": [round(elo - margin, 1), round(elo + margin, 1)]}


@dataclass(frozen=True)
class Pool:
    """A run's earlier weights, by their steps, against which its newest weights are rated.

    The first weights come first, at a rating of 0.
    """

    steps: list[int]
    seconds: list[float]
    ratings: Ratings

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Pool":
        if data is None:
            return cls([0], [0.0], Ratings(np.zeros(1), np.full((1, 1), 1e-3)))
        facts = json.loads(data)
        if facts["format"] > POOL_FORMAT:
            raise InputError(f"pool format {facts['format']} needs a newer zerodojo")
        ratings = Ratings(np.array(facts["elo"], float), np.array(facts["covariance"], float))
        return cls(facts["steps"], facts["seconds"], ratings.of(range(len(facts["steps"]))))

    def to_bytes(self) -> bytes:
        facts = {"format": POOL_FORMAT, "steps": self.steps, "seconds": self.seconds}
        elo, covariance = self.ratings.means.tolist(), self.ratings.covariance.tolist()
        return json.dumps(facts | {"elo": elo, "covariance": covariance}).encode()

    def before(self, steps: int) -> "Pool":
        """Without the members whose training a rollback has undone."""
        return self._of([index for index, one in enumerate(self.steps) if one < max(1, steps)])

    def opponents(self, rng: np.random.Generator) -> list[int]:
        """The latest, and one of the stronger half of the rest, so that errors do not add up."""
        earlier = np.argsort(-self.ratings.means[:-1])[: len(self.steps) // 2]
        return [self.steps[-1], *(self.steps[one] for one in rng.permutation(earlier)[:1])]

    def joined_by(
        self, steps: int, seconds: float, results: Mapping[int, Sample], seats: int
    ) -> tuple["Pool", dict[str, Any]]:
        """`results` has the newcomer's scores against some members. Gives its rating too.

        The interval is against those members. One against the first weights would mostly show how
        little their hopeless games tell.
        """
        new, met = len(self.steps), [self.steps.index(one) for one in results]
        pairings = [Pairing(new, index, results[self.steps[index]]) for index in met]
        ratings = self.ratings.with_newcomer(self.ratings.means[-1]).given(pairings, seats)
        figures = rating_figures(float(ratings.means[new]), ratings.lead([new], met)[1])
        return Pool([*self.steps, steps], [*self.seconds, seconds], ratings), figures

    def thinned(self, size: int) -> "Pool":
        """To at most `size` members, as evenly spread over the training time as can be."""
        return self._of(evenly_spread(self.seconds, size))

    def _of(self, kept: list[int]) -> "Pool":
        steps, seconds = [self.steps[one] for one in kept], [self.seconds[one] for one in kept]
        return Pool(steps, seconds, self.ratings.of(kept))


def evenly_spread(seconds: Sequence[float], most: int) -> list[int]:
    """The indices of the times to keep. The first and the last always stay."""
    kept = list(range(len(seconds)))
    while len(kept) > max(2, most):
        times = np.array(seconds)[kept]
        del kept[1 + int(np.argmin(times[2:] - times[:-2]))]
    return kept
