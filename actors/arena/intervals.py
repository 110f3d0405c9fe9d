"""95% intervals that rest only on what is independent.

The games of one opening share its bias and its dice, so together they are one observation, a round.
A game that repeats an earlier one adds weight to that one's round, and no evidence.
"""

import math
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from zerodojo.games.game import Array

Z_95 = 1.959964
_T_95 = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 6: 2.45, 10: 2.23, 30: 2.04, 100: 1.98, 1_000: Z_95}
DOUBT = 0.5
"""Added to the rounds' sum of squares, as a few rounds may be alike by chance."""


class Outcome(NamedTuple):
    """Of one game."""

    round: int
    identity: Hashable
    """Equal for a game and its repeats."""
    value: float


@dataclass(frozen=True)
class Sample:
    mean: float
    games: int
    distinct: int
    rounds: float
    """How many rounds of equal weight would tell as much: Kish's effective size."""
    residuals: Array
    """By a round's number, how far it is from the mean, times its weight. Weights average 1."""
    variance_of_a_game: float

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> "Sample":
        firsts: dict[Hashable, int] = {}
        ordered = sorted(outcomes, key=lambda one: one.round)
        rounds = [firsts.setdefault(one.identity, one.round) for one in ordered]
        values = np.array([one.value for one in ordered], float)
        mean, games = float(values.mean()), len(values)
        size = games**2 / float(np.square(np.bincount(rounds)).sum())
        residuals = np.bincount(rounds, values - mean) * size / games
        return cls(mean, games, len(firsts), size, residuals, float(values.var()))

    @property
    def squares(self) -> float:
        return float(self.residuals @ self.residuals)

    @property
    def dispersion(self) -> float:
        """For scores: the rounds' variance, as a share of that of rounds won or lost outright."""
        return (self.squares + DOUBT) / (self.rounds * self.mean * (1 - self.mean) + DOUBT)

    def score_interval(self) -> tuple[float, float]:
        return wilson_interval(self.mean, self.rounds / self.dispersion)

    def points_interval(self, typical: float) -> tuple[float, float]:
        """One round more is supposed, which varies as a game does, or else by `typical`."""
        variance = (self.squares + (self.variance_of_a_game or typical**2)) / self.rounds
        half = student_95(self.rounds - 1) * math.sqrt(variance / self.rounds)
        return self.mean - half, self.mean + half

    def points_figures(self, typical: float, is_exact: bool = False) -> dict[str, Any]:
        low, high = (self.mean, self.mean) if is_exact else self.points_interval(typical)
        return {"points": round(self.mean, 3), "points_interval": (round(low, 3), round(high, 3))}


def wilson_interval(rate: float, count: float) -> tuple[float, float]:
    """Of a rate in `count` independent trials."""
    pull = Z_95**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


def student_95(freedom: float) -> float:
    """Student's t for these degrees of freedom."""
    return float(np.interp(freedom, [*_T_95], [*_T_95.values()]))


def elo_of(score: float, games: int, seats: int = 2) -> float:
    """The rating difference for a score against another player in all the other seats.

    A clean sweep counts as half a game short of one.
    """
    margin = 0.5 / (games + 1)
    score = min(max(score, margin), 1 - margin)
    return round(400 * math.log10((seats - 1) * score / (1 - score)), 1)
