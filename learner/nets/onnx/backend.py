"""Runs a model in ONNX Runtime on the CPU, in fp32 or int8."""

from collections.abc import Sequence

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.onnx.builder import GraphBuilder, Range, Ranges
from zerodojo.learner.nets.onnx.graphs import graph_for
from zerodojo.learner.nets.onnx.runtime import open_session
from zerodojo.learner.nets.settings import observer

_HEADROOM = 1.05
"""For activations that the calibration sample did not reach."""


class OnnxBackend(Backend):
    """With `calibration` observations it runs in int8, with the ranges that they produce."""

    def __init__(self, game: Game, model: StoredModel, calibration: Array | None = None) -> None:
        self.observe = observer(game, model.net)
        self._graph = graph_for(game, model.net)
        ranges = None if calibration is None else self._measure(model, calibration)
        builder = GraphBuilder(model.weights, ranges)
        self._session = open_session(builder.serialize(self._graph.write(builder)))

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        return self._graph.run(self._session, observations)

    def _measure(self, model: StoredModel, observations: Array) -> Ranges:
        builder = GraphBuilder(model.weights)
        self._graph.write(builder)
        session = open_session(builder.serialize(builder.narrowed))
        runs = [session.run(None, feed) for feed in self._graph.feeds(observations)]
        return [_range_of(parts) for parts in zip(*runs, strict=True)]


def _range_of(parts: Sequence[Array]) -> Range:
    """Each part is [N, channels, ...]."""
    low, high = min(float(x.min()) for x in parts), max(float(x.max()) for x in parts)
    totals = sum(x.sum(axis=0).reshape(x.shape[1], -1).sum(axis=1) for x in parts)
    count = sum(x.size // x.shape[1] for x in parts)
    return Range(low * _HEADROOM, high * _HEADROOM, np.divide(totals, count))
