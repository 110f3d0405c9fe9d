"""The policy layer of a game with many actions, as a table of which a position reads few rows.

Files keep it as the dense layer that it equals. Needs no torch.
"""

import numpy as np

from zerodojo.base.simd import LANES, TILE, aligned
from zerodojo.games.game import Array, MoveLists
from zerodojo.games.powers.patterns import Lookups
from zerodojo.learner.nets.sparse import listed
from zerodojo.learner.nets.sparse.layout import TableLayout

MOVES = "moves"


class MoveTable:
    """Its layout, for a head of H units.

    A move, or a pattern of moves, has one row, with H weights and a bias. With patterns by cell, a
    plane of moves has H + 1 rows instead, which give its query: W numbers, and the logit of cells
    that are no site. Extra moves are then the columns of further planes.
    """

    def __init__(self, layout: TableLayout, head: int) -> None:
        self._layout, self._head = layout, head
        self.shape, self.places = (layout.policy_outputs, head + LANES), np.empty((0, 3), np.int32)
        if not layout.by_cell:
            return
        planes, width, cells = layout.move_planes, layout.width, layout.cells
        wide = width + LANES
        extra = planes * wide + np.arange(layout.extra_moves)
        firsts = wide * np.arange(planes)
        outputs = np.r_[(firsts[:, None] + np.arange(width)).ravel(), firsts + width, extra]
        self.outputs = np.divmod(outputs, wide)
        """The plane and the column of each output of the dense layer."""
        self.planes = int(self.outputs[0].max()) + 1
        self.shape = self.planes * (head + 1), wide
        plane, column = np.divmod(np.r_[(firsts + width).repeat(cells), extra], wide)
        cell = np.r_[np.tile(np.arange(cells), planes), np.full(len(extra), cells)]
        self.places = np.column_stack([plane, cell, column]).astype(np.int32)
        """[actions, 3]: a move's plane, its cell, and the column that serves if that is no site."""

    def from_dense(self, weight: Array, bias: Array) -> Array:
        outputs = self._layout.policy_outputs
        if (weight.shape, bias.shape) != ((outputs, self._head), (outputs,)):
            raise ValueError(f"the policy has the shape {weight.shape}, not {outputs, self._head}")
        table = aligned(*self.shape)
        if self._layout.by_cell:
            plane, column = self.outputs
            self._by_plane(table)[plane, :, column] = np.column_stack([weight, bias])
        else:
            table[:, : self._head], table[:, self._head] = weight, bias
        return table

    def to_dense(self, table: Array) -> tuple[Array, Array]:
        if self._layout.by_cell:
            table = self._by_plane(table)[self.outputs[0], :, self.outputs[1]]
        return table[:, : self._head].copy(), table[:, self._head].copy()

    def logits(
        self,
        table: Array,
        hidden: Array,
        sites: Array,
        found: Lookups,
        lists: MoveLists,
        rows: Array,
    ) -> tuple[Array, tuple[listed.Pairs, Array] | Array]:
        """[N, listed], and what `backward` needs again. `rows` are the layout's `move_rows`."""
        _check(lists, len(hidden))
        logits = np.zeros(lists.moves.shape, np.float32)
        if not self._layout.by_cell:
            listed.read_rows(table, hidden, rows, lists.counts, logits)
            return logits, rows
        pairs = listed.pair_up(lists, found, self.places, self._layout.cells, self.planes)
        queries = aligned(len(pairs.positions) + TILE, self.shape[1], make=np.empty)
        planes = self._by_plane(table)
        listed.read_planes(planes, hidden, sites, lists.counts, pairs, queries, logits)
        return logits, (pairs, queries)

    def backward(
        self,
        table: Array,
        hidden: Array,
        sites: Array,
        lists: MoveLists,
        kept: tuple[listed.Pairs, Array] | Array,
        d_logits: Array,
        into: listed.RowGradient,
    ) -> tuple[Array, Array | None]:
        """Adds to the table's gradient, and gives those of `hidden` and, if they count, `sites`."""
        d_hidden = aligned(*hidden.shape)
        if not isinstance(kept, tuple):
            listed.back_through_rows(table, hidden, kept, lists.counts, d_logits, d_hidden, into)
            return d_hidden, None
        pairs, queries = kept
        d_sites, d_queries = aligned(*sites.shape), aligned(*queries.shape)
        listed.back_to_queries(sites, lists.counts, pairs, queries, d_logits, d_sites, d_queries)
        listed.back_through_planes(self._by_plane(table), hidden, pairs, d_queries, d_hidden, into)
        return d_hidden, d_sites

    def every_move(self, count: int) -> MoveLists:
        moves = np.arange(self._layout.actions, dtype=np.int32)
        return MoveLists(np.tile(moves, (count, 1)), np.full(count, len(moves), np.int32))

    def _by_plane(self, table: Array) -> Array:
        return table.reshape(self.planes, self._head + 1, -1)


def _check(lists: MoveLists, count: int) -> None:
    """The kernels check no bounds."""
    moves, counts = lists
    if not len(moves) == len(counts) == count or counts.max(initial=0) > moves.shape[1]:
        raise ValueError("the lists of moves do not fit the positions")
