"""Muon for the hidden weight matrices and Adam for the rest, with decoupled weight decay.

`torch.optim.Muon` takes no convolutions, and works on one matrix at a time in bfloat16, which on
most CPUs costs more than the whole backward pass of these small networks.
"""

from collections import defaultdict
from itertools import chain

import torch
from torch import Tensor

MOMENTUM, ADAM_SQUARES = 0.9, 0.99
# Muon's quintic coefficients, from Keller Jordan.
NEWTON_SCHULZ, NEWTON_SCHULZ_STEPS = (3.4445, -4.7750, 2.0315), 4
MUON_SCALE = 0.2
"""This gives Muon's update the size of Adam's, so that one learning rate serves both."""


def _orthogonalize(matrices: Tensor, dtype: torch.dtype) -> Tensor:
    """Push the singular values of each of [N, rows, columns] towards 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = (x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)).to(dtype)
    a, b, c = NEWTON_SCHULZ
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return (x.mT if tall else x).to(matrices.dtype)


class Optimizer:
    """Updates weights in place. `state` holds every tensor that a checkpoint must keep.

    All that changes between steps is a tensor on the weights' device, so a graph can replay one.
    """

    def __init__(
        self,
        weights: dict[str, Tensor],
        weight_decay: float,
        muon: bool = True,
        muon_dtype: torch.dtype = torch.float32,
    ) -> None:
        self.weight_decay, self._muon_dtype = weight_decay, muon_dtype
        self.matrices: dict[str, list[Tensor]] = defaultdict(list)
        self._others: list[Tensor] = []
        hidden = [name.startswith("blocks.") and x.ndim in (2, 4) for name, x in weights.items()]
        for weight, is_hidden in zip(weights.values(), hidden, strict=True):
            # If all seem hidden, the first and last layers are among them, and Muon harms those.
            if muon and is_hidden and not all(hidden):
                self.matrices[f"{len(weight)}x{weight[0].numel()}"].append(weight)
            else:
                self._others.append(weight)
        self._decayed: list[Tensor] = [weight for weight in weights.values() if weight.ndim > 1]
        self._sizes = [weight.numel() for weight in self._others]
        like = self._others[0].detach()
        self.state = {name: like.new_zeros(sum(self._sizes)) for name in ("mean", "square")}
        self.state["steps"] = like.new_zeros(1, dtype=torch.int64)
        self._memories = like.new_tensor([MOMENTUM, ADAM_SQUARES])
        names = {id(weight): name for name, weight in weights.items()}
        self.order = [names[id(x)] for x in chain(self._others, *self.matrices.values())]
        """The weights' names, in the order of their state."""
        for shape, group in self.matrices.items():
            self.state[shape] = like.new_zeros(len(group), len(group[0]), group[0][0].numel())

    @torch.no_grad()
    def step(self, learning_rate: Tensor) -> None:
        if self._decayed:
            torch._foreach_mul_(self._decayed, learning_rate.mul(-self.weight_decay).add_(1))
        self._adam_step(learning_rate)
        for shape, group in self.matrices.items():
            gradients = torch.stack([_gradient(weight).flatten(1) for weight in group])
            momentum = self.state[shape].lerp_(gradients, 1 - MOMENTUM)
            updates = _orthogonalize(gradients.lerp(momentum, MOMENTUM), self._muon_dtype)
            updates *= learning_rate * (MUON_SCALE * max(updates.shape[1:]) ** 0.5)
            shaped = [one.reshape(x.shape) for one, x in zip(updates, group, strict=True)]
            torch._foreach_sub_(group, shaped)

    def _adam_step(self, learning_rate: Tensor) -> None:
        of_mean, of_square = self._memories.pow(self.state["steps"].add_(1)).neg_().add_(1).unbind()
        gradient = torch.cat([_gradient(weight).flatten() for weight in self._others])
        mean = self.state["mean"].lerp_(gradient, 1 - MOMENTUM)
        square = self.state["square"].lerp_(gradient.square(), 1 - ADAM_SQUARES)
        size = (square / of_square).sqrt_().add_(1e-8)
        parts = (mean / size).mul_(learning_rate / of_mean).split(self._sizes)
        shaped = [part.view(weight.shape) for part, weight in zip(parts, self._others, strict=True)]
        torch._foreach_sub_(self._others, shaped)


def clip_gradients(weights: list[Tensor], most: float) -> Tensor:
    """Gives their norm from before. torch's own spends longer on sorting them by device."""
    gradients = [weight.grad for weight in weights if weight.grad is not None]
    norm: Tensor = torch.linalg.vector_norm(torch.stack(torch._foreach_norm(gradients)))
    torch._foreach_mul_(gradients, (norm + 1e-6).reciprocal_().mul_(most).clamp_(max=1))
    return norm


def _gradient(weight: Tensor) -> Tensor:
    return torch.zeros_like(weight) if weight.grad is None else weight.grad
