"""What the learner and the torch back end need from any network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from games.game import Array


class Outputs(NamedTuple):
    logits: Tensor
    """[N, actions]; those of illegal moves mean nothing."""
    values: Tensor
    """[N, players] in -1..1, the player to move first."""
    auxiliary: Tensor
    """Logits [N, auxiliary_planes * rows * columns]."""


class Net(nn.Module):
    """A policy-value network. Calling it on a NumPy batch of observations gives `Outputs`."""

    def tensor(self, array: Array) -> Tensor:
        """The array on the network's device."""
        return torch.from_numpy(array).to(next(self.parameters()).device, non_blocking=True)

    def export(self) -> dict[str, Array]:
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def adopt(self, weights: dict[str, Array]) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})


def start_at_zero(layer: nn.Linear | nn.Conv2d) -> None:
    """A residual branch that starts at zero lets a deep network train with no normalisation."""
    for weight in layer.parameters():
        nn.init.zeros_(weight)
