"""Runs a table network in Numba kernels on the CPU."""

import threading
from typing import Any

import numpy as np

from zerodojo.base.jit import specialised
from zerodojo.base.simd import TILE, aligned, whole_vectors
from zerodojo.games.game import Array, Game, MoveLists
from zerodojo.games.powers.patterns import CellPatterns, Lookups, Patterns
from zerodojo.games.rules.game import Rules
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import SCALES, TABLE, StoredModel
from zerodojo.learner.nets.settings import observer
from zerodojo.learner.nets.sparse import evaluate, forward
from zerodojo.learner.nets.sparse.layout import TableLayout
from zerodojo.learner.nets.sparse.move_table import MoveTable
from zerodojo.learner.nets.sparse.windows import windows_of

_INPUTS = "observe", "patterns", "cell_patterns", "move_patterns"


class NumbaBackend(Backend):
    """Several threads may call it at once."""

    def __init__(self, game: Game, model: StoredModel) -> None:
        self.observe = observer(game, model.net)
        self._layout = layout = TableLayout(game, model.net.width)
        self._game, self._players = game, game.players
        weights, width, blocks = model.weights, layout.width, range(model.net.blocks)
        head, rows = whole_vectors(model.net.head_width), layout.table_rows
        outputs, last = layout.policy_outputs + game.players, ["policy", "value"]
        self._move_table = MoveTable(layout, head) if layout.has_many_moves else None
        if self._move_table:
            outputs, last = game.players, ["value"]
            policy = weights["policy.weight"], weights["policy.bias"]
            self._moves = self._move_table.from_dense(*policy)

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
            *dense(head, outputs, *last),
        )
        self._local = threading.local()

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        if self._layout.has_move_patterns:
            logits, values = self.listed(
                observations, lists := self._layout.legal_lists(observations)
            )
            return self._layout.spread(logits, lists), values
        if self._move_table:
            return self.listed(observations, self._move_table.every_move(len(observations)))
        return self._predict(self._layout.lookups(observations), self._layout.actions, 0, 0)[:2]

    def listed(self, observations: Array, lists: MoveLists) -> tuple[Array, Array]:
        if not self._move_table:
            return super().listed(observations, lists)
        layout, head = self._layout, len(self._head.first_bias)
        found = layout.lookups(observations)
        _, values, hidden, sites = self._predict(found, 0, head, layout.by_cell * layout.width)
        rows = layout.move_rows(observations, lists)
        return self._move_table.logits(self._moves, hidden, sites, found, lists, rows)[0], values

    def as_kernel(self) -> tuple[Any, Any] | None:
        game, layout, table = self._game, self._layout, self._move_table
        if not (isinstance(game, Rules) and game.compiles(*_INPUTS)):
            return None
        lookups: tuple[Any, Any]
        count, shape = getattr(game, "pattern_count", 0), (*map(int, game.observation_shape),)
        if isinstance(game, CellPatterns):
            lookups = evaluate.cell_lookups, (layout.cells, count)
        elif isinstance(game, Patterns):
            lookups = evaluate.pattern_lookups, count
        else:
            lookups = evaluate.window_lookups, (windows_of(*shape), shape)
        logits: tuple[Any, Any] = evaluate.dense_logits, 0
        columns = layout.actions, 0, 0
        if table:
            columns = 0, len(self._head.first_bias), layout.by_cell * layout.width
            logits = evaluate.row_logits, self._moves
        if layout.has_move_patterns:
            template = specialised(evaluate.pattern_logits, RULES=game.compiled)
            logits = template, (self._moves, getattr(game, "move_pattern_count", 0))
        if table and layout.by_cell:
            planes = self._moves.reshape(table.planes, columns[1] + 1, -1)
            logits = evaluate.plane_logits, (planes, table.places, layout.cells)
        kernels = {"LOOKUPS": specialised(lookups[0], RULES=game.compiled), "LOGITS": logits[0]}
        weights = self._trunk, self._head, self._new_scratch()
        network = evaluate.TableArrays(*weights, lookups[1], logits[1], columns)
        return specialised(evaluate.evaluate, **kernels), network

    def _predict(self, found: Lookups, logits: int, hidden: int, sites: int) -> forward.Results:
        """With so many columns in each result."""
        count = len(found.starts) - 1
        results = forward.Results(
            np.empty((count, logits), np.float32),
            np.empty((count, self._players), np.float32),
            np.empty((count, hidden), np.float32),
            np.empty((len(found.rows), sites), np.float32),
        )
        forward.predict(self._trunk, self._head, found, self._scratch(), results)
        return results

    def _scratch(self) -> forward.Scratch:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = self._new_scratch()
        return self._local.scratch

    def _new_scratch(self) -> forward.Scratch:
        layout, head = self._layout, self._head
        count = TILE * (1 if layout.by_cell else 4)
        sites = count * (layout.cells if layout.by_cell else 1) + TILE
        return forward.Scratch(
            aligned(len(self._trunk.biases) + 1, sites, layout.width + layout.sent),
            layout.grids(1)[0],
            aligned(count, layout.pooled),
            aligned(2, count, len(head.first_bias)),
            aligned(count, len(head.last_bias)),
        )


def _fitted(weight: Array, *shape: int, pad: bool = False) -> Array:
    """An aligned copy. The kernels check no bounds, so a model file's shapes are checked here."""
    if weight.shape != shape:
        raise ValueError(f"a weight has the shape {weight.shape}, not {shape}")
    dtype = np.int8 if weight.dtype == np.int8 and weight.ndim == 2 and not pad else np.float32
    copy = aligned(*shape[:-1], whole_vectors(shape[-1]) if pad else shape[-1], dtype=dtype)
    copy[..., : shape[-1]] = weight
    return copy
