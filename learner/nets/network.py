"""The one interface of a network, for the built-in ones and for a user's."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers import auxiliary_planes, policy_size
from zerodojo.learner.nets.settings import NetSettings, observer

Arrays = dict[str, Array]
Tensors = dict[str, Tensor]
_RESULTS = "logits", "values", "loss", "auxiliary"


class Outputs(NamedTuple):
    logits: Tensor
    """[N, actions]; those of illegal moves mean nothing. Under DQN they are the moves' values."""
    values: Tensor
    """[N, players] in -1..1, the player to move first."""
    auxiliary: Tensor
    """Logits [N, auxiliary_planes * rows * columns] or [N, 0]. A looped network joins several."""
    own_loss: Tensor | None
    """[N]: a loss term that the network adds by itself."""
    extra: Tensors
    """Its other results [N, ...] by name, for a user's algorithm."""


class Network(nn.Module, ABC):
    """A policy-value network. One of your own is built as `Network(game, **net.params)`.

    It needs only `forward`. Muon trains the weight matrices below an attribute named `blocks`, and
    Adam trains the rest. The other members have long names, so that no layer of yours hides one.
    """

    wants_auxiliary = True
    """Without it, `forward` may leave out its auxiliary output."""
    predicts_auxiliary = False
    lists_moves = False
    """Then its inputs may include the fields of `MoveLists`, and it gives just those logits."""
    trains_on_hunches = False
    """Then its inputs in training include the auxiliary `labels`."""

    def __init__(self, game: Game | None = None, **params: Any) -> None:
        super().__init__()

    @abstractmethod
    def forward(self, observations: Any) -> tuple[Tensor, ...] | Tensors:
        """From float32 [N, planes, rows, columns] to logits [N, actions] and values [N, players].

        Values run from -1 to 1, with the player to move first. A third result, of the shape [] or
        [N], is a loss term that training adds to the others. A dict names them `logits`, `values`
        and `loss`, and may add the logits of the game's `auxiliary` targets. Any other name is for
        an algorithm of your own.
        """

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
        """The CPU's half of the work, so that the next batch is prepared while a GPU runs.

        If this gives other inputs than `observations`, then `forward` gets the whole dict. With
        `moves` [N], no other logit of a position will be used.
        """
        return {"observations": observations}

    def encode_padded(self, observations: Array) -> Arrays:
        """Inputs in one of a few shapes, for CUDA graphs. The outputs then have rows to spare."""
        rows = range(bucket(len(observations)))
        return self.encode_observations(observations.take(rows, 0, mode="wrap"))

    def inputs_of(self, planes: Tensor, margins: Tensor | None = None) -> Tensors:
        """The inputs for observations that are on the device. No shape depends on the data.

        `margins` [N] are those of a game with `BoardSizes`.
        """
        return {"observations": planes}

    def inputs_for(self, states: Array, moves: Array | None = None) -> Arrays:
        return self.encode_observations(self.__observe(states), moves)

    def attach_to_game(self, game: Game, settings: NetSettings, code: Plugin | None) -> None:
        """With a user's `code`, its results are checked, and a fault is told by file and line."""
        self.__game, self.__code, self.__observe = game, code, observer(game, settings)
        self.__prefix = "network." if settings.kind in ("own", "mlp") else ""
        if code:
            # This finds a wrong shape early, and gives lazy layers their weights.
            with torch.no_grad():
                outputs = predict(self.eval(), sample_observations(game))
            self.train().predicts_auxiliary = outputs.auxiliary.numel() > 0
        # An attention mask holds infinities, which no model file may. The code makes it again.
        self.__masks = {name for name, one in self.named_buffers() if not one.isfinite().all()}

    def __call__(self, inputs: Any, *args: Any, **options: Any) -> Any:
        """A dict of inputs gives `Outputs`. With anything else it is a plain torch module."""
        if not isinstance(inputs, dict):
            return super().__call__(inputs, *args, **options)
        if "observations" in inputs:
            # A copy, as the network may change its input in place.
            inputs = inputs["observations"].to(torch.float32, copy=True)
        with self.blaming_forward():
            named = _named(super().__call__(inputs))
            if self.__code:
                _check_shapes(named, self.__game, inputs.shape[0])
        logits, values = named["logits"].float(), named["values"].float()
        return Outputs(
            logits,
            # The search relies on the bounds. In training they would cut off the gradient.
            values if self.training else values.clamp(-1, 1),
            named["auxiliary"].float().flatten(1) if "auxiliary" in named else logits[:, :0],
            named["loss"].float().expand(logits.shape[0]) if "loss" in named else None,
            {name: one.float() for name, one in named.items() if name not in _RESULTS},
        )

    def blaming_forward(self) -> AbstractContextManager[None]:
        return self.__code.blaming(self.forward) if self.__code else nullcontext()

    def dense_weights(self) -> Tensors:
        """The parameters that every step updates."""
        return {name: one for name, one in self.named_parameters() if one.requires_grad}

    def stored_tensors(self) -> Tensors:
        """The parameters and buffers that a model keeps."""
        return {name: one for name, one in self.state_dict().items() if name not in self.__masks}

    def export_weights(self) -> Arrays:
        """A prefix keeps a user's names apart from those that mean something in a model file."""
        stored = self.stored_tensors().items()
        return {self.__prefix + name: one.cpu().numpy().copy() for name, one in stored}

    def adopt_weights(self, weights: Arrays) -> None:
        masks = {name: one for name, one in self.state_dict().items() if name in self.__masks}
        given = {name.removeprefix(self.__prefix): torch.tensor(x) for name, x in weights.items()}
        self.load_state_dict(masks | given)


def _named(results: Any) -> Tensors:
    if isinstance(results, tuple | list) and len(results) <= 3:
        results = dict(zip(_RESULTS, results, strict=False))
    is_whole = isinstance(results, dict) and "logits" in results and "values" in results
    if not (is_whole and all(isinstance(result, Tensor) for result in results.values())):
        raise InputError("forward must give tensors: logits, values, and perhaps a loss term")
    return results


def _check_shapes(results: Tensors, game: Game, count: int) -> None:
    shapes = {
        "logits": (count, policy_size(game)),
        "values": (count, game.players),
        "auxiliary": (count, auxiliary_planes(game), *game.observation_shape[1:]),
    }
    for name, result in results.items():
        shape = tuple(result.shape)
        if name not in _RESULTS:
            shapes[name] = (count, *shape[1:])
        if name == "loss" and shape not in ((), (count,)):
            raise InputError(f"a loss term must have the shape () or ({count},), not {shape}")
        if name != "loss" and shape != shapes[name]:
            raise InputError(
                f"forward must give {name} in the shape {shapes[name]} for {count}"
                f" observations, not {shape}"
            )


def predict(net: Network, observations: Array) -> Outputs:
    device = next(net.parameters(), torch.empty(0)).device
    return net(to_tensors(net.encode_observations(observations), device))


def to_tensors(arrays: Arrays, device: torch.device) -> Tensors:
    """From pinned memory a copy to a GPU need not wait for the GPU, nor the CPU for the copy."""
    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    if device.type == "cpu":
        return tensors
    return {name: x.pin_memory().to(device, non_blocking=True) for name, x in tensors.items()}


def sample_observations(game: Game) -> Array:
    """More than one, since torch takes an axis of length one for a fixed one."""
    return game.observe(first_turns(game, 1, 5, np.random.default_rng(0)))


def bucket(count: int) -> int:
    """The next power of two."""
    return 1 << max(3, (count - 1).bit_length())


def start_at_zero(layer: nn.Linear | nn.Conv2d) -> None:
    """A residual branch that starts at zero lets a deep network train with no normalisation."""
    for weight in layer.parameters():
        nn.init.zeros_(weight)
