"""A model keeps its table in eight bits, with a scale for each row. Needs no torch.

That makes it a quarter of the size, on the way to the actors and in their caches.
"""

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.base.simd import LANES, load, maximum, splat, store
from zerodojo.games.game import Array

TABLE, SCALES = "patterns", "pattern_scales"


def quantised(weights: dict[str, Array]) -> dict[str, Array]:
    """Weights with no such table, or one that is in eight bits already, stay as they are."""
    if TABLE not in weights or SCALES in weights:
        return weights
    return weights | dict(zip((TABLE, SCALES), _quantise(weights[TABLE]), strict=True))


def dequantised(weights: dict[str, Array]) -> dict[str, Array]:
    if SCALES not in weights:
        return weights
    rest = {name: weight for name, weight in weights.items() if name != SCALES}
    return rest | {TABLE: weights[TABLE] * weights[SCALES][:, None]}


@kernel
def _quantise(table: Array) -> tuple[Array, Array]:
    small, scales = np.empty(table.shape, np.int8), np.empty(len(table), np.float32)
    peaks, width = np.empty(LANES, np.float32), table.shape[1]
    for row in range(len(table)):
        highest = faults = splat(0)
        for at in range(row * width, (row + 1) * width, LANES):
            vector = load(table, at)
            highest = maximum(highest, maximum(vector, splat(0) - vector))
            faults = faults + vector * splat(0)
        # A weight that is not finite must show in its row's scale.
        store(peaks, 0, highest + faults)
        scales[row] = peaks.max() / 127
        factor = np.float32(1 / scales[row] if scales[row] > 1e-30 else 0)
        for column in range(width):
            small[row, column] = np.int32(np.rint(table[row, column] * factor))
    return small, scales
