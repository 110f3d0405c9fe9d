"""Matches between two players, and what their results say."""

import hashlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import InitVar, dataclass, field, replace
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.random import Generator

from zerodojo.actors.arena.intervals import Outcome, Sample, elo_of
from zerodojo.actors.arena.openings import Opening
from zerodojo.actors.play.players import Player, SearchPlayer, TreePlayer
from zerodojo.actors.search.cache import hash_rows
from zerodojo.games.game import Array, Game, Transition
from zerodojo.games.play.chance import as_transition, first_turns, resolve_chance, step_and_throw
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers.notation import Notation, notation_of

_MOST_AT_ONCE = 4_096
_WARM_UP_MOVES, _WARM_UP_SECONDS, _WARM_UP_SIMULATIONS = 5, 0.02, 800


class MatchGame(NamedTuple):
    """Its moves are named as `Position.play` takes them, with the outcomes of chance among them."""

    opening: list[str]
    moves: list[str]
    result: float
    """A's: 1, 0.5 or 0."""
    seat: int
    """A's, from 0."""
    returns: list[float]
    """Each seat's. A game that was forfeited has none."""
    start: str
    """What the opening is played from: `-`, `deal-LEVEL-SEED` or a position."""
    symmetry: int
    """That by which the start is turned first, or 0."""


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
    sprt: str | None = None
    """`H0` or `H1`, if a sequential test has accepted it."""
    games: InitVar[list[MatchGame] | None] = None

    def __post_init__(self, details: dict[str, Any] | None, games: list[MatchGame] | None) -> None:
        vars(self).update(details=details or {}, games=games or [])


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
    names: list[str] = field(default_factory=list)
    """Of the moves, in a match that is `named`."""
    returns: Sequence[float] = ()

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
            moves = [opening.dice_seed]
        elif opening.original:
            state, back = opening.original
            opening, moves = opening._replace(state=state), back[moves].tolist()
        return hashlib.sha256(repr((opening.key, self.seat, moves)).encode()).digest()


@runtime_checkable
class Outsider(Protocol):
    """A player that runs in another process, and keeps a board of its own."""

    @property
    def cpu_seconds(self) -> float: ...

    def follow(self, played: PlayedGame) -> None:
        """A game starts. Its moves are added to `played` as they are made."""


def scheduled(game: Game, openings: Sequence[Opening], games: int) -> list[PlayedGame]:
    """Each opening is played once with the first player in each seat."""
    seats = game.players
    return [PlayedGame(openings[number // seats], seat=number % seats) for number in range(games)]


def warm_up(game: Game, player: Player, rng: Generator) -> None:
    """A few moves, so that compiling is on no clock. The player's `rng` is left as it was."""
    if isinstance(player, TreePlayer) and player.seconds:
        player = replace(player, seconds=_WARM_UP_SECONDS)
    elif isinstance(player, SearchPlayer) and getattr(player.search, "seconds", None):
        player = replace(player, simulations=_WARM_UP_SIMULATIONS)
    seeded, states = rng.bit_generator.state, first_turns(game, game.levels, 1, rng)
    for _ in range(_WARM_UP_MOVES):
        decided = player.decisions(game, states, rng)
        states, _, done = step_and_throw(game, decided.states, decided.moves, rng)
        if done[0]:
            break
    rng.bit_generator.state = seeded


class Match:
    """Plays games between two players. The first has one seat, and the second all the others."""

    def __init__(
        self,
        game: Game,
        players: Sequence[Player],
        rngs: Sequence[Generator],
        one_at_a_time: bool = False,
        before_moves: Callable[[int], None] = lambda count: None,
        named: bool = False,
    ) -> None:
        """An outsider can play only `one_at_a_time`."""
        self._game, self._players, self._rngs = game, players, rngs
        self._at_once, self._before_moves = 1 if one_at_a_time else _MOST_AT_ONCE, before_moves
        self._notation = notation_of(game) if named else None
        self.moves, self.cpu_seconds = np.zeros((2, 2))
        """Each player's, so far."""

    @property
    def cpu_seconds_per_move(self) -> list[float]:
        return (self.cpu_seconds / self.moves.clip(1)).tolist()

    def play(self, games: list[PlayedGame]) -> list[PlayedGame]:
        """From their openings to their ends, but for those that are forfeited already."""
        going = [one for one in games if not one.forfeit]
        outsiders = {at: one for at, one in enumerate(self._players) if isinstance(one, Outsider)}
        before = {side: self.cpu_seconds[side] - one.cpu_seconds for side, one in outsiders.items()}
        for start in range(0, len(going), self._at_once):
            for outsider in outsiders.values():
                outsider.follow(going[start])
            self._play_together(going[start : start + self._at_once])
        for side, outsider in outsiders.items():
            self.cpu_seconds[side] = before[side] + outsider.cpu_seconds
        return games

    def _play_together(self, played: list[PlayedGame]) -> None:
        game, seats = self._game, np.array([one.seat for one in played])
        dice, rows = _Dice(game, played, self._notation), np.arange(len(played))
        starts = as_transition(game, np.stack([one.start for one in played]))
        states, rewards, done = dice.throw(starts, rows, np.full(len(rows), game.players))
        returns, moves = rewards.astype(float), np.zeros(len(played), np.int64)
        returns += [np.broadcast_to(one.opening.returns, game.players) for one in played]
        for _ in range(game.max_steps):
            if not len(rows := rows[~done]):
                break
            movers = game.to_move(states[rows])
            sides = movers != seats[rows]
            for side in np.unique(sides).astype(int):
                turn = rows[sides == side]
                try:
                    states[turn], moves[turn] = self._ask(side, states[turn])
                except Forfeit as forfeit:
                    (only,) = played
                    only.forfeit, only.lead = forfeit, 1 if side else -1
                    only.points = float(returns[0, only.seat])
                    return
            for row in rows:
                played[row].moves.append(move := int(moves[row]))
                if self._notation:
                    # Only here is it known what a slot of a game's candidates holds.
                    played[row].names.append(self._notation.move_text(states[row], move))
            stepped = game.step(states[rows], moves[rows])
            states[rows], rewards, done = dice.throw(stepped, rows, movers)
            returns[rows] += rewards
        own = seats[:, None] == np.arange(game.players)
        leads = returns[own] - np.where(own, -np.inf, returns).max(axis=1)
        for one, lead, paid in zip(played, leads.tolist(), returns.tolist(), strict=True):
            one.lead, one.points, one.returns = lead, paid[one.seat], paid

    def _ask(self, side: int, states: Array) -> tuple[Array, Array]:
        self._before_moves(len(states))
        self.moves[side] += len(states)
        started = time.process_time()
        decided = self._players[side].decisions(self._game, states, self._rngs[side])
        self.cpu_seconds[side] += time.process_time() - started
        return decided.states, decided.moves


class _Dice:
    """Each seat has its own sequence of throws, the same in all the games of an opening."""

    def __init__(self, game: Game, played: list[PlayedGame], notation: Notation | None) -> None:
        self._game, self._played, self._notation = game, played, notation
        self._seeds = np.array([one.opening.dice_seed for one in played], np.int64)
        self._throws = np.zeros((len(played), game.players + 1), np.int64)

    def throw(self, transition: Transition, games: Array, seats: Array) -> Transition:
        """After the moves of these seats in these games."""
        states = transition[0].copy()

        def uniforms(rows: Array) -> Array:
            at = games[rows], seats[rows]
            self._throws[at] += 1
            draws = np.column_stack([self._seeds[at[0]], at[1], self._throws[at]])
            return (hash_rows(draws) >> np.uint64(11)) / 2**53

        def note(rows: Array, outcomes: Array) -> None:
            for row, outcome in zip(games[rows], outcomes.tolist(), strict=True):
                self._played[row].moves.append(outcome)
                self._played[row].has_dice = True
            if self._notation:
                for row, state, outcome in zip(games[rows], states[rows], outcomes, strict=True):
                    self._played[row].names.append(self._notation.outcome_text(state, int(outcome)))
                states[rows] = self._game.step(states[rows], outcomes)[0]

        return resolve_chance(self._game, transition, uniforms, note)


def outcomes_of(played: Sequence[PlayedGame], figure: str = "score") -> Iterator[Outcome]:
    """A round takes the number of its first game."""
    first = 0
    for number, one in enumerate(played):
        if not one.seat or one.opening is not played[first].opening:
            first = number
        yield Outcome(first, one.identity, getattr(one, figure))


def points_in(game: Game, played: Sequence[PlayedGame]) -> dict[str, Any]:
    """In a game for points, the first player's mean and its interval."""
    typical = typical_points(game)
    return Sample.of(outcomes_of(played, "points")).points_figures(typical) if typical else {}


def result_of(
    played: Sequence[PlayedGame], details: dict[str, Any] | None = None, seats: int = 2, **more: Any
) -> MatchResult:
    wins, draws, losses = (sum(one.score == score for one in played) for score in (1, 0.5, 0))
    distinct = len({(one.opening.key, *one.moves) for one in played})
    sample = Sample.of(outcomes_of(played))
    score, interval = sample.mean, sample.score_interval()
    elo = elo_of(score, sample.distinct, seats)
    ends = [elo_of(end, sample.games, seats) for end in interval]
    return MatchResult(wins, draws, losses, distinct, score, interval, elo, ends, details, **more)
