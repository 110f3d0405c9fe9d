"""Brings the weights that an earlier version stored into today's shapes."""

import numpy as np

from zerodojo.games.game import Array

_FLAT_PLANES, _SIDE = 8, 4


def upgraded(game: str, weights: dict[str, Array]) -> dict[str, Array]:
    """The very same `weights` if they need no change.

    A convolutional network for OpenSpiel's 2048 once took each direction's logit from the sum of a
    column. The last layer of a flat policy can hold that sum, so the outputs stay as they were.
    """
    is_2048 = str(game).partition("(")[0] == "openspiel:2048"
    if not is_2048 or "moves.weight" in weights or "cells.weight" not in weights:
        return weights
    planes = {
        key: weights[key].repeat(_FLAT_PLANES, axis=0) for key in ("cells.weight", "cells.bias")
    }
    sums = np.zeros((_SIDE, _FLAT_PLANES, _SIDE, _SIDE), np.float32)
    sums[:, 0] = np.eye(_SIDE)[:, None]
    last = {"moves.weight": sums.reshape(_SIDE, -1), "moves.bias": np.zeros(_SIDE, np.float32)}
    return weights | planes | last
