"""Matches between two players, and what their results say."""

import math
import time
from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from zerodojo.actors.openings import Opening, random_openings
from zerodojo.actors.players import Choices, Player, SearchPlayer
from zerodojo.games.game import Array, Game

_Z_95 = 1.959964
_MOST_AT_ONCE = 4_096
_WARM_UP_MOVES, _WARM_UP_SECONDS = 5, 0.02


@dataclass(frozen=True)
class MatchResult:
    """From the first player's side. The intervals are at 95%."""

    wins: int
    draws: int
    losses: int
    distinct_games: int
    score: float
    interval: Sequence[float]
    elo: float
    elo_interval: Sequence[float]
    details: InitVar[dict[str, Any] | None] = None
    """The command's other keys, such as `cpu_seconds_per_move`. They change from run to run, so
    they are no field, and two results of one seed stay equal."""

    def __post_init__(self, details: dict[str, Any] | None) -> None:
        object.__setattr__(self, "details", details or {})


def elo_of(score: float, games: int) -> float:
    """The rating difference for a score. A clean sweep counts as half a game short of one."""
    margin = 0.5 / (games + 1)
    score = min(max(score, margin), 1 - margin)
    return round(400 * math.log10(score / (1 - score)), 1)


def wilson_interval(rate: float, count: int) -> tuple[float, float]:
    """The 95% interval of a rate. For a score it is a little wide, as draws lower the variance."""
    pull = _Z_95**2 / count
    centre = (rate + pull / 2) / (1 + pull)
    half = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(rate, centre - half)), min(1.0, max(rate, centre + half))


class Forfeit(Exception):
    """Raised by a player that loses by `kind`: `time`, `foul`, `error` or `resign`."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass
class PlayedGame:
    opening: Opening
    moves: list[int] = field(default_factory=list)
    lead: float = 0.0
    """The first player's return, less the best of the others'."""
    forfeit: Forfeit | None = None

    @property
    def start(self) -> Array:
        return self.opening.state


@runtime_checkable
class Outsider(Protocol):
    """A player that runs in another process, and keeps a board of its own."""

    @property
    def cpu_seconds(self) -> float: ...

    def follow(self, played: PlayedGame) -> None:
        """A game starts. Its moves are added to `played` as they are made."""


class Metered:
    """Counts a player's moves, and the CPU time that it uses from now on."""

    def __init__(self, player: Player) -> None:
        self._player, self.moves, self._own_seconds = player, 0, 0.0
        self._outsider = player if isinstance(player, Outsider) else None
        self._outside_before = self._outsider.cpu_seconds if self._outsider else 0.0

    def follow(self, played: PlayedGame) -> None:
        if self._outsider:
            self._outsider.follow(played)

    def choose(self, states: Array) -> Choices:
        self.moves += len(states)
        started = time.process_time()
        choices = self._player.choose(states)
        self._own_seconds += time.process_time() - started
        return choices

    @property
    def cpu_seconds(self) -> float:
        if self._outsider:
            return self._outsider.cpu_seconds - self._outside_before
        return self._own_seconds

    @property
    def cpu_seconds_per_move(self) -> float:
        return self.cpu_seconds / max(1, self.moves)


def warm_up(game: Game, player: Player, rng: np.random.Generator) -> None:
    """A few moves, so that compiling is on no clock. The player's `rng` is left as it was."""
    seeded, seconds = rng.bit_generator.state, None
    if isinstance(player, SearchPlayer) and player.seconds:
        seconds, player.seconds = player.seconds, _WARM_UP_SECONDS
    states = random_openings(game, 1, rng, game.levels)[0].state[None]
    for _ in range(_WARM_UP_MOVES):
        choices = player.choose(states)
        states, _, done = game.step(choices.states, choices.moves)
        if done[0]:
            break
    if isinstance(player, SearchPlayer):
        player.seconds = seconds
    rng.bit_generator.state = seeded


def play_games(
    game: Game,
    first: Player,
    second: Player,
    games: int,
    openings: Sequence[Opening],
    one_at_a_time: bool = False,
) -> list[PlayedGame]:
    """Each opening is played once with `first` in each seat; `second` takes the others.

    An outsider can play only where the games are played `one_at_a_time`.
    """
    played = [PlayedGame(openings[number // game.players]) for number in range(games)]
    seats, size = np.arange(games) % game.players, 1 if one_at_a_time else _MOST_AT_ONCE
    for start in range(0, games, size):
        for player in (first, second):
            if isinstance(player, Outsider):
                player.follow(played[start])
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


def result_of(played: Sequence[PlayedGame], details: dict[str, Any] | None = None) -> MatchResult:
    wins, losses = (sum(sign * one.lead > 1e-6 for one in played) for sign in (1, -1))
    games, distinct = len(played), len({(one.start.tobytes(), *one.moves) for one in played})
    draws = games - wins - losses
    interval = wilson_interval(score := (wins + draws / 2) / games, games)
    elo, *elo_interval = (elo_of(one, games) for one in (score, *interval))
    return MatchResult(wins, draws, losses, distinct, score, interval, elo, elo_interval, details)
