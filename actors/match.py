"""Matches between two players, and what their results say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from zerodojo.actors.players import Player
from zerodojo.games.game import Array, Game, random_opening

_Z_95 = 1.959964
_MOST_AT_ONCE = 4_096


@dataclass(frozen=True)
class MatchResult:
    """From the first player's side."""

    wins: int
    draws: int
    losses: int
    distinct_games: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / self.games

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.score, self.games)

    def elo(self, score: float) -> float:
        """The rating difference for a score. A clean sweep counts as half a game short of one."""
        margin = 0.5 / (self.games + 1)
        score = min(max(score, margin), 1 - margin)
        return 400 * math.log10(score / (1 - score))


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval of a rate. For a score it is a little wide, as draws lower the variance."""
    pull = _Z_95**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


class Forfeit(Exception):
    """Raised by a player that loses by `kind`: `time`, `foul` or `error`."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass
class PlayedGame:
    start: Array
    moves: list[int] = field(default_factory=list)
    lead: float = 0.0
    """The first player's return, less the best of the others'."""
    forfeit: Forfeit | None = None


def play_match(
    game: Game, first: Player, second: Player, games: int, rng: np.random.Generator, level: int
) -> MatchResult:
    openings = random_openings(game, -(-games // game.players), rng, level)
    return result_of(play_games(game, first, second, games, openings))


def play_games(
    game: Game,
    first: Player,
    second: Player,
    games: int,
    openings: Array,
    one_at_a_time: bool = False,
) -> list[PlayedGame]:
    """Each opening is played once with `first` in each seat; `second` takes the others.

    A player may forfeit only where the games are played `one_at_a_time`.
    """
    played = [PlayedGame(openings[number // game.players]) for number in range(games)]
    seats, size = np.arange(games) % game.players, 1 if one_at_a_time else _MOST_AT_ONCE
    for start in range(0, games, size):
        _play_out(game, (first, second), played[start : start + size], seats[start : start + size])
    return played


def _play_out(
    game: Game, players: tuple[Player, Player], played: list[PlayedGame], seats: Array
) -> None:
    states = np.stack([one.start for one in played])
    returns = np.zeros((len(played), game.players))
    rows, moves = np.arange(len(played)), np.zeros(len(played), np.int64)
    for _ in range(game.max_steps):
        seconds_turn = game.to_move(states[rows]) != seats[rows]
        for side, player in enumerate(players):
            if len(turn := rows[seconds_turn == side]):
                try:
                    choices = player.choose(states[turn])
                except Forfeit as forfeit:
                    (only,) = played
                    only.forfeit, only.lead = forfeit, 1 if side else -1
                    return
                states[turn], moves[turn] = choices.states, choices.moves
        for row in rows:
            played[row].moves.append(int(moves[row]))
        states[rows], rewards, done = game.step(states[rows], moves[rows])
        returns[rows] += rewards
        if not len(rows := rows[~done]):
            break
    own = seats[:, None] == np.arange(game.players)
    leads = returns[own] - np.where(own, -np.inf, returns).max(axis=1)
    for one, lead in zip(played, leads.tolist(), strict=True):
        one.lead = lead


def result_of(played: Sequence[PlayedGame]) -> MatchResult:
    wins, losses = (sum(sign * one.lead > 1e-6 for one in played) for sign in (1, -1))
    records = {(one.start.tobytes(), *one.moves) for one in played}
    return MatchResult(wins, len(played) - wins - losses, losses, len(records))


def random_openings(game: Game, count: int, rng: np.random.Generator, level: int) -> Array:
    """Distinct openings, as short as can be. Without them two fixed players replay one game."""
    if game.hides_things:
        return game.reset(level, count, rng)
    starts = game.reset(level, 4 * count, rng)
    for length in range(2, max(3, game.max_steps // 4)):
        states = random_opening(game, starts, np.full(len(starts), length), rng)
        if len(firsts := _first_of_each(states)) >= count:
            break
    return states[np.resize(firsts, count)]


def with_symmetries(game: Game, openings: Array, count: int) -> Array:
    """The openings as they are, then under each symmetry, and again if that is too few."""
    symmetries = range(1, 1 if game.move_symmetries is None else len(game.move_symmetries))
    states = np.concatenate([openings, *(game.transform(openings, one) for one in symmetries)])
    return states[np.resize(_first_of_each(states), count)]


def _first_of_each(states: Array) -> list[int]:
    return sorted({states[row].tobytes(): row for row in reversed(range(len(states)))}.values())
