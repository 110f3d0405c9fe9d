"""Trains the looped network on a CPU. `network.py` has the torch form that it must match."""

import numpy as np

from zerodojo.base.simd import LANES
from zerodojo.games.game import Array
from zerodojo.learner.nets.looped import backward, forward
from zerodojo.learner.nets.looped.network import GRADED_LOOPS, LoopedConstraintNet, training_noise
from zerodojo.learner.nets.passes import (
    Arrays,
    Passes,
    back_through_layer,
    packed_layer,
    through_layer,
)
from zerodojo.learner.nets.wiring import LOOP_NOISE

_LAYERS = "stem", "local", "value"
_TURNED = [f"turned.{name}" for name in backward.Transposed._fields]


class LoopedPasses(Passes):
    def __init__(self, net: LoopedConstraintNet, flat: Array, places: Arrays) -> None:
        self._net, self._channels = net, len(places["stem.bias"])
        super().__init__(flat, places)
        self._stem, self._local, self._value = map(self.layer, _LAYERS)
        self._loop, self._into = (
            forward.Loop(x["matrices"], x["vectors"], x["odds"], x["odds"].copy(), self._channels)
            for x in (self.weights, self.gradients)
        )
        self._transposed = backward.Transposed(*map(self.weights.__getitem__, _TURNED))

    def pack(self, weights: Arrays) -> Arrays:
        blocks = len(self._net.blocks)
        parts = [weights[name] for name in forward.weight_names(blocks)]
        loop = forward.stacked(parts, blocks, self._channels)
        packed = {"matrices": loop.matrices, "vectors": loop.vectors, "odds": loop.odds}
        packed |= dict(zip(_TURNED, backward.transpose(loop), strict=True))
        for name in _LAYERS:
            packed |= packed_layer(weights, name)
        return packed | {"odds.bias": weights["odds.bias"]}

    def forward(self, inputs: Arrays) -> tuple[Array, Array, Array]:
        loop, self._inputs, positions = self._loop, inputs, inputs["positions"]
        count, width, sizes = len(positions), len(loop.odds), inputs["sizes"]
        loop.push[:] = LOOP_NOISE * np.sign(loop.odds)
        widths = {"features": LANES, "hidden": len(self._local.bias), "votes": LANES}
        widths |= dict.fromkeys(("start", "before", "after"), width)
        self._x = x = {name: self.rows(name, count, width) for name, width in widths.items()}
        x["features"][:count, : inputs["features"].shape[1]] = inputs["features"]
        through_layer(self._stem, x["features"], count, False, x["start"])

        if self._net.training:
            noise = training_noise(inputs, self._net.loops)
        else:
            noise = np.zeros((self._net.loops, count), np.float32)
        self._is_first_graded, self._noise = len(noise) == GRADED_LOOPS, noise[-GRADED_LOOPS:]
        self._graph = graph = inputs["covers"].reshape(count, -1), forward.firsts_of(positions)
        tape = forward.new_tape(loop, 1, *graph)
        x["before"][:] = x["start"]
        forward.run_loops(loop, *graph, x["start"], noise[:-GRADED_LOOPS], tape, x["before"])
        x["after"][:] = x["before"]
        odds = forward.run_loops(loop, *graph, x["start"], self._noise, tape, x["after"])

        through_layer(self._local, x["after"], count, True, x["hidden"])
        through_layer(self._value, x["hidden"], count, False, x["votes"])
        sums = np.bincount(positions, x["votes"][:count, 0], len(sizes))
        self._values = np.tanh(sums[:, None] / sizes).astype(np.float32)
        graded = np.zeros((len(sizes), len(odds), self._net.actions), np.float32)
        self._options = inputs["places"] % self._net.actions
        graded[positions, :, self._options] = odds.T + self.weights["odds.bias"]
        return graded[:, -1].copy(), self._values, graded.reshape(len(sizes), -1)

    def backward(self, d_logits: Array, d_values: Array, d_auxiliary: Array) -> None:
        loop, x, positions, noise = self._loop, self._x, self._inputs["positions"], self._noise
        count = len(positions)
        d = {name: self.rows(f"d_{name}", count, one.shape[1]) for name, one in x.items()}
        d_sums = d_values * (1 - self._values**2) / self._inputs["sizes"]
        d["votes"][:count, 0] = d_sums[positions, 0]
        for layer, has_relu, given, made in (
            (self._value, False, "hidden", "votes"),
            (self._local, True, "after", "hidden"),
        ):
            back_through_layer(layer, x[given], count, has_relu, x[made], d[made], d[given])
        d_graded = d_auxiliary.reshape(len(d_logits), len(noise), -1)
        d_odds = np.ascontiguousarray(d_graded[positions, :, self._options].T)
        d_odds[-1] += d_logits[positions, self._options]
        self.gradients["odds.bias"] += d_odds.sum()

        runs = len(noise) * len(loop.matrices), 1
        tape, d_tape = (forward.new_tape(loop, count, *self._graph) for count in runs)
        d["start"][:] = 0
        taken = loop, self._transposed, *self._graph, x["start"], noise, x["before"], d_odds
        backward.back_through_loops(*taken, tape, d_tape, d["after"], d["start"], self._into)
        if self._is_first_graded:
            d["start"][:count] += d["after"][:count]
        stem = x["start"], d["start"], d["features"]
        back_through_layer(self._stem, x["features"], count, False, *stem)
