"""Patterns of moves, which make the table network's policy."""

from abc import abstractmethod

from zerodojo.games.game import Array, MoveLists
from zerodojo.games.powers.patterns import Patterns


class MovePatterns(Patterns):
    """A move's logit is the sum of its patterns' logits, so that like moves learn together."""

    move_pattern_rows: int
    """They are numbered from 0 to `move_pattern_rows` - 1."""

    @abstractmethod
    def move_patterns(self, states: Array, lists: MoveLists) -> Array:
        """Int [N, W, K]: the K patterns of each listed move, which is a legal one.

        W is at least the largest count. What lies past a position's count is 0.
        """
