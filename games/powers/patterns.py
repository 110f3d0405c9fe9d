"""Local patterns, each of which picks a row of the table network's first layer."""

from abc import abstractmethod
from typing import NamedTuple

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import Array
from zerodojo.games.powers import Power


class Lookups(NamedTuple):
    """The patterns of N positions, which have M sites in all."""

    rows: Array
    """Int32 [M, K]: the table rows of each site."""
    cells: Array
    """Int32 [M]: each site's cell, as `row * columns + column`. No position has one twice."""
    starts: Array
    """Int64 [N + 1]: where each position's sites start, and then M."""


class Patterns(Power):
    """A game that picks its own patterns, in place of windows over its observation."""

    pattern_rows: int
    """Patterns are numbered from 0 to `pattern_rows` - 1."""

    @abstractmethod
    def patterns(self, states: Array) -> Array:
        """Int [N, K]: the K patterns of each position, from what the player to move sees."""


class CellPatterns(Power):
    """The same, for a game whose moves are cells and whose patterns mean the same anywhere.

    Each cell that is worth a look is a site with patterns of its own. Other cells share one logit.
    """

    pattern_rows: int
    line_kinds: int
    """A site's first four patterns are below this, and describe the lines through it: its row, its
    column, the diagonal on which both rise, and the other. They weigh what it hears along each."""

    @abstractmethod
    def cell_patterns(self, states: Array) -> Lookups: ...


class PatternGraph(Power):
    """Its patterns follow from its observations, so an exported network can take those."""

    @abstractmethod
    def write_patterns(self, observations: Symbol) -> Symbol:
        """Int64 [N, K]; or for cell patterns [N, cells, K], with -1 where a cell is no site."""
