"""The constraint ResNet in ONNX. It works on every option, and masks those that are not live."""

from itertools import combinations

import numpy as np

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.onnx.builder import GraphBuilder
from zerodojo.learner.nets.wiring import LOG_FLOOR, SIZES, Wiring


def write_constraint_net(
    graph: GraphBuilder, game: ExactCoverPuzzle, model: StoredModel
) -> list[str]:
    op, wiring = graph.op, Wiring(game.table)
    marks = op("Flatten", graph.input("observations", np.float32, *game.observation_shape))
    is_live = op("Equal", marks, _number(graph, game.LIVE))
    live = op("Unsqueeze", graph.cast(is_live, np.float32), graph.constant([2]))
    x = start = graph.linear(_features(graph, live, wiring), "stem")
    for block in [*range(model.net.blocks)] * (model.net.loops or 1):
        x = op("Add", x, start) if model.net.loops and not block else x
        if model.net.attention_heads and block == model.net.blocks // 2:
            x = _attend(graph, x, live, model.net.attention_heads, model.net.width)
        name = f"blocks.{block}"
        sent = op("Mul", op("Sigmoid", graph.linear(x, f"{name}.send")), live)
        sums = op("Log", op("Add", _sums(graph, sent, wiring.covers), _number(graph, LOG_FLOOR)))
        received = graph.total(graph.take(sums, wiring.covers, axis=1), 2)
        hidden = op(
            "Add", graph.linear(x, f"{name}.own"), graph.linear(received, f"{name}.receive")
        )
        x = op("Add", x, graph.linear(op("Relu", hidden), f"{name}.update"))
        x = graph.normed(x, f"norms.{block}") if model.net.loops else x
    votes = op("Mul", graph.linear(op("Relu", graph.linear(x, "local")), "value"), live)
    mean = op("Div", graph.total(votes, 1), op("Max", graph.total(live, 1), _number(graph, 1)))
    return [op("Flatten", op("Mul", graph.linear(x, "odds"), live)), op("Tanh", mean)]


def _number(graph: GraphBuilder, value: float) -> str:
    return graph.constant(np.float32(value))


def _sums(graph: GraphBuilder, x: str, groups: Array) -> str:
    """[N, groups, W]: `x` [N, options, W] summed over each of `groups` [options, k]."""
    order, sizes = np.argsort(groups.ravel(), kind="stable"), np.bincount(groups.ravel())
    members = np.full((len(sizes), sizes.max()), len(groups))
    members[np.arange(sizes.max()) < sizes[:, None]] = order // groups.shape[1]
    padded = graph.op("Pad", x, graph.constant([0, 0, 0, 0, 1, 0]))
    return graph.total(graph.take(padded, members, axis=1), 2)


def _features(graph: GraphBuilder, live: str, wiring: Wiring) -> str:
    """What `Wiring` works out for a live option."""
    op, one = graph.op, _number(graph, 1)

    def sizes_of(groups: Array) -> str:
        return graph.take(op("Flatten", _sums(graph, live, groups)), groups, axis=1)

    sizes = op("Max", sizes_of(wiring.covers), one)
    capped = op("Unsqueeze", op("Min", sizes, _number(graph, SIZES)), graph.constant([3]))
    classes = op("Equal", capped, graph.constant(np.arange(1, SIZES + 1, dtype=np.float32)))
    counts = op("Mul", graph.total(graph.cast(classes, np.float32), 2), _number(graph, 0.5))
    slots = np.array([*combinations(range(wiring.covers.shape[1]), 2)], int).reshape(-1, 2)
    if not len(slots):
        return op("Pad", counts, graph.constant([0, 0, 0, 0, 0, 3]))
    twins = op("Unsqueeze", op("Sub", sizes_of(wiring.pairs), one), graph.constant([3]))
    shares = op("Div", twins, graph.take(sizes, slots, axis=2))
    squares = op("Mul", op("Mul", shares, shares), _number(graph, 2))
    overlaps = [graph.total(part, 2, 3) for part in (twins, shares, squares)]
    columns = [op("Unsqueeze", part, graph.constant([2])) for part in overlaps]
    return op("Concat", counts, *columns, axis=2)


def _attend(graph: GraphBuilder, x: str, live: str, heads: int, width: int) -> str:
    op = graph.op
    projected = graph.linear(graph.normed(x, "attention.norm"), "attention.project")
    queries, keys, values = (
        op("Transpose", graph.take(projected, part, axis=2), perm=order)
        for part, order in zip(
            np.arange(3 * width).reshape(3, heads, -1),
            ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]),
            strict=True,
        )
    )
    scores = op("Mul", op("MatMul", queries, keys), _number(graph, (width // heads) ** -0.5))
    dead = op("Reshape", op("Sub", live, _number(graph, 1)), graph.constant([0, 1, 1, -1]))
    weights = op("Softmax", op("Add", scores, op("Mul", dead, _number(graph, 1e9))), axis=3)
    mixed = op("Transpose", op("MatMul", weights, values), perm=[0, 2, 1, 3])
    mixed = op("Reshape", mixed, graph.constant([0, 0, width]))
    return op("Add", x, graph.linear(mixed, "attention.update"))
