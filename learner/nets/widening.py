"""Moves weights between a convolutional network and its first channels. Needs no torch.

A narrow network is stored as the wide one with zeros for the rest, which computes the same.
"""

from dataclasses import replace

import numpy as np

from zerodojo.games.game import Array
from zerodojo.learner.nets.settings import NetSettings

Weights = dict[str, Array]
_LEAST_WIDTH = 16
"""Below this a CPU's convolutions get no quicker."""


def halved(net: NetSettings) -> NetSettings:
    """The same settings, if such a network cannot usefully be narrower."""
    if net.kind != "conv" or net.width <= _LEAST_WIDTH:
        return net
    return replace(net, width=max(_LEAST_WIDTH, net.width // 2))


def widened(narrow: Weights, fresh: Weights) -> Weights:
    """The new channels take their inputs as in `fresh`. No old channel listens to them yet."""
    wide = {name: weight.copy() for name, weight in fresh.items()}
    for name, weight in narrow.items():
        source = _by_channel(name, narrow)
        wide[name][: len(weight)] = 0
        _by_channel(name, wide)[_corner(source)] = source
    return wide


def padded(narrow: Weights, like: Weights) -> Weights:
    return widened(narrow, {name: np.zeros_like(weight) for name, weight in like.items()})


def unpadded(wide: Weights, like: Weights) -> Weights | None:
    """The narrow weights that `padded` was given. None if the other channels are in use."""
    narrow = {
        name: _by_channel(name, wide)[_corner(_by_channel(name, like))].reshape(weight.shape)
        for name, weight in like.items()
    }
    again = padded(narrow, wide)
    return narrow if all(np.array_equal(again[name], wide[name]) for name in wide) else None


def _by_channel(name: str, weights: Weights) -> Array:
    """A view. The pooled layer has all channels' means side by side with their peaks."""
    weight, width = weights[name], len(weights["stem.bias"])
    return weight.reshape(len(weight), -1, width) if name == "pooled.weight" else weight


def _corner(like: Array) -> tuple[slice, ...]:
    return tuple(map(slice, like.shape))
