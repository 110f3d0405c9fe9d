"""The logits of listed moves from a `MoveTable`, and their gradients, on a CPU.

`hidden` is [N, H], the head's last layer. `sites` is [M, W or more]; see `forward.py`.
"""

from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.jit import inlined_kernel, inner_kernel, kernel, wide
from zerodojo.base.simd import LANES, TILE, load, multiply_add, splat, store, total
from zerodojo.games.game import Array, MoveLists
from zerodojo.games.powers.patterns import Lookups
from zerodojo.learner.nets.vectors import add_products, add_to, multiply


class RowGradient(NamedTuple):
    """A table's gradient, which is zero but for the rows that are marked in `touched`."""

    rows: Array
    touched: Array


class Pairs(NamedTuple):
    """The P pairs of a plane and a position with a move in it. Each pair gets one query."""

    starts: Array
    """[planes + 1]: where each plane's pairs start, and then P."""
    positions: Array
    """[P]"""
    pair_of: Array
    """[N, listed]: each move's pair."""
    site_of: Array
    """[N, listed]: each move's site, or else `~column` where its logit is that of the query."""


@inlined_kernel
def _dot(one: Array, row: int, other: Array, other_row: int, width: int) -> float:
    summed, at, other_at = splat(0), row * one.shape[1], other_row * other.shape[1]
    for column in range(0, width, LANES):
        summed = multiply_add(load(one, at + column), load(other, other_at + column), summed)
    return total(summed)


@inlined_kernel
def _add(source: Array, row: int, factor: float, into: Array, into_row: int, width: int) -> None:
    at, into_at = row * source.shape[1], into_row * into.shape[1]
    for column in range(0, width, LANES):
        before = load(into, into_at + column)
        store(
            into, into_at + column, multiply_add(load(source, at + column), splat(factor), before)
        )


@inner_kernel
def _check_rows(table: Array, rows: Array, count: int) -> None:
    """Of one position."""
    if count > len(rows):
        raise ValueError("the move patterns have no room for a listed move")
    numbers, highest = rows.reshape(-1), np.uint32(0)
    for index in range(count * rows.shape[1]):
        highest = max(highest, np.uint32(numbers[index]))
    if highest >= len(table):
        raise ValueError(
            "a listed move is not between 0 and actions - 1,"
            " or its pattern is not below move_pattern_rows"
        )


@inlined_kernel
def _sum_of(table: Array, rows: Array, column: int) -> Any:
    summed = splat(0)
    for k in range(len(rows)):
        summed = summed + load(table, wide(np.uint32(rows[k])) * table.shape[1] + column)
    return summed


@inner_kernel
def read_rows(table: Array, hidden: Array, rows: Array, counts: Array, logits: Array) -> None:
    """A row of `table` is H weights and a bias. A move's are the sum of its `rows` [N, W, K]."""
    for n in range(len(hidden)):
        _check_rows(table, rows[n], counts[n])
        _read_rows(table, hidden[n], rows[n], counts[n], logits[n])


@inlined_kernel
def _read_rows(table: Array, hidden: Array, rows: Array, count: int, logits: Array) -> None:
    for slot in range(count):
        # The bias is the only number in its vector.
        summed = _sum_of(table, rows[slot], len(hidden))
        for column in range(0, len(hidden), LANES):
            summed = multiply_add(_sum_of(table, rows[slot], column), load(hidden, column), summed)
        logits[slot] = total(summed)


@inner_kernel
def back_through_rows(
    table: Array,
    hidden: Array,
    rows: Array,
    counts: Array,
    d_logits: Array,
    d_hidden: Array,
    into: RowGradient,
) -> None:
    head, width = hidden.shape[1], table.shape[1]
    for n in range(len(hidden)):
        for slot in range(counts[n]):
            d, own = d_logits[n, slot], rows[n, slot]
            if d == 0:
                continue
            for column in range(0, head, LANES):
                add_to(d_hidden, n * head + column, _sum_of(table, own, column) * splat(d))
                d_row = load(hidden, n * head + column) * splat(d)
                for k in range(len(own)):
                    add_to(into.rows, wide(np.uint32(own[k])) * width + column, d_row)
            for k in range(len(own)):
                into.rows[np.uint32(own[k]), head] += d
                into.touched[np.uint32(own[k])] = True


@kernel
def pair_up(lists: MoveLists, found: Lookups, places: Array, cells: int, planes: int) -> Pairs:
    """`places` [actions, 3] has each move's plane, its cell or else `cells`, and its column."""
    starts, newest = np.zeros(planes + 1, np.int64), np.full(planes, -1, np.int64)
    pair_of, site_of = np.empty_like(lists.moves), np.empty_like(lists.moves)
    at_cell = np.full(cells + 1, -1, np.int64)
    for n in range(len(lists.counts)):
        for site in range(found.starts[n], found.starts[n + 1]):
            at_cell[found.cells[site]] = site
        for slot in range(lists.counts[n]):
            move = np.uint32(lists.moves[n, slot])
            if move >= len(places):
                raise ValueError("a listed move is not between 0 and actions - 1")
            plane, site = places[move, 0], at_cell[places[move, 1]]
            starts[plane + 1] += newest[plane] != n
            newest[plane], pair_of[n, slot] = n, starts[plane + 1] - 1
            # The sites of earlier positions are still there.
            site_of[n, slot] = site if site >= found.starts[n] else ~places[move, 2]
    for plane in range(planes):
        starts[plane + 1] += starts[plane]
    positions = np.empty(starts[planes], np.int64)
    for n in range(len(lists.counts)):
        for slot in range(lists.counts[n]):
            pair_of[n, slot] += starts[places[lists.moves[n, slot], 0]]
            positions[pair_of[n, slot]] = n
    return Pairs(starts, positions, pair_of, site_of)


@inner_kernel
def _take_rows(source: Array, rows: Array, taken: Array) -> None:
    width = source.shape[1]
    for index in range(len(rows)):
        for column in range(0, width, LANES):
            store(taken, index * width + column, load(source, rows[index] * width + column))


@kernel
def read_planes(
    table: Array,
    hidden: Array,
    sites: Array,
    counts: Array,
    pairs: Pairs,
    queries: Array,
    logits: Array,
) -> None:
    """`table` is [planes, H + 1, W + LANES]. It also fills `queries` [P + TILE, W + LANES]."""
    head, width = hidden.shape[1], table.shape[2] - LANES
    taken = np.zeros((len(hidden) + TILE, head), np.float32)
    for plane in range(len(table)):
        first, last = pairs.starts[plane], pairs.starts[plane + 1]
        _take_rows(hidden, pairs.positions[first:last], taken)
        multiply(taken, last - first, table[plane][:head], table[plane, head], queries[first:])
    for n in range(len(hidden)):
        for slot in range(counts[n]):
            pair, site = pairs.pair_of[n, slot], pairs.site_of[n, slot]
            if site < 0:
                logits[n, slot] = queries[pair, ~site]
            else:
                logits[n, slot] = _dot(queries, pair, sites, site, width)


@inner_kernel
def back_to_queries(
    sites: Array,
    counts: Array,
    pairs: Pairs,
    queries: Array,
    d_logits: Array,
    d_sites: Array,
    d_queries: Array,
) -> None:
    width = queries.shape[1] - LANES
    for n in range(len(counts)):
        for slot in range(counts[n]):
            pair, site, d = pairs.pair_of[n, slot], pairs.site_of[n, slot], d_logits[n, slot]
            if site < 0:
                d_queries[pair, ~site] += d
            else:
                _add(sites, site, d, d_queries, pair, width)
                _add(queries, pair, d, d_sites, site, width)


@kernel
def back_through_planes(
    table: Array, hidden: Array, pairs: Pairs, d_queries: Array, d_hidden: Array, into: RowGradient
) -> None:
    head, width = hidden.shape[1], table.shape[2]
    taken = np.zeros((len(hidden) + TILE, head), np.float32)
    transposed, no_bias = np.empty((width, head), np.float32), np.zeros(head, np.float32)
    for plane in range(len(table)):
        positions = pairs.positions[pairs.starts[plane] : pairs.starts[plane + 1]]
        if not len(positions):
            continue
        d, top = d_queries[pairs.starts[plane] :], plane * (head + 1)
        _take_rows(hidden, positions, taken)
        add_products(taken, d, len(positions), into.rows[top : top + head])
        for row in range(head):
            for column in range(width):
                transposed[column, row] = table[plane, row, column]
        multiply(d, len(positions), transposed, no_bias, taken)
        for index in range(len(positions)):
            _add(taken, index, 1.0, d_hidden, positions[index], head)
            _add(d, index, 1.0, into.rows, top + head, width)
        for row in range(top, top + head + 1):
            into.touched[row] = True
