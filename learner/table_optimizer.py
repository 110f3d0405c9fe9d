"""RMSProp for a table of a table network: one scale a row, and only for the rows of a batch."""

from functools import cached_property

import torch
from torch import Tensor, nn

ROW_MEMORY = 0.99
ROW_FLOOR = 2e-5
"""Keeps a rare row's faint gradient from moving it as far as a strong one would."""


class TableOptimizer:
    """In torch, with no shape that depends on the data. It also keeps the table's running average.

    A row's average is brought up to date only when the row changes: until then its target stands
    still, so the gap just shrinks by a known factor.
    """

    def __init__(self, name: str, net: nn.Module, average: nn.Module, weight_decay: float) -> None:
        self.name, self._weight_decay = name, weight_decay
        self._parameter = net.get_parameter(name)
        self.table, self.average = self._parameter.detach(), average.get_parameter(name).detach()
        self.squares = self.table.new_zeros(len(self.table))
        """Each row's running mean square gradient, which a checkpoint must keep."""
        # The logarithm of all that the gaps have shrunk by: now, and at each row's last change.
        self._shrunk = self.table.new_zeros((), dtype=torch.float64)
        self._stamps = self._shrunk.new_zeros(len(self.table))

    # Each is as large as the table, and a trainer in kernels needs neither.
    @cached_property
    def _lagging(self) -> Tensor:
        return self.average.clone()

    @cached_property
    def _gradient(self) -> Tensor:
        return torch.zeros_like(self.table)

    def restart(self) -> None:
        """After the average has been given new weights."""
        self._lagging.copy_(self.average)
        self._shrunk.zero_()
        self._stamps.zero_()

    def step(self, rate: Tensor, share: Tensor) -> None:
        """The average moves by `share` of the way, which shows only after `refresh`."""
        found, self._parameter.grad = self._parameter.grad, None
        assert found is not None
        if found.is_sparse:
            # A row that comes twice gets the same numbers twice. Merging would wait for the GPU.
            rows = found._indices()[0]
            gradient = self._gradient.index_add_(0, rows, found._values()).index_select(0, rows)
            self._gradient.index_fill_(0, rows, 0)
        else:
            rows, gradient = torch.arange(len(found), device=found.device), found
        square, before = gradient.square().mean(dim=1), self.squares[rows]
        touched = square != 0
        running = torch.where(before == 0, square, square.lerp(before, ROW_MEMORY))
        self.squares.index_copy_(0, rows, running.where(touched, before))

        weights = self.table.index_select(0, rows)
        lagging = self._lagging.index_select(0, rows)
        self._lagging.index_copy_(0, rows, weights.lerp(lagging, self._gaps(self._stamps[rows])))
        self._stamps.index_copy_(0, rows, self._shrunk.expand(len(rows)))
        self._shrunk += (1 - share.double()).clamp(min=1e-30).log()

        weights *= 1 - rate * self._weight_decay * touched[:, None]
        weights.addcmul_(gradient, (-rate / (running.sqrt() + ROW_FLOOR))[:, None])
        self.table.index_copy_(0, rows, weights)

    def refresh(self) -> None:
        torch.lerp(self.table, self._lagging, self._gaps(self._stamps), out=self.average)

    def _gaps(self, stamps: Tensor) -> Tensor:
        return (self._shrunk - stamps).exp().float()[:, None]
