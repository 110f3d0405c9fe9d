"""Matches between two players, and what their results say."""

import math
from dataclasses import dataclass

import numpy as np

from actors.players import Player
from games.game import NO_MOVE, Array, Game, random_opening

_Z_95 = 1.959964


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


def play_match(
    game: Game, first: Player, second: Player, games: int, rng: np.random.Generator, level: int
) -> MatchResult:
    """Each random opening is played once with `first` in each seat; `second` takes the others."""
    seats = np.arange(games) % game.players
    states = _openings(game, -(-games // game.players), rng, level).repeat(game.players, axis=0)
    states = states[:games]
    starts = states.copy()
    history = np.full((games, game.max_steps), NO_MOVE)
    returns = np.zeros((games, game.players))
    rows = np.arange(games)
    for ply in range(game.max_steps):
        firsts_turn = game.to_move(states[rows]) == seats[rows]
        for player, turn in ((first, rows[firsts_turn]), (second, rows[~firsts_turn])):
            if len(turn):
                history[turn, ply] = player.choose(states[turn]).moves
        states[rows], rewards, done = game.step(states[rows], history[rows, ply])
        returns[rows] += rewards
        rows = rows[~done]
        if not len(rows):
            break
    own = seats[:, None] == np.arange(game.players)
    lead = returns[own] - np.where(own, -np.inf, returns).max(axis=1)
    wins, losses = int((lead > 1e-6).sum()), int((lead < -1e-6).sum())
    records = {
        (start.tobytes(), moves.tobytes()) for start, moves in zip(starts, history, strict=True)
    }
    return MatchResult(wins, games - wins - losses, losses, len(records))


def _openings(game: Game, count: int, rng: np.random.Generator, level: int) -> Array:
    """Distinct openings, as short as can be. Without them two fixed players replay one game."""
    starts = game.reset(level, 4 * count, rng)
    for length in range(2, max(3, game.max_steps // 4)):
        states = random_opening(game, starts, np.full(len(starts), length), rng)
        firsts = np.sort(np.unique(states, axis=0, return_index=True)[1])
        if len(firsts) >= count:
            break
    return states[np.resize(firsts, count)]
