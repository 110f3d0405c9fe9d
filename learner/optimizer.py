"""Muon for the hidden weight matrices and Adam for the rest, with decoupled weight decay.

`torch.optim.Muon` takes no convolutions, and works on one matrix at a time in bfloat16, which on
most CPUs costs more than the whole backward pass of these small networks.
"""

from collections import defaultdict

import torch
from torch import Tensor

_MOMENTUM, _ADAM_SQUARES = 0.9, 0.99
# Muon's quintic Newton-Schulz coefficients, from Keller Jordan.
_A, _B, _C = 3.4445, -4.7750, 2.0315


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of each of [N, rows, columns] towards 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(4):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=_B, alpha=_C), x, beta=_A)
    return x.mT if tall else x


class Optimizer:
    """Updates weights in place. `state` holds every tensor that a checkpoint must keep."""

    def __init__(self, weights: dict[str, Tensor], weight_decay: float, muon: bool = True) -> None:
        self._weight_decay = weight_decay
        self._matrices: dict[str, list[Tensor]] = defaultdict(list)
        self._others: list[Tensor] = []
        hidden = [name.startswith("blocks.") and x.ndim in (2, 4) for name, x in weights.items()]
        for weight, is_hidden in zip(weights.values(), hidden, strict=True):
            # If all seem hidden, the first and last layers are among them, and Muon harms those.
            if muon and is_hidden and not all(hidden):
                self._matrices[f"{len(weight)}x{weight[0].numel()}"].append(weight)
            else:
                self._others.append(weight)
        self._decayed: list[Tensor] = [weight for weight in weights.values() if weight.ndim > 1]
        self._sizes = [weight.numel() for weight in self._others]
        like = self._others[0].detach()
        self.state = {name: like.new_zeros(sum(self._sizes)) for name in ("mean", "square")}
        self.state["steps"] = torch.zeros(1, dtype=torch.int64)
        for shape, group in self._matrices.items():
            self.state[shape] = like.new_zeros(len(group), len(group[0]), group[0][0].numel())

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        if self._decayed:
            torch._foreach_mul_(self._decayed, 1 - learning_rate * self._weight_decay)
        self._adam_step(learning_rate)
        for shape, group in self._matrices.items():
            gradients = torch.stack([_gradient(weight).flatten(1) for weight in group])
            momentum = self.state[shape].lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonalize(gradients.lerp(momentum, _MOMENTUM))
            # This gives the update the size of Adam's, so that one learning rate serves both.
            scale = 0.2 * max(updates.shape[1:]) ** 0.5
            shaped = [one.reshape(x.shape) for one, x in zip(updates, group, strict=True)]
            torch._foreach_add_(group, shaped, alpha=-learning_rate * scale)

    def _adam_step(self, learning_rate: float) -> None:
        steps = int(self.state["steps"].add_(1))
        gradient = torch.cat([_gradient(weight).flatten() for weight in self._others])
        mean = self.state["mean"].lerp_(gradient, 1 - _MOMENTUM)
        square = self.state["square"].lerp_(gradient.square(), 1 - _ADAM_SQUARES)
        size = (square / (1 - _ADAM_SQUARES**steps)).sqrt_().add_(1e-8)
        parts = (mean / size).split(self._sizes)
        shaped = [part.view(weight.shape) for part, weight in zip(parts, self._others, strict=True)]
        torch._foreach_add_(self._others, shaped, alpha=-learning_rate / (1 - _MOMENTUM**steps))


def _gradient(weight: Tensor) -> Tensor:
    return torch.zeros_like(weight) if weight.grad is None else weight.grad
