"""The loop for a built-in game's further functions of one position, such as its solver."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.base.jit import inner_kernel
from zerodojo.base.templates import specialised
from zerodojo.games.game import Array

FUNCTION: Any = None


@inner_kernel
def _loop(states: Array, results: Array, shared: tuple[Any, ...]) -> None:
    for n in range(len(states)):
        FUNCTION(states[n], results[n], *shared)


def for_each(function: Callable[..., None], states: Array, results: Array, *shared: Any) -> Array:
    """Runs the kernel `function(state, result, *shared)` on each row, and gives `results`."""
    specialised(_loop, FUNCTION=function)(np.ascontiguousarray(states), results, shared)
    return results
