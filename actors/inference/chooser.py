"""Gives each version of the weights its back end: the fastest that agrees with fp32."""

import time

import numpy as np

from actors.inference.onnx_backend import OnnxBackend
from actors.search.cache import Predict
from games.game import Array, Game
from learner.nets.model import Model

_EXACT = ("onnx", "torch")
TOLERANCE = 0.03
"""The most that a back end may differ from fp32: mean shifted probability, and mean value error."""


def make_backend(name: str, game: Game, model: Model, observations: Array) -> Predict:
    if name.startswith("onnx"):
        return OnnxBackend(game, model, observations if name == "onnx-int8" else None)
    from actors.inference.torch_backend import TorchBackend  # noqa: PLC0415 - slow to load

    return TorchBackend(game, model, "cuda" if name == "torch-cuda" else "cpu")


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
        self.name = choice

    def load(self, model: Model, states: Array) -> Predict:
        """`states` are unfinished ones, typical of what will be asked."""
        game = self._game
        observations = game.observe(states)
        if self._choice != "auto":
            return make_backend(self._choice, game, model, observations)
        self._ranking = self._ranking or self._rank(model, observations)
        for name in self._ranking:
            backend = make_backend(name, game, model, observations)
            if name in _EXACT or self._agrees(backend, model, states):
                self.name = name
                return backend
        raise AssertionError("the ranking has no exact back end")

    def _agrees(self, backend: Predict, model: Model, states: Array) -> bool:
        observations = self._game.observe(states)
        outputs = backend(observations), OnnxBackend(self._game, model)(observations)
        return disagreement(*outputs, self._game.legal(states)) <= TOLERANCE

    def _rank(self, model: Model, observations: Array) -> list[str]:
        if not self._timed:
            return ["onnx-int8", "onnx"] if model.net.kind == "conv" else ["onnx"]
        from actors.inference.torch_backend import has_cuda  # noqa: PLC0415 - slow to load

        names = ["onnx", "onnx-int8", "torch", *["torch-cuda"] * has_cuda()]
        backends = {name: make_backend(name, self._game, model, observations) for name in names}
        return sorted(names, key=lambda name: _best_time(backends[name], observations))


def _best_time(backend: Predict, observations: Array) -> float:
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
