"""The power of a game of black and white stones on a square board."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from zerodojo.games.game import Array
from zerodojo.games.powers import Power


class Point(NamedTuple):
    """From 0, with row 0 at the bottom."""

    column: int
    row: int


class StoneBoard(Power):
    """Move `size * row + column` puts a stone on that point. Black is player 0."""

    size: int
    rule: str

    def point_of(self, move: int) -> Point:
        return Point(int(move) % self.size, int(move) // self.size)

    def points_of(self, state: Array, colour: int) -> list[Point]:
        """Where a colour's stones are."""
        moves = np.flatnonzero(self.stones(state[None])[0] == 1 << colour)
        return [*map(self.point_of, moves.tolist())]

    def stones_in_order(self, state: Array) -> list[Point]:
        """Black's and White's by turns, with the last move last. Their true order is not kept."""
        last = self.last_point(state)
        sides = (sorted(self.points_of(state, side), key=lambda at: at == last) for side in (0, 1))
        return [point for pair in zip_longest(*sides) for point in pair if point is not None]

    @abstractmethod
    def move_of(self, point: Point) -> int:
        """InputError for a point off the board."""

    @abstractmethod
    def move_at(self, state: Array, point: Point) -> int:
        """The legal move to a point, or InputError with the reason that there is none."""

    @abstractmethod
    def stones(self, states: Array) -> Array:
        """[N, points]: 0 where empty, 1 for Black, 2 for White, and 3 off the board."""

    @abstractmethod
    def last_point(self, state: Array) -> Point | None:
        """Of the last move, if that is known and was no pass."""

    @abstractmethod
    def set_up(
        self, black: Sequence[Point], white: Sequence[Point], turn: int, last: Point | None = None
    ) -> Array:
        """The state [S] of a diagram, with any numbers of stones."""
