"""Gives each version of the weights its back end: the fastest that agrees with fp32."""

import sys
import threading
import timeit
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.move_lists import lists_of
from zerodojo.games.powers import CandidateMoves
from zerodojo.learner.nets.backend import Backend, NotExported
from zerodojo.learner.nets.backend_lists import backends_of
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer

TOLERANCE = 0.03
"""The most that a back end may differ from fp32: mean shifted probability, and mean value error."""


def make_backend(name: str, game: Game, model: StoredModel, observations: Array) -> Backend:
    if make := backends_of(model.net)[name].make:
        return make(game, model, observations)
    from zerodojo.actors.inference.torch_backend import TorchBackend  # noqa: PLC0415 - slow to load

    return TorchBackend(game, model, "cuda" if name == "torch-cuda" else "cpu")


def exact_backend(game: Game, model: StoredModel) -> Backend:
    """In fp32: its answers depend on no calibration, and where it can it starts without torch."""
    name = next(name for name, listing in backends_of(model.net).items() if listing.is_exact)
    return make_backend(name, game, model, np.empty(0))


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
        self._loads, self._failed = 0, set[str]()
        self._torch_loader = threading.Thread(target=import_module, args=("torch",), daemon=True)
        self.name = choice
        self.notices: list[str] = []
        """What the user has yet to be told."""

    def load(self, model: StoredModel, states: Array) -> Backend:
        """`states` are unfinished ones, typical of what will be asked."""
        observations = observer(self._game, model.net)(states)
        if self._choice == "torch-cuda":
            return self._checked_on_gpu(model, states, observations)
        if self._choice != "auto":
            return self._make(self._choice, model, observations)
        listings = backends_of(model.net)
        timed = [name for name, listing in listings.items() if listing.is_timed]
        if self._timed and len(timed) > 1 and not self._ranking and self._has_torch():
            self._ranking = self._rank(timed, model, observations)
        for name, backend in self._each(self._ranking or listings, model, observations):
            if listings[name].is_exact or self._agrees(backend, model, states):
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

    def _each(
        self, names: Iterable[str], model: StoredModel, observations: Array
    ) -> Iterator[tuple[str, Backend]]:
        """Those that can be made."""
        for name in (name for name in names if name not in self._failed):
            try:
                yield name, self._make(name, model, observations)
            except NotExported as error:
                self._failed.add(name)
                self.notices.append(f"Using torch, as {error}")

    def _has_torch(self) -> bool:
        """Loading it takes seconds, which neither the first episode nor new weights wait for."""
        self._loads += 1
        if self._loads == 2 and "torch" not in sys.modules:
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
        observations, lists = backend.observe(states), lists_of(used_outputs(self._game, states))
        expected = exact_backend(self._game, model).listed(observations, lists)
        is_listed = np.arange(lists.moves.shape[1]) < lists.counts[:, None]
        return disagreement(backend.listed(observations, lists), expected, is_listed) <= TOLERANCE

    def _rank(self, names: list[str], model: StoredModel, observations: Array) -> list[str]:
        from zerodojo.learner.nets.devices import cuda_fault  # noqa: PLC0415 - slow to load

        names = [name for name in names if name != "torch-cuda" or not cuda_fault()]
        backends = dict(self._each(names, model, observations))
        return sorted(backends, key=lambda name: _best_time(backends[name], observations))


def _best_time(backend: Backend, observations: Array) -> float:
    return min(timeit.repeat(lambda: backend(observations), repeat=5, number=1))


def _policy(logits: Array, legal: Array) -> Array:
    logits = np.where(legal, logits, -np.inf)
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
