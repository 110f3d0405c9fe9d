"""The table network's gradients on a CPU, and the step for its table. See `forward.py`."""

from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import inlined_kernel, inner_kernel, kernel, prefetch, wide
from zerodojo.base.simd import (
    LANES,
    load,
    multiply_add,
    splat,
    store,
    total,
    where_above,
)
from zerodojo.games.game import Array
from zerodojo.games.powers.patterns import Lookups
from zerodojo.learner.nets.passes import RowStep
from zerodojo.learner.nets.sparse.forward import (
    LINES,
    POOL_SCALE,
    REACH,
    Trunk,
    chunk_end,
    clear,
    lay_out,
)
from zerodojo.learner.nets.vectors import add_products, add_to, multiply

_AHEAD = 6
"""Rows of the table that are on their way to the cache."""


class Gradients(NamedTuple):
    """Shaped like the trunk's weights, and added to. `touched` [rows] marks the table's."""

    table: Array
    touched: Array
    gates: Array
    matrices: Array
    biases: Array


@inlined_kernel
def _unpool(x: Array, width: int, pooled: Array, d_pooled: Array, d_x: Array, d: Array) -> None:
    """One position's gradient `d`: from its pooled features, and `d_x` from its cells."""
    for column in range(0, width, LANES):
        from_sum = load(d_pooled, column) * splat(POOL_SCALE / 2) / load(pooled, column)
        highest, from_highest = load(pooled, width + column), load(d_pooled, width + column)
        # Mirrored sites can tie for the maximum, and then share its gradient as in torch.
        ties = splat(len(x))
        for site in range(len(x)):
            ties = ties - where_above(highest, load(x, site * x.shape[1] + column), splat(1))
        share = from_highest / ties
        for site in range(len(x)):
            at = site * x.shape[1] + column
            own = share - where_above(highest, load(x, at), share)
            store(d, at, load(d_x, at) + from_sum + own)


@inner_kernel
def _deactivate(x: Array, count: int, width: int, d: Array, d_bias: Array) -> None:
    for column in range(0, width, LANES):
        summed = splat(0)
        for site in range(count):
            at = site * x.shape[1] + column
            passed = where_above(load(x, at), splat(0), load(d, at))
            store(d, at, passed)
            summed = summed + passed
        add_to(d_bias, column, summed)


@inner_kernel
def _scatter(
    trunk: Trunk,
    gates: Array,
    d_gates: Array,
    rows: Array,
    cells: Array,
    x: Array,
    d: Array,
    grids: Array,
) -> None:
    """Pass the gradient of what one position's sites heard back to those that sent it."""
    width, sent, grid, d_grid = trunk.table.shape[1], gates.shape[2], grids[0], grids[1]
    for column in range(0, sent, LANES):
        lay_out(trunk.places, cells, x, column, grid)
        lay_out(trunk.places, cells, d, column, d_grid)
        for site in range(len(cells)):
            place = trunk.places[np.uint32(cells[site])]
            d_heard = load(d, site * d.shape[1] + width + column)
            for line in range(LINES):
                step, gate = trunk.steps[line], rows[site, line] * REACH * sent + column
                for k in range(REACH):
                    ahead, behind = place + (k + 1) * step, place - (k + 1) * step
                    add_to(
                        d_gates, gate + k * sent, (load(grid, ahead) + load(grid, behind)) * d_heard
                    )
                    d_sent = load(gates, gate + k * sent) * d_heard
                    add_to(d_grid, ahead, d_sent)
                    add_to(d_grid, behind, d_sent)
        for site in range(len(cells)):
            store(d, site * d.shape[1] + column, load(d_grid, trunk.places[np.uint32(cells[site])]))
        clear(trunk.places, cells, grid)


@inner_kernel
def _add_to_rows(rows: Array, d: Array, into: Gradients) -> None:
    width = into.table.shape[1]
    for site in range(len(rows)):
        for k in range(rows.shape[1]):
            row = np.uint32(rows[site, k])
            into.touched[row] = True
            for column in range(0, width, LANES):
                add_to(
                    into.table, np.int64(row) * width + column, load(d, site * d.shape[1] + column)
                )


@kernel
def back_through_trunk(
    trunk: Trunk,
    transposed: Array,
    found: Lookups,
    layers: Array,
    pooled: Array,
    d_x: Array,
    d_pooled: Array,
    into: Gradients,
    scratch: Array,
    grids: Array,
) -> None:
    """`transposed` [blocks, W, W + C] has each block's matrix, with its skip connection added.

    `scratch` is [2, the sites of a chunk, W + C]. Without patterns by cell, the table's gradient
    is left in `d_pooled`, for `step_used_rows`.
    """
    width, by_cell = trunk.table.shape[1], trunk.gates.shape[3] > 0
    no_bias, first = np.zeros(layers.shape[2], np.float32), 0
    while first < len(found.starts) - 1:
        starts = found.starts[first : chunk_end(found.starts, first) + 1]
        at, count, d, spare = starts[0], starts[-1] - starts[0], scratch[0], scratch[1]
        for n in range(len(starts) - 1):
            x, own = layers[-1, starts[n] : starts[n + 1]], d[starts[n] - at :]
            if by_cell:
                _unpool(x, width, pooled[first + n], d_pooled[first + n], d_x[starts[n] :], own)
            else:
                for column in range(0, width, LANES):
                    store(own, column, load(d_pooled, (first + n) * width + column))
        for block in range(len(transposed) - 1, -1, -1):
            _deactivate(layers[block + 1, at:], count, width, d, into.biases[block])
            add_products(layers[block, at:], d, count, into.matrices[block])
            multiply(d, count, transposed[block], no_bias, spare)
            d, spare = spare, d
            for n in range((len(starts) - 1) * by_cell):
                rows, cells = found.rows[starts[n] :], found.cells[starts[n] : starts[n + 1]]
                x, own = layers[block, starts[n] :], d[starts[n] - at :]
                _scatter(trunk, trunk.gates[block], into.gates[block], rows, cells, x, own, grids)
        # Any row of sums will do for the biases that the table lacks.
        _deactivate(layers[0, at:], count, width, d, spare[0])
        if by_cell:
            _add_to_rows(found.rows[at : at + count], d, into)
        else:
            for index in range(0, count * width, LANES):
                store(d_pooled, first * width + index, load(d, index))
        first += len(starts) - 1


@kernel
def back_through_cells(
    x: Array,
    found: Lookups,
    queries: Array,
    width: int,
    d_planes: Array,
    d_x: Array,
    d_queries: Array,
) -> None:
    """The gradients of `read_cells`."""
    planes = d_planes.shape[1]
    for n in range(len(d_planes)):
        for plane in range(planes):
            d_plane, query = d_planes[n, plane], n * queries.shape[1] + plane * width
            rest = d_plane.sum()
            for site in range(found.starts[n], found.starts[n + 1]):
                rest -= d_plane[found.cells[site]]
            d_queries[n, planes * width + plane] = rest
            for column in range(0, width, LANES):
                weights, summed = load(queries, query + column), splat(0)
                for site in range(found.starts[n], found.starts[n + 1]):
                    d, at = splat(d_plane[np.uint32(found.cells[site])]), site * x.shape[1] + column
                    summed = multiply_add(load(x, at), d, summed)
                    store(d_x, at, multiply_add(weights, d, load(d_x, at) if plane else splat(0)))
                store(d_queries, query + column, summed)


@inlined_kernel
def _step_row(
    table: Array, row: int, gradient: Array, start: int, squares: Array, step: RowStep
) -> None:
    """Its gradient is at the offset `start`, and is cleared."""
    width, summed = table.shape[1], splat(0)
    for at in range(start, start + width, LANES):
        summed = multiply_add(load(gradient, at), load(gradient, at), summed)
    square, before = total(summed) / width, squares[row]
    if square == 0:
        return
    squares[row] = running = step.memory * before + (1 - step.memory) * square if before else square
    factor = splat(-step.rate / (np.sqrt(running) + step.floor))
    for column in range(0, width, LANES):
        kept = load(table, row * width + column) * splat(step.keep)
        store(
            table, row * width + column, multiply_add(load(gradient, start + column), factor, kept)
        )
        store(gradient, start + column, splat(0))


@inner_kernel
def step_rows(table: Array, gradient: Array, touched: Array, squares: Array, step: RowStep) -> None:
    """It clears the gradient and the marks."""
    for row in range(len(table)):
        if touched[row]:
            touched[row] = False
            _step_row(table, row, gradient, row * table.shape[1], squares, step)


@kernel
def step_used_rows(
    table: Array, rows: Array, d: Array, last_uses: Array, squares: Array, step: RowStep
) -> None:
    """Position n added up `rows[n]`, and that sum has the gradient `d[n]`.

    A second table for the gradient would not fit in the cache. Instead, the uses of each row are
    chained from its entry in `last_uses`, which is -1 before and after.
    """
    width, each = table.shape[1], np.uint32(rows.shape[1])
    uses, earlier = rows.reshape(-1), np.empty(rows.size, np.int32)
    for first in range(0, len(uses), rows.shape[1]):
        for use in range(first, first + rows.shape[1]):
            row = uses[use]
            if row < 0:
                break
            earlier[use], last_uses[row] = last_uses[row], use
    used, count = np.zeros(len(table) + _AHEAD, np.uint32), 0
    for row in range(len(table)):
        used[count] = row
        count += last_uses[row] >= 0
    gradient = np.zeros(width, np.float32)
    for index in range(count):
        for column in range(0, width, 3 * LANES):
            prefetch(table[used[index + _AHEAD], column:])
        use, last_uses[used[index]] = last_uses[used[index]], -1
        while use >= 0:
            start = np.int64(np.uint32(use) // each) * width
            for column in range(0, width, LANES):
                add_to(gradient, column, load(d, start + column))
            use = earlier[np.uint32(use)]
        _step_row(table, wide(used[index]), gradient, 0, squares, step)
