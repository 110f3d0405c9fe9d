"""Runs a table network in Numba kernels on the CPU."""

import threading

import numpy as np

from zerodojo.base.simd import TILE, aligned, whole_vectors
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer
from zerodojo.learner.nets.sparse import forward
from zerodojo.learner.nets.sparse.layout import Layout
from zerodojo.learner.nets.sparse.quantising import SCALES, TABLE


class NumbaBackend(Backend):
    """Several threads may call it at once."""

    def __init__(self, game: Game, model: StoredModel) -> None:
        self.observe = observer(game, model.net)
        self._layout = layout = Layout(game, model.net.width)
        self._players, self._actions = game.players, game.actions
        weights, width, blocks = model.weights, layout.width, range(model.net.blocks)
        head, rows = whole_vectors(model.net.head_width), layout.table_rows
        outputs = layout.outputs_for(layout.move_planes, game.actions) + game.players

        def stacked(name: str, *shape: int) -> Array:
            stack = np.stack([weights[f"blocks.{block}.{name}"] for block in blocks])
            return _fitted(stack, len(blocks), *shape)

        def dense(inputs: int, outputs: int, *names: str) -> tuple[Array, Array]:
            matrix = np.concatenate([weights[f"{name}.weight"] for name in names]).T
            bias = np.concatenate([weights[f"{name}.bias"] for name in names])
            return _fitted(matrix, inputs, outputs, pad=True), _fitted(bias, outputs, pad=True)

        self._trunk = forward.Trunk(
            _fitted(weights[TABLE], rows, width),
            _fitted(weights.get(SCALES, np.ones(rows, np.float32)), rows),
            stacked("gates", layout.line_kinds, forward.REACH, layout.sent),
            stacked("weight", width + layout.sent, width),
            stacked("bias", width),
            layout.places,
            layout.steps,
        )
        self._head = forward.Head(
            *dense(layout.pooled, head, "first"),
            *dense(head, head, "second"),
            *dense(head, outputs, "policy", "value"),
        )
        self._local = threading.local()

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        count, planes = len(observations), self._layout.move_planes
        logits = np.empty((count, planes, self._actions // planes), np.float32)
        values = np.empty((count, self._players), np.float32)
        found = self._layout.lookups(observations)
        forward.predict(self._trunk, self._head, found, self._scratch(), logits, values)
        return logits.reshape(count, self._actions), values

    def _scratch(self) -> forward.Scratch:
        if not hasattr(self._local, "scratch"):
            layout, head = self._layout, self._head
            count = TILE * (1 if layout.by_cell else 4)
            sites = count * (layout.cells if layout.by_cell else 1) + TILE
            self._local.scratch = forward.Scratch(
                aligned(len(self._trunk.biases) + 1, sites, layout.width + layout.sent),
                layout.grids(1)[0],
                aligned(count, layout.pooled),
                aligned(2, count, len(head.first_bias)),
                aligned(count, len(head.last_bias)),
            )
        return self._local.scratch


def _fitted(weight: Array, *shape: int, pad: bool = False) -> Array:
    """An aligned copy. The kernels check no bounds, so a model file's shapes are checked here."""
    if weight.shape != shape:
        raise ValueError(f"a weight has the shape {weight.shape}, not {shape}")
    dtype = np.int8 if weight.dtype == np.int8 and weight.ndim == 2 and not pad else np.float32
    copy = aligned(*shape[:-1], whole_vectors(shape[-1]) if pad else shape[-1], dtype=dtype)
    copy[..., : shape[-1]] = weight
    return copy
