"""RMSProp for a table of a table network: one scale a row, and only for the rows of a batch."""

import torch
from torch import Tensor

from zerodojo.learner.nets.sparse.backward import step_rows
from zerodojo.learner.nets.sparse.compiled import CompiledSparseResNet
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.sparse.quantising import TABLE

_MEMORY = 0.99
_FLOOR = 2e-5
"""Keeps a rare row's faint gradient from moving it as far as a strong one would."""


class TableOptimizer:
    """`squares` [rows] is each row's running mean square gradient, which a checkpoint must keep."""

    def __init__(self, net: SparseResNet, weight_decay: float, name: str = TABLE) -> None:
        self._net, self._weight_decay, self.name = net, weight_decay, name
        self._table = net.tables()[name]
        self.squares: Tensor = self._table.detach().new_zeros(len(self._table))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        net, keep = self._net, 1 - rate * self._weight_decay
        table = self._table
        if isinstance(net, CompiledSparseResNet):
            arrays = table.detach().numpy(), *net.gradients[self.name], self.squares.numpy()
            step_rows(*arrays, rate, keep, _MEMORY, _FLOOR)
            return
        assert table.grad is not None
        square, before = table.grad.square().mean(dim=1), self.squares
        touched = square != 0
        running = torch.where(before == 0, square, square.lerp(before, _MEMORY))
        before.copy_(torch.where(touched, running, before))
        table.mul_(torch.where(touched, keep, 1)[:, None])
        table.addcdiv_(table.grad, before.sqrt()[:, None] + _FLOOR, value=-rate)
        table.grad = None
