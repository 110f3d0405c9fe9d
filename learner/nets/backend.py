"""The evaluator interface: a network with its weights, ready to run. Needs no torch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, MoveLists
from zerodojo.games.play import moves


class NotExported(InputError):
    """A user's network has no ONNX graph."""


class Backend(ABC):
    observe: Callable[[Array], Array]
    """States to the observations that it takes."""

    @abstractmethod
    def __call__(self, observations: Array) -> tuple[Array, Array]:
        """Logits [N, A], and values [N, players] with the player to move first."""

    def listed(self, observations: Array, lists: MoveLists) -> tuple[Array, Array]:
        """The same, with float32 logits [N, W] of these moves alone, and 0 past a row's count."""
        logits, values = self(observations)
        return moves.listed(logits, lists), values

    def auxiliary(self, observations: Array) -> Array | None:
        """The auxiliary logits [N, K], if it can give them."""
        return None

    def as_kernel(self) -> tuple[Any, Any] | None:
        """If it has one, a kernel `(network, states, lists, logits, values, scratch)` that fills in
        what `listed` gives. Each call also gives a `network`, which one thread may use.
        """
        return None
