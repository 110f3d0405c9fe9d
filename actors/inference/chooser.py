"""Gives each version of the weights its back end: the fastest that agrees with fp32."""

import sys
import threading
import time
from importlib import import_module
from typing import Any

import numpy as np

from zerodojo.actors.inference.settings import NotExported
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import CandidateMoves
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.looped.backend import LoopedBackend
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer
from zerodojo.learner.nets.sparse.backend import NumbaBackend

TOLERANCE = 0.03
"""The most that a back end may differ from fp32: mean shifted probability, and mean value error."""


def make_backend(name: str, game: Game, model: StoredModel, observations: Array) -> Backend:
    if name == "onnx" and model.code:
        from zerodojo.actors.inference.exporting import ExportedBackend  # noqa: PLC0415 - torch

        return ExportedBackend(game, model)
    if name.startswith("onnx"):
        from zerodojo.actors.inference.onnx_backend import OnnxBackend  # noqa: PLC0415 - seldom needed

        return OnnxBackend(game, model, observations if name == "onnx-int8" else None)
    if name == "numba":
        return (LoopedBackend if model.net.loops else NumbaBackend)(game, model)
    # Both load torch, which takes seconds.
    from zerodojo.actors.inference.cuda_backend import CudaBackend  # noqa: PLC0415
    from zerodojo.actors.inference.torch_backend import TorchBackend  # noqa: PLC0415

    return (CudaBackend if name == "torch-cuda" else TorchBackend)(game, model)


def exact_backend(game: Game, model: StoredModel) -> Backend:
    """In fp32: its answers depend on no calibration, and where it can it starts without torch."""
    return make_backend(_usual_ranking(model)[-1], game, model, np.empty(0))


def used_outputs(game: Game, states: Array) -> Array:
    """Bool [N, policy_size]: the legal moves, or all the scores."""
    if isinstance(game, CandidateMoves):
        return np.ones((len(states), game.move_features), bool)
    return game.legal(states)


def disagreement(one: tuple[Array, Array], other: tuple[Array, Array], legal: Array) -> float:
    """How far apart two back ends' outputs are. NaN if either has any."""
    shifted = np.abs(_policy(one[0], legal) - _policy(other[0], legal)).sum(axis=1).mean() / 2
    return float(np.maximum(shifted, np.abs(one[1] - other[1]).mean()))


class BackendChooser:
    """`auto` times the back ends once, and checks agreement with every new set of weights."""

    def __init__(self, game: Game, choice: str, timed: bool = True) -> None:
        """Without `timed`, `auto` goes by what is usually fastest, and so is the same every run."""
        self._game, self._choice, self._timed = game, choice, timed
        self._ranking: list[str] = []
        self._on_gpu: Any = None
        self._loads = 0
        self._torch_loader = threading.Thread(target=import_module, args=("torch",), daemon=True)
        self.name = choice
        self.notices: list[str] = []
        """What the user has yet to be told."""
        self.export_fault: str | None = None
        """Why a user's network is not run in ONNX, once that has been tried."""

    def load(self, model: StoredModel, states: Array) -> Backend:
        """`states` are unfinished ones, typical of what will be asked."""
        game = self._game
        observations = observer(game, model.net)(states)
        if self._choice == "torch-cuda":
            return self._checked_on_gpu(model, states, observations)
        if self._choice != "auto":
            return self._make(self._choice, model, observations)
        if model.code and not self._loads:
            self._try_export(model)
        self._loads += 1
        # A table network's kernels beat torch many times over, and a card's trips are too slow.
        is_open = model.net.kind != "sparse" and self._timed and not self._ranking
        if is_open and self._has_torch():
            self._ranking = self._rank(model, observations)
        exact = "torch", _usual_ranking(model)[-1]
        for name in self._ranking or self._possible(_usual_ranking(model)):
            backend = self._make(name, model, observations)
            if name in exact or self._agrees(backend, model, states):
                self.name = name
                return backend
        raise AssertionError("the ranking has no exact back end")

    def _checked_on_gpu(self, model: StoredModel, states: Array, observations: Array) -> Backend:
        """Once half precision has failed, the card computes in fp32."""
        backend = self._make("torch-cuda", model, observations)
        if self._on_gpu.is_half:
            outputs = backend(observations), self._on_gpu.in_fp32(observations)
            if not disagreement(*outputs, used_outputs(self._game, states)) <= TOLERANCE:
                self._on_gpu.leave_half_precision()
                self.notices.append("The GPU now computes in fp32, as fp16 was too far from it.")
        return backend

    def _try_export(self, model: StoredModel) -> None:
        try:
            make_backend("onnx", self._game, model, np.empty(0))
        except NotExported as error:
            self.export_fault = str(error)
            self.notices.append(f"Using torch, as {error}")

    def _possible(self, names: list[str]) -> list[str]:
        return [name for name in names if not (name == "onnx" and self.export_fault)]

    def _has_torch(self) -> bool:
        """Loading it takes seconds, which neither the first episode nor new weights wait for."""
        if self._loads == 2:
            self._torch_loader.start()
        return "torch" in sys.modules and not self._torch_loader.is_alive()

    def _make(self, name: str, model: StoredModel, observations: Array) -> Backend:
        if name != "torch-cuda":
            return make_backend(name, self._game, model, observations)
        if self._on_gpu is None or self._on_gpu.net != model.net:
            self._on_gpu = make_backend(name, self._game, model, observations)
        self._on_gpu.adopt(model)
        return self._on_gpu

    def _agrees(self, backend: Backend, model: StoredModel, states: Array) -> bool:
        observations = backend.observe(states)
        outputs = backend(observations), exact_backend(self._game, model)(observations)
        return disagreement(*outputs, used_outputs(self._game, states)) <= TOLERANCE

    def _rank(self, model: StoredModel, observations: Array) -> list[str]:
        in_onnx = ["onnx-int8", "onnx"] if model.net.has_onnx_twin else ["onnx"] * bool(model.code)
        from zerodojo.learner.nets.devices import cuda_fault  # noqa: PLC0415 - slow to load

        on_cpu = ["numba"] if model.net.has_kernels else [*in_onnx, "torch"]
        names = self._possible([*on_cpu, *["torch-cuda"] * (not cuda_fault())])
        backends = {name: self._make(name, model, observations) for name in names}
        return sorted(names, key=lambda name: _best_time(backends[name], observations))


def _usual_ranking(model: StoredModel) -> list[str]:
    """It ends with an exact back end."""
    if model.code:
        return ["onnx", "torch"]
    if model.net.has_kernels:
        return ["numba"]
    if not model.net.has_onnx_twin:
        return ["torch"]
    return ["onnx-int8", "onnx"] if model.net.kind == "conv" else ["onnx"]


def _best_time(backend: Backend, observations: Array) -> float:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        backend(observations)
        times.append(time.perf_counter() - started)
    return min(times)


def _policy(logits: Array, legal: Array) -> Array:
    logits = np.where(legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
