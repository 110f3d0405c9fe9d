"""Matches between two players, and what their results say."""

import hashlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field
from operator import attrgetter
from typing import Any, Protocol, runtime_checkable

import numpy as np

from zerodojo.actors.intervals import Outcome, Sample
from zerodojo.actors.openings import Opening, random_openings
from zerodojo.actors.players import Player, SearchPlayer
from zerodojo.actors.search.cache import hash_rows
from zerodojo.actors.search.result import SearchResult
from zerodojo.games.chance import first_turns, settle, standing, step_and_throw
from zerodojo.games.game import Array, Game, Transition
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Chance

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


def elo_of(score: float, games: int, seats: int = 2) -> float:
    """The rating difference for a score against another player in all the other seats.

    A clean sweep counts as half a game short of one.
    """
    margin = 0.5 / (games + 1)
    score = min(max(score, margin), 1 - margin)
    return round(400 * math.log10((seats - 1) * score / (1 - score)), 1)


class Forfeit(Exception):
    """Raised by a player that loses by `kind`: `time`, `foul`, `error` or `resign`."""

    def __init__(self, kind: str, reason: str) -> None:
        super().__init__(reason)
        self.kind = kind


@dataclass
class PlayedGame:
    opening: Opening
    moves: list[int] = field(default_factory=list)
    """With the outcomes of chance among them."""
    lead: float = 0.0
    """The first player's return, less the best of the others'."""
    points: float = 0.0
    """The first player's return."""
    forfeit: Forfeit | None = None
    seat: int = 0
    """The first player's."""
    has_dice: bool = False
    """Whether any were thrown."""

    @property
    def start(self) -> Array:
        return self.opening.state

    @property
    def score(self) -> float:
        return 0.5 if abs(self.lead) <= 1e-6 else float(self.lead > 0)

    @property
    def identity(self) -> bytes:
        """A mirror image is the same game. Fresh dice make a new one, even if they fall alike."""
        opening, moves = self.opening, self.moves
        if self.has_dice:
            moves = [opening.luck]
        elif opening.original:
            state, back = opening.original
            opening, moves = opening._replace(state=state), back[moves].tolist()
        return hashlib.blake2b(
            repr((opening.key, self.seat, moves)).encode(), digest_size=16
        ).digest()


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

    def choose(self, states: Array) -> SearchResult:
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
    if isinstance(game, Chance):
        states = first_turns(game, game.levels, 1, rng)
    for _ in range(_WARM_UP_MOVES):
        choices = player.choose(states)
        states, _, done = step_and_throw(game, choices.states, choices.moves, rng)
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
    played = [
        PlayedGame(openings[number // game.players], seat=number % game.players)
        for number in range(games)
    ]
    finish_games(game, first, second, played, one_at_a_time)
    return played


def finish_games(
    game: Game, first: Player, second: Player, played: Sequence[PlayedGame], one_at_a_time: bool
) -> None:
    """Play on from their openings those that are not forfeited already."""
    going, size = [one for one in played if not one.forfeit], 1 if one_at_a_time else _MOST_AT_ONCE
    for start in range(0, len(going), size):
        for player in (first, second):
            if isinstance(player, Outsider):
                player.follow(going[start])
        _play_out(game, (first, second), going[start : start + size])


class _Dice:
    """Each seat has its own run of luck, which is the same in all the games of an opening."""

    def __init__(self, game: Game, played: list[PlayedGame]) -> None:
        self._game, self._played = game, played
        self._seeds = np.array([one.opening.luck for one in played], np.int64)
        self._throws = np.zeros((len(played), game.players + 1), np.int64)

    def throw(self, transition: Transition, games: Array, seats: Array) -> Transition:
        """After the moves of these seats in these games."""

        def luck(rows: Array) -> Array:
            at = games[rows], seats[rows]
            self._throws[at] += 1
            draws = np.column_stack([self._seeds[at[0]], at[1], self._throws[at]])
            return (hash_rows(draws) >> np.uint64(11)) / 2**53

        def note(rows: Array, outcomes: Array) -> None:
            for row, outcome in zip(games[rows], outcomes.tolist(), strict=True):
                self._played[row].moves.append(outcome)
                self._played[row].has_dice = True

        return settle(self._game, transition, luck, note)


def _play_out(game: Game, players: tuple[Player, Player], played: list[PlayedGame]) -> None:
    seats = np.array([one.seat for one in played])
    dice, rows = _Dice(game, played), np.arange(len(played))
    starts = standing(game, np.stack([one.start for one in played]))
    states, paid, done = dice.throw(starts, rows, np.full(len(rows), game.players))
    returns, moves = paid.astype(float), np.zeros(len(played), np.int64)
    returns += [np.broadcast_to(one.opening.returns, game.players) for one in played]
    for _ in range(game.max_steps):
        if not len(rows := rows[~done]):
            break
        movers = game.to_move(states[rows])
        seconds_turn = movers != seats[rows]
        for side, player in enumerate(players):
            if len(turn := rows[seconds_turn == side]):
                try:
                    choices = player.choose(states[turn])
                except Forfeit as forfeit:
                    (only,) = played
                    only.forfeit, only.lead = forfeit, 1 if side else -1
                    only.points = float(returns[0, only.seat])
                    return
                states[turn], moves[turn] = choices.states, choices.moves
        for row in rows:
            played[row].moves.append(int(moves[row]))
        states[rows], rewards, done = dice.throw(game.step(states[rows], moves[rows]), rows, movers)
        returns[rows] += rewards
    own = seats[:, None] == np.arange(game.players)
    leads = returns[own] - np.where(own, -np.inf, returns).max(axis=1)
    for one, lead, points in zip(played, leads.tolist(), returns[own].tolist(), strict=True):
        one.lead, one.points = lead, points


def outcomes_of(
    played: Sequence[PlayedGame], value: Callable[[PlayedGame], float] = attrgetter("score")
) -> Iterator[Outcome]:
    """A round takes the number of its first game."""
    first = 0
    for number, one in enumerate(played):
        if not one.seat or one.opening is not played[first].opening:
            first = number
        yield Outcome(first, one.identity, value(one))


def points_figures(mean: float, interval: Sequence[float]) -> dict[str, Any]:
    return {"points": round(mean, 3), "points_interval": tuple(round(end, 3) for end in interval)}


def points_in(game: Game, played: Sequence[PlayedGame]) -> dict[str, Any]:
    """In a game for points, the first player's mean and its interval."""
    if not (typical := typical_points(game)):
        return {}
    sample = Sample.of(outcomes_of(played, attrgetter("points")))
    return points_figures(sample.mean, sample.points_interval(typical))


def result_of(
    played: Sequence[PlayedGame], details: dict[str, Any] | None = None, seats: int = 2
) -> MatchResult:
    wins, draws, losses = (sum(one.score == score for one in played) for score in (1, 0.5, 0))
    distinct = len({(one.opening.key, *one.moves) for one in played})
    sample = Sample.of(outcomes_of(played))
    score, interval = sample.mean, sample.score_interval()
    elo = elo_of(score, sample.distinct, seats)
    ends = [elo_of(end, sample.games, seats) for end in interval]
    return MatchResult(wins, draws, losses, distinct, score, interval, elo, ends, details)
