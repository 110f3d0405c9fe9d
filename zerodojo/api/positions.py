"""Positions of any game: starting one, reading them from text, and playing on."""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from zerodojo.api import check_option, option
from zerodojo.api.match_games import is_saved_game, read_saved_game
from zerodojo.api.reading import Entry, OnError, Text, in_batches, read_entries
from zerodojo.base.arguments import check_type
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import CHANCE, NO_MOVE, Array, Game, Transition, level_number
from zerodojo.games.play.chance import draw_outcomes, is_over
from zerodojo.games.play.points import are_solved, can_be_solved, typical_points
from zerodojo.games.powers import CandidateMoves, Goal, Scorings
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.games.powers.notation import (
    Notation,
    Records,
    dealt,
    notation_of,
    outcomes_in,
    parse_outcome,
    usual_level,
)
from zerodojo.games.powers.stones import Point, StoneBoard
from zerodojo.games.powers.trees import RecordedMoves
from zerodojo.games.registry import make_game


class Position:
    """A moment in a game, from `new_game`, `read_positions` or `play`. It never changes.

    `str` gives its notation, and `repr` a drawing.
    """

    def __init__(self, game: Game, state: Array) -> None:
        self._game, self._state, self._notation = game, state, notation_of(game)
        self._before: Position | None = None
        self._move: Any = None
        self._number = NO_MOVE
        self._returns = np.zeros(game.players)
        self._has_ended = False
        self._text: str | None = None
        """What it was read or dealt from, for where its moves alone do not lead to it."""

    @property
    def game(self) -> str:
        return self._game.name

    @property
    def to_move(self) -> int:
        """From 0, the player who starts; or CHANCE."""
        return int(self._game.to_move(self._state[None])[0])

    @property
    def over(self) -> bool:
        return self._has_ended or bool(is_over(self._game, self._state[None])[0])

    @property
    def points(self) -> list[float]:
        """What each player has been paid since the first position that is known."""
        return self._returns.tolist()

    @property
    def chances(self) -> dict[str, float]:
        """Where chance is to move, each outcome's probability; else nothing."""
        if self.over or self.to_move != CHANCE:
            return {}
        return {name: share for name, (_, share) in outcomes_in(self._game, self._state).items()}

    @property
    def legal_moves(self) -> list[str]:
        """Their names, as `play` takes them. Where chance is to move, they are its outcomes."""
        if self.over or self.to_move == CHANCE:
            return [*self.chances]
        if isinstance(self._game, CandidateMoves):
            raise InputError(f"{self.game} has too many moves to list")
        moves = np.flatnonzero(self._game.legal(self._state[None])[0]).tolist()
        return [self._notation.move_text(self._state, move) for move in moves]

    @property
    def winner(self) -> int | None:
        """None before the end, for a draw, and for a puzzle at a dead end."""
        if not self.over:
            return None
        if self._before is None and not isinstance(self._game, Goal):
            return self._notation.position_winner(self._state)
        if self._game.players == 1:
            solved = are_solved(self._game, self._state[None], self._returns)[0]
            return 0 if solved and can_be_solved(self._game) else None
        best = np.flatnonzero(self._returns == self._returns.max())
        is_scored = typical_points(self._game) > 0
        return int(best[0]) if len(best) == 1 and (self._returns.max() > 0 or is_scored) else None

    @property
    def facts(self) -> dict[str, Any]:
        """What there is to see, as JSON. The keys depend on the game."""
        return self._notation.position_facts(self._state)

    @property
    def observation(self) -> Array:
        """Float32 [planes, rows, columns]: what a network is given."""
        if self.to_move == CHANCE and not self.over:
            raise InputError("chance is to move, so no player has an observation")
        return self._game.observe(self._state[None])[0].astype(np.float32)

    @property
    def features(self) -> Array:
        """Float32 [rows, columns]: what `net=afterstates` is given instead."""
        if not isinstance(self._game, Afterstates):
            raise InputError(f"{self._game.name} has no features; use the observation")
        return self._game.features(self._state[None])[0]

    @property
    def history(self) -> list["Position"]:
        """From the first position that is known up to this one."""
        line = [self]
        while before := line[-1]._before:
            line.append(before)
        return line[::-1]

    @property
    def last_move(self) -> Any:
        """The move that led here, in the form of `Analysis.best`; None at the start."""
        return self._move

    def play(self, move: Any, *, allow_foul: bool = False) -> "Position":
        """The position after a move or an outcome. If it is not allowed, InputError says why.

        In a game that has them, the move may be `"pass"`; and with `allow_foul`, a forbidden move
        is played, and loses.
        """
        if self.over:
            raise InputError("the game is over")
        if self.to_move == CHANCE:
            return self._numbered(parse_outcome(self._game, self._state, str(move)))
        if isinstance(self._game, RecordedMoves) and (
            recorded := self._game.recorded_move(self._state, str(move), allow_foul)
        ):
            return self._reached(*recorded)
        return self._after(*self._notation.enter_record(self._state, move))

    def throw(self, seed: int | np.random.Generator | None = None) -> "Position":
        """The position after an outcome that is drawn at random, where chance is to move."""
        if self.over or self.to_move != CHANCE:
            raise InputError("chance is not to move")
        uniforms = np.random.default_rng(seed).random(1)
        return self._numbered(int(draw_outcomes(self._game, self._state[None], uniforms)[0]))

    def record(self, suffix: str) -> str:
        """The game so far, as the text of an `.sgf` or a `.psq` file."""
        if not isinstance(self._game, Records) or suffix not in self._game.record_suffixes:
            raise InputError(f"{self.game} has no {shown(suffix)} records")
        return self._game.format_record(*self._start_and_moves(), suffix)

    def _numbered(self, move: int) -> "Position":
        name = self._notation.outcome_text if self.to_move == CHANCE else self._notation.move_record
        return self._after(self._state, move, name(self._state, move))

    def _after(self, state: Array, number: int, record: Any) -> "Position":
        return self._reached(self._game.step(state[None], np.array([number])), number, record)

    def _reached(self, transition: Transition, number: int, record: Any) -> "Position":
        states, rewards, done = transition
        after = Position(self._game, states[0])
        after._before, after._returns = self, self._returns + rewards[0]
        after._number, after._move, after._has_ended = number, record, bool(done[0])
        return after

    def _start_and_moves(self) -> tuple[Array, list[int]]:
        start, *rest = self.history
        return start._state, [one._number for one in rest]

    def __str__(self) -> str:
        line, notation = self.history, self._notation
        moves = [one._move for one in line[1:]]
        text = notation.position_text(self._state, line[0]._state, moves)
        known = [at for at, one in enumerate(line) if one._text is not None]
        if not known or type(notation).position_text is not Notation.position_text:
            return text
        with suppress(ValueError, LookupError):
            start, _ = notation.position_history(text, end := notation.parse(text))
            if np.array_equal([start, end], [line[0]._state, self._state]):
                return text
        return " ".join([str(line[known[0]]._text), *moves[known[0] :]])

    def __repr__(self) -> str:
        return self._notation.draw(self._state)


Positions = Text | Iterable[str | Position]
GameName = str | os.PathLike[str] | Game


def named_game(game: GameName, **options: Any) -> Game:
    """As `make_game`, but with the official scoring unless the user has chosen another."""
    made = make_game(game, **options)
    is_open = made is not game and options.get("rule") is None
    return made.scored_by(made.official_scoring) if is_open and isinstance(made, Scorings) else made


def new_game(
    game: GameName,
    *,
    level: int | str | None = None,
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    komi: float | None = None,
    seed: int | None = None,
) -> Position:
    """A start: an empty board, a deal, or a new puzzle that has one solution.

    With no `level`, a puzzle is the easiest, and a game is the full game.
    """
    check_option("seed", seed, 0)
    rules = named_game(game, size=size, rule=rule, players=players, komi=komi)
    number = level_to_play(rules, level)
    seed = secrets.randbits(48) if seed is None else seed
    start = Position(rules, dealt(rules, number, seed)[0])
    start._text = f"deal-{number}-{seed}"
    return start


def level_to_play(game: Game, level: int | str | None) -> int:
    return usual_level(game) if level is None else level_number(game, level, option("level"))


def read_positions(
    game: GameName,
    source: Text,
    *,
    size: int | None = None,
    rule: str | None = None,
    on_error: OnError = None,
) -> Iterator[Position]:
    """The positions in a text, in a file's bytes, or in the file at a `Path`.

    A faulty one raises InputError with its line, or goes to `on_error` and is skipped.
    """
    entries = read_entries(named_game(game, size=size, rule=rule), source)
    for (entry,) in in_batches(entries, 1, on_error):
        yield position_of(entry)


def position_of(entry: Entry) -> Position:
    """With the moves that led to it."""
    assert entry.state is not None
    if is_saved_game(text := entry.text):
        text, (start, moves) = read_saved_game(entry.game, text)[2:]
    else:
        start, moves = notation_of(entry.game).position_history(text, entry.state)
    position = Position(entry.game, start)
    for move in moves:
        if isinstance(move, str):
            position = position.play(move, allow_foul=True)
        else:
            position = position._numbered(int(move))
    position._text = text or None
    return position


def entries_of(game: Game, given: Positions) -> Iterator[Entry]:
    """The items of a list count as its lines."""
    if isinstance(given, str | bytes | os.PathLike):
        return read_entries(game, given)
    return (_item(game, one, number) for number, one in enumerate(given, 1))


def one_entry(game: Game, given: str | Position) -> Entry:
    check_type("a position", given, Text | Position)
    if isinstance(given, Position):
        if given.game != game.name:
            raise InputError(f"the position is of {given.game}, not {game.name}")
        return Entry("the position", 1, given._game, given._state)
    first, *more = islice(read_entries(game, given), 2)
    if more and not first.error:
        raise InputError(f"line {more[0].line}: give one position; read_positions takes several")
    return first


def _item(game: Game, given: str | Position, number: int) -> Entry:
    try:
        return replace(one_entry(game, given), line=number)
    except InputError as error:
        return Entry("the list", number, game, error=error)


def set_up(empty: Position, rows: Sequence[str], to_move: int) -> Position:
    """The position in the game of `empty` whose board is `rows`, as `Position.facts` has them.

    Where pieces fall, the position gets moves that lead to it, and they decide who is to move.
    """
    game = empty._game
    if isinstance(game, StoneBoard):
        cells = [
            (Point(x, y), one) for y, row in enumerate(rows[::-1]) for x, one in enumerate(row)
        ]
        black, white = ([point for point, one in cells if one == mark] for mark in "XO")
        return Position(game, game.set_up(black, white, to_move))
    drawing = "\n".join(rows)
    first, second = map(drawing.count, "XO")
    if first - second not in (0, 1):
        raise InputError(
            f"the sides have {first} and {second} pieces, but the side that starts has as many as"
            " the other, or one more"
        )
    try:
        return next(read_positions(game, drawing))
    except InputError:
        raise InputError("no game reaches that position") from None
