"""Runs a model in ONNX Runtime on the CPU, in fp32 or int8."""

import os
from collections.abc import Sequence

# ONNX Runtime sends telemetry unless this is set before it loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import numpy as np
import onnxruntime

from zerodojo.actors.inference.builder import GraphBuilder, Range, Ranges
from zerodojo.actors.inference.graphs import graph_for
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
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


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # An actor has one core; more cores mean more actors.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Nearly every batch has a new size, so a memory plan per size would only pile up.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
