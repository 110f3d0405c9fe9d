"""Trains the table network on a CPU. `network.py` has the torch form that it must match."""

from typing import Any

import numpy as np

from zerodojo.base.simd import aligned
from zerodojo.games.game import Array, MoveLists
from zerodojo.games.play.moves import listed
from zerodojo.games.powers.patterns import Lookups
from zerodojo.learner.nets.model import TABLE
from zerodojo.learner.nets.passes import (
    Arrays,
    Passes,
    RowStep,
    back_through_layer,
    packed_layer,
    through_layer,
)
from zerodojo.learner.nets.sparse import backward, forward
from zerodojo.learner.nets.sparse.listed import RowGradient
from zerodojo.learner.nets.sparse.move_table import MOVES
from zerodojo.learner.nets.sparse.network import SparseResNet

_STACKS = "gates", "weight", "bias"


class TablePasses(Passes):
    """The tables are too large to copy, so all threads read and step the network's own."""

    def __init__(self, net: SparseResNet, flat: Array, places: Arrays) -> None:
        self._net, self._layout = net, (layout := net.layout)
        has_auxiliary = net.predicts_auxiliary and net.wants_auxiliary
        # The last layer has these side by side.
        self._heads = ["policy"] * (not net.lists_moves) + ["auxiliary"] * has_auxiliary + ["value"]
        ends = np.cumsum([0, *(len(places[f"{name}.bias"]) for name in self._heads)])
        self._columns = dict(zip(self._heads, map(slice, ends, ends[1:]), strict=True))
        super().__init__(flat, places)
        self._kept: tuple[Array, Array, Array, MoveLists, Any]
        self._spread: MoveLists | None = None
        """The legal moves, where only they have logits but all actions were asked for."""
        self._layers = [*map(self.layer, ("first", "second", "value"))]
        self._tables = {name: table.detach().numpy() for name, table in net.tables().items()}
        table, stacks = self._tables[TABLE], _stacks(self.weights)
        scales = np.ones(len(table), np.float32)
        self._trunk = forward.Trunk(table, scales, *stacks, layout.places, layout.steps)
        # Without patterns by cell, the first table's gradient is summed only as it is applied.
        self._row_gradients = {
            name: RowGradient(aligned(count, one.shape[1]), np.zeros(count, bool))
            for name, one in self._tables.items()
            for count in [len(one) * (layout.by_cell or name != TABLE)]
        }
        self._last_uses, self._grids = np.full(len(table), -1, np.int32), layout.grids(2)

    def pack(self, weights: Arrays) -> Arrays:
        blocks = range(len(self._net.blocks))
        packed = {x: np.stack([weights[f"blocks.{n}.{x}"] for n in blocks]) for x in _STACKS}
        transposed = packed["weight"].mT
        packed["transposed"] = transposed + np.eye(*transposed.shape[1:])
        packed |= packed_layer(weights, "first") | packed_layer(weights, "second", skip=True)
        return packed | packed_layer(weights, *self._heads)

    def forward(self, inputs: Arrays) -> tuple[Array, Array, Array]:
        layout, depth = self._layout, len(self._net.blocks) + 1
        self._found = found = Lookups(*map(inputs.__getitem__, Lookups._fields))
        self._count = count = len(found.starts) - 1
        width = layout.width + layout.sent
        self._sites = self.rows("sites", len(found.rows), width, depth).reshape(depth, -1, width)
        widths = layout.pooled, *(len(layer.bias) for layer in self._layers)
        self._x = x = [self.rows(f"x{n}", count, width) for n, width in enumerate(widths)]
        forward.run_trunk(self._trunk, found, self._sites, self._grids[0], x[0])
        for n, layer in enumerate(self._layers):
            through_layer(layer, x[n], count, n < 2, x[n + 1])
        heads = {name: x[3][:count, columns].copy() for name, columns in self._columns.items()}
        self._values, self._queries = np.tanh(heads["value"]), Arrays()
        auxiliary = heads.get("auxiliary", self._values[:, :0])
        if layout.by_cell and auxiliary.size:
            auxiliary = self._read("auxiliary", auxiliary)
        if self._net.lists_moves:
            return self._listed(inputs), self._values, auxiliary
        queries, logits = np.hsplit(heads["policy"], [layout.policy_outputs - layout.extra_moves])
        if layout.by_cell:
            logits = np.hstack([self._read("policy", queries), logits])
        return logits, self._values, auxiliary

    def backward(self, d_logits: Array, d_values: Array, d_auxiliary: Array) -> None:
        layout, count, x, sites = self._layout, self._count, self._x, self._sites
        d = [self.rows(f"d{n}", count, one.shape[1]) for n, one in enumerate(x)]
        d_heads = {"value": d_values * (1 - self._values**2), "auxiliary": d_auxiliary}
        d_heads["policy"], d_sites = d_logits, []
        for name, queries in self._queries.items():
            area = queries.shape[1] // (layout.width + 1) * layout.cells
            d_planes, d_extra = np.hsplit(d_heads[name], [area])
            d_planes = np.ascontiguousarray(d_planes).reshape(count, -1, layout.cells)
            d_sites.append(self.rows(f"d_{name}", len(self._found.rows), sites.shape[2]))
            d_queries, given = np.empty_like(queries), (sites[-1], self._found, queries)
            backward.back_through_cells(*given, layout.width, d_planes, d_sites[-1], d_queries)
            d_heads[name] = np.hstack([d_queries, d_extra])
        for name, columns in self._columns.items():
            d[3][:count, columns] = d_heads[name]
        back_through_layer(self._layers[2], x[2], count, False, x[3], d[3], d[2])
        if self._net.lists_moves:
            into = self._row_gradients[MOVES]
            d_logits = listed(d_logits, self._spread) if self._spread else d_logits
            d_hidden, more = self._net.move_table.backward(*self._kept, d_logits, into)
            d[2][:count] += d_hidden
            d_sites += [] if more is None else [more]
        for n in (1, 0):
            back_through_layer(self._layers[n], x[n], count, True, x[n + 1], d[n + 1], d[n])
        d_x = sum(d_sites[1:], d_sites[0]) if d_sites else d[0]
        into_trunk = backward.Gradients(*self._row_gradients[TABLE], *_stacks(self.gradients))
        chunks = self.rows("chunks", max(forward.CHUNK_SITES, layout.cells), sites.shape[2], 2)
        taken = self._trunk, self.weights["transposed"], self._found, sites, x[0], d_x, d[0]
        scratch = chunks.reshape(2, -1, sites.shape[2])
        backward.back_through_trunk(*taken, into_trunk, scratch, self._grids)
        self._d_sums = d[0]

    def step_tables(self, squares: Arrays, step: RowStep) -> None:
        for name, table in self._tables.items():
            if len((gradient := self._row_gradients[name]).rows):
                backward.step_rows(table, *gradient, squares[name], step)
            else:
                used = self._found.rows, self._d_sums, self._last_uses
                backward.step_used_rows(table, *used, squares[name], step)

    def _read(self, name: str, queries: Array) -> Array:
        layout = self._layout
        self._queries[name] = queries = np.ascontiguousarray(queries)
        area = queries.shape[1] // (layout.width + 1) * layout.cells
        numbers = np.empty((self._count, area), np.float32)
        forward.read_cells(self._sites[-1], self._found, queries, layout.width, numbers)
        return numbers

    def _listed(self, inputs: Arrays) -> Array:
        moves = self._net.move_table
        self._spread = None
        if "moves" in inputs:
            lists = MoveLists(*map(inputs.__getitem__, MoveLists._fields))
        elif self._layout.has_move_patterns:
            lists = self._spread = MoveLists(inputs["legal_moves"], inputs["legal_counts"])
        else:
            lists = moves.every_move(self._count)
        rows = inputs.get("move_rows", lists.moves.reshape(*lists.moves.shape, 1))
        given = self._tables[MOVES], self._x[2][: self._count], self._sites[-1]
        logits, kept = moves.logits(*given, self._found, lists, rows)
        self._kept = (*given, lists, kept)
        return self._layout.spread(logits, lists) if self._spread else logits


def _stacks(packed: Arrays) -> tuple[Array, Array, Array]:
    gates, matrices, biases = (packed[name] for name in _STACKS)
    return gates, matrices, biases
