"""Calls a game's methods, and words each fault as RulesError.

The `row` of such an error is among the games that are still being played.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.base.errors import cause_of, place_of
from zerodojo.base.faults import defined_at, own_place
from zerodojo.games.game import Array, Game
from zerodojo.games.rules.faults import RulesError

TOLERANCE = 1e-4
_KINDS = {"b": "bool", "f": "float", "i": "integer", "iu": "integer", "buif": "numbers"}


def call(method: Callable[..., Any], *arguments: Any) -> Any:
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    before = [array.tobytes() for array in arrays]
    try:
        result = method(*arguments)
    except RulesError:
        raise
    except (Exception, SystemExit) as error:
        raise RulesError(f"{method.__name__} raised {placed(error, method)}") from error
    if before != [array.tobytes() for array in arrays]:
        raise RulesError(f"{method.__name__} changes its input")
    return result


def placed(error: BaseException, definition: Any) -> str:
    """The cause and its line. An error from no line of the user's is that of `definition`."""
    return f"{cause_of(error)}, at {own_place(error) or defined_at(definition) or place_of(error)}"


def shaped(method: Callable[..., Any], shape: tuple[int, ...], kinds: str, *given: Any) -> Array:
    """The method's result, which must have this shape and one of these kinds of NumPy type."""
    require_shape(method.__name__, result := call(method, *given), shape, kinds)
    return result


def require_shape(what: str, array: Array, shape: tuple[int, ...], kinds: str) -> None:
    if np.shape(array) != shape:
        raise RulesError(f"{what} has shape {np.shape(array)}, not {shape}")
    if not isinstance(array, np.ndarray) or array.dtype.kind not in kinds:
        found = getattr(array, "dtype", type(array).__name__)
        raise RulesError(f"{what} must be an array of {_KINDS[kinds]}, not {found}")


def require_states(what: str, found: Array, like: Array) -> None:
    if np.shape(found) != like.shape or getattr(found, "dtype", None) != like.dtype:
        raise RulesError(f"{what} changes the shape or the type of the states")


def require(holds: Any, fault: str) -> None:
    """`holds` has a first axis over the games."""
    if not holds.all():
        raise RulesError(fault, int(np.argwhere(~holds)[0, 0]))


def require_in_bounds(game: Game, returns: Array, what: str) -> None:
    if game.typical_points == 0:
        fault = f"{what} is outside -1..1, though typical_points is 0"
        require(np.abs(returns) <= 1 + TOLERANCE, fault)
