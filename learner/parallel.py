"""Data-parallel training in a torch process group that someone else has set up.

Rank 0 is the whole learner, replay included. It sends each batch of compact positions to all ranks;
each builds and trains its own share, and DistributedDataParallel combines the gradients. So N ranks
take the very step that one would take.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import numpy as np
import torch
from torch import Tensor, distributed
from torch.nn.parallel import DistributedDataParallel

from zerodojo.games.game import Array, Game
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import LearnerJob
from zerodojo.learner.step_graph import Batch
from zerodojo.learner.trainer import Trainer


class PeerLost(Exception):
    """Another rank has died. The whole group must start again from the checkpoint."""


class _Command(IntEnum):
    IDLE = 0
    STAGE = 1
    LAUNCH = 2
    RESTORE = 3
    STOP = 4


class ParallelTrainer(Trainer):
    """Rank 0 uses it as any trainer, and then calls `dismiss`. The other ranks call `follow`."""

    def __init__(self, game: Game, job: LearnerJob) -> None:
        super().__init__(game, job)
        self.rank, self._ranks = distributed.get_rank(), distributed.get_world_size()
        torch.manual_seed(job.seed + self.rank)
        # Commands are on the CPU, which NCCL cannot send from.
        self._commands: Any = distributed.new_group(backend="gloo")
        self._share, self._count = slice(0), 0

    def follow(self) -> None:
        while True:
            command, (rate, steps), data = self._exchange()
            if command == _Command.STAGE:
                count = len(data) // (self.algo.dtype.itemsize + 8)
                importance = np.frombuffer(data, np.float32, count)
                symmetries = np.frombuffer(data, np.int32, count, 4 * count).astype(np.int64)
                positions = np.frombuffer(data, self.algo.dtype, offset=8 * count).copy()
                self.stage(positions, importance, symmetries if symmetries.any() else None)
            elif command == _Command.LAUNCH:
                self.launch(rate, int(steps))
            elif command == _Command.RESTORE:
                self.restore(Checkpoint.from_bytes(data))
            elif command == _Command.STOP:
                return

    def dismiss(self) -> None:
        self._tell(_Command.STOP)

    def idle(self) -> None:
        """A rank that hears nothing for long enough takes the group for dead."""
        self._tell(_Command.IDLE)

    def stage(self, positions: Array, importance: Array, symmetries: Array | None = None) -> None:
        self._count = count = len(positions)
        turns = np.zeros(count) if symmetries is None else symmetries
        parts = importance, turns.astype(np.int32), positions
        self._tell(_Command.STAGE, data=b"".join(part.tobytes() for part in parts))
        self._share = slice(*(rank * count // self._ranks for rank in (self.rank, self.rank + 1)))
        own = None if symmetries is None else symmetries[self._share]
        self.stage_built(self.build(positions[self._share], importance[self._share] / count, own))

    def launch(self, learning_rate: float, steps: int) -> None:
        self._tell(_Command.LAUNCH, (learning_rate, steps))
        super().launch(learning_rate, steps)

    def restore(self, checkpoint: Checkpoint) -> None:
        self._tell(_Command.RESTORE, data=checkpoint.to_bytes())
        super().restore(checkpoint)

    def _build(self, net: NetSettings) -> None:
        super()._build(net)
        with _in_group():
            # Some algorithms and games leave a head of the network without a loss.
            self._replica: Any = DistributedDataParallel(self._net, find_unused_parameters=True)

    def _backward(self, batch: Batch) -> Tensor:
        """Rank 0 needs every rank's losses, for the priorities of the replay."""
        try:
            with _in_group():
                losses, total = self._losses(self._replica, batch)
                # DistributedDataParallel takes the mean over the ranks.
                (total * self._ranks).backward()
                everyones = losses.new_zeros(len(losses), self._count)
                everyones[:, self._share] = losses
                distributed.all_reduce(everyones)
        except PeerLost:
            # A fault of the network is a RuntimeError too, but it recurs without the group.
            trained = [weight for weight in self._weights if weight.requires_grad]
            torch.autograd.grad(self._losses(self._net, batch)[1], trained, allow_unused=True)
            raise
        return everyones

    def _tell(
        self, command: _Command, numbers: tuple[float, float] = (0, 0), data: bytes = b""
    ) -> None:
        if self.rank == 0:
            self._exchange(command, numbers, data)

    def _exchange(
        self, command: int = 0, numbers: tuple[float, float] = (0, 0), data: bytes = b""
    ) -> tuple[int, list[float], bytes]:
        """Rank 0's arguments, on every rank."""
        head = torch.tensor([command, len(data), *numbers], dtype=torch.float64)
        with _in_group():
            distributed.broadcast(head, 0, self._commands)
            body = bytearray(data or int(head[1]))
            if body:
                distributed.broadcast(torch.frombuffer(body, dtype=torch.uint8), 0, self._commands)
        return int(head[0]), head[2:].tolist(), bytes(body)


@contextmanager
def _in_group() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise PeerLost(str(error)) from error
