"""The constraint ResNet: one feature vector per live option, and no weight for a size or symbol.

`onnx/graphs.py` has its ONNX twin.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.learner.nets.network import Arrays, Network, Tensors, bucket, start_at_zero
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.wiring import FEATURES, LOG_FLOOR, SIZES, OptionGraph, Wiring, padded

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


def _exchange(sent: Tensor, inputs: Tensors) -> Tensor:
    """For each option, the sum over its constraints of the logarithm of what those are sent.

    The logarithm of a sum of weights in 0..1 is the step that belief propagation takes.
    """
    if "members" not in inputs:
        sums = inputs["floors"].expand(-1, sent.shape[1])
        for constraints in inputs["covers"].unbind(1):
            sums = sums.index_add(0, constraints, sent)
        return sums.log()[inputs["covers"]].sum(dim=1)
    sum_rows: Any = _SumRows.apply
    members = inputs["members"], inputs["starts"]
    covers = inputs["covers"], inputs["option_starts"]
    return sum_rows((sum_rows(sent, members, covers) + LOG_FLOOR).log(), covers, members)


class _OptionBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.send = nn.Linear(width, width)
        self.own = nn.Linear(width, width)
        self.receive = nn.Linear(width, width, bias=False)
        self.update = nn.Linear(width, width)
        start_at_zero(self.update)

    def forward(self, x: Tensor, inputs: Tensors) -> Tensor:
        received = _exchange(self.send(x).sigmoid_(), inputs)
        hidden = torch.addmm(self.own(x), received, self.receive.weight.T).relu_()
        updated: Tensor = self.update(hidden).add_(x)
        return updated


class _Attention(nn.Module):
    """Self-attention among the live options of each position."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self._heads = heads
        self.norm = nn.LayerNorm(width)
        self.project = nn.Linear(width, 3 * width)
        self.update = nn.Linear(width, width)
        start_at_zero(self.update)

    def forward(self, x: Tensor, seats: Tensor, taken: Tensor) -> Tensor:
        """`seats` [M] puts each option into `taken` [N, longest], or into one spare seat."""
        parts = self.project(self.norm(x))
        seated = parts.new_zeros(taken.numel() + 1, parts.shape[1]).index_copy(0, seats, parts)
        queries, keys, values = (
            seated[:-1].view(*taken.shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
        )
        mixed = functional.scaled_dot_product_attention(queries, keys, values, taken[:, None, None])
        mixed = functional.pad(mixed.transpose(1, 2).reshape(taken.numel(), -1), (0, 0, 0, 1))
        updated: Tensor = x + self.update(mixed.index_select(0, seats))
        return updated


class ConstraintResNet(Network):
    """A move's logit is also the auxiliary output: the log-odds that its option is right.

    A policy head of its own learns to gamble on moves that a search can check, and then does far
    worse with no search.
    """

    predicts_auxiliary = True

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__()
        self._wiring, self._actions = Wiring(game.table), game.actions
        self._constraints = len(game.table.members)
        self.stem = nn.Linear(FEATURES, settings.width)
        self.blocks = nn.ModuleList(_OptionBlock(settings.width) for _ in range(settings.blocks))
        self.odds = nn.Linear(settings.width, 1)
        self.local = nn.Linear(settings.width, settings.head_width)
        self.value = nn.Linear(settings.head_width, 1)
        heads = settings.attention_heads
        self.attention = _Attention(settings.width, heads) if heads else None

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
        return self._inputs(self._wiring(observations), len(observations))

    def encode_padded(self, observations: Array) -> Arrays:
        graph, count = self._wiring(observations), bucket(len(observations))
        shape = bucket(len(graph.places)), count, self._constraints, self._actions
        return self._inputs(padded(graph, *shape), count, round_up=True)

    def _inputs(self, graph: OptionGraph, count: int, round_up: bool = False) -> Arrays:
        sizes = np.bincount(graph.positions, minlength=count + 1)
        inputs = graph._asdict() | {
            "covers": graph.covers.ravel(),
            "option_starts": np.arange(0, graph.covers.size + 1, graph.covers.shape[1]),
            "sizes": sizes[:count, None].clip(1).astype(np.float32),
        }
        if self.attention is not None:
            longest = int(sizes[:count].max())
            longest = bucket(longest) if round_up else longest
            ranks = np.arange(len(graph.places)) - (np.cumsum(sizes) - sizes)[graph.positions]
            inputs["seats"] = (graph.positions * longest + ranks).clip(max=count * longest)
            inputs["taken"] = np.arange(longest) < inputs["sizes"]
        return inputs

    def inputs_of(self, planes: Tensor, margins: Tensor | None = None) -> Tensors:
        """For the exporter. Every option has a row, and those not live go to spare places."""
        is_live, count = planes.flatten(1) == ExactCoverPuzzle.LIVE, planes.shape[0]
        each, spare = torch.arange(count)[:, None], count * self._constraints
        covers = torch.tensor(self._wiring.covers) + self._constraints * each[:, :, None]
        places = torch.arange(self._actions) + self._actions * each
        places = places.where(is_live, count * self._actions).flatten()
        return {
            "features": _features(is_live.float(), self._wiring).flatten(0, 1),
            "covers": covers.where(is_live[:, :, None], spare).flatten(0, 1),
            "floors": torch.full((spare + 1, 1), LOG_FLOOR),
            "places": places,
            "positions": places // self._actions,
            "sizes": is_live.sum(dim=1, keepdim=True).clamp(min=1),
            "seats": places,
            "taken": is_live,
        }

    def forward(self, inputs: Tensors) -> Tensors:
        x = self.stem(inputs["features"])
        for index, block in enumerate(self.blocks):
            if self.attention is not None and index == len(self.blocks) // 2:
                x = self.attention(x, inputs["seats"], inputs["taken"])
            x = block(x, inputs)
        return self._outputs(x, inputs)

    def _spread(self, odds: Tensor, inputs: Tensors) -> Tensor:
        """From the live options' odds [M] to logits [N, actions]."""
        count = inputs["sizes"].shape[0]
        # The one extra place takes the padding.
        logits = odds.new_zeros(count * self._actions + 1).index_copy(0, inputs["places"], odds)
        return logits[:-1].view(count, -1)

    def _outputs(self, x: Tensor, inputs: Tensors) -> Tensors:
        logits = self._spread(self.odds(x).float()[:, 0], inputs)
        votes = self.value(self.local(x).relu_()).float()
        sums = votes.new_zeros(logits.shape[0] + 1, 1).index_add(0, inputs["positions"], votes)
        values = (sums[:-1] / inputs["sizes"]).tanh()
        return {"logits": logits, "values": values, "auxiliary": logits}


def _features(live: Tensor, wiring: Wiring) -> Tensor:
    """[N, options, FEATURES], from `live` [N, options]: what `Wiring` works out in Numba."""

    def sizes_of(groups: Array) -> Tensor:
        sizes = live.new_zeros(int(groups.max(initial=0)) + 1, live.shape[0])
        for column in groups.T:
            sizes = sizes.index_add(0, torch.tensor(column), live.T)
        return sizes.T[:, torch.tensor(groups)]

    sizes, twins = sizes_of(wiring.covers).clamp(min=1), sizes_of(wiring.pairs)[..., None] - 1
    shares = twins / sizes[:, :, torch.tensor(np.transpose(np.triu_indices(sizes.shape[2], 1)))]
    counts = (sizes.clamp(max=SIZES)[..., None] == torch.arange(1, SIZES + 1)).sum(dim=2) / 2
    overlaps = [part.sum(dim=(2, 3))[..., None] for part in (twins, shares, 2 * shares**2)]
    return torch.cat([counts, *overlaps], dim=2)
