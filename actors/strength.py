"""Measures a network: solve rates for a puzzle, scores against opponents for a game."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from statistics import fmean
from typing import Any

import numpy as np

from zerodojo.actors.intervals import Outcome, Sample
from zerodojo.actors.match import (
    PlayedGame,
    elo_of,
    outcomes_of,
    play_games,
    points_figures,
    points_in,
    result_of,
)
from zerodojo.actors.openings import random_openings
from zerodojo.actors.pace import OutOfTime, Pace
from zerodojo.actors.players import Player, network_player
from zerodojo.actors.solving import play_alone
from zerodojo.games.game import Array, Game
from zerodojo.games.points import can_be_solved, typical_points
from zerodojo.games.powers import Chance
from zerodojo.learner.nets.backend import Backend

Strength = dict[str, dict[str, Any]]
"""Figures by level (`level_1`) or by opponent (`vs_random`). Each has `score` and `interval`, or
`points` and `points_interval`, or both."""

_GAMES_OF_A_SWEEP = 100
_EVALUATION_STREAM = 2**31
"""Keeps the test puzzles and openings apart from those of any actor with the same seed."""


def needs_search(game: Game) -> bool:
    """A puzzle is a test of the network alone. Any other game is measured as it would be played."""
    return game.players > 1 or isinstance(game, Chance) or bool(typical_points(game))


def solve_rates(
    game: Game, predict: Backend, count: int, simulations: int, seed: int, pace: Pace | None = None
) -> Strength:
    """The share solved, with no propagation, of `count` puzzles a level that `seed` fixes."""
    pace = pace or Pace()
    player = pace.watching(network_player(game, predict, simulations, follow_forced=False))
    strength = {}
    for level in range(1, game.levels + 1):
        pace.begin(f"at level {level}")
        rng = np.random.default_rng([seed, _EVALUATION_STREAM, level])
        starts = game.reset(level, count, rng)
        ends = play_alone(game, starts, player, False, rng=rng)
        figures: dict[str, Any] = {}
        if can_be_solved(game):
            solved = _sample_of(game, starts, ends.solved)
            figures = {"score": solved.mean, "interval": solved.score_interval()}
        if typical := typical_points(game):
            points = _sample_of(game, starts, ends.returns)
            # With one start and no dice, there is no other game for this one to differ from.
            is_exact = count > 1 and points.distinct == 1
            interval = [points.mean] * 2 if is_exact else points.points_interval(typical)
            figures |= points_figures(points.mean, interval)
        strength[f"level_{level}"] = figures | {"puzzles": count}
    return strength


def _sample_of(game: Game, starts: Array, values: Array) -> Sample:
    """Without dice, a start that comes again gives the same game again."""
    return Sample.of(
        Outcome(row, row if isinstance(game, Chance) else start.tobytes(), float(values[row]))
        for row, start in enumerate(starts)
    )


def match_scores(
    game: Game,
    player: Player,
    opponents: Mapping[str, Player],
    games: int,
    seed: int,
    level: int,
    pace: Pace | None = None,
    samples: dict[str, Sample] | None = None,
) -> Strength:
    """Where `pace` has a limit, a score may be of fewer games, or be missing.

    `samples` is given the scores against each opponent, for a rating.
    """
    pace, strength = pace or Pace(), {}
    rng = np.random.default_rng([seed, _EVALUATION_STREAM])
    openings = random_openings(game, -(-games // game.players), rng, level)
    for index, (name, opponent) in enumerate(opponents.items()):
        # A slow opponent leaves some of the time to each of those after it.
        pace.begin(f"against {name}", 1 - (len(opponents) - 1 - index) / (2 * len(opponents)))
        sides = pace.watching(player), pace.watching(opponent)
        played: list[PlayedGame] = []
        # Batches count whole or not at all, as the games that end first are no fair sample.
        with suppress(OutOfTime):
            for count in pace.batches(games, game.players):
                played += play_games(game, *sides, count, openings[len(played) // game.players :])
        if len(played) < games:
            pace.shortfalls.append(f"{len(played):,} of {games:,} games against {name}")
        if played:
            strength[f"vs_{name}"] = _figures_of(game, played) | points_in(game, played)
            if samples is not None:
                samples[name] = Sample.of(outcomes_of(played))
    return strength


def overall(strength: Strength) -> float | None:
    """One figure for an evaluation: the mean over its fixed tests, of points for a lone player."""
    tests = {name: one for name, one in strength.items() if name != "vs_previous"}
    figures = [
        one["score"] if name.startswith("vs_") or "points" not in one else one["points"]
        for name, one in tests.items()
    ]
    return round(fmean(figures), 6) if figures else None


def _figures_of(game: Game, played: list[PlayedGame]) -> dict[str, Any]:
    """A run's evaluations differ in their games, and a clean sweep must rate the same in all."""
    result = result_of(played)
    scores = result.score, *result.interval
    elo, *ends = (elo_of(one, _GAMES_OF_A_SWEEP, game.players) for one in scores)
    return asdict(result) | {"elo": elo, "elo_interval": ends}
