"""What the table and looped networks share to train on a CPU, with no torch and no Python lock."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from zerodojo.base.jit import inner_kernel
from zerodojo.base.simd import LANES, TILE, aligned, load, maximum, splat, store, where_above
from zerodojo.base.simd import whole_vectors as whole
from zerodojo.games.game import Array
from zerodojo.learner.nets.vectors import add_products, add_to, multiply

Arrays = dict[str, Array]
_HALF_INDEX = 2**12
"""An index passes through `pack` in two halves, as a float32 holds only 24 bits."""


class RowStep(NamedTuple):
    """RMSProp for a table, with one scale a row."""

    rate: float
    keep: float
    """The share of a row that weight decay leaves."""
    memory: float
    floor: float


class DenseLayer(NamedTuple):
    matrix: Array
    """[inputs, outputs]"""
    bias: Array
    transposed: Array
    d_matrix: Array
    d_bias: Array


class Passes(ABC):
    """One thread's forward and backward pass.

    The dense weights of all threads are one flat array, which ends in a zero. Each forward pass
    takes a copy in the kernels' layout, so no other thread's step comes between it and its
    backward pass.
    """

    def __init__(self, flat: Array, places: Arrays) -> None:
        """`places` has, in each weight's shape, the indices of its numbers in `flat`."""
        self._flat, self._buffers = flat, dict[str, Array]()

        def packed(numbers: Arrays) -> Array:
            parts = self.pack({name: x.astype(np.float32) for name, x in numbers.items()}).values()
            return np.concatenate([np.pad(x.ravel(), (0, -x.size % LANES)) for x in parts])

        self._constants = packed({name: 0 * x for name, x in places.items()})
        high, low = (
            packed({name: np.divmod(x + 1, _HALF_INDEX)[half] for name, x in places.items()})
            for half in (0, 1)
        )
        sources = (high - self._constants).astype(int) * _HALF_INDEX + (low - self._constants)
        self._sources = ((sources - 1) % len(flat)).astype(np.uint32)
        self._copy, self._d_copy = aligned(len(sources)), aligned(len(sources))
        self.weights, self.gradients, start = Arrays(), Arrays(), 0
        for name, part in self.pack(places).items():
            self.weights[name] = self._copy[start : start + part.size].reshape(part.shape)
            self.gradients[name] = self._d_copy[start : start + part.size].reshape(part.shape)
            start += whole(part.size)

    @abstractmethod
    def pack(self, weights: Arrays) -> Arrays:
        """The kernels' arrays. Each of their numbers is one weight or none, plus a constant."""

    @abstractmethod
    def forward(self, inputs: Arrays) -> tuple[Array, Array, Array]:
        """After `refresh`: the logits, the values and the auxiliary outputs."""

    @abstractmethod
    def backward(self, d_logits: Array, d_values: Array, d_auxiliary: Array) -> None:
        """Adds to `gradients`, and keeps those of the tables for `step_tables`."""

    def step_tables(self, squares: Arrays, step: RowStep) -> None:  # noqa: B027
        """`squares` has each table's running mean squares."""

    def refresh(self) -> None:
        _gather(self._flat, self._sources, self._constants, self._copy)

    def take_gradient(self, gradient: Array) -> None:
        """Into the layout of the flat weights."""
        _scatter(self._d_copy, self._sources, gradient)

    def layer(self, name: str) -> DenseLayer:
        names = name, f"{name}.bias", f"{name}.transposed"
        return DenseLayer(
            *map(self.weights.__getitem__, names), *map(self.gradients.__getitem__, names[:2])
        )

    def rows(self, name: str, count: int, width: int, layers: int = 1) -> Array:
        """[layers * (count + TILE), width], used again by each step, as fresh pages are slow."""
        count = layers * (count + TILE)
        if name not in self._buffers or len(self._buffers[name]) < count:
            self._buffers[name] = aligned(count + count // 8, width)
        return self._buffers[name][:count]


def packed_layer(weights: Arrays, *names: str, skip: bool = False) -> Arrays:
    """torch's linear layers side by side, under the last one's name, padded to whole vectors.

    With `skip`, the inputs are added to the outputs.
    """
    matrix = np.concatenate([weights[f"{name}.weight"] for name in names])
    matrix = np.pad(matrix, [(0, -size % LANES) for size in matrix.shape])
    matrix = matrix + skip * np.eye(*matrix.shape)
    bias = np.concatenate([weights[f"{name}.bias"] for name in names])
    parts = {"": matrix.T, ".bias": np.pad(bias, (0, -len(bias) % LANES)), ".transposed": matrix}
    return {names[-1] + suffix: part for suffix, part in parts.items()}


@inner_kernel
def through_layer(layer: DenseLayer, x: Array, count: int, has_relu: bool, y: Array) -> None:
    multiply(x, count, layer.matrix, layer.bias, y)
    for at in range(0, has_relu * count * y.shape[1], LANES):
        store(y, at, maximum(load(y, at), splat(0)))


@inner_kernel
def back_through_layer(
    layer: DenseLayer, x: Array, count: int, has_relu: bool, y: Array, d_y: Array, d_x: Array
) -> None:
    """The last row of `d_x` is a spare one, and serves as a bias of zeros."""
    width = y.shape[1]
    for row in range(count):
        for column in range(0, width, LANES):
            at = row * width + column
            if has_relu:
                store(d_y, at, where_above(load(y, at), splat(0), load(d_y, at)))
            add_to(layer.d_bias, column, load(d_y, at))
    add_products(x, d_y, count, layer.d_matrix)
    no_bias = d_x[len(d_x) - 1]
    for column in range(0, len(no_bias), LANES):
        store(no_bias, column, splat(0))
    multiply(d_y, count, layer.transposed, no_bias, d_x)


@inner_kernel
def _gather(flat: Array, sources: Array, constants: Array, copy: Array) -> None:
    for index in range(len(copy)):
        copy[index] = flat[sources[index]] + constants[index]


@inner_kernel
def _scatter(d_copy: Array, sources: Array, gradient: Array) -> None:
    for index in range(len(gradient)):
        gradient[index] = 0
    for index in range(len(d_copy)):
        gradient[sources[index]] += d_copy[index]
        d_copy[index] = 0
    gradient[len(gradient) - 1] = 0
