"""The network in training, its optimizer, and the running average of its weights."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zerodojo.base.errors import RunFailed
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes
from zerodojo.games.rules_record import RulesRecord
from zerodojo.learner.algorithm import Algorithm, Losses
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.dqn import Dqn
from zerodojo.learner.nets import widening
from zerodojo.learner.nets.base import Net, Tensors, to_tensors
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.devices import pick_device
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.sparse.quantising import TABLE, quantised
from zerodojo.learner.optimizer import Optimizer
from zerodojo.learner.settings import LearnerJob
from zerodojo.learner.table_optimizer import TableOptimizer


class Diverged(RunFailed):
    """Training produced a number that is not finite."""


def algorithm_for(game: Game, job: LearnerJob) -> Algorithm:
    if job.algo.kind == "dqn":
        return Dqn(game, job.algo)
    return AlphaZero(game, job.algo, job.policy_width)


class Trainer:
    """A step is `launch`, then `stage` for the next one, then `collect`.

    Only `collect` waits for a GPU, so the next batch is built and copied while this one trains.
    """

    def __init__(self, game: Game, job: LearnerJob) -> None:
        torch.set_num_threads(job.threads)
        # Denormal gradients of a confident network are many times slower to multiply.
        torch.set_flush_denormal(True)
        # For dropout, and whatever else a network draws.
        torch.manual_seed(job.seed)
        self._game, self._job = game, job
        settings = job.learner
        self.algo = algorithm_for(game, job)
        self.device = pick_device(settings.device)
        on_gpu = self.device.type == "cuda"
        self._bf16 = settings.precision == "bf16" or (
            settings.precision == "auto" and on_gpu and torch.cuda.is_bf16_supported(False)
        )
        self._copy_stream = torch.cuda.Stream() if on_gpu else None
        self._build(widening.halved(job.net) if settings.half_width_steps else job.net)
        self._staged: dict[str, Tensors] = {}
        self._results: tuple[Tensor, Tensor] | None = None

    @property
    def is_narrow(self) -> bool:
        return self.net_settings != self._job.net

    def stage(self, positions: Array, importance: Array) -> None:
        self.stage_built(self.build(positions, importance / len(positions)))

    def build(self, positions: Array, weights: Array) -> dict[str, Tensors]:
        """A batch on the device, with each position's weight in the loss. It is thread-safe."""
        batch = self.algo.prepare(self._net, positions) | {"sample": {"weight": weights}}
        stream: AbstractContextManager[Any] = nullcontext()
        if self._copy_stream is not None:
            stream = torch.cuda.stream(self._copy_stream)
        with stream:
            return {name: to_tensors(group, self.device) for name, group in batch.items()}

    def stage_built(self, batch: dict[str, Tensors]) -> None:
        self._staged = batch

    def use_cores(self, cores: int) -> int:
        """Take what a step can use of these cores. Gives the threads that should build batches."""
        is_serial = self.device.type == "cuda" or self._job.net.has_kernels
        torch.set_num_threads(self._job.learner.threads or (1 if is_serial else cores))
        return cores - 1 if is_serial else int(cores > 1)

    def launch(self, learning_rate: float, steps: int) -> None:
        """Start one update on the staged batch, after `steps` earlier ones."""
        settings, batch = self._job.learner, self._staged
        if self._copy_stream is not None:
            torch.cuda.current_stream().wait_stream(self._copy_stream)
            for group in batch.values():
                for tensor in group.values():
                    tensor.record_stream(torch.cuda.current_stream())
        for weight in self._weights:
            weight.grad = None
        losses = self._backward()
        most = settings.max_gradient_norm
        self._results = losses, torch.nn.utils.clip_grad_norm_(self._weights, most, foreach=True)
        self._optimizer.step(learning_rate)
        # Early on the weights change too fast for a long average to be any good.
        span = min(settings.average_steps, 1 + steps / 10)
        with torch.no_grad():
            torch._foreach_lerp_(self._averaged, self._weights, 1 / span)
            self._average_buffers(1 / span)
            for optimizer in self._table_optimizers:
                optimizer.step(learning_rate * settings.table_rate_factor)
                # A pass over the whole table costs more than a step does.
                if not steps % (every := max(1, int(span / 4))):
                    name, share = optimizer.name, 1 - (1 - 1 / span) ** every
                    self._average.get_parameter(name).lerp_(self._net.get_parameter(name), share)

    def collect(self) -> Array:
        """From before the update, a row [N] for each of the `Losses` that there are.

        After Diverged the weights are spoilt.
        """
        assert self._results is not None
        losses, gradient_norm = (result.cpu().numpy() for result in self._results)
        for name, loss in zip(Losses._fields, losses, strict=False):
            if not np.isfinite(loss).all():
                raise Diverged(f"the {name} loss is not finite")
        if not np.isfinite(gradient_norm):
            raise Diverged("the gradient is not finite")
        return losses

    def idle(self) -> None:
        """Called now and then while there is nothing to train on."""

    def average_weights(self) -> dict[str, Array]:
        return quantised(self._average.export())

    def widen(self) -> None:
        """Go on with all the channels. Nothing changes in what the network computes."""
        fresh = self._first_weights(self._job.net)
        weights = widening.widened(self._net.export(), fresh)
        average = widening.widened(self._average.export(), fresh)
        self.restore(Checkpoint(self._game.name, self._job.net, Counters(), weights, average, {}))

    def checkpoint(self, counters: Counters) -> Checkpoint:
        """Its weights have the run's full width, even while only half of it is trained."""
        optimizer = {name: value.cpu().numpy() for name, value in self._optimizer.state.items()}
        optimizer = self._net.export_optimizer(optimizer)
        weights, average = self._net.export(), self._average.export()
        if self.is_narrow:
            like = self._first_weights(self._job.net)
            weights, average = widening.padded(weights, like), widening.padded(average, like)
        name, rules = self._game.name, RulesRecord.of(self._game)
        return Checkpoint(name, self._job.net, counters, weights, average, optimizer, rules)

    def restore(self, checkpoint: Checkpoint) -> None:
        """A checkpoint made from a model has no optimizer, which then starts afresh."""
        net, weights, average = self._job.net, checkpoint.weights, checkpoint.average
        if (half := widening.halved(net)) != net:
            like = self._first_weights(half)
            if (cut := widening.unpadded(weights, like)) is not None:
                net, weights, average = half, cut, widening.unpadded(average, like) or cut
        if net != self.net_settings:
            self._build(net)
        self._net.adopt(weights)
        self._average.adopt(average)
        state = checkpoint.optimizer and self._net.adopt_optimizer(checkpoint.optimizer)
        for name, value in self._optimizer.state.items():
            value.copy_(torch.tensor(state[name] if state else 0))

    def _build(self, net: NetSettings) -> None:
        game, job, settings = self._game, self._job, self._job.learner
        self.net_settings = net
        in_numba = self.device.type == "cpu" and settings.workers == 1 and not self._bf16
        self._net = build_net(game, net, job.seed, in_numba, job.net_code).to(self.device)
        self._average = build_net(game, net, job.seed, in_numba, job.net_code).to(self.device)
        self._average.eval()
        buffers = dict(self._net.named_buffers())
        self._buffer_names = [name for name in self._net.stored_tensors() if name in buffers]
        self._net.wants_auxiliary = job.algo.kind != "dqn" and job.algo.auxiliary_weight > 0
        weights = self._net.dense_weights()
        self._weights, self._averaged = (
            [*weights.values()],
            [*self._average.dense_weights().values()],
        )
        self._optimizer = Optimizer(weights, settings.weight_decay, settings.optimizer == "muon")
        self._table_optimizers: list[TableOptimizer] = []
        if isinstance(self._net, SparseResNet):
            for name in self._net.tables():
                self._table_optimizers.append(
                    TableOptimizer(self._net, settings.weight_decay, name)
                )
                key = "table" if name == TABLE else name
                self._optimizer.state[key] = self._table_optimizers[-1].squares
        elif settings.compile and not (in_numba and net.has_kernels):
            # Other networks, and boards of several sizes, change shape from batch to batch.
            is_steady = net.kind == "tiles" or (
                net.kind == "conv" and not isinstance(game, BoardSizes)
            )
            self._net.compile(dynamic=not is_steady)

    def _average_buffers(self, share: float) -> None:
        """BatchNorm's statistics must fit the averaged weights. Counts are only copied."""
        for name in self._buffer_names:
            average, newest = self._average.get_buffer(name), self._net.get_buffer(name)
            average.copy_(average.lerp(newest, share) if average.is_floating_point() else newest)

    def _first_weights(self, net: NetSettings) -> dict[str, Array]:
        return build_net(self._game, net, self._job.seed).export()

    def _backward(self) -> Tensor:
        """Set the gradients of the staged batch, and give its losses."""
        losses, total = self._losses(self._net)
        total.backward()
        return losses

    def _losses(self, net: Net) -> tuple[Tensor, Tensor]:
        """The losses of the staged batch, and their weighted sum, which training lowers."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bf16):
            parts = self.algo.losses(net, self._average, self._staged)
        losses = torch.stack([part for part in parts if part is not None])
        return losses.detach(), (losses.sum(dim=0) * self._staged["sample"]["weight"]).sum()
