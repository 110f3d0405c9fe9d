"""A model's layers as ONNX operators, in fp32 or in int8."""

from typing import NamedTuple

import numpy as np

from zerodojo.base.onnx_graph import OnnxGraph, Symbol
from zerodojo.games.game import Array

_BYTE = 255
_PRODUCT_LEVELS = 2**14
"""Without VNNI, AVX2 adds two products in 16 bits: so seven bits of a weight, or of its input."""
_HEADROOM = 1.05
"""For activations that the calibration sample did not reach."""


class _Quantiser(NamedTuple):
    scale: np.float32
    zero: np.uint8
    means: Array
    """Of each channel, during calibration."""
    weight_levels: int


class Layers(OnnxGraph):
    """It writes int8 if it has `samples`: for each tensor in `narrowed`, arrays that it held."""

    def __init__(self, weights: dict[str, Array], samples: list[list[Array]] | None = None) -> None:
        super().__init__()
        self.weights, self._samples = weights, samples
        self._quantisers: dict[Symbol, _Quantiser] = {}
        self.narrowed: list[Symbol] = []
        """The tensors that int8 rounds, in the same order in both forms of the graph."""

    def narrow(self, x: Symbol, like: Symbol | None = None, levels: int = _BYTE) -> Symbol:
        """Round to eight bits here. ONNX Runtime fuses a layer between two roundings into int8.

        With `like`, on the scale of that rounded tensor. Fewer `levels` leave more for the weights.
        """
        self.narrowed.append(x)
        if self._samples is None:
            return x
        sample = self._samples[len(self.narrowed) - 1]
        quantiser = self._quantisers[like] if like else _fitted_to(sample, levels)
        x = x.op("QuantizeLinear", *quantiser[:2]).op("DequantizeLinear", *quantiser[:2])
        self._quantisers[x] = quantiser
        return x

    def conv(self, x: Symbol, layer: str, planes: int | None = None, exact: bool = False) -> Symbol:
        """The layer, or only its first `planes`. With `exact` it stays in fp32."""
        weight, bias = (self.weights[f"{layer}.{part}"][:planes] for part in ("weight", "bias"))
        pads = [side // 2 for side in weight.shape[2:]] * 2
        if exact or not (quantiser := self._quantisers.get(x)):
            return x.op("Conv", weight, bias, pads=pads)
        rounded, scales, errors = self._rounded(weight, 0, quantiser.weight_levels)
        # Rounding shifts each output's mean, which the bias can take back.
        bias, scales = bias - errors.sum(axis=(2, 3)) @ quantiser.means, scales * quantiser.scale
        whole = self.op("DequantizeLinear", np.round(bias / scales).astype("i4"), scales, axis=0)
        return x.op("Conv", rounded, whole, pads=pads)

    def linear(self, x: Symbol, layer: str) -> Symbol:
        weight, bias = self.weights[f"{layer}.weight"].T, self.weights.get(f"{layer}.bias")
        quantiser = self._quantisers.get(x)
        x = x @ (self._rounded(weight, 1, quantiser.weight_levels)[0] if quantiser else weight)
        return x if bias is None else x + bias

    def _rounded(self, weight: Array, axis: int, levels: int) -> tuple[Symbol, Array, Array]:
        """The weight in int8 with a scale for each index of `axis`; those scales; its errors."""
        others = tuple(index for index in range(weight.ndim) if index != axis)
        # The floor keeps the bias of a channel with no weight yet within an int32.
        scales = np.abs(weight).max(axis=others, keepdims=True).clip(1e-2) / levels
        whole, zeros = np.round(weight / scales).astype(np.int8), np.zeros(scales.size, np.int8)
        rounded = self.op("DequantizeLinear", whole, scales.ravel(), zeros, axis=axis)
        return rounded, scales.ravel(), whole * scales - weight


def _fitted_to(parts: list[Array], levels: int) -> _Quantiser:
    """Each part is [N, channels, ...]."""
    low = min(0.0, *(_HEADROOM * float(x.min()) for x in parts))
    high = max(1e-2, *(_HEADROOM * float(x.max()) for x in parts))
    totals = sum(x.sum(axis=0).reshape(x.shape[1], -1).sum(axis=1) for x in parts)
    means = np.divide(totals, sum(x.size // x.shape[1] for x in parts))
    scale, weight_levels = np.float32((high - low) / levels), _PRODUCT_LEVELS // (levels + 1) - 1
    return _Quantiser(scale, np.uint8(round(-low / scale)), means, weight_levels)
