"""Games that pay points of any size, and how a network's -1 to 1 stands for those.

The scale is linear near zero and logarithmic far from it, so a score may grow a hundredfold in
training and still be told from its neighbours.
"""

import math

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.play.moves import random_steps
from zerodojo.games.powers import Goal

STEEPNESS = 6.0
REACH = math.sinh(STEEPNESS)
"""A network's 1 stands for about 200 times the typical points."""
TOLERANCE, _TRIAL_GAMES = 1e-4, 128
_FOUND = "_zerodojo_typical_points"


class Returns:
    """Adds up the rewards of some games."""

    def __init__(self, count: int, players: int) -> None:
        self._totals, self._lowest, self._highest = np.zeros((3, count, players))

    def add(self, rows: Array, rewards: Array) -> None:
        self._totals[rows] += rewards
        np.minimum(self._lowest, self._totals, out=self._lowest)
        np.maximum(self._highest, self._totals, out=self._highest)

    def largest(self) -> Array:
        """[N, players]: the size of the largest return from any position of each game."""
        return np.maximum(self._totals - self._lowest, self._highest - self._totals)


def typical_points(game: Game) -> float:
    """0 for a game whose returns lie in -1..1. Where the game does not say, random play does."""
    if game.typical_points is not None:
        return float(game.typical_points)
    if _FOUND not in vars(game):
        vars(game)[_FOUND] = _from_random_play(game)
    return float(vars(game)[_FOUND])


def most_points(game: Game) -> float:
    """The largest return that a network can predict."""
    return typical_points(game) * REACH or 1 + TOLERANCE


def in_points(game: Game, values: Array) -> Array:
    """What a network's values stand for."""
    unit = typical_points(game)
    return np.float32(unit) * np.sinh(np.float32(STEEPNESS) * values) if unit else values


def can_be_solved(game: Game) -> bool:
    return isinstance(game, Goal) or not typical_points(game)


def are_solved(game: Game, finals: Array, returns: Array) -> Array:
    """Bool [N], for the last states of a one-player game and their returns [N]."""
    return game.solved(finals) if isinstance(game, Goal) else returns > 0


def _from_random_play(game: Game) -> float:
    """A power of two, so that a small change to the rules seldom changes what a model means."""
    rng, returns = np.random.default_rng(0), Returns(_TRIAL_GAMES, game.players)
    for step in random_steps(game, first_turns(game, game.levels, _TRIAL_GAMES, rng), rng):
        returns.add(*step)
    if (largest := returns.largest()).max() <= 1 + TOLERANCE:
        return 0.0
    return float(2 ** np.ceil(np.log2(np.sqrt(np.square(largest).mean()))))
