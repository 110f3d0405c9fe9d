"""RMSProp for a table of a table network: one scale a row, and only for the rows of a batch."""

import torch
from torch import Tensor

from zerodojo.learner.nets.sparse.backward import step_rows
from zerodojo.learner.nets.sparse.compiled import CompiledSparseResNet
from zerodojo.learner.nets.sparse.network import SparseResNet

_MEMORY = 0.99
_FLOOR = 2e-5
"""Keeps a rare row's faint gradient from moving it as far as a strong one would."""


class TableOptimizer:
    """For the Numba kernels. It also keeps `average`, the running average of the table.

    `squares` [rows] is each row's running mean square gradient, which a checkpoint must keep.
    """

    def __init__(self, net: SparseResNet, name: str, average: Tensor, weight_decay: float) -> None:
        self._net, self._name, self._weight_decay = net, name, weight_decay
        self._table, self._average = net.get_parameter(name).detach(), average.detach()
        self.squares: Tensor = self._table.new_zeros(len(self._table))
        self.restart()

    def restart(self) -> None:
        """After the average has been given new weights."""

    def step(self, rate: Tensor, share: Tensor) -> None:
        """The average moves by `share` of the way, though `refresh` may be needed to show it."""
        net, keep = self._net, 1 - float(rate) * self._weight_decay
        assert isinstance(net, CompiledSparseResNet)
        arrays = self._table.numpy(), *net.gradients[self._name], self.squares.numpy()
        step_rows(*arrays, float(rate), keep, _MEMORY, _FLOOR)

    def follow(self, span: float, steps: int) -> None:
        """After each step. A pass over the whole table costs more than a step does."""
        if not steps % (every := max(1, int(span / 4))):
            self._pass_over(1 - (1 - 1 / span) ** every)

    def refresh(self) -> None:
        """Before the average is read."""

    def _pass_over(self, share: float) -> None:
        self._average.lerp_(self._table, share)


class RowOptimizer(TableOptimizer):
    """The same in torch, for a sparse gradient, with no shape that depends on the data.

    A row's average is brought up to date only when the row changes: until then its target stands
    still, so the gap just shrinks by a known factor. `is_read` says that training reads it too.
    """

    def __init__(
        self,
        net: SparseResNet,
        name: str,
        average: Tensor,
        weight_decay: float,
        is_read: bool = False,
    ) -> None:
        self._is_read = is_read
        self._gradient, self._lagging = torch.zeros_like(average), torch.zeros_like(average)
        # The logarithm of all that the gaps have shrunk by: now, and at each row's last change.
        self._shrunk = average.new_zeros((), dtype=torch.float64)
        self._stamps = self._shrunk.new_zeros(len(average))
        super().__init__(net, name, average, weight_decay)

    def restart(self) -> None:
        self._lagging.copy_(self._average)
        self._shrunk.zero_()
        self._stamps.zero_()

    def step(self, rate: Tensor, share: Tensor) -> None:
        table = self._net.get_parameter(self._name)
        found, table.grad = table.grad, None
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
        running = torch.where(before == 0, square, square.lerp(before, _MEMORY))
        self.squares.index_copy_(0, rows, running.where(touched, before))

        weights = self._table.index_select(0, rows)
        lagging = self._lagging.index_select(0, rows)
        self._lagging.index_copy_(0, rows, weights.lerp(lagging, self._gaps(self._stamps[rows])))
        self._stamps.index_copy_(0, rows, self._shrunk.expand(len(rows)))
        self._shrunk += (1 - share.double()).clamp(min=1e-30).log()

        weights *= 1 - rate * self._weight_decay * touched[:, None]
        weights.addcmul_(gradient, (-rate / (running.sqrt() + _FLOOR))[:, None])
        self._table.index_copy_(0, rows, weights)

    def refresh(self) -> None:
        torch.lerp(self._table, self._lagging, self._gaps(self._stamps), out=self._average)

    def _pass_over(self, share: float) -> None:
        if self._is_read:
            self.refresh()

    def _gaps(self, stamps: Tensor) -> Tensor:
        return (self._shrunk - stamps).exp().float()[:, None]
