"""The ONNX twins of the networks that play in ONNX Runtime. Tests hold each to its original.

They are written by hand because that takes 0.04 CPU-seconds, where loading torch and its exporter
and tracing take 18, at every start of an actor, an engine or a solver. In fp32 they run about as
fast as exported graphs, and in int8 the convolutions run three times as fast.
"""

import math

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import Game
from zerodojo.learner.nets.onnx.layers import Layers
from zerodojo.learner.nets.settings import (
    CELLS_SCALE,
    VALUE_SCALE,
    NetSettings,
    extra_moves,
    move_planes,
)

Heads = tuple[Symbol, Symbol]
"""The logits and the values."""


def _mlp(graph: Layers, game: Game, net: NetSettings, observations: Symbol) -> Heads:
    def layer(x: Symbol, name: str) -> Symbol:
        return graph.linear(x, f"network.{name}")

    x = layer(observations.flatten(), "stem").relu()
    for block in range(net.blocks):
        hidden = layer(graph.narrow(x), f"blocks.{block}.first").relu()
        x = (x + layer(graph.narrow(hidden), f"blocks.{block}.second")).relu()
    return layer(x, "policy"), layer(x, "value").tanh()


def _conv(graph: Layers, game: Game, net: NetSettings, observations: Symbol) -> Heads:
    narrow, conv, linear = graph.narrow, graph.conv, graph.linear
    x = observations.take(range(net.planes), axis=1) if net.planes else observations
    # Planes have few values, and the stem's weights matter more than all the others'.
    x = narrow(conv(narrow(x, levels=127), "stem").relu())
    for block in range(net.blocks):
        hidden = narrow(conv(x, f"blocks.{block}.first").relu())
        x = narrow((narrow(conv(hidden, f"blocks.{block}.second")) + x).relu())
    board = narrow(x.op("GlobalAveragePool")).flatten()
    if net.max_pooling:
        board = board.op("Concat", narrow(x.op("ReduceMax", [2, 3]), like=x).flatten(), axis=1)
    board = linear(board, "pooled").op(net.dense_activation.title())
    context = linear(board, "context").op("Unsqueeze", [2, 3])
    if game.move_layout == "cells":
        # Of hundreds of moves many are near the best, and eight bits would rank them by chance.
        planes = conv((conv(x, "local", exact=True) + context).relu(), "cells", move_planes(game))
    else:
        local = narrow((narrow(conv(x, "local")) + narrow(context)).relu())
        planes = narrow(conv(local, "cells", move_planes(game)))
    logits = (planes.sum(2) if game.move_layout == "columns" else planes).flatten()
    if game.move_layout == "flat":
        logits = linear(logits, "moves")
    if extra_moves(game):
        logits = logits.op("Concat", linear(board, "extra"), axis=1)
    return logits, linear(board, "value").tanh()


def _tiles(graph: Layers, game: Game, net: NetSettings, observations: Symbol) -> Heads:
    conv, linear, (planes, _, columns) = graph.conv, graph.linear, game.observation_shape
    counts = observations.take(-1, axis=1).flatten()
    x = conv(observations.take(range(planes - 1), axis=1), "stem")
    x = (x + linear(counts, "counts").op("Unsqueeze", [2, 3])).relu()
    for block in range(net.blocks):
        along = graph.narrow(conv(graph.narrow(x), f"blocks.{block}.along"))
        across = conv(x.op("ReduceMean", [2]), f"blocks.{block}.across")
        x = (conv((along + across).relu(), f"blocks.{block}.update") + x).relu()
    sums = (x.op("GlobalAveragePool") * float(columns)).flatten()
    whole = linear(sums.op("Concat", counts, axis=1), "pooled").relu()
    cells = conv((x + linear(whole, "context").op("Unsqueeze", [2, 3])).relu(), "cells")
    scores = cells.flatten().op("Concat", linear(whole, "further"), axis=1)
    return scores, linear(whole, "value").tanh().op("Expand", [1, game.players])


def afterstate_twin(
    graph: Layers, game: Game, net: NetSettings, features: Symbol
) -> tuple[Symbol, Symbol, Symbol]:
    """The logits, the values and the auxiliary logits."""
    linear, count = graph.linear, math.prod(game.observation_shape[1:])
    cells = linear(features.op("Slice", [0], [count], [1]), "cells").relu()
    numbers = features.op("Slice", [count], [2**30], [1]).flatten()
    whole = linear((cells.sum(1) * CELLS_SCALE).op("Concat", numbers, axis=1), "stem").relu()
    for block in range(net.blocks):
        hidden = linear(graph.narrow(whole), f"blocks.{block}.first").relu()
        whole = (whole + linear(hidden, f"blocks.{block}.second")).relu()
    context = (linear(whole, "context") * CELLS_SCALE).op("Reshape", [0, -1, net.width])
    planes = (context @ cells.op("Transpose", perm=[0, 2, 1])).flatten()
    scores = planes.op("Slice", [0], [count], [1]).op("Concat", linear(whole, "further"), axis=1)
    values = (linear(whole, "value") * VALUE_SCALE).tanh().op("Expand", [1, game.players])
    return scores, values, planes.op("Slice", [count], [2**30], [1])


def _afterstates(graph: Layers, game: Game, net: NetSettings, features: Symbol) -> Heads:
    return afterstate_twin(graph, game, net, features)[:2]


TWINS = {"afterstates": _afterstates, "conv": _conv, "mlp": _mlp, "tiles": _tiles}
"""Those that start from the observations, or from a game's features."""


def constraint_twin(
    graph: Layers, net: NetSettings, features: Symbol, covers: list[Symbol], floors: Symbol
) -> Heads:
    """Each live option's logit and vote. `floors` [C, W] is what the constraints' sums start at."""
    linear, owners = graph.linear, [column.op("Unsqueeze", [1]) for column in covers]
    x = start = linear(features, "stem")
    for block in [*range(net.blocks)] * (net.loops or 1):
        x = x + start if net.loops and block == 0 else x
        name, narrowed = f"blocks.{block}", graph.narrow(x)
        sent, sums = linear(narrowed, f"{name}.send").op("Sigmoid"), floors
        for owner in owners:
            sums = sums.op("ScatterND", owner, sent, reduction="add")
        logs = sums.op("Log")
        received = graph.op("Sum", *(column.rows_of(logs) for column in covers))
        hidden = linear(narrowed, f"{name}.own") + linear(received, f"{name}.receive")
        x = x + linear(hidden.relu(), f"{name}.update")
        if net.loops:
            norm = (graph.weights[f"norms.{block}.{part}"] for part in ("weight", "bias"))
            x = x.op("LayerNormalization", *norm)
    return linear(x, "odds"), linear(linear(x, "local").relu(), "value")
