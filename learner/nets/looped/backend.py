"""Runs a looped constraint network in Numba kernels on the CPU."""

from typing import NamedTuple

import numpy as np

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.looped import forward
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.wiring import FEATURES, OptionGraph, Wiring


class Thinking(NamedTuple):
    """The M live options of some positions, part of the way through their loops."""

    graph: OptionGraph
    firsts: Array
    start: Array
    tape: forward.Tape
    features: Array
    """[M, W]"""


class LoopedBackend(Backend):
    """Several threads may call it at once."""

    def __init__(self, game: Game, model: StoredModel) -> None:
        assert isinstance(game, ExactCoverPuzzle)
        self.observe, self._wiring, self._actions = game.observe, Wiring(game.table), game.actions
        net, weights = model.net, model.weights
        looped = [weights[name] for name in forward.weight_names(net.blocks)]
        self._loop, self.loops = forward.stacked(looped, net.blocks, net.width), net.loops
        stem = weights["stem.weight"].T.reshape(FEATURES, net.width)
        self._stem = forward.widened(stem), forward.widened(weights["stem.bias"])
        self._local = forward.widened(weights["local.weight"]).T, weights["local.bias"]
        self._value = weights["value.weight"][0], weights["value.bias"]
        self._bias = weights["odds.bias"]

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        thinking = self.begin(observations)
        quiet = np.zeros((self.loops, len(thinking.features)), np.float32)
        odds = self.think(thinking, quiet)[-1]
        local = np.maximum(thinking.features @ self._local[0] + self._local[1], 0)
        votes = local @ self._value[0] + self._value[1]
        return thinking.graph.by_position(odds, votes, self._actions)

    def begin(self, observations: Array) -> Thinking:
        graph = self._wiring(observations)
        firsts = forward.firsts_of(graph.positions)
        start = graph.features @ self._stem[0] + self._stem[1]
        tape = forward.new_tape(self._loop, 1, graph.covers, firsts)
        return Thinking(graph, firsts, start, tape, start.copy())

    def think(self, thinking: Thinking, noise: Array) -> Array:
        """A loop for each row of `noise` [loops, M]. Gives the odds after each."""
        graph, firsts, start, tape, features = thinking
        odds = forward.run_loops(self._loop, graph.covers, firsts, start, noise, tape, features)
        return odds + self._bias
