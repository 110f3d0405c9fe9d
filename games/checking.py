"""Calls a game's methods for `check-game`, and words each fault with its example."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zerodojo.base.errors import cause_of, place_of
from zerodojo.base.plugins import defined_at, own_place
from zerodojo.games.game import Array, Game
from zerodojo.games.rules.faults import RulesError

TOLERANCE = 1e-4
_MOVES_SHOWN = 40
_KINDS = {"b": "bool", "f": "float", "i": "integer", "iu": "integer", "buif": "numbers"}


class Fault(Exception):
    def __init__(self, text: str, row: int = 0) -> None:
        """`row` is among the games still being played."""
        super().__init__(text)
        self.row = row


class Checking:
    def __init__(self, game: Game, level: int, count: int, seed: int) -> None:
        self._game, self._level, self._count, self._seed = game, level, count, seed
        self._rng = np.random.default_rng(seed)
        self._rows = np.arange(count)
        self._history: list[list[str]] = [[] for _ in range(count)]
        self._started = self._has_resampled = False

    def example(self, row: int) -> str:
        if not (self._started and len(self._rows)):
            return ""
        number = self._rows[row]
        names = [*self._history[number]] or ["none"]
        if len(names) > _MOVES_SHOWN:
            names[_MOVES_SHOWN:] = [f"and {len(names) - _MOVES_SHOWN} more"]
        return f" (game {number} of seed {self._seed}; moves so far: {' '.join(names)})"

    def _call(self, method: Callable[..., Any], *arguments: Any) -> Any:
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        copies = [array.copy() for array in arrays]
        try:
            result = method(*arguments)
        except RulesError as error:
            raise Fault(str(error), error.row) from error
        except (Exception, SystemExit) as error:
            where = own_place(error) or defined_at(method) or place_of(error)
            raise Fault(f"{method.__name__} raised {cause_of(error)}, at {where}") from error
        if any(one.tobytes() != copy.tobytes() for one, copy in zip(arrays, copies, strict=True)):
            raise Fault(f"{method.__name__} changes its input")
        return result

    def _shaped(
        self, method: Callable[..., Any], shape: tuple[int, ...], kinds: str, *arguments: Any
    ) -> Array:
        result = self._call(method, *arguments)
        require_shape(method.__name__, result, shape, kinds)
        return result

    def _require(self, holds: Any, fault: str) -> None:
        """`holds` has a first axis over the games still being played."""
        if not holds.all():
            raise Fault(fault, int(np.argwhere(~holds)[0, 0]))

    def _require_in_bounds(self, returns: Array, what: str) -> None:
        if self._game.typical_points == 0:
            fault = f"{what} is outside -1..1, though typical_points is 0"
            self._require(np.abs(returns) <= 1 + TOLERANCE, fault)


def require_shape(what: str, array: Array, shape: tuple[int, ...], kinds: str) -> None:
    if np.shape(array) != shape:
        raise Fault(f"{what} has shape {np.shape(array)}, not {shape}")
    if not isinstance(array, np.ndarray) or array.dtype.kind not in kinds:
        found = getattr(array, "dtype", type(array).__name__)
        raise Fault(f"{what} must be an array of {_KINDS[kinds]}, not {found}")
