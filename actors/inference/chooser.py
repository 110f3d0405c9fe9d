"""Gives each version of the weights its back end: the fastest that agrees with fp32."""

import sys
import threading
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Annotated, Any

import numpy as np

from zerodojo.base.checks import OneOf, Range
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import CandidateMoves
from zerodojo.learner.nets.backend import Backend, NotExported
from zerodojo.learner.nets.looped.backend import LoopedBackend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer
from zerodojo.learner.nets.sparse.backend import NumbaBackend

TOLERANCE = 0.03
"""The most that a back end may differ from fp32: mean shifted probability, and mean value error."""
CALIBRATION_STATES = 64
FetchWeights = Callable[[int], tuple[int, bytes]]
"""Given the version that is out, it gives that or a later one, and its model."""
_BACKENDS = "numba", "onnx", "onnx-int8", "torch", "torch-cuda"


@dataclass
class InferenceSettings:
    backend: Annotated[str, OneOf("auto", *_BACKENDS)] = "auto"
    servers: Annotated[int | None, Range(0, 1_000)] = None
    max_batch: Annotated[int, Range(1, 65_536)] = 4_096


def make_backend(name: str, game: Game, model: StoredModel, observations: Array) -> Backend:
    """Typical `observations` set the ranges of int8. A library loads only when it is needed."""
    if name == "numba":
        return (LoopedBackend if model.net.loops else NumbaBackend)(game, model)
    if name in ("torch", "torch-cuda"):
        from zerodojo.actors.inference.torch_backend import TorchBackend  # noqa: PLC0415

        return TorchBackend(game, model, "cuda" if name == "torch-cuda" else "cpu")
    if model.net.kind == "own":
        from zerodojo.learner.nets.onnx.exported import ExportedBackend  # noqa: PLC0415

        return ExportedBackend(game, model)
    from zerodojo.learner.nets.onnx import backend  # noqa: PLC0415

    twin = backend.TWIN_BACKENDS.get(model.net.kind, backend.OnnxBackend)
    return twin(game, model, observations if name == "onnx-int8" else None)


def exact_backend(game: Game, model: StoredModel) -> Backend:
    """On the CPU in fp32, and where it can without torch."""
    names = (name for name in model.net.backends if name != "torch-cuda")
    name = next(name for name in names if not _may_differ(name, model))
    return make_backend(name, game, model, np.empty(0))


def used_outputs(game: Game, states: Array) -> Array:
    """Bool [N, policy_size]: the legal moves, or all the scores."""
    if isinstance(game, CandidateMoves):
        return np.ones((len(states), game.move_features), bool)
    return game.legal(states)


def disagreement(one: tuple[Array, Array], other: tuple[Array, Array], legal: Array) -> float:
    """How far apart two back ends' outputs are. NaN if either has any."""
    shifted = (
        np.abs(legal_policy(one[0], legal) - legal_policy(other[0], legal)).sum(axis=1).mean() / 2
    )
    return float(np.maximum(shifted, np.abs(one[1] - other[1]).mean()))


class BackendChooser:
    """`auto` times the back ends once, and checks agreement with every new set of weights."""

    def __init__(self, game: Game, choice: str, timed: bool = True) -> None:
        """Without `timed`, `auto` goes by what is usually fastest, and so is the same every run."""
        self._game, self._choice, self._timed = game, choice, timed
        self._ranking: list[str] = []
        self._on_gpu: Any = None
        self._loads, self._failed = 0, set[str]()
        self._torch_loader = threading.Thread(target=import_module, args=("torch",), daemon=True)
        self.name = choice
        self.notices: list[str] = []
        """What the user has yet to be told."""

    def load(self, model: StoredModel, states: Array) -> Backend:
        """`states` are unfinished ones, typical of what will be asked."""
        net, observations = model.net, observer(self._game, model.net)(states)
        given = model, states, observations
        if self._choice != "auto":
            return self._make(self._choice, *given)
        # Numba's kernels beat the rest on a CPU. The table network's also beat the trip to a GPU.
        rivals = net.backends[: 1 + bool(net.loops)] if net.has_kernels else net.backends
        if self._timed and len(rivals) > 1 and not self._ranking and self._has_torch():
            from zerodojo.base.cuda import cuda_fault  # noqa: PLC0415 - slow to load

            usable = [name for name in rivals if name != "torch-cuda" or not cuda_fault()]
            backends = dict(self._each(usable, *given))
            self._ranking = sorted(backends, key=lambda n: _best_time(backends[n], observations))
        for name, backend in self._each(self._ranking or rivals, *given):
            exact = _may_differ(name, model) and exact_backend(self._game, model)
            if not exact or self._agree(backend, exact, states, observations):
                self.name = name
                return backend
        raise AssertionError("the ranking has no exact back end")

    def _each(self, names: Iterable[str], *given: Any) -> Iterator[tuple[str, Backend]]:
        """Those that can be made."""
        for name in (name for name in names if name not in self._failed):
            try:
                yield name, self._make(name, *given)
            except NotExported as error:
                self._failed.add(name)
                self.notices.append(f"Using torch, as {error}")

    def _make(self, name: str, model: StoredModel, states: Array, observations: Array) -> Backend:
        if name == "torch-cuda":
            return self._checked_on_gpu(model, states, observations)
        return make_backend(name, self._game, model, observations)

    def _checked_on_gpu(self, model: StoredModel, states: Array, observations: Array) -> Backend:
        """One back end takes all the weights. Once half precision has failed, it stays in fp32."""
        if self._on_gpu is None or self._on_gpu.net != model.net:
            self._on_gpu = make_backend("torch-cuda", self._game, model, observations)
        backend = self._on_gpu
        backend.adopt(model)
        if backend.is_half and not self._agree(backend, backend.in_fp32, states, observations):
            backend.leave_half_precision()
            self.notices.append("The GPU now computes in fp32, as fp16 was too far from it.")
        return backend

    def _agree(self, one: Backend, other: Any, states: Array, observations: Array) -> bool:
        used = used_outputs(self._game, states)
        return disagreement(one(observations), other(observations), used) <= TOLERANCE

    def _has_torch(self) -> bool:
        """Loading it takes seconds, which neither the first episode nor new weights wait for."""
        self._loads += 1
        if self._loads == 2 and "torch" not in sys.modules:
            self._torch_loader.start()
        return "torch" in sys.modules and not self._torch_loader.is_alive()


class LocalNetwork:
    """The newest weights, in this process. A `RemoteBackend` leaves them to a server instead."""

    def __init__(self, chooser: BackendChooser, fetch: FetchWeights, code: Plugin | None) -> None:
        self._chooser, self._fetch, self._code, self._delay = chooser, fetch, code, 0.0
        self.version = 0
        """Of the weights in use; 0 before the first."""

    def refresh(self, newest: int, typical_states: Callable[[], Array]) -> Backend | None:
        """The back end to use from now on, if its answers have changed."""
        if newest in (0, self.version):
            return None
        is_update = self.version > 0
        self.version, data = self._fetch(newest)
        model = StoredModel.from_bytes(data, self._code)
        backend, now = self._chooser.load(model, typical_states()), time.time()
        if is_update:
            self._delay = max(self._delay, now - model.info.get("published_at", now))
        return backend

    def take_news(self) -> dict[str, Any]:
        """For the driver."""
        news = {"backend": self._chooser.name, "notices": self._chooser.notices}
        delay, self._delay, self._chooser.notices = self._delay, 0.0, []
        return news | {"weights_version": self.version, "weights_delay": delay}


def _may_differ(name: str, model: StoredModel) -> bool:
    """Int8 rounds, and the exporter freezes whatever a user's code decides in Python."""
    return name == "onnx-int8" or (name == "onnx" and model.net.kind == "own")


def _best_time(backend: Backend, observations: Array) -> float:
    return min(timeit.repeat(lambda: backend(observations), repeat=5, number=1))


def legal_policy(logits: Array, legal: Array | bool) -> Array:
    logits = np.where(legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
