"""The table network's forward pass on a CPU. `network.py` has the torch form that it must match.

A site is a cell of a position, or a whole position where the patterns are not by cell. There are M
sites of W channels, C of which go to the neighbours. Widths are whole vectors, and an array of
sites has TILE rows to spare.
"""

from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import inlined_kernel, inner_kernel, kernel
from zerodojo.base.simd import (
    LANES,
    load,
    maximum,
    multiply_add,
    root,
    splat,
    store,
    total,
)
from zerodojo.games.game import Array
from zerodojo.games.powers.patterns import Lookups
from zerodojo.learner.nets.vectors import multiply

LINES, REACH = 4, 4
"""A cell hears from the cells up to REACH away on its row, its column and its two diagonals."""
POOL_SCALE, POOL_FLOOR = 1 / 16, 0.05
CHUNK_SITES = 96
"""About as many sites go through all the layers together, while they are in the nearest caches."""


class Trunk(NamedTuple):
    table: Array
    """[rows, W], float32 or int8."""
    scales: Array
    """[rows]: a factor for each row."""
    gates: Array
    """[blocks, line kinds, REACH, C]"""
    matrices: Array
    """[blocks, W + C, W]"""
    biases: Array
    """[blocks, W]"""
    places: Array
    """[cells]: where each cell is in a grid with a border, in floats."""
    steps: Array
    """[LINES]: from a place to the next one on each line."""


class Head(NamedTuple):
    """Each matrix is [inputs, outputs]. The outputs are the policy's and then the values."""

    first: Array
    first_bias: Array
    second: Array
    second_bias: Array
    last: Array
    last_bias: Array


@inner_kernel
def _activate(outputs: Array, count: int, width: int, skipped: Array, skip: float) -> None:
    """ReLU of the outputs plus `skip` times `skipped`, which has the same shape."""
    for row in range(count):
        for at in range(row * outputs.shape[1], row * outputs.shape[1] + width, LANES):
            both = multiply_add(load(skipped, at), splat(skip), load(outputs, at))
            store(outputs, at, maximum(both, splat(0)))


@inner_kernel
def _embed(table: Array, scales: Array, rows: Array, outputs: Array) -> None:
    width, apart, last = table.shape[1], outputs.shape[1], table.shape[1] - LANES
    for site in range(len(rows)):
        for a in range(0, width, 4 * LANES):
            # Four vectors at once; where fewer are left over, the last is simply done again.
            b, c, d = min(a + LANES, last), min(a + 2 * LANES, last), min(a + 3 * LANES, last)
            sum_a = sum_b = sum_c = sum_d = splat(0)
            for k in range(rows.shape[1]):
                row = rows[site, k]
                if row < 0:
                    break
                start, scale = np.int64(row) * width, splat(scales[row])
                sum_a = multiply_add(load(table, start + a), scale, sum_a)
                sum_b = multiply_add(load(table, start + b), scale, sum_b)
                sum_c = multiply_add(load(table, start + c), scale, sum_c)
                sum_d = multiply_add(load(table, start + d), scale, sum_d)
            store(outputs, site * apart + a, maximum(sum_a, splat(0)))
            store(outputs, site * apart + b, maximum(sum_b, splat(0)))
            store(outputs, site * apart + c, maximum(sum_c, splat(0)))
            store(outputs, site * apart + d, maximum(sum_d, splat(0)))


@inlined_kernel
def lay_out(places: Array, cells: Array, sites: Array, column: int, grid: Array) -> None:
    """Put one vector of each site at its cell's place."""
    for site in range(len(cells)):
        store(grid, places[np.uint32(cells[site])], load(sites, site * sites.shape[1] + column))


@inlined_kernel
def clear(places: Array, cells: Array, grid: Array) -> None:
    for site in range(len(cells)):
        store(grid, places[np.uint32(cells[site])], splat(0))


@inner_kernel
def _gather(trunk: Trunk, gates: Array, rows: Array, cells: Array, x: Array, grid: Array) -> None:
    """Fill in the last C columns of one position's sites `x`, with what their neighbours send."""
    width, sent = trunk.table.shape[1], gates.shape[2]
    for column in range(0, sent, LANES):
        lay_out(trunk.places, cells, x, column, grid)
        for site in range(len(cells)):
            place, heard = trunk.places[np.uint32(cells[site])], splat(0)
            for line in range(LINES):
                step, gate = trunk.steps[line], rows[site, line] * REACH * sent + column
                along = splat(0)
                for k in range(REACH):
                    pair = load(grid, place + (k + 1) * step) + load(grid, place - (k + 1) * step)
                    along = multiply_add(load(gates, gate + k * sent), pair, along)
                heard = heard + along
            store(x, site * x.shape[1] + width + column, heard)
        clear(trunk.places, cells, grid)


@inlined_kernel
def _pool(x: Array, width: int, pooled: Array) -> None:
    """The root of the sites' sum, and then their maximum."""
    for column in range(0, width, LANES):
        summed = highest = splat(0)
        for site in range(len(x)):
            vector = load(x, site * x.shape[1] + column)
            summed, highest = summed + vector, maximum(highest, vector)
        store(pooled, column, root(multiply_add(summed, splat(POOL_SCALE), splat(POOL_FLOOR))))
        store(pooled, width + column, highest)


@inlined_kernel
def chunk_end(starts: Array, first: int) -> int:
    """The position after the chunk that starts with this one."""
    last = first + 1
    while last < min(len(starts) - 1, first + CHUNK_SITES):
        if starts[last + 1] - starts[first] > CHUNK_SITES:
            break
        last += 1
    return last


@inner_kernel
def _run_chunk(
    trunk: Trunk, found: Lookups, starts: Array, layers: Array, at: int, grid: Array, pooled: Array
) -> None:
    """The positions of `starts`. Their sites go in `layers` [blocks + 1, M, W + C] from `at`."""
    width, count, shift = trunk.table.shape[1], starts[-1] - starts[0], at - starts[0]
    by_cell = trunk.gates.shape[3] > 0
    _embed(trunk.table, trunk.scales, found.rows[starts[0] : starts[-1]], layers[0, at:])
    for block in range(len(trunk.matrices)):
        for n in range((len(starts) - 1) * by_cell):
            rows, cells = found.rows[starts[n] :], found.cells[starts[n] : starts[n + 1]]
            _gather(
                trunk, trunk.gates[block], rows, cells, layers[block, starts[n] + shift :], grid
            )
        before, after = layers[block, at:], layers[block + 1, at:]
        multiply(before, count, trunk.matrices[block], trunk.biases[block], after)
        _activate(after, count, width, before, 1.0)
    for n in range(len(starts) - 1):
        x = layers[len(layers) - 1, starts[n] + shift : starts[n + 1] + shift]
        if by_cell:
            _pool(x, width, pooled[n])
        else:
            for column in range(0, width, LANES):
                store(pooled, n * width + column, load(x, column))


@inlined_kernel
def _read(
    x: Array, cells: Array, queries: Array, width: int, planes: int, area: int, numbers: Array
) -> None:
    """A query is W weights. After them all comes each plane's number for cells with no site."""
    for plane in range(planes):
        board = numbers[plane * area : (plane + 1) * area]
        board[:] = queries[planes * width + plane]
        for site in range(len(cells)):
            products = splat(0)
            for column in range(0, width, LANES):
                query = load(queries, plane * width + column)
                products = multiply_add(load(x, site * x.shape[1] + column), query, products)
            board[np.uint32(cells[site])] = total(products)


@inner_kernel
def _check(trunk: Trunk, found: Lookups) -> None:
    """A user's patterns must not make a kernel reach outside an array."""
    rows, highest, kind = found.rows.reshape(-1), np.uint32(0), np.uint32(0)
    for index in range(len(rows) * (len(found.cells) > 0)):
        highest = max(highest, np.uint32(rows[index]))
    for n in range(len(found.rows) * (len(found.cells) == 0)):
        # A position's list may be padded with -1.
        own, count = found.rows[n], np.int32(0)
        for k in range(len(own)):
            count = np.int32(count + np.int32(own[k] != -1))
        for k in range(max(int(count), min(1, len(own)))):
            highest = max(highest, np.uint32(own[k]))
    if highest >= len(trunk.table):
        raise ValueError("a pattern is not between 0 and pattern_rows - 1")
    for site in range(len(found.cells)):
        for line in range(LINES):
            kind = max(kind, np.uint32(found.rows[site, line]))
        if kind >= trunk.gates.shape[1] or np.uint32(found.cells[site]) >= len(trunk.places):
            raise ValueError("a pattern's cell is off the board, or its line is past line_kinds")
    for n in range(len(found.starts) - 1):
        if not 0 <= found.starts[n + 1] - found.starts[n] <= len(trunk.places):
            raise ValueError("a position has patterns for more cells than the board has")


@kernel
def run_trunk(trunk: Trunk, found: Lookups, layers: Array, grid: Array, pooled: Array) -> None:
    """For training: every site's activations stay in `layers`."""
    _check(trunk, found)
    first = 0
    while first < len(found.starts) - 1:
        starts = found.starts[first : chunk_end(found.starts, first) + 1]
        _run_chunk(trunk, found, starts, layers, starts[0], grid, pooled[first:])
        first += len(starts) - 1


@kernel
def read_cells(x: Array, found: Lookups, queries: Array, width: int, numbers: Array) -> None:
    """Fills `numbers` [N, planes * cells] with each site's product with its position's queries."""
    planes = queries.shape[1] // (width + 1)
    for n in range(len(numbers)):
        cells = found.cells[found.starts[n] : found.starts[n + 1]]
        area = numbers.shape[1] // planes
        _read(x[found.starts[n] :], cells, queries[n], width, planes, area, numbers[n])


class Scratch(NamedTuple):
    layers: Array
    grid: Array
    pooled: Array
    hidden: Array
    outputs: Array


class Results(NamedTuple):
    """Those that are not wanted have no columns. A `MoveTable` makes logits of the last two."""

    logits: Array
    values: Array
    hidden: Array
    sites: Array


@inner_kernel
def _keep(source: Array, count: int, kept: Array) -> None:
    for row in range(count):
        for column in range(0, kept.shape[1], LANES):
            store(kept, row * kept.shape[1] + column, load(source, row * source.shape[1] + column))


@kernel
def predict(trunk: Trunk, head: Head, found: Lookups, scratch: Scratch, results: Results) -> None:
    """Fills the results.

    `scratch.layers` has room for the sites of as many positions as `scratch.pooled` has rows.
    """
    _check(trunk, found)
    layers, grid, pooled, hidden, outputs = scratch
    logits, values, width, area = results[0], results[1], trunk.table.shape[1], len(trunk.places)
    planes = logits.shape[1] // area if trunk.gates.shape[3] else 0
    queries, extra = planes * (width + 1), logits.shape[1] - planes * area
    for first in range(0, len(values), len(pooled)):
        starts = found.starts[first : first + len(pooled) + 1]
        count, done = len(starts) - 1, 0
        while done < count:
            chunk = starts[done : chunk_end(starts, done) + 1]
            _run_chunk(trunk, found, chunk, layers, chunk[0] - starts[0], grid, pooled[done:])
            done += len(chunk) - 1
        multiply(pooled, count, head.first, head.first_bias, hidden[0])
        _activate(hidden[0], count, hidden.shape[2], hidden[0], 0.0)
        multiply(hidden[0], count, head.second, head.second_bias, hidden[1])
        _activate(hidden[1], count, hidden.shape[2], hidden[0], 1.0)
        multiply(hidden[1], count, head.last, head.last_bias, outputs)
        _keep(hidden[1], count, results.hidden[first:])
        _keep(layers[len(layers) - 1], starts[-1] - starts[0], results.sites[starts[0] :])
        for n in range(count):
            if planes:
                x = layers[len(layers) - 1, starts[n] - starts[0] :]
                cells = found.cells[starts[n] : starts[n + 1]]
                _read(x, cells, outputs[n], width, planes, area, logits[first + n])
            for move in range(extra):
                logits[first + n, np.uint64(planes * area + move)] = outputs[
                    n, np.uint64(queries + move)
                ]
            for player in range(values.shape[1]):
                values[first + n, player] = np.tanh(outputs[n, queries + extra + player])
