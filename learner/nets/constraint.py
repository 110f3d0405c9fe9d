"""The constraint ResNet: one feature vector per live option, and no weight for a size or symbol.

`actors/inference/graphs.py` has its ONNX twin.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from games.exact_cover.puzzle import ExactCoverPuzzle
from games.game import Array
from learner.nets.base import Net, Outputs, start_at_zero
from learner.nets.settings import NetSettings
from learner.nets.wiring import FEATURES, LOG_FLOOR, Wiring

Bags = tuple[Tensor, Tensor]
"""Row indices, and where each sum begins among them."""


def _sum_rows(x: Tensor, bags: Bags) -> Tensor:
    rows, starts = bags
    source = x.detach().contiguous()
    return functional.embedding_bag(rows, source, starts, mode="sum", include_last_offset=True)


class _SumRows(torch.autograd.Function):
    """The gradient of summing one way is summing the other way, which torch's own does not know."""

    @staticmethod
    def forward(context: Any, x: Tensor, bags: Bags, reverse: Bags) -> Tensor:
        context.reverse = reverse
        return _sum_rows(x, bags)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return _sum_rows(gradients[0], context.reverse), None, None


class _Block(nn.Module):
    """The logarithm of a sum of weights in 0..1 is the step that belief propagation takes."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send = nn.Linear(width, width)
        self.own = nn.Linear(width, width)
        self.receive = nn.Linear(width, width, bias=False)
        self.update = nn.Linear(width, width)
        start_at_zero(self.update)

    def forward(self, x: Tensor, members: Bags, covers: Bags) -> Tensor:
        sum_rows: Any = _SumRows.apply
        constraints = (sum_rows(self.send(x).sigmoid_(), members, covers) + LOG_FLOOR).log()
        received = sum_rows(constraints, covers, members)
        hidden = self.own(x).addmm_(received, self.receive.weight.T).relu_()
        updated: Tensor = self.update(hidden).add_(x)
        return updated


class ConstraintResNet(Net):
    """A move's logit is also the auxiliary output: the log-odds that its option is right.

    A policy head of its own learns to gamble on moves that a search can check, and then does far
    worse with no search.
    """

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__()
        self._wiring, self._actions = Wiring(game.table), game.actions
        self.stem = nn.Linear(FEATURES, settings.width)
        self.blocks = nn.ModuleList(_Block(settings.width) for _ in range(settings.blocks))
        self.odds = nn.Linear(settings.width, 1)
        self.local = nn.Linear(settings.width, settings.head_width)
        self.value = nn.Linear(settings.head_width, 1)

    def forward(self, observations: Array) -> Outputs:
        graph, count = self._wiring(observations), len(observations)
        members = self.tensor(graph.members), self.tensor(graph.starts)
        option_starts = np.arange(0, graph.covers.size + 1, graph.covers.shape[1])
        covers = self.tensor(graph.covers.ravel()), self.tensor(option_starts)
        x = self.stem(self.tensor(graph.features))
        for block in self.blocks:
            x = block(x, members, covers)
        logits = x.new_zeros(count * self._actions)
        logits = logits.index_copy(0, self.tensor(graph.places), self.odds(x)[:, 0]).view(count, -1)
        votes = self.value(self.local(x).relu_())
        sums = votes.new_zeros(count, 1).index_add(0, self.tensor(graph.positions), votes)
        sizes = np.bincount(graph.positions, minlength=count).astype(np.float32)
        return Outputs(logits, (sums / self.tensor(sizes[:, None])).tanh(), logits)
