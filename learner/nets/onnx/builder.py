"""Writes an ONNX graph layer by layer, in fp32 or in int8.

New weights arrive every few seconds. Exporting and quantizing them through torch takes up to a
second and needs torch loaded; writing the graph directly takes milliseconds and does not.
"""

from typing import Any, NamedTuple

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.nets.onnx import protos


class Range(NamedTuple):
    """What a tensor held during calibration."""

    low: float
    high: float
    means: Array
    """Of each channel."""


class _Grid(NamedTuple):
    scale: np.float32
    operands: tuple[str, str]
    means: Array
    weight_levels: int


Ranges = list[Range]

_BYTE = 255
_PRODUCT_LEVELS = 2**14
"""Without VNNI, AVX2 adds two products in 16 bits: so seven bits of a weight, or of its input."""


class GraphBuilder:
    """Tensors are names. Given the `ranges` of the tensors in `narrowed`, it writes int8."""

    def __init__(self, weights: dict[str, Array], ranges: Ranges | None = None) -> None:
        self._weights, self._ranges = weights, ranges
        self._nodes: list[protos.Message] = []
        self._inputs: list[protos.Message] = []
        self._constants: list[protos.Message] = []
        self._grids: dict[str, _Grid] = {}
        self.narrowed: list[str] = []
        """The tensors that int8 rounds, in the same order in both forms of the graph."""

    def input(self, name: str, dtype: Any, *shape: int | None) -> str:
        """An input with a first axis of any length, and then `shape`."""
        self._inputs.append(protos.tensor(name, dtype, [None, *shape]))
        return name

    def constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(protos.constant(name, np.asarray(value)))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self._weights[name])

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(protos.node(kind, inputs, name, attributes))
        return name

    def cast(self, x: str, dtype: Any) -> str:
        return self.op("Cast", x, to=protos.element(dtype))

    def take(self, x: str, indices: Any, axis: int) -> str:
        return self.op("Gather", x, self.constant(np.asarray(indices, np.int64)), axis=axis)

    def total(self, x: str, *axes: int) -> str:
        return self.op("ReduceSum", x, self.constant(axes), keepdims=0)

    def narrow(self, x: str, like: str | None = None, levels: int = _BYTE) -> str:
        """Round to eight bits here. ONNX Runtime fuses a layer between two roundings into int8.

        With `like`, on the grid of that rounded tensor. Fewer `levels` leave more for the weights.
        """
        if like is None:
            self.narrowed.append(x)
        if self._ranges is None:
            return x
        if like is None:
            low, high, means = self._ranges[len(self.narrowed) - 1]
            low, high = min(low, 0.0), max(high, 1e-2)
            scale = np.float32((high - low) / levels)
            operands = self.constant(scale), self.constant(np.uint8(round(-low / scale)))
            grid = _Grid(scale, operands, means, _PRODUCT_LEVELS // (levels + 1) - 1)
        else:
            grid = self._grids[like]
        x = self.op("QuantizeLinear", x, *grid.operands)
        x = self.op("DequantizeLinear", x, *grid.operands)
        self._grids[x] = grid
        return x

    def conv(self, x: str, layer: str, outputs: int | None = None, exact: bool = False) -> str:
        """The layer, or only its first `outputs` planes. With `exact` it stays in fp32."""
        weight, bias = (self._weights[f"{layer}.{part}"][:outputs] for part in ("weight", "bias"))
        if (grid := self._grids.get(x)) and not exact:
            name, scales, errors = self._rounded(weight, 0, grid.weight_levels)
            # Rounding shifts each output's mean, which the bias can take back.
            bias = bias - errors.sum(axis=(2, 3)) @ grid.means
            scales = scales * grid.scale
            whole = self.constant(np.round(bias / scales).astype(np.int32))
            operands = name, self.op("DequantizeLinear", whole, self.constant(scales), axis=0)
        else:
            operands = self.constant(weight), self.constant(bias)
        return self.op("Conv", x, *operands, pads=[side // 2 for side in weight.shape[2:]] * 2)

    def linear(self, x: str, layer: str) -> str:
        weight = self._weights[f"{layer}.weight"].T
        grid = self._grids.get(x)
        name = self._rounded(weight, 1, grid.weight_levels)[0] if grid else self.constant(weight)
        x = self.op("MatMul", x, name)
        bias = f"{layer}.bias"
        return self.op("Add", x, self.weight(bias)) if bias in self._weights else x

    def normed(self, x: str, layer: str) -> str:
        scale, bias = (self.weight(f"{layer}.{part}") for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias)

    def serialize(self, outputs: list[str]) -> bytes:
        results = [protos.tensor(name, np.float32) for name in outputs]
        return protos.model(
            node=self._nodes, input=self._inputs, output=results, initializer=self._constants
        )

    def _rounded(self, weight: Array, axis: int, levels: int) -> tuple[str, Array, Array]:
        """The weight in int8 with a scale for each index of `axis`; those scales; its errors."""
        others = tuple(index for index in range(weight.ndim) if index != axis)
        # The floor keeps the bias of a channel with no weight yet within an int32.
        scales = np.abs(weight).max(axis=others, keepdims=True).clip(1e-2) / levels
        whole = np.round(weight / scales).astype(np.int8)
        errors, scales = whole * scales - weight, scales.ravel()
        grid = self.constant(scales), self.constant(np.zeros(len(scales), np.int8))
        return self.op("DequantizeLinear", self.constant(whole), *grid, axis=axis), scales, errors
