"""The board as the protocol tells it: x and y from the top left, and stones by owner."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array
from zerodojo.games.powers.stones import Point, StoneBoard


@dataclass(frozen=True)
class ManagerBoard:
    size: int
    stones: dict[Point, bool] = field(default_factory=dict)
    """In the order of play: true for our own."""
    has_black: bool = True
    """Whether ours are Black's. Until more is known, the first stone is Black's."""

    def xy(self, point: Point) -> tuple[int, int]:
        return point.column, self.size - 1 - point.row

    def name(self, point: Point) -> str:
        return "{},{}".format(*self.xy(point))

    def point(self, text: str) -> Point:
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*", text)
        if not found or max(map(int, found.groups())) >= self.size:
            raise InputError(f"{shown(text)} is not x,y with each from 0 to {self.size - 1}")
        return Point(int(found[1]), self.size - 1 - int(found[2]))

    def with_stone(self, point: Point, is_own: bool) -> "ManagerBoard":
        if point in self.stones:
            raise InputError(f"{self.name(point)} is taken")
        has_black = self.has_black if self.stones else is_own
        return ManagerBoard(self.size, self.stones | {point: is_own}, has_black)

    def without(self, point: Point) -> "ManagerBoard":
        if point not in self.stones:
            raise InputError(f"{self.name(point)} is empty")
        stones = {at: own for at, own in self.stones.items() if at != point}
        return ManagerBoard(self.size, stones, self.has_black or not stones)

    def from_lines(self, lines: Iterable[str]) -> "ManagerBoard":
        """A new board with the stones of lines `x,y,owner`."""
        board = ManagerBoard(self.size)
        for line in lines:
            place, _, owner = line.rpartition(",")
            if owner.strip() not in ("1", "2") or "," not in place:
                raise InputError(f"{shown(line)} is not x,y,1 or x,y,2")
            board = board.with_stone(self.point(place), owner.strip() == "1")
        return board

    def from_moves(self, points: Iterable[Point], has_black: bool) -> "ManagerBoard":
        """A new board with stones that were placed by turns."""
        board = ManagerBoard(self.size)
        for number, point in enumerate(points):
            board = board.with_stone(point, (number % 2 == 0) == has_black)
        return board

    def for_our_move(self) -> "ManagerBoard":
        """With the colours that follow from its being our turn."""
        started = next(iter(self.stones.values()), True)
        return replace(self, has_black={0: True, 1: False}.get(self._opponents_lead, started))

    def for_the_next_move(self) -> "ManagerBoard":
        """With us on the side that is to move, whichever that is."""
        if self._opponents_lead != (-1 if self.has_black else 0):
            return self
        stones = {point: not own for point, own in self.stones.items()}
        return ManagerBoard(self.size, stones, not self.has_black)

    def state(self, game: StoneBoard) -> Array:
        """With us to move. The manager is the referee, so a foul that it lets pass is a stone."""
        black = [point for point, own in self.stones.items() if own == self.has_black]
        white = [point for point, own in self.stones.items() if own != self.has_black]
        return game.set_up(black, white, int(not self.has_black), next(reversed(self.stones), None))

    @property
    def _opponents_lead(self) -> int:
        return len(self.stones) - 2 * sum(self.stones.values())
