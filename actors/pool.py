"""A run's earlier weights and their ratings, against which its newest weights are rated."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zerodojo.actors.intervals import Sample
from zerodojo.actors.ratings import Pairing, Ratings, rating_figures
from zerodojo.base.errors import InputError

FORMAT = 1


@dataclass(frozen=True)
class Pool:
    """Its members are known by their steps. The first weights come first, at a rating of 0."""

    steps: list[int]
    seconds: list[float]
    ratings: Ratings

    @classmethod
    def from_bytes(cls, data: bytes | None) -> "Pool":
        if data is None:
            return cls([0], [0.0], Ratings(np.zeros(1), np.full((1, 1), 1e-3)))
        facts = json.loads(data)
        if facts["format"] > FORMAT:
            raise InputError(f"pool format {facts['format']} needs a newer zerodojo")
        ratings = Ratings(np.array(facts["elo"], float), np.array(facts["covariance"], float))
        return cls(facts["steps"], facts["seconds"], ratings.of(range(len(facts["steps"]))))

    def to_bytes(self) -> bytes:
        facts = {"format": FORMAT, "steps": self.steps, "seconds": self.seconds}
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
