"""The table network in ONNX, for `export`. It works on all cells, and masks those with no site.

It continues the graph of a game's patterns, which has no torch, and keeps the table in eight bits.
"""

import numpy as np

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import Array, Game
from zerodojo.games.play.moves import legal_lists
from zerodojo.games.powers.move_patterns import MovePatterns
from zerodojo.games.powers.patterns import CellPatterns, PatternGraph, Patterns
from zerodojo.learner.nets.model import SCALES, TABLE
from zerodojo.learner.nets.onnx.graphs import Heads
from zerodojo.learner.nets.onnx.layers import Layers
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.forward import LINES, POOL_FLOOR, POOL_SCALE
from zerodojo.learner.nets.sparse.layout import TableLayout
from zerodojo.learner.nets.sparse.windows import write_window_patterns

MOVE_INPUT = "move_patterns"


def move_input(game: Game, states: Array) -> dict[str, Array]:
    """For a game with `MovePatterns`, those of all actions, with zeros for the illegal ones."""
    if not isinstance(game, MovePatterns):
        return {}
    rows = game.move_patterns(states, lists := legal_lists(game, states))
    owners, slots = np.nonzero(np.arange(rows.shape[1]) < lists.counts[:, None])
    every = np.zeros((len(states), game.actions, rows.shape[2]), np.int64)
    every[owners, lists.moves[owners, slots]] = rows[owners, slots]
    return {MOVE_INPUT: every}


def pattern_input(game: Game, states: Array) -> Array | None:
    """The game's patterns, where the graph cannot work them out from the observations."""
    if isinstance(game, PatternGraph) or not isinstance(game, Patterns | CellPatterns):
        return None
    if isinstance(game, Patterns):
        return game.patterns(states).astype(np.int64)
    rows, cells, starts = game.cell_patterns(states)
    board = np.full((len(states), np.prod(game.observation_shape[1:]), rows.shape[1]), -1)
    board[np.arange(len(states)).repeat(np.diff(starts)), cells] = rows
    return board


def table_twin(graph: Layers, game: Game, net: NetSettings, given: Symbol, states: Array) -> Heads:
    """`given` is the patterns or else the observations. `states` are some of the game's."""
    if isinstance(game, PatternGraph):
        given = game.write_patterns(given)
    elif not isinstance(game, Patterns | CellPatterns):
        given = write_window_patterns(given, game.observe(states)[0])
    layout, weights, rows = TableLayout(game, net.width), graph.weights, given.op("Max", 0)
    # -1 takes the last scale, which is 0.
    scales = given.rows_of(np.pad(weights[SCALES], (0, 1))[:, None])
    found = rows.rows_of(weights[TABLE]).cast(np.float32) * scales
    x = pooled = found.sum(-2).relu()
    if layout.by_cell:
        is_site = given.take([0], axis=2) > -1
        x, pooled = _cell_blocks(graph, layout, net.blocks, x, rows, is_site.cast(np.float32))
    else:
        for block in range(net.blocks):
            pooled = _block(graph, block, pooled, pooled)
    hidden = graph.linear(pooled, "first").relu()
    hidden = (hidden + graph.linear(hidden, "second")).relu()
    logits = graph.linear(hidden, "policy")
    if layout.has_move_patterns:
        moves = graph.input(MOVE_INPUT, np.int64, game.actions, None).flatten()
        logits = (
            logits.op("GatherElements", moves, axis=1).op("Reshape", [0, game.actions, -1]).sum(2)
        )
    if layout.by_cell:
        queries = np.arange(layout.move_planes * layout.width).reshape(layout.move_planes, -1)
        products = logits.take(queries, axis=1) @ x.op("Transpose", perm=[0, 2, 1])
        rest = logits.take(queries.size + np.arange(layout.move_planes)[:, None], axis=1)
        cells = is_site.op("Transpose", perm=[0, 2, 1]).choose(products, rest).flatten()
        logits = cells.op("Concat", logits.take(range(-layout.extra_moves, 0), axis=1), axis=1)
    return logits, graph.linear(hidden, "value").tanh()


def _block(graph: Layers, block: int, x: Symbol, heard: Symbol) -> Symbol:
    weight, bias = (graph.weights[f"blocks.{block}.{part}"] for part in ("weight", "bias"))
    return (x + heard @ weight + bias).relu()


def _cell_blocks(
    graph: Layers, layout: TableLayout, blocks: int, x: Symbol, rows: Symbol, mask: Symbol
) -> tuple[Symbol, Symbol]:
    """The cells [N, cells, W] after the last block, and the pooled features."""
    x, kinds = x * mask, rows.take(range(LINES), axis=2)
    for block in range(blocks):
        sent = x.take(range(layout.sent), axis=2).op("Pad", [0, 0, 0, 0, 1, 0])
        gates = kinds.rows_of(graph.weights[f"blocks.{block}.gates"])
        heard = (sent.take(layout.neighbours(), axis=1).sum(4) * gates).sum(2, 3)
        x = _block(graph, block, x, x.op("Concat", heard, axis=2)) * mask
    roots = (x.sum(1) * POOL_SCALE + POOL_FLOOR).op("Sqrt")
    return x, roots.op("Concat", x.op("ReduceMax", [1], keepdims=0), axis=1)
