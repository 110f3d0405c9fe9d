"""The public interface of a network, and the wrapper through which zerodojo runs one."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.chance import first_turns
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.base import Arrays, Net, Outputs, Tensors


class Network(nn.Module, ABC):
    """A policy-value network of your own. It is built as `Network(game, **net.params)`.

    Muon trains the weight matrices below an attribute named `blocks`, and Adam trains the rest.
    """

    def __init__(self, game: Game | None = None, **params: Any) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, observations: Tensor) -> tuple[Tensor, ...]:
        """From float32 [N, planes, rows, columns] to logits [N, actions] and values [N, players].

        Values run from -1 to 1, with the player to move first. A third result, of the shape [] or
        [N], is a loss term of the network's own, which training adds to the others.
        """


class WrappedNetwork(Net):
    """Checks what a `Network` gives. With `code`, a fault is told by its file and line."""

    predicts_auxiliary = False

    def __init__(self, game: Game, network: Network, code: Plugin | None = None) -> None:
        super().__init__()
        self.network, self._code = network, code
        self._widths = {"logits": policy_size(game), "values": game.players}
        # This finds a wrong shape early, and gives lazy layers their weights.
        with torch.no_grad():
            self.eval().predict(sample_observations(game))
        self.train()
        # An attention mask holds infinities, which no model file may. The code makes it again.
        self._masks = {name for name, one in self.named_buffers() if not one.isfinite().all()}

    def encode(self, observations: Array, moves: Array | None = None) -> Arrays:
        return {"observations": observations}

    def inputs_of(self, planes: Tensor, margins: Tensor | None = None) -> Tensors:
        return {"observations": planes}

    def predict(self, observations: Array) -> Outputs:
        """On the CPU. A user's network may have no parameter to tell its device by."""
        return self({"observations": torch.from_numpy(observations)})

    def forward(self, inputs: Tensors) -> Outputs:
        # A copy, as the network may change its input in place.
        observations = inputs["observations"].to(torch.float32, copy=True)
        with self.blaming():
            logits, values, *term = self._checked(self.network(observations), len(observations))
        # The search relies on the bounds. In training they would cut off the gradient.
        values = values if self.training else values.clamp(-1, 1)
        return Outputs(logits, values, logits[:, :0], term[0].expand(len(logits)) if term else None)

    def blaming(self) -> AbstractContextManager[None]:
        return self._code.blaming(self.network.forward) if self._code else nullcontext()

    def compile(self, *args: Any, **options: Any) -> None:
        self.network.compile(*args, **options)

    def dense_weights(self) -> Tensors:
        return {name: one for name, one in self.network.named_parameters() if one.requires_grad}

    def stored_tensors(self) -> Tensors:
        return {name: one for name, one in self.state_dict().items() if name not in self._masks}

    def adopt(self, weights: Arrays) -> None:
        masks = {name: one for name, one in self.state_dict().items() if name in self._masks}
        self.load_state_dict(masks | {name: torch.tensor(one) for name, one in weights.items()})

    def _checked(self, results: Any, count: int) -> list[Tensor]:
        is_sequence = isinstance(results, tuple | list) and len(results) in (2, 3)
        if not (is_sequence and all(isinstance(result, Tensor) for result in results)):
            raise InputError("forward must give tensors: logits, values, and perhaps a loss term")
        for (name, width), result in zip(self._widths.items(), results, strict=False):
            if result.shape != (count, width):
                raise InputError(
                    f"forward must give {name} in the shape {(count, width)} for {count}"
                    f" observations, not {tuple(result.shape)}"
                )
        if len(results) == 3 and (shape := tuple(results[2].shape)) not in ((), (count,)):
            raise InputError(f"a loss term must have the shape () or ({count},), not {shape}")
        return [result.float() for result in results]


def sample_observations(game: Game) -> Array:
    """More than one, since torch takes an axis of length one for a fixed one."""
    return game.observe(first_turns(game, 1, 5, np.random.default_rng(0)))
