"""What the learner and the torch back ends need from any network."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from zerodojo.games.game import Array

Arrays = dict[str, Array]
Tensors = dict[str, Tensor]


class Outputs(NamedTuple):
    logits: Tensor
    """[N, actions]; those of illegal moves mean nothing. Under DQN they are the moves' values."""
    values: Tensor
    """[N, players] in -1..1, the player to move first."""
    auxiliary: Tensor
    """Logits [N, auxiliary_planes * rows * columns]. A looped network joins those of its loops."""
    own_loss: Tensor | None = None
    """[N]: a loss term that the network adds by itself."""


class Net(nn.Module):
    """A policy-value network, in two halves: `encode` on the CPU, and `forward` on the device.

    That lets the next batch be prepared while a GPU works, and a CUDA graph replay `forward`.
    """

    observe: Callable[[Array], Array]
    """States to the observations that `encode` takes."""
    wants_auxiliary = True
    """Without it, a network may leave its auxiliary output empty."""
    predicts_auxiliary = True
    """Without it, the auxiliary output is always empty."""
    lists_moves = False
    """Then its inputs may include the fields of `MoveLists`, and it gives just those logits."""
    trains_on_hunches = False
    """Then its inputs in training include the auxiliary `labels`."""

    def encode(self, observations: Array, moves: Array | None = None) -> Arrays:
        """The inputs of `forward`. With `moves` [N], no other logit of a position will be used."""
        raise NotImplementedError

    def encode_padded(self, observations: Array) -> Arrays:
        """Inputs in one of a few shapes. The outputs then have rows to spare at their end."""
        return self.encode(observations.take(range(bucket(len(observations))), 0, mode="wrap"))

    def inputs_of(self, planes: Tensor, margins: Tensor | None = None) -> Tensors:
        """The inputs for observations that are on the device, if `NetSettings.reads_planes`.

        `margins` [N] are those of a game with `BoardSizes`. No shape depends on the data.
        """
        raise NotImplementedError

    def predict(self, observations: Array) -> Outputs:
        device = next(self.parameters()).device
        outputs: Outputs = self(to_tensors(self.encode(observations), device))
        return outputs

    def dense_weights(self) -> Tensors:
        """The parameters that every step updates."""
        return dict(self.named_parameters())

    def stored_tensors(self) -> Tensors:
        """The parameters and buffers that a model keeps."""
        return self.state_dict()

    def export(self) -> Arrays:
        return {name: value.cpu().numpy().copy() for name, value in self.stored_tensors().items()}

    def adopt(self, weights: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})

    def export_optimizer(self, state: Arrays) -> Arrays:
        """Its optimizer's state, as a checkpoint keeps it."""
        return state

    def adopt_optimizer(self, stored: Arrays) -> Arrays:
        """The reverse."""
        return stored


def to_tensors(arrays: Arrays, device: torch.device) -> Tensors:
    """From pinned memory a copy to a GPU need not wait for the GPU, nor the CPU for the copy."""
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if device.type == "cpu":
        return tensors
    return {name: x.pin_memory().to(device, non_blocking=True) for name, x in tensors.items()}


def bucket(count: int) -> int:
    """The next power of two."""
    return 1 << max(3, (count - 1).bit_length())


def start_at_zero(layer: nn.Linear | nn.Conv2d) -> None:
    """A residual branch that starts at zero lets a deep network train with no normalisation."""
    for weight in layer.parameters():
        nn.init.zeros_(weight)
