"""The power of a game of stones that is won by area, where people leave dead stones in place."""

from abc import abstractmethod
from typing import NamedTuple

from zerodojo.games.game import Array
from zerodojo.games.powers.stones import Point, StoneBoard

HANDICAP_KOMI = 0.5


class Count(NamedTuple):
    """The score once the dead stones are removed. Arrays are [points], in the order of moves."""

    ownership: Array
    """Who is expected to own each point: from -1 for White to 1 for Black."""
    owners: Array
    """Who has it in this count: 0 for no one, 1 for Black and 2 for White."""
    dead: list[str]
    lead: float
    """Black's, with the komi taken off."""
    is_settled: bool
    """Whether so few points are open that the winner cannot change."""

    @property
    def result(self) -> str:
        """As in SGF and GTP: `B+3.5`, `W+12` or `0`."""
        return f"{'BW'[self.lead < 0]}+{abs(self.lead):g}" if self.lead else "0"


class Territory(StoneBoard):
    """Its one auxiliary plane is the chance that the player to move owns each point in the end.

    A state is [S]. It has a komi of its own, which `set_up` and `reset` take from `komi`.
    """

    komi: float
    pass_move: int

    @abstractmethod
    def komi_of(self, state: Array) -> float: ...

    @abstractmethod
    def with_komi(self, state: Array, komi: float) -> Array:
        """InputError unless it is a whole or a half number of a sensible size."""

    @abstractmethod
    def with_turn(self, state: Array, player: int) -> Array:
        """The same stones and history with this player to move. Any passes are forgotten, so a
        finished game goes on.
        """

    @abstractmethod
    def handicap_points(self, stones: int) -> list[Point]:
        """The fixed handicap of GTP, for `set_up`. InputError if the board has none so large."""

    @abstractmethod
    def count(self, state: Array, ownership: Array | None = None) -> Count:
        """With no `ownership`, every stone is alive, as the rules have it."""
