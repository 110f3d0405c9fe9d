"""OpenSpiel's states as rows of a fixed size, however long the game.

A row holds the latest moves and outcomes. Each full stretch before those is kept in this process,
under a digest that the row names. The real states are remembered by row, or else played out again.
"""

import hashlib
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array

LONGEST_STRETCH = 512
_LENGTH, _DIGEST, _MOVES = 0, slice(1, 5), 5
_REAL_STATES, _STRETCHES = 30_000, 100_000
_WEIGHT_OF_A_LONG_GAME = 8
"""A real state holds its whole history."""
Kept = TypeVar("Kept")


class _Recent(Generic[Kept]):
    """Keeps at least the last `most` in weight of what was put or asked for."""

    def __init__(self, most: int) -> None:
        self._most, self._weight = most, 0
        self._newer: dict[bytes, Kept] = {}
        self._older: dict[bytes, Kept] = {}

    def get(self, key: bytes, weight: int = 1) -> Kept | None:
        if (found := self._newer.get(key)) is None and (found := self._older.get(key)) is not None:
            self.put(key, found, weight)
        return found

    def put(self, key: bytes, value: Kept, weight: int = 1) -> None:
        if self._weight > self._most:
            self._newer, self._older, self._weight = {}, self._newer, 0
        self._newer[key], self._weight = value, self._weight + weight


class _Stretch(NamedTuple):
    before: "_Stretch | None"
    moves: Array


class Histories:
    def __init__(self, rules: Any, longest: int) -> None:
        """`longest` is what the game expects, which only sets the size of a row."""
        self._rules, self._room = rules, min(longest, LONGEST_STRETCH)
        self._reals, self._stretches = _Recent[Any](_REAL_STATES), _Recent[_Stretch](_STRETCHES)

    def starts(self, count: int) -> Array:
        return np.zeros((count, _MOVES + self._room), np.uint16)

    def after(self, rows: Array, moves: Array, reals: list[Any]) -> tuple[Array, list[Any]]:
        """The rows and the real states, each a move on."""
        rows = rows.copy()
        for full in np.flatnonzero(rows[:, _LENGTH] == self._room):
            self._set_aside(rows[full])
        rows[np.arange(len(rows)), _MOVES + rows[:, _LENGTH]] = moves
        rows[:, _LENGTH] += 1
        children = []
        for (key, weight), real, move in zip(self._keys(rows), reals, moves.tolist(), strict=True):
            if (child := self._reals.get(key, weight)) is None:
                self._reals.put(key, child := real.child(move), weight)
            children.append(child)
        return rows, children

    def reals(self, rows: Array) -> list[Any]:
        found = []
        for index, (key, weight) in enumerate(self._keys(rows)):
            if (real := self._reals.get(key, weight)) is None:
                self._reals.put(key, real := self.replayed(self._moves(rows[index])), weight)
            found.append(real)
        return found

    def replayed(self, moves: Array) -> Any:
        real = self._rules.new_initial_state()
        for move in moves.tolist():
            real.apply_action(move)
        return real

    def _keys(self, rows: Array) -> list[tuple[bytes, int]]:
        are_long = rows[:, _DIGEST].any(axis=1)
        for digest in {digest.tobytes() for digest in rows[are_long, _DIGEST]}:
            self._stretches.get(digest)
        data, size = rows.tobytes(), rows.shape[1] * rows.itemsize
        ends = rows.itemsize * (_MOVES + rows[:, _LENGTH].astype(int))
        weights = np.where(are_long, _WEIGHT_OF_A_LONG_GAME, 1)
        parts = zip(range(0, len(data), size), ends.tolist(), weights.tolist(), strict=True)
        return [(data[start : start + end], weight) for start, end, weight in parts]

    def _set_aside(self, row: Array) -> None:
        digest = hashlib.blake2b(row.tobytes(), digest_size=8).digest()
        self._stretches.put(digest, _Stretch(self._earlier(row), row[_MOVES:].copy()))
        row[:] = 0
        row[_DIGEST] = np.frombuffer(digest, np.uint16)

    def _earlier(self, row: Array) -> _Stretch | None:
        stretch = self._stretches.get(row[_DIGEST].tobytes())
        if stretch is None and row[_DIGEST].any():
            raise InputError("this process does not have the start of that long OpenSpiel game")
        return stretch

    def _moves(self, row: Array) -> Array:
        parts, stretch = [row[_MOVES : _MOVES + row[_LENGTH]]], self._earlier(row)
        while stretch:
            parts.append(stretch.moves)
            stretch = stretch.before
        return np.concatenate(parts[::-1])
