"""Runs a built-in network's twin in ONNX Runtime on the CPU, in fp32 or int8."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes, policy_size
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.onnx.graphs import TWINS, Heads, afterstate_twin, constraint_twin
from zerodojo.learner.nets.onnx.layers import Layers
from zerodojo.learner.nets.settings import crop_boards, extra_moves, observer
from zerodojo.learner.nets.wiring import FEATURES, LOG_FLOOR, Wiring

# ONNX Runtime sends telemetry unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

_CELLS_IN_CACHE, _PUZZLES_IN_CACHE, _AFTERSTATES_IN_CACHE = 4096, 16, 64
"""A batch runs fastest in parts that fit the CPU's cache."""


def open_session(model: Any) -> onnxruntime.InferenceSession:
    """From a `ModelProto`."""
    options = onnxruntime.SessionOptions()
    # An actor has one core; more cores mean more actors.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Nearly every batch has a new size, so a memory plan per size would only pile up.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    data = model.SerializeToString()
    return onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])


class OnnxBackend(Backend):
    """With `calibration` observations it runs in int8, with the ranges that they produce."""

    def __init__(self, game: Game, model: StoredModel, calibration: Array | None = None) -> None:
        self.observe, self._game, self._net = observer(game, model.net), game, model.net
        self._is_cropped = model.net.kind == "conv" and isinstance(game, BoardSizes)
        self._samples: list[list[Array]] = []
        self._open(Layers(model.weights), is_measured=calibration is not None)
        if calibration is not None:
            self(calibration)
            self._open(Layers(model.weights, self._samples), is_measured=False)

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        game, count = self._game, len(observations)
        logits = np.zeros((count, policy_size(game)), np.float32)
        values = np.empty((count, game.players), np.float32)
        boards: Iterable[tuple[Array, Array]] = [(np.arange(count), observations)]
        for rows, planes in crop_boards(game, observations) if self._is_cropped else boards:
            margin = (observations.shape[2] - planes.shape[2]) // 2
            moves, at_once = _moves_within(game, margin) if margin else None, self._at_once(planes)
            for start in range(0, len(rows), at_once):
                part = rows[start : start + at_once]
                found, values[part] = self._answer(planes[start : start + at_once])
                logits[part if moves is None else np.ix_(part, moves)] = found
        return logits, values

    def _open(self, graph: Layers, is_measured: bool) -> None:
        outputs = [*self._write(graph), *graph.narrowed * is_measured]
        for number, output in enumerate(outputs):
            graph.output(f"output{number}", output)
        self._session, self._samples = open_session(graph.model), [[] for _ in outputs[2:]]

    def _run(self, **inputs: Array) -> tuple[Array, Array]:
        logits, values, *narrowed = self._session.run(None, inputs)
        for parts, part in zip(self._samples, narrowed, strict=True):
            parts.append(part)
        return logits, values

    def _write(self, graph: Layers) -> Heads:
        planes, *sides = self._game.observation_shape
        x = graph.input(
            "planes", np.float32, planes, *([None, None] if self._is_cropped else sides)
        )
        return TWINS[self._net.kind](graph, self._game, self._net, x)

    def _at_once(self, planes: Array) -> int:
        cells = planes.shape[2] * planes.shape[3]
        return max(1, len(planes) if self._net.kind == "mlp" else _CELLS_IN_CACHE // cells)

    def _answer(self, planes: Array) -> tuple[Array, Array]:
        return self._run(planes=np.ascontiguousarray(planes, np.float32))


class ConstraintOnnxBackend(OnnxBackend):
    """Its graph sees only the live options."""

    def __init__(self, game: Game, model: StoredModel, calibration: Array | None = None) -> None:
        assert isinstance(game, ExactCoverPuzzle)
        self._wiring = Wiring(game.table)
        super().__init__(game, model, calibration)

    def _write(self, graph: Layers) -> Heads:
        slots = range(self._wiring.covers.shape[1])
        covers = [graph.input(f"covers{slot}", np.int64) for slot in slots]
        features = graph.input("features", np.float32, FEATURES)
        floors = graph.input("floors", np.float32, self._net.width)
        return constraint_twin(graph, self._net, features, covers, floors)

    def _at_once(self, planes: Array) -> int:
        return _PUZZLES_IN_CACHE

    def _answer(self, planes: Array) -> tuple[Array, Array]:
        graph = self._wiring(planes)
        floors = np.full((len(graph.starts) - 1, self._net.width), LOG_FLOOR, np.float32)
        covers = {f"covers{slot}": column for slot, column in enumerate(graph.covers.T.copy())}
        odds, votes = self._run(features=graph.features, floors=floors, **covers)
        return graph.by_position(odds, votes[:, 0], self._game.actions)


class AfterstateOnnxBackend(OnnxBackend):
    """Its graph sees the game's features. Few searches ask for the auxiliary logits."""

    _game: Afterstates

    def __init__(self, game: Game, model: StoredModel, calibration: Array | None = None) -> None:
        self._weights = model.weights
        super().__init__(game, model, calibration)

    def auxiliary(self, observations: Array) -> Array:
        return self._auxiliary_session.run(None, {"planes": observations})[0]

    @cached_property
    def _auxiliary_session(self) -> onnxruntime.InferenceSession:
        graph = Layers(self._weights)
        graph.output("auxiliary", self._heads(graph)[2])
        return open_session(graph.model)

    def _heads(self, graph: Layers) -> tuple[Symbol, Symbol, Symbol]:
        features = graph.input("planes", np.float32, *self._game.feature_shape)
        return afterstate_twin(graph, self._game, self._net, features)

    def _write(self, graph: Layers) -> Heads:
        return self._heads(graph)[:2]

    def _at_once(self, planes: Array) -> int:
        return _AFTERSTATES_IN_CACHE


TWIN_BACKENDS = {"afterstates": AfterstateOnnxBackend, "constraint": ConstraintOnnxBackend}
"""For the networks that need more than `OnnxBackend`."""


def _moves_within(game: Game, margin: int) -> Array:
    inside = slice(margin, -margin)
    cells, extra = np.split(np.arange(game.actions), [game.actions - extra_moves(game)])
    return np.append(cells.reshape(-1, *game.observation_shape[1:])[:, inside, inside], extra)
