"""Each network's back ends, in the order of their usual speed. Needs no torch."""

from collections.abc import Callable
from typing import NamedTuple

from zerodojo.games.game import Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.looped.backend import LoopedBackend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.backend import NumbaBackend


class Listing(NamedTuple):
    """A back end, as one network has it."""

    is_exact: bool
    """If not, it is checked against the first that is, with each set of weights."""
    is_timed: bool = True
    """If not, it cannot be the fastest, and is used only when it is named."""
    make: Callable[[Game, StoredModel], Backend] | None = None
    """For one of the network's own. The actors make those that several networks share."""


def _exported(game: Game, model: StoredModel) -> Backend:
    from zerodojo.learner.nets.exported import ExportedBackend  # noqa: PLC0415 - loads torch

    return ExportedBackend(game, model)


_EXACT, _CHECKED = Listing(True), Listing(False)
_SLOW_EXACT, _SLOW_CHECKED = Listing(True, False), Listing(False, False)
_TORCH = {"torch": _EXACT, "torch-cuda": _CHECKED}
_ONNX = {"onnx": _EXACT, "onnx-int8": _CHECKED, **_TORCH}
_BACKENDS = {
    "conv": {"onnx-int8": _CHECKED, "onnx": _EXACT, **_TORCH},
    "constraint": _ONNX,
    "mlp": _ONNX,
    "tiles": _ONNX,
    # Its kernels beat torch many times over, and the trips to a GPU are too slow.
    "sparse": {
        "numba": Listing(True, make=NumbaBackend),
        "torch-cuda": _SLOW_CHECKED,
        "torch": _SLOW_EXACT,
    },
    "looped": {
        "numba": Listing(True, make=LoopedBackend),
        "torch-cuda": _CHECKED,
        "onnx": _SLOW_EXACT,
        "onnx-int8": _SLOW_CHECKED,
        "torch": _SLOW_EXACT,
    },
    "own": {"onnx": Listing(False, make=_exported), **_TORCH},
}


def backends_of(net: NetSettings) -> dict[str, Listing]:
    """By their names in `inference.backend`."""
    if net.is_baseline or net.attention_heads:
        return _TORCH
    return _BACKENDS["looped" if net.loops else net.kind]
