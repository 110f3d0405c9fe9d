"""Positions of any game: starting one, reading them from text, and playing on."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from games.checks import check_range
from games.errors import InputError
from games.exact_cover.puzzle import ExactCoverPuzzle
from games.game import Array, Game, level_number
from games.registry import make_game
from zerodojo import reading


class Position:
    """A moment in a game. It never changes: `play` gives a new one. `str` gives its notation."""

    def __init__(self, game: Game, state: Array) -> None:
        self._game, self._state = game, state

    @property
    def game(self) -> str:
        return self._game.name

    def __str__(self) -> str:
        assert isinstance(self._game, ExactCoverPuzzle)
        return self._game.format(self._state)

    def __repr__(self) -> str:
        return self._game.draw(self._state)


def new_game(
    game: str, *, level: int | str = 1, size: int | None = None, seed: int | None = None
) -> Position:
    """A start: an empty board, a deal, or a new puzzle that has one solution."""
    check_range("seed", seed, 0)
    rules = make_game(game, size)
    number = level_number(rules, level, "level")
    rng = np.random.default_rng(None if seed is None else [seed, number])
    return Position(rules, rules.reset(number, 1, rng)[0])


def read_positions(
    game: str,
    source: str | bytes | os.PathLike[str],
    on_error: Callable[[InputError], object] | None = None,
) -> Iterator[Position]:
    """The positions in a text, in a file's bytes, or in the file at a `Path`.

    A faulty one raises InputError with its line, or goes to `on_error` and is skipped.
    """
    for entry in _entries(game, source):
        if entry.state is not None:
            yield Position(entry.game, entry.state)
            continue
        error = InputError(f"line {entry.line}: {entry.error}")
        if on_error is None:
            raise error
        on_error(error)


def as_position(game: str, given: str | Position) -> Position:
    if isinstance(given, Position):
        if given.game != game:
            raise InputError(f"the position is of {given.game}, not {game}")
        return given
    first, *more = islice(_entries(game, given), 2)
    if first.state is None:
        raise first.error or InputError("this is not a position")
    if more:
        raise InputError(f"line {more[0].line}: give one position; read_positions takes several")
    return Position(first.game, first.state)


def _entries(game: str, source: str | bytes | os.PathLike[str]) -> Iterator[reading.Entry]:
    with _as_file(source) as path:
        yield from reading.read_positions(make_game(game), path)


@contextmanager
def _as_file(source: str | bytes | os.PathLike[str]) -> Iterator[str]:
    """Text goes through the reader of files, which knows every layout and encoding."""
    if isinstance(source, os.PathLike):
        yield os.path.abspath(os.path.expanduser(source))
        return
    with tempfile.NamedTemporaryFile(prefix="zerodojo-") as file:
        file.write(source.encode(errors="replace") if isinstance(source, str) else source)
        file.flush()
        try:
            yield file.name
        except InputError as error:
            message = str(error).removeprefix(f"{file.name}, ").replace(file.name, "the text")
            raise InputError(message) from None
