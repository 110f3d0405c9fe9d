"""The table network in ONNX. It works on every cell, and masks those that are no site."""

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.moves import typical_states
from zerodojo.games.patterns import CellPatterns, PatternGraph, Patterns
from zerodojo.learner.nets.model import SCALES, TABLE, StoredModel, quantised
from zerodojo.learner.nets.onnx.builder import GraphBuilder
from zerodojo.learner.nets.sparse.forward import LINES, POOL_FLOOR, POOL_SCALE, REACH
from zerodojo.learner.nets.sparse.layout import Layout
from zerodojo.learner.nets.sparse.windows import write_window_patterns

_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])


def table_input(game: Game, states: Array) -> Array | None:
    """The game's patterns, where the graph cannot work them out from the observations."""
    if isinstance(game, PatternGraph) or not isinstance(game, Patterns | CellPatterns):
        return None
    if isinstance(game, Patterns):
        return game.patterns(states).astype(np.int64)
    rows, cells, starts = game.cell_patterns(states)
    board = np.full((len(states), np.prod(game.observation_shape[1:]), rows.shape[1]), -1)
    board[np.arange(len(states)).repeat(np.diff(starts)), cells] = rows
    return board


def write_table_net(graph: GraphBuilder, game: Game, model: StoredModel) -> list[str]:
    op, layout = graph.op, Layout(game, model.net.width)
    given = _patterns(graph, game)
    rows, weights = op("Max", given, graph.constant(0)), quantised(model.weights)
    found = graph.cast(op("Gather", graph.constant(weights[TABLE]), rows), np.float32)
    found = op("Mul", found, op("Gather", graph.constant(weights[SCALES][:, None]), rows))
    x = op("Relu", graph.total(found, -2))
    if layout.by_cell:
        is_site = op("GreaterOrEqual", graph.take(given, [0], axis=2), graph.constant(0))
        sites, pooled = _mixed(graph, game, model, x, rows, graph.cast(is_site, np.float32))
    else:
        for block in range(model.net.blocks):
            x = _block(graph, block, x, x)
        pooled = x
    hidden = op("Relu", graph.linear(pooled, "first"))
    hidden = op("Relu", op("Add", hidden, graph.linear(hidden, "second")))
    logits = graph.linear(hidden, "policy")
    if layout.by_cell:
        places = np.arange(layout.move_planes * layout.width).reshape(layout.move_planes, -1)
        products = op(
            "MatMul", graph.take(logits, places, 1), op("Transpose", sites, perm=[0, 2, 1])
        )
        rest = graph.take(logits, places.size + np.arange(layout.move_planes)[:, None], axis=1)
        cells = op("Where", op("Transpose", is_site, perm=[0, 2, 1]), products, rest)
        extra = graph.take(logits, np.arange(-layout.extra_moves, 0), axis=1)
        logits = op("Concat", op("Flatten", cells), extra, axis=1)
    return [logits, op("Tanh", graph.linear(hidden, "value"))]


def _patterns(graph: GraphBuilder, game: Game) -> str:
    state = typical_states(game, 1, np.random.default_rng(0))
    if (sample := table_input(game, state)) is not None:
        return graph.input("patterns", np.int64, *sample.shape[1:])
    observations = graph.input("observations", np.float32, *game.observation_shape)
    if isinstance(game, PatternGraph):
        return game.write_patterns(graph, observations)
    return write_window_patterns(graph, observations, game.observe(state)[0])


def _block(graph: GraphBuilder, block: int, x: str, heard: str) -> str:
    update = graph.op("MatMul", heard, graph.weight(f"blocks.{block}.weight"))
    update = graph.op("Add", update, graph.weight(f"blocks.{block}.bias"))
    return graph.op("Relu", graph.op("Add", x, update))


def _mixed(
    graph: GraphBuilder, game: Game, model: StoredModel, x: str, rows: str, mask: str
) -> tuple[str, str]:
    """The cells [N, cells, W] after the last block, and the pooled features."""
    op, sent = graph.op, np.arange(Layout(game, model.net.width).sent)
    kinds, neighbours = graph.take(rows, np.arange(LINES), axis=2), _neighbours(game)
    x = op("Mul", x, mask)
    for block in range(model.net.blocks):
        padded = op("Pad", graph.take(x, sent, axis=2), graph.constant([0, 0, 0, 0, 1, 0]))
        gates = op("Gather", graph.weight(f"blocks.{block}.gates"), kinds)
        heard = op("Mul", graph.total(graph.take(padded, neighbours, axis=1), 4), gates)
        heard = op("Concat", x, graph.total(heard, 2, 3), axis=2)
        x = op("Mul", _block(graph, block, x, heard), mask)
    summed = op("Mul", graph.total(x, 1), graph.constant(np.float32(POOL_SCALE)))
    roots = op("Sqrt", op("Add", summed, graph.constant(np.float32(POOL_FLOOR))))
    return x, op("Concat", roots, op("ReduceMax", x, graph.constant([1]), keepdims=0), axis=1)


def _neighbours(game: Game) -> Array:
    """[cells, LINES, REACH, 2]: the cells to each side, or one past the last for none."""
    _, rows, columns = game.observation_shape
    board = np.arange(rows * columns).reshape(rows, columns)
    board = np.pad(board, REACH, constant_values=board.size)
    distances = np.arange(1, REACH + 1)[:, None] * [1, -1]
    down, across = (np.multiply.outer(steps, distances) + REACH for steps in _DIRECTIONS.T)
    row, column = np.divmod(np.arange(rows * columns).reshape(-1, 1, 1, 1), columns)
    return board[row + down, column + across]
