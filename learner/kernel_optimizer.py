"""The step of `optimizer.py` in Numba, on flat weights that threads share with no lock."""

import math

import numpy as np
import torch
from torch import Tensor

from zerodojo.base.jit import inner_kernel, kernel
from zerodojo.base.simd import LANES, TILE, aligned, load, multiply_add, splat, total, whole_vectors
from zerodojo.games.game import Array
from zerodojo.learner.nets.vectors import add_products, multiply
from zerodojo.learner.optimizer import (
    ADAM_SQUARES,
    MOMENTUM,
    MUON_SCALE,
    NEWTON_SCHULZ,
    NEWTON_SCHULZ_STEPS,
    Optimizer,
)

_A, _B, _C = NEWTON_SCHULZ


class FlatWeights:
    """Moves these weights into one array, in this order and with zeros at the end."""

    def __init__(self, weights: dict[str, Tensor], order: list[str]) -> None:
        size = sum(weight.numel() for weight in weights.values())
        self.flat, self.places, start = aligned(whole_vectors(size + 1)), dict[str, Array](), 0
        for name in order:
            weight, end = weights[name], start + weights[name].numel()
            self.places[name] = np.arange(start, end).reshape(weight.shape)
            self.flat[start:end] = weight.detach().flatten()
            weight.data, start = torch.from_numpy(self.flat[start:end]).view(weight.shape), end


class KernelOptimizer:
    """It works on the state of `optimizer`, and on weights in that one's order."""

    def __init__(self, optimizer: Optimizer, weights: FlatWeights, average: FlatWeights) -> None:
        self._weights, self._average = weights.flat, average.flat
        self._state = {name: one.numpy() for name, one in optimizer.state.items()}
        self._decay = np.zeros_like(weights.flat)
        for places in weights.places.values():
            self._decay[places] = optimizer.weight_decay * (places.ndim > 1)
        self._momenta = [one for shape in optimizer.matrices for one in self._state[shape]]

    @property
    def steps(self) -> int:
        return int(self._state["steps"][0])

    def step(self, gradient: Array, most_norm: float, rate: float, average_share: float) -> float:
        """Gives the gradient's norm from before it was clipped."""
        weights, state = self._weights, self._state
        norm = _clip(gradient, most_norm)
        _adam(weights, gradient, self._decay, state["mean"], state["square"], state["steps"], rate)
        start = len(state["mean"])
        for momentum in self._momenta:
            _muon(weights[start:], gradient[start:], momentum, rate)
            start += momentum.size
        move_towards(self._average, weights, average_share)
        return norm


@inner_kernel
def move_towards(average: Array, weights: Array, share: float) -> None:
    for index in range(len(average)):
        average[index] += np.float32(share) * (weights[index] - average[index])


@inner_kernel
def _clip(gradient: Array, most: float) -> float:
    squares = splat(0)
    for at in range(0, len(gradient), LANES):
        squares = multiply_add(load(gradient, at), load(gradient, at), squares)
    norm = math.sqrt(total(squares))
    for index in range(len(gradient) * (norm > most)):
        gradient[index] *= np.float32(most / norm)
    return norm


@inner_kernel
def _adam(
    weights: Array,
    gradient: Array,
    decay: Array,
    mean: Array,
    square: Array,
    steps: Array,
    rate: float,
) -> None:
    """It decays all the weights, and steps as many of the first as `mean` has."""
    for index in range(len(weights)):
        weights[index] -= np.float32(rate) * decay[index] * weights[index]
    steps[0] += 1
    length = np.float32(rate / (1 - MOMENTUM ** steps[0]))
    unbiased = np.float32(1 / (1 - ADAM_SQUARES ** steps[0]))
    for index in range(len(mean)):
        g = gradient[index]
        mean[index] = m = mean[index] + np.float32(1 - MOMENTUM) * (g - mean[index])
        square[index] = v = square[index] + np.float32(1 - ADAM_SQUARES) * (g * g - square[index])
        weights[index] -= length * m / (np.sqrt(v * unbiased) + np.float32(1e-8))


@kernel
def _muon(weights: Array, gradient: Array, momentum: Array, rate: float) -> None:
    rows, columns = momentum.shape
    width, squares = columns + -columns % LANES, 0.0
    x, spare = (
        np.zeros((rows + TILE, width), np.float32),
        np.zeros((rows + TILE, width), np.float32),
    )
    for row in range(rows):
        for column in range(columns):
            g = gradient[row * columns + column]
            momentum[row, column] = m = MOMENTUM * momentum[row, column] + (1 - MOMENTUM) * g
            x[row, column] = ahead = MOMENTUM * m + (1 - MOMENTUM) * g
            squares += ahead * ahead
    for row in range(rows):
        for column in range(columns):
            x[row, column] *= np.float32(1 / (math.sqrt(squares) + 1e-12))
    a, of_gram, of_square = np.float32(_A), np.float32(_B), np.float32(_C)
    no_bias, factor = np.zeros(width, np.float32), np.empty((width, width), np.float32)
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = np.zeros((width, width), np.float32)
        add_products(x, x, rows, gram)
        multiply(gram, width, gram, no_bias, factor)
        for row in range(width):
            for column in range(width):
                factor[row, column] = of_gram * gram[row, column] + of_square * factor[row, column]
            factor[row, row] += a
        multiply(x, rows, factor, no_bias, spare)
        x, spare = spare, x
    length = np.float32(rate * MUON_SCALE * math.sqrt(max(rows, columns)))
    for row in range(rows):
        for column in range(columns):
            weights[row * columns + column] -= length * x[row, column]
