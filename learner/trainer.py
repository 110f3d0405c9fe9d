"""The network in training, its optimizer, and the running average of its weights."""

from collections import deque
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from zerodojo.base import migrations
from zerodojo.base.cuda import Cuda, pick_device
from zerodojo.base.device import Device
from zerodojo.base.errors import RunFailed
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.algorithm import Algorithm
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.device_batches import AlphaZeroRecords, DeviceBatches, HostNeeded, pack
from zerodojo.learner.dqn import Dqn
from zerodojo.learner.nets import conv
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import TABLE, quantised
from zerodojo.learner.nets.network import Arrays, Network, to_tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.optimizer import Optimizer, clip_gradients
from zerodojo.learner.own_algorithm import OwnAlgorithm
from zerodojo.learner.settings import LearnerJob
from zerodojo.learner.step_graph import Batch, StepGraph
from zerodojo.learner.table_optimizer import TableOptimizer

_LAG = 4
"""Steps that a GPU may have queued, which keep it busy while the host does its chores."""


class Diverged(RunFailed):
    """Training produced a number that is not finite."""


class Trainer:
    """A step is `launch`, then `stage` for the next one, and `collect` up to `lag` steps later.

    Only `collect` and `check` wait for a GPU. `notices` are for the user, and may be taken away.
    """

    def __init__(self, game: Game, job: LearnerJob) -> None:
        torch.set_num_threads(job.threads)
        # Denormal gradients of a confident network are many times slower to multiply.
        torch.set_flush_denormal(True)
        # For dropout, and whatever else a network draws.
        torch.manual_seed(job.seed)
        self._game, self._job = game, job
        settings = job.learner
        self.notices: list[str] = []
        self.device = pick_device(settings.device)
        on_gpu = self.device.type == "cuda"
        self._bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and on_gpu and torch.cuda.is_bf16_supported(False)
        )
        self._device = Cuda() if on_gpu else Device()
        self._as_on_gpu = on_gpu or job.builds_on_device
        self.lag = _LAG if self._as_on_gpu else 0
        self._results: deque[Callable[[], Array]] = deque(maxlen=self.lag + 1)
        self._schedule = torch.zeros(2, device=self.device)
        self._rate, self._average_share = self._schedule.unbind()
        self._build(conv.halved(job.net) if settings.half_width_steps else job.net)
        self._staged: Batch = {}
        self._builder: DeviceBatches | None = None
        self.algo = self.algorithm_for(game)
        if self._as_on_gpu and job.net.reads_planes:
            has_labels = job.algo.auxiliary_weight > 0 and self._net.predicts_auxiliary
            try:
                self._builder = DeviceBatches(self.algo, job, self._device, has_labels)
            except HostNeeded as reason:
                self.notices.append(f"The learner builds its batches on the host, as {reason}.")

    def algorithm_for(self, game: Game) -> Algorithm:
        job = self._job
        if job.algo.kind == "dqn":
            return Dqn(game, job.algo)
        if job.algo_code:
            return OwnAlgorithm(game, job)
        if self._as_on_gpu:
            return AlphaZeroRecords(game, job)
        return AlphaZero(game, job.algo, job.policy_width)

    @property
    def is_narrow(self) -> bool:
        return self.net_settings != self._job.net

    def stage(self, positions: Array, importance: Array, symmetries: Array | None = None) -> None:
        self.stage_built(self.build(positions, importance / len(positions), symmetries))

    def build(self, positions: Array, weights: Array, symmetries: Array | None = None) -> Batch:
        """The host's part of a batch, with each position's weight in the loss.

        It is thread-safe, and may turn the positions in place.
        """
        pinned = self._device.pinned
        if self._builder:
            return {"records": {"packed": pinned(pack(positions, weights, symmetries))}}
        batch = self._arrays(positions, weights, symmetries)
        return {name: {key: pinned(x) for key, x in one.items()} for name, one in batch.items()}

    def stage_built(self, batch: Batch) -> None:
        self._staged = batch

    def use_cores(self, cores: int) -> int:
        """Take what a step can use of these cores. Gives the threads that should build batches."""
        is_serial = self.device.type == "cuda"
        torch.set_num_threads(self._job.learner.threads or (1 if is_serial else cores))
        if self._builder:
            return 0
        return cores - 1 if is_serial else int(cores > 1)

    def launch(self, learning_rate: float, steps: int) -> None:
        """Start one update on the staged batch, after `steps` earlier ones."""
        schedule = np.array([learning_rate, 1 / self._average_span(steps)], np.float32)
        self._schedule.copy_(self._device.pinned(schedule), non_blocking=True)
        self._results.append(self._device.fetch(self.graph(self._staged)))

    def collect(self) -> Array:
        """Of the oldest step not yet collected, a row [N] for each of `algo.loss_names`.

        They are from before its update. After Diverged the weights are spoilt.
        """
        return self._finite_losses(self._results.popleft()())

    def check(self) -> None:
        """Wait for every step, and raise what `collect` would."""
        for results in self._results:
            self._finite_losses(results())

    def validate(self, positions: Array) -> Array:
        """The rows of losses of the averaged weights, which learn nothing from it."""
        arrays = self._arrays(positions, np.ones(len(positions), np.float32), None)
        batch = {name: to_tensors(one, self.device) for name, one in arrays.items()}
        for table in self._tables:
            table.refresh()
        with torch.no_grad():
            return self._losses(self._average, self._with_next(batch))[0].float().cpu().numpy()

    def idle(self) -> None:
        """Called now and then while there is nothing to train on."""

    def average_weights(self) -> dict[str, Array]:
        return quantised(self._export_average())

    def widen(self) -> None:
        """Go on with all the channels. Nothing changes in what the network computes."""
        fresh = self._first_weights(self._job.net)
        weights = conv.widened(self._net.export_weights(), fresh)
        average = conv.widened(self._average.export_weights(), fresh)
        self.restore(Checkpoint(self._game.name, self._job.net, Counters(), weights, average, {}))

    def checkpoint(self, counters: Counters) -> Checkpoint:
        """Its weights have the run's full width, even while only half of it is trained."""
        optimizer = {name: value.cpu().numpy() for name, value in self._optimizer.state.items()}
        weights, average = self._net.export_weights(), self._export_average()
        if self.is_narrow:
            like = self._first_weights(self._job.net)
            weights, average = conv.padded(weights, like), conv.padded(average, like)
        name, rules = self._game.name, RulesRecord.of(self._game)
        return Checkpoint(name, self._job.net, counters, weights, average, optimizer, rules)

    def restore(self, checkpoint: Checkpoint) -> None:
        """A checkpoint made from a model has no optimizer, which then starts afresh."""
        net, weights, average = self._job.net, checkpoint.weights, checkpoint.average
        if (half := conv.halved(net)) != net:
            like = self._first_weights(half)
            if (cut := conv.unpadded(weights, like)) is not None:
                net, weights, average = half, cut, conv.unpadded(average, like) or cut
        if net != self.net_settings:
            self._build(net)
        self._net.adopt_weights(weights)
        self._average.adopt_weights(average)
        shapes = {name: tuple(value.shape) for name, value in self._optimizer.state.items()}
        state = migrations.optimizer(checkpoint.optimizer, checkpoint.weights, shapes)
        for name, value in self._optimizer.state.items():
            value.copy_(torch.tensor(state[name] if state else 0))
        for table in self._tables:
            table.restart()
        self._results.clear()

    def _arrays(
        self, positions: Array, weights: Array, symmetries: Array | None
    ) -> dict[str, Arrays]:
        if symmetries is not None:
            self.algo.augment(positions, symmetries)
        return self.algo.prepare(self._encoder, positions) | {"sample": {"weight": weights}}

    def _average_span(self, steps: int) -> float:
        """Early on the weights change too fast for a long average to be any good."""
        return min(self._job.learner.average_steps, 1 + steps / 10)

    def _build(self, net: NetSettings) -> None:
        game, job, settings = self._game, self._job, self._job.learner
        self.net_settings = net
        self._net = build_net(game, net, job.seed, job.net_code).to(self.device)
        self._encoder = self._net
        self._average = build_net(game, net, job.seed, job.net_code).to(self.device).eval()
        buffers = dict(self._net.named_buffers())
        self._buffer_names = [name for name in self._net.stored_tensors() if name in buffers]
        has_labels = job.algo.kind != "dqn" and job.algo.auxiliary_weight > 0
        self._net.wants_auxiliary = has_labels or job.algo_code is not None
        weights = self._net.dense_weights()
        self._weights, self._averaged = (
            [*weights.values()],
            [*self._average.dense_weights().values()],
        )
        decay, is_muon = settings.weight_decay, settings.optimizer == "muon"
        dtype = torch.bfloat16 if self._bf16 and self.device.type == "cuda" else torch.float32
        self._optimizer = Optimizer(weights, decay, is_muon, dtype)
        # The ranks' exchange of gradients is not recorded.
        is_graphed = self._as_on_gpu and settings.workers == 1
        self.graph = StepGraph(self._device, self._step, self.notices.append, is_graphed)
        self._tables: list[TableOptimizer] = []
        if isinstance(self._net, SparseResNet):
            self._net.has_sparse_gradients = True
            for name in self._net.tables():
                self._tables.append(table := TableOptimizer(name, self._net, self._average, decay))
                self._optimizer.state["table" if name == TABLE else name] = table.squares
        elif settings.compile:
            # Other networks, and boards of several sizes, change shape from batch to batch.
            is_steady = net.kind == "tiles" or (
                net.kind == "conv" and not isinstance(game, BoardSizes)
            )
            self._net.compile(dynamic=not is_steady)

    def _step(self, batch: Batch) -> Tensor:
        """All that a graph replays. Gives the losses, and then a row with the gradient's norm."""
        settings, share = self._job.learner, self._average_share
        if self._builder:
            batch = self._builder.build(self._net, batch["records"]["packed"])
        batch = self._with_next(batch)
        for weight in self._weights:
            weight.grad = None
        losses = self._backward(batch)
        with torch.no_grad():
            norm = clip_gradients(self._weights, settings.max_gradient_norm)
            self._optimizer.step(self._rate)
            torch._foreach_lerp_(self._averaged, self._weights, [share] * len(self._weights))
            self._average_buffers(share)
            for table in self._tables:
                table.step(self._rate * settings.table_rate_factor, share)
        return torch.cat([losses, norm.expand(1, losses.shape[1])])

    def _with_next(self, batch: Batch) -> Batch:
        if "next" not in batch:
            return batch
        with torch.no_grad(), self._autocast():
            for table in self._tables:
                table.refresh()
            return batch | {"next": {"logits": self._average(batch["next"]).logits}}

    def _export_average(self) -> dict[str, Array]:
        for table in self._tables:
            table.refresh()
        return self._average.export_weights()

    def _average_buffers(self, share: Tensor) -> None:
        """BatchNorm's statistics must fit the averaged weights. Counts are only copied."""
        for name in self._buffer_names:
            average, newest = self._average.get_buffer(name), self._net.get_buffer(name)
            average.copy_(average.lerp(newest, share) if average.is_floating_point() else newest)

    def _first_weights(self, net: NetSettings) -> dict[str, Array]:
        return build_net(self._game, net, self._job.seed).export_weights()

    def _backward(self, batch: Batch) -> Tensor:
        """Set the gradients of the batch, and give its losses."""
        losses, total = self._losses(self._net, batch)
        total.backward()
        return losses

    def _losses(self, net: Network, batch: Batch) -> tuple[Tensor, Tensor]:
        with self._autocast():
            return self.algo.weighted(net(batch["inputs"]), batch)

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16)

    def _finite_losses(self, results: Array) -> Array:
        parts = [*(f"{name} loss" for name in self.algo.loss_names), "gradient"]
        for part, row in zip(parts, results, strict=True):
            if not np.isfinite(row).all():
                raise Diverged(f"the {part} is not finite")
        return results[:-1]
