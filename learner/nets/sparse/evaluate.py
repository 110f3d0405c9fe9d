"""What `NumbaBackend.listed` does, from states to logits, as a kernel for the search to call."""

from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.base.simd import TILE
from zerodojo.games.game import Array, MoveLists
from zerodojo.games.powers.patterns import Lookups
from zerodojo.games.rules.rows import cell_patterns, move_patterns, observe, patterns
from zerodojo.learner.nets.sparse.forward import Head, Results, Scratch, Trunk, predict
from zerodojo.learner.nets.sparse.listed import pair_up, read_planes, read_rows
from zerodojo.learner.nets.sparse.windows import look_up

LOOKUPS: Any = None
LOGITS: Any = None
"""A template's placeholders for one of the kernels of each kind below."""


class TableArrays(NamedTuple):
    trunk: Trunk
    head: Head
    scratch: Scratch
    inputs: Any
    """What LOOKUPS needs."""
    outputs: Any
    """And LOGITS."""
    columns: tuple[int, int, int]
    """Of the results' logits, hidden units and sites."""


class Asked(NamedTuple):
    states: Array
    scratch: Array
    found: Lookups
    lists: MoveLists


@kernel
def evaluate(
    network: TableArrays,
    states: Array,
    lists: MoveLists,
    logits: Array,
    values: Array,
    scratch: Array,
) -> None:
    found, (moves, hidden, sites) = LOOKUPS(network.inputs, states, scratch), network.columns
    results = Results(
        np.empty((len(states), moves), np.float32),
        values,
        np.empty((len(states), hidden), np.float32),
        np.empty((len(found.rows), sites), np.float32),
    )
    predict(network.trunk, network.head, found, network.scratch, results)
    LOGITS(network.outputs, results, Asked(states, scratch, found, lists), logits)


@kernel
def window_lookups(inputs: Any, states: Array, scratch: Array) -> Lookups:
    windows, (count, height, width) = inputs
    planes = np.zeros((len(states), count, height, width), np.uint8)
    observe(states, planes, scratch)
    rows = look_up(planes.reshape(len(states), count, height * width), windows)
    return Lookups(rows, np.empty(0, np.int32), np.arange(len(states) + 1))


@kernel
def pattern_lookups(count: int, states: Array, scratch: Array) -> Lookups:
    rows = np.zeros((len(states), count), np.int32)
    patterns(states, rows, scratch)
    return Lookups(rows, np.empty(0, np.int32), np.arange(len(states) + 1))


@kernel
def cell_lookups(inputs: tuple[int, int], states: Array, scratch: Array) -> Lookups:
    room, starts = len(states) * inputs[0], np.zeros(len(states) + 1, np.int64)
    rows, cells = np.empty((room, inputs[1]), np.int32), np.empty(room, np.int32)
    cell_patterns(states, rows, cells, starts, scratch)
    return Lookups(rows[: starts[-1]], cells[: starts[-1]], starts)


@kernel
def dense_logits(_: Any, results: Results, asked: Asked, logits: Array) -> None:
    for row in range(len(logits)):
        for slot in range(asked.lists.counts[row]):
            move = np.uint32(asked.lists.moves[row, slot])
            if move >= results.logits.shape[1]:
                raise ValueError("a listed move is not between 0 and actions - 1")
            logits[row, slot] = results.logits[row, move]


@kernel
def row_logits(table: Any, results: Results, asked: Asked, logits: Array) -> None:
    moves, counts = asked.lists
    read_rows(table, results.hidden, moves.reshape(len(moves), moves.shape[1], 1), counts, logits)


@kernel
def pattern_logits(outputs: Any, results: Results, asked: Asked, logits: Array) -> None:
    (table, each), (moves, counts), most = outputs, asked.lists, 0
    for count in counts:
        most = max(most, count)
    rows = np.zeros((len(moves), most, each), np.int32)
    move_patterns(asked.states, moves, counts, rows, asked.scratch)
    read_rows(table, results.hidden, rows, counts, logits)


@kernel
def plane_logits(outputs: Any, results: Results, asked: Asked, logits: Array) -> None:
    (table, places, cells), lists = outputs, asked.lists
    pairs = pair_up(lists, asked.found, places, cells, len(table))
    queries = np.empty((len(pairs.positions) + TILE, table.shape[2]), np.float32)
    read_planes(table, results.hidden, results.sites, lists.counts, pairs, queries, logits)
