"""Measures a network: solve rates for a puzzle, scores against opponents for a game."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.arena.deadline import Deadline, OutOfTime
from zerodojo.actors.arena.intervals import Outcome, Sample, elo_of
from zerodojo.actors.arena.match import Match, PlayedGame, points_in, result_of, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.play.players import Player, network_player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.games.game import Array, Game, Transition
from zerodojo.games.play.chance import as_transition, resolve_chance
from zerodojo.games.play.moves import play_forced
from zerodojo.games.play.points import are_solved, can_be_solved, typical_points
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


class Ends(NamedTuple):
    states: Array
    solved: Array
    evaluations: Array
    """The network evaluations that each game took."""
    returns: Array


def play_alone(
    game: Game,
    states: Array,
    player: Player | None,
    follow_forced: bool,
    note: Callable[[Array, SearchResult], None] = lambda rows, decided: None,
    rng: np.random.Generator | None = None,
) -> Ends:
    """Plays one-player games to their end, with no undo.

    `follow_forced` plays forced moves without asking the player; with no player, only those.
    `note` is given the player's decisions with their rows, and `rng` throws the dice.
    """
    states, dice = states.copy(), rng or np.random.default_rng(0)
    returns, evaluations = np.zeros(len(states)), np.zeros(len(states), np.int64)
    rows = np.arange(len(states))

    def advance(transition: Transition) -> Array:
        states[rows], rewards, done = resolve_chance(game, transition, dice)
        returns[rows] += rewards[:, 0]
        return rows[~done]

    rows = advance(as_transition(game, states))
    for _ in range(game.max_steps):
        if follow_forced and len(rows):
            rows = advance(play_forced(game, states[rows]))
        if player is None or not len(rows):
            break
        note(rows, decided := player.decisions(game, states[rows], dice))
        evaluations[rows] += decided.evaluations
        rows = advance(game.step(decided.states, decided.moves))
    solved = are_solved(game, states, returns)
    solved[rows] = False
    return Ends(states, solved, evaluations, returns)


def solve_rates(
    game: Game,
    network: Backend,
    count: int,
    simulations: int,
    seed: int,
    deadline: Deadline | None = None,
) -> Strength:
    """The share solved, with no propagation, of `count` puzzles a level that `seed` fixes."""
    clock, strength = deadline or Deadline(), {}
    player = network_player(game, network, simulations, follow_forced=False)
    for level in range(1, game.levels + 1):
        clock.begin(f"at level {level}")
        rng = np.random.default_rng([seed, _EVALUATION_STREAM, level])
        starts = game.reset(level, count, rng)
        ends = play_alone(
            game, starts, player, False, lambda at, _: clock.before_moves(len(at)), rng
        )
        # Without dice, a start that comes again gives the same game again.
        identities = range(count) if isinstance(game, Chance) else [one.tobytes() for one in starts]
        solved, points = (
            Sample.of(map(Outcome, range(count), identities, values))
            for values in (ends.solved, ends.returns)
        )
        figures: dict[str, Any] = {}
        if can_be_solved(game):
            figures = {"score": solved.mean, "interval": solved.score_interval()}
        if typical := typical_points(game):
            # With one start and no dice, there is no other game for this one to differ from.
            figures |= points.points_figures(typical, count > 1 and points.distinct == 1)
        strength[f"level_{level}"] = figures | {"puzzles": count}
    return strength


def play_against(
    game: Game,
    player: Player,
    opponents: Mapping[str, Player],
    games: int,
    seed: int,
    level: int,
    deadline: Deadline,
) -> dict[str, list[PlayedGame]]:
    """The games against each opponent, which are fewer if the deadline comes first."""
    rng, results = np.random.default_rng([seed, _EVALUATION_STREAM]), {}
    openings = random_openings(game, -(-games // game.players), rng, level)
    for index, (name, opponent) in enumerate(opponents.items()):
        # A slow opponent leaves some of the time to each of those after it.
        deadline.begin(f"against {name}", 1 - (len(opponents) - 1 - index) / (2 * len(opponents)))
        rngs = [np.random.default_rng(seed)] * 2
        match = Match(game, (player, opponent), rngs, before_moves=deadline.before_moves)
        planned, played = scheduled(game, openings, games), list[PlayedGame]()
        # Batches count whole or not at all, as the games that end first are no fair sample.
        with suppress(OutOfTime):
            for count in deadline.batches(games, game.players):
                played += match.play(planned[len(played) :][:count])
        results[name] = played
    return results


def strength_of(game: Game, results: Mapping[str, list[PlayedGame]]) -> Strength:
    strength = {}
    for name, played in results.items():
        if played:
            result = result_of(played)
            # A clean sweep must rate the same in all of a run's evaluations, whatever their games.
            scores = result.score, *result.interval
            elo, *ends = (elo_of(one, _GAMES_OF_A_SWEEP, game.players) for one in scores)
            result = replace(result, elo=elo, elo_interval=ends)
            strength[f"vs_{name}"] = asdict(result) | points_in(game, played)
            del strength[f"vs_{name}"]["sprt"]
    return strength


def overall(strength: Strength) -> float | None:
    """One figure for an evaluation: the mean over its fixed tests, of points for a lone player."""
    tests = {name: one for name, one in strength.items() if name != "vs_previous"}
    figures = [
        one["score"] if name.startswith("vs_") or "points" not in one else one["points"]
        for name, one in tests.items()
    ]
    return round(fmean(figures), 6) if figures else None
