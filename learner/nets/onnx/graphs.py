"""The ONNX twins of the networks in `learner/nets`. Tests hold each to its torch original."""

from typing import Any, Protocol

import numpy as np

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes
from zerodojo.learner.nets.onnx.builder import GraphBuilder
from zerodojo.learner.nets.settings import NetSettings, crop_boards, extra_moves, move_planes
from zerodojo.learner.nets.wiring import FEATURES, LOG_FLOOR, Graph, Wiring

_POSITIONS_IN_CACHE = 16
"""The constraint ResNet does little work per number, so a batch that fits the cache is fastest."""
_CELLS_IN_CACHE = 4096


class NetGraph(Protocol):
    def write(self, graph: GraphBuilder) -> list[str]:
        """Add the network's layers, and give its outputs."""

    def feeds(self, observations: Array) -> list[dict[str, Array]]:
        """The inputs for a batch, which may take several calls."""

    def run(self, session: Any, observations: Array) -> tuple[Array, Array]:
        """Logits [N, A] and values [N, players]."""


def graph_for(game: Game, settings: NetSettings) -> NetGraph:
    if settings.kind == "constraint":
        assert isinstance(game, ExactCoverPuzzle)
        return ConstraintGraph(game, settings)
    if settings.kind == "mlp":
        return _MlpGraph(game, settings)
    return (_TileGraph if settings.kind == "tiles" else _ConvGraph)(game, settings)


class _MlpGraph:
    def __init__(self, game: Game, settings: NetSettings) -> None:
        self._game, self._settings = game, settings

    def write(self, graph: GraphBuilder) -> list[str]:
        def layer(x: str, name: str) -> str:
            return graph.linear(x, f"network.{name}")

        op, x = graph.op, graph.input("observations", np.float32, *self._game.observation_shape)
        x = op("Relu", layer(op("Flatten", x), "stem"))
        for block in range(self._settings.blocks):
            hidden = op("Relu", layer(graph.narrow(x), f"blocks.{block}.first"))
            x = op("Relu", op("Add", x, layer(graph.narrow(hidden), f"blocks.{block}.second")))
        return [layer(x, "policy"), op("Tanh", layer(x, "value"))]

    def feeds(self, observations: Array) -> list[dict[str, Array]]:
        return [{"observations": np.ascontiguousarray(observations, np.float32)}]

    def run(self, session: Any, observations: Array) -> tuple[Array, Array]:
        logits, values = session.run(None, self.feeds(observations)[0])
        return logits, values


class _ConvGraph:
    def __init__(self, game: Game, settings: NetSettings) -> None:
        self._game, self._settings = game, settings

    def write(self, graph: GraphBuilder) -> list[str]:
        game, settings, op = self._game, self._settings, graph.op

        def rectified(x: str) -> str:
            return graph.narrow(op("Relu", x))

        planes, *board_shape = game.observation_shape
        shape = [None, None] if isinstance(game, BoardSizes) else board_shape
        x = graph.input("planes", np.float32, settings.planes or planes, *shape)
        # Planes have few values, and the stem's weights matter more than all the others'.
        x = rectified(graph.conv(graph.narrow(x, levels=127), "stem"))
        for block in range(settings.blocks):
            hidden = rectified(graph.conv(x, f"blocks.{block}.first"))
            x = rectified(op("Add", graph.narrow(graph.conv(hidden, f"blocks.{block}.second")), x))
        board = op("Flatten", graph.narrow(op("GlobalAveragePool", x)))
        if settings.max_pooling:
            peaks = graph.narrow(op("ReduceMax", x, graph.constant([2, 3])), like=x)
            board = op("Concat", board, op("Flatten", peaks), axis=1)
        board = op(settings.dense_activation.title(), graph.linear(board, "pooled"))
        context = op("Unsqueeze", graph.linear(board, "context"), graph.constant([2, 3]))
        if game.move_layout == "cells":
            # Of hundreds of moves many are near the best, and eight bits would rank them by chance.
            local = op("Relu", op("Add", graph.conv(x, "local", exact=True), context))
            logits = graph.conv(local, "cells", outputs=move_planes(game))
        else:
            local = op("Add", graph.narrow(graph.conv(x, "local")), graph.narrow(context))
            logits = graph.narrow(graph.conv(rectified(local), "cells", outputs=move_planes(game)))
        if game.move_layout == "columns":
            logits = op("ReduceSum", logits, graph.constant([2]))
        logits = op("Flatten", logits)
        if game.move_layout == "flat":
            logits = graph.linear(logits, "moves")
        if extra_moves(game):
            logits = op("Concat", logits, graph.linear(board, "extra"), axis=1)
        return [logits, op("Tanh", graph.linear(board, "value"))]

    def feeds(self, observations: Array) -> list[dict[str, Array]]:
        return [self._feed(planes) for _, planes in crop_boards(self._game, observations)]

    def _feed(self, planes: Array) -> dict[str, Array]:
        return {"planes": np.ascontiguousarray(planes[:, : self._settings.planes], np.float32)}

    def run(self, session: Any, observations: Array) -> tuple[Array, Array]:
        game, count = self._game, len(observations)
        logits = np.zeros((count, game.actions), np.float32)
        values = np.empty((count, game.players), np.float32)
        for rows, planes in crop_boards(game, observations):
            margin = (observations.shape[2] - planes.shape[2]) // 2
            moves = self._moves_within(margin) if margin else None
            at_once = max(1, _CELLS_IN_CACHE // planes[0, 0].size)
            for start in range(0, len(rows), at_once):
                part = rows[start : start + at_once]
                found, values[part] = session.run(None, self._feed(planes[start : start + at_once]))
                logits[part if moves is None else np.ix_(part, moves)] = found
        return logits, values

    def _moves_within(self, margin: int) -> Array:
        game, inside = self._game, slice(margin, -margin)
        cells, extra = np.split(np.arange(game.actions), [game.actions - extra_moves(game)])
        return np.append(cells.reshape(-1, *game.observation_shape[1:])[:, inside, inside], extra)


class _TileGraph:
    def __init__(self, game: Game, settings: NetSettings) -> None:
        self._game, self._settings = game, settings

    def write(self, graph: GraphBuilder) -> list[str]:
        op, (planes, rows, columns) = graph.op, self._game.observation_shape
        down, both = graph.constant([2]), graph.constant([2, 3])

        def plus_everywhere(x: str, row: str, layer: str) -> str:
            return op("Relu", op("Add", x, op("Unsqueeze", graph.linear(row, layer), both)))

        counts = graph.input("counts", np.float32, rows * columns)
        x = graph.conv(graph.input("planes", np.float32, planes - 1, rows, columns), "stem")
        x = plus_everywhere(x, counts, "counts")
        for block in range(self._settings.blocks):
            along = graph.narrow(graph.conv(graph.narrow(x), f"blocks.{block}.along"))
            across = graph.conv(op("ReduceMean", x, down), f"blocks.{block}.across")
            hidden = op("Relu", op("Add", along, across))
            x = op("Relu", op("Add", graph.conv(hidden, f"blocks.{block}.update"), x))
        sums = op("Mul", op("GlobalAveragePool", x), graph.constant(np.float32(columns)))
        whole = op(
            "Relu", graph.linear(op("Concat", op("Flatten", sums), counts, axis=1), "pooled")
        )
        cells = op("Flatten", graph.conv(plus_everywhere(x, whole, "context"), "cells"))
        scores = op("Concat", cells, graph.linear(whole, "further"), axis=1)
        return [scores, op("Tanh", graph.linear(whole, "value"))]

    def feeds(self, observations: Array) -> list[dict[str, Array]]:
        at_once = _CELLS_IN_CACHE // observations[0, 0].size
        parts = np.split(observations, range(at_once, len(observations), at_once))
        return [{"planes": x[:, :-1].copy(), "counts": x[:, -1].reshape(len(x), -1)} for x in parts]

    def run(self, session: Any, observations: Array) -> tuple[Array, Array]:
        runs = (session.run(None, feed) for feed in self.feeds(observations))
        scores, values = map(np.concatenate, zip(*runs, strict=True))
        return scores, values.repeat(self._game.players, axis=1)


class ConstraintGraph:
    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        self._game, self._settings, self._wiring = game, settings, Wiring(game.table)

    def write(self, graph: GraphBuilder) -> list[str]:
        wires = self._wires(graph)
        x = start = graph.linear(graph.input("features", np.float32, FEATURES), "stem")
        for _ in range(self._settings.loops or 1):
            x = self._blocks(graph, x, start, *wires)
        local = graph.op("Relu", graph.linear(x, "local"))
        return [graph.linear(x, "odds"), graph.linear(local, "value")]

    def _wires(self, graph: GraphBuilder) -> tuple[list[str], str]:
        slots = range(self._game.table.covers.shape[1])
        covers = [graph.input(f"covers{slot}", np.int64) for slot in slots]
        return covers, graph.input("floors", np.float32, self._settings.width)

    def _blocks(
        self, graph: GraphBuilder, x: str, start: str, covers: list[str], floors: str
    ) -> str:
        op, settings = graph.op, self._settings
        owners = [op("Unsqueeze", column, graph.constant([1])) for column in covers]
        x = op("Add", x, start) if settings.loops else x
        for block in range(settings.blocks):
            name, narrowed = f"blocks.{block}", graph.narrow(x)
            sent, sums = op("Sigmoid", graph.linear(narrowed, f"{name}.send")), floors
            for owner in owners:
                sums = op("ScatterND", sums, owner, sent, reduction="add")
            constraints = op("Log", sums)
            received = op("Sum", *(op("Gather", constraints, column) for column in covers))
            hidden = op(
                "Add",
                graph.linear(narrowed, f"{name}.own"),
                graph.linear(received, f"{name}.receive"),
            )
            x = op("Add", x, graph.linear(op("Relu", hidden), f"{name}.update"))
            x = graph.normed(x, f"norms.{block}") if settings.loops else x
        return x

    def feeds(self, observations: Array) -> list[dict[str, Array]]:
        return [self._inputs(self._wiring(observations))]

    def _inputs(self, graph: Graph) -> dict[str, Array]:
        floors = np.full((len(graph.starts) - 1, self._settings.width), LOG_FLOOR, np.float32)
        covers = {f"covers{slot}": column for slot, column in enumerate(graph.covers.T.copy())}
        return {"features": graph.features, "floors": floors, **covers}

    def run(self, session: Any, observations: Array) -> tuple[Array, Array]:
        logits = np.zeros((len(observations), self._game.actions), np.float32)
        values = np.zeros((len(observations), 1), np.float32)
        for start in range(0, len(observations), _POSITIONS_IN_CACHE):
            part = slice(start, start + _POSITIONS_IN_CACHE)
            graph = self._wiring(observations[part])
            option_logits, option_values = session.run(None, self._inputs(graph))
            logits[part].put(graph.places, option_logits)
            sums = np.bincount(graph.positions, option_values[:, 0])
            values[part, 0] = np.tanh(sums / np.bincount(graph.positions))
        return logits, values
