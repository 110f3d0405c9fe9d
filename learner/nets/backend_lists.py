"""Each network's back ends, in the order of their usual speed. Needs no torch."""

from collections.abc import Callable
from typing import NamedTuple

from zerodojo.games.game import Array, Game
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
    make: Callable[[Game, StoredModel, Array], Backend] | None = None
    """It takes typical observations, to set int8's ranges by. The actors make those of torch."""


def _twin(game: Game, model: StoredModel, calibration: Array | None) -> Backend:
    from zerodojo.learner.nets.onnx.backend import OnnxBackend  # noqa: PLC0415 - seldom needed

    return OnnxBackend(game, model, calibration)


def _exported(game: Game, model: StoredModel, _: Array) -> Backend:
    from zerodojo.learner.nets.onnx.exported import ExportedBackend  # noqa: PLC0415 - loads torch

    return ExportedBackend(game, model)


def _slow(**listings: Listing) -> dict[str, Listing]:
    return {name: listing._replace(is_timed=False) for name, listing in listings.items()}


_FP32 = {"onnx": Listing(True, make=lambda game, model, _: _twin(game, model, None))}
_INT8 = {"onnx-int8": Listing(False, make=_twin)}
_CPU, _CUDA = {"torch": Listing(True)}, {"torch-cuda": Listing(False)}
_TORCH = _CPU | _CUDA
_TABLE = {"numba": Listing(True, make=lambda game, model, _: NumbaBackend(game, model))}
_LOOPED = {"numba": Listing(True, make=lambda game, model, _: LoopedBackend(game, model))}
_BACKENDS = {
    "conv": _INT8 | _FP32 | _TORCH,
    "constraint": _FP32 | _INT8 | _TORCH,
    "mlp": _FP32 | _INT8 | _TORCH,
    "tiles": _FP32 | _INT8 | _TORCH,
    # Its kernels beat torch many times over, and the trips to a GPU are too slow.
    "sparse": _TABLE | _slow(**_CUDA, **_CPU),
    "looped": _LOOPED | _CUDA | _slow(**_FP32, **_INT8, **_CPU),
    "own": {"onnx": Listing(False, make=_exported)} | _TORCH,
}


def backends_of(net: NetSettings) -> dict[str, Listing]:
    """By their names in `inference.backend`."""
    if net.is_baseline or net.attention_heads:
        return _TORCH
    return _BACKENDS["looped" if net.loops else net.kind]
