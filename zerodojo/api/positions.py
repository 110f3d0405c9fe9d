"""Positions of any game: starting one, reading them from text, and playing on."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from zerodojo import reading
from zerodojo.api.notations import notation_of
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game, level_number
from zerodojo.games.registry import make_game

Text = str | bytes | os.PathLike[str]


class Position:
    """A moment in a game, from `new_game`, `read_positions` or `play`. It never changes.

    `str` gives its notation, and `repr` a drawing.
    """

    def __init__(self, game: Game, state: Array) -> None:
        self._game, self._state, self._notation = game, state, notation_of(game)
        self._before: Position | None = None
        self._move: Any = None
        self._returns = np.zeros(game.players)

    @property
    def game(self) -> str:
        return self._game.name

    @property
    def to_move(self) -> int:
        """From 0, the player who starts."""
        return int(self._game.to_move(self._state[None])[0])

    @property
    def over(self) -> bool:
        return not self._game.legal(self._state[None]).any()

    @property
    def winner(self) -> int | None:
        """None before the end, for a draw, and for a puzzle at a dead end."""
        if not self.over:
            return None
        if self._before is None:
            return self._notation.winner(self._state)
        best = np.flatnonzero(self._returns == self._returns.max())
        return int(best[0]) if len(best) == 1 and self._returns.max() > 0 else None

    @property
    def facts(self) -> dict[str, Any]:
        """What there is to see, as JSON. The keys depend on the game."""
        return self._notation.facts(self._state)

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

    def play(self, move: Any) -> "Position":
        """The position after a move. For one that is not allowed, InputError says why."""
        game = self._game
        if self.over:
            raise InputError("the game is over")
        state, number = self._notation.enter(self._state, move)
        states, rewards, _ = game.step(state[None], np.array([number]))
        after = Position(game, states[0])
        after._before, after._returns = self, self._returns + rewards[0]
        after._move = self._notation.played(state, number, states[0])
        return after

    def record(self, suffix: str) -> str:
        """The game so far, as the text of an `.sgf` or a `.psq` file."""
        game, line = self._game, self.history
        if suffix not in game.record_suffixes:
            raise InputError(f"{game.name} has no {shown(suffix)} records")
        moves = [game.parse_move(one._state, after._move) for one, after in pairwise(line)]
        return game.format_record(line[0]._state, moves, suffix)

    def __str__(self) -> str:
        start, *rest = self.history
        return self._notation.text(self._state, start._state, [one._move for one in rest])

    def __repr__(self) -> str:
        return self._game.draw(self._state)


def new_game(
    game: str,
    *,
    level: int | str | None = None,
    size: int | None = None,
    rule: str | None = None,
    players: int | None = None,
    seed: int | None = None,
) -> Position:
    """A start: an empty board, a deal, or a new puzzle that has one solution.

    With no `level`, a puzzle is the easiest, and a game is the full game.
    """
    check_range("seed", seed, 0)
    rules = make_game(game, size, rule=rule, players=players)
    if level is None:
        level = 1 if rules.players == 1 else rules.levels
    number = level_number(rules, level, "level")
    rng = np.random.default_rng(None if seed is None else [seed, number])
    return Position(rules, rules.reset(number, 1, rng)[0])


def read_positions(
    game: str,
    source: Text,
    *,
    rule: str | None = None,
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Position]:
    """The positions in a text, in a file's bytes, or in the file at a `Path`.

    A faulty one raises InputError with its line, or goes to `on_error` and is skipped.
    """
    for line, found in _read(make_game(game, rule=rule), source):
        if isinstance(found, Position):
            yield found
        elif on_error:
            on_error(InputError(f"line {line}: {found}"))
        else:
            raise InputError(f"line {line}: {found}")


def as_position(game: str, given: str | Position) -> Position:
    rules = make_game(game)
    if isinstance(given, Position):
        if given.game != rules.name:
            raise InputError(f"the position is of {given.game}, not {rules.name}")
        return given
    (_, first), *more = islice(_read(rules, given), 2)
    if isinstance(first, InputError):
        raise first
    if more:
        raise InputError(f"line {more[0][0]}: give one position; read_positions takes several")
    return first


def _read(game: Game, source: Text) -> Iterator[tuple[int, Position | InputError]]:
    with _as_file(source) as path:
        # An entry has only the last state of its record, so the moves come from a second reading.
        records = game.records(reading.read_lines(path, path))
        for entry in reading.read_positions(game, path):
            text = next(text for line, text in records if line == entry.line)
            if entry.state is None:
                assert entry.error is not None
                yield entry.line, entry.error
                continue
            start, moves = notation_of(entry.game).past(str(text), entry.state)
            yield entry.line, reduce(Position.play, moves, Position(entry.game, start))


@contextmanager
def _as_file(source: Text) -> Iterator[str]:
    """Text goes through the reader of files, which knows every layout and encoding."""
    if isinstance(source, os.PathLike):
        path = Path(source).expanduser().absolute()
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file")
        yield str(path)
        return
    with tempfile.NamedTemporaryFile(prefix="zerodojo-") as file:
        file.write(source.encode(errors="replace") if isinstance(source, str) else source)
        file.flush()
        try:
            yield file.name
        except InputError as error:
            message = str(error).removeprefix(f"{file.name}, ").replace(file.name, "the text")
            raise InputError(message) from None
