"""Trains the table and looped networks on a CPU, on any number of threads.

Each thread takes whole steps on the same weights with no lock, as in Hogwild.
"""

import math
from collections import deque
from copy import copy
from typing import Any

import numpy as np
import torch

from zerodojo.games.game import Array, Game
from zerodojo.learner.kernel_optimizer import FlatWeights, KernelOptimizer, move_towards
from zerodojo.learner.nets.looped.passes import LoopedPasses
from zerodojo.learner.nets.passes import RowStep
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.layout import TableLayout
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.sparse.passes import TablePasses
from zerodojo.learner.table_optimizer import ROW_FLOOR, ROW_MEMORY
from zerodojo.learner.trainer import Trainer


class KernelTrainer(Trainer):
    """The torch networks only hold the weights."""

    def for_thread(self, game: Game) -> "KernelTrainer":
        """A trainer of the same weights, for another thread and that one's own game."""
        other = copy(self)
        other.algo, other._results = self.algorithm_for(game), deque(maxlen=1)
        other._encoder = copy(self._net)
        if isinstance(other._encoder, SparseResNet):
            other._encoder.layout = TableLayout(game, self.net_settings.width)
        other._encoder.attach_to_game(game, self.net_settings, None)
        other._make_passes()
        return other

    def use_cores(self, cores: int) -> int:
        torch.set_num_threads(1)
        return 0

    def build(self, positions: Array, weights: Array, symmetries: Array | None = None) -> Any:
        return self._arrays(positions, weights, symmetries)

    def launch(self, learning_rate: float, steps: int) -> None:
        settings, passes, span = self._job.learner, self._passes, self._average_span(steps)
        batch: Any = self._staged
        if "next" in batch:
            self._average_passes.refresh()
            batch = batch | {"next": {"logits": self._average_passes.forward(batch["next"])[0]}}
        began = self._dense.steps
        passes.refresh()
        losses, d_outputs = self.algo.gradients([*passes.forward(batch["inputs"])], batch)
        passes.backward(*d_outputs)
        passes.take_gradient(self._gradient)
        # With momentum, a gradient that is several steps old would make the weights swing.
        damped = learning_rate / math.sqrt(max(1, self._dense.steps - began))
        norm = self._dense.step(self._gradient, float(settings.max_gradient_norm), damped, 1 / span)
        rate = learning_rate * settings.table_rate_factor
        keep = 1 - rate * settings.weight_decay
        passes.step_tables(self._squares, RowStep(rate, keep, ROW_MEMORY, ROW_FLOOR))
        # A pass over a whole table costs more than a step does.
        if not steps % (every := max(1, int(span / 4))):
            for average, table in self._averaged_tables:
                move_towards(average, table, 1 - (1 - 1 / span) ** every)
        results = np.vstack([losses, np.full(losses.shape[1], norm, np.float32)])
        self._results.append(lambda: results)

    def _build(self, net: NetSettings) -> None:
        super()._build(net)
        nets, order = (self._net, self._average), self._optimizer.order
        self._flat = [FlatWeights(one.dense_weights(), order) for one in nets]
        self._dense = KernelOptimizer(self._optimizer, *self._flat)
        # Their steps are torch's, but their state is what a checkpoint keeps.
        tables, self._tables = self._tables, []
        self._squares = {one.name: one.squares.numpy() for one in tables}
        self._averaged_tables = [
            (x.average.numpy().ravel(), x.table.numpy().ravel()) for x in tables
        ]
        self._make_passes()

    def _make_passes(self) -> None:
        kind: Any = LoopedPasses if self.net_settings.loops else TablePasses
        weights, average = self._flat
        self._passes = kind(self._net, weights.flat, weights.places)
        self._gradient = np.zeros_like(weights.flat)
        if self._job.algo.kind == "dqn":
            self._average_passes = kind(self._average, average.flat, average.places)
