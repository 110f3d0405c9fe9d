"""Measures a network: solve rates for a puzzle, scores against opponents for a game."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from zerodojo.actors.match import play_match, wilson_interval
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.search.cache import Predict
from zerodojo.actors.solving import play_puzzles
from zerodojo.games.game import Game

Strength = dict[str, dict[str, Any]]
"""Figures by level (`level_1`) or by opponent (`vs_random`). Each has `score` and `interval`."""

_EVALUATION_STREAM = 2**31
"""Keeps the test puzzles and openings apart from those of any actor with the same seed."""


def solve_rates(game: Game, predict: Predict, count: int, simulations: int, seed: int) -> Strength:
    """The share solved, with no propagation, of `count` puzzles a level that `seed` fixes."""
    player = network_player(game, predict, simulations, follow_forced=False)
    strength = {}
    for level in range(1, game.levels + 1):
        puzzles = game.reset(level, count, np.random.default_rng([seed, _EVALUATION_STREAM, level]))
        rate = float(play_puzzles(game, puzzles, player, follow_forced=False)[1].mean())
        interval = wilson_interval(rate, count)
        strength[f"level_{level}"] = {"score": rate, "interval": interval, "puzzles": count}
    return strength


def match_scores(
    game: Game, player: Player, opponents: Mapping[str, Player], games: int, seed: int, level: int
) -> Strength:
    strength = {}
    for name, opponent in opponents.items():
        rng = np.random.default_rng([seed, _EVALUATION_STREAM])
        strength[f"vs_{name}"] = asdict(play_match(game, player, opponent, games, rng, level))
    return strength
