"""A copy of a game for `check-game`, in which no fault of the rules can touch other memory.

The game's functions are compiled with a check on each index: as plain Python they would compute
otherwise, as a sum of int8 overflows there. The loops around them run as plain Python, so that they
need no compiling, and each call's results are looked at before anything uses them.
"""

import copy
import threading
from collections.abc import Callable
from functools import cache
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from zerodojo.base.errors import cause_of
from zerodojo.base.faults import line_name
from zerodojo.base.jit import inner_kernel, specialised
from zerodojo.games.game import CHANCE, NO_MOVE, Game
from zerodojo.games.rules import lowering, rows
from zerodojo.games.rules.compiling import globals_in
from zerodojo.games.rules.faults import RulesError, definition_of
from zerodojo.games.rules.game import Rules
from zerodojo.games.rules.signatures import SIGNATURES

FUNCTION: Any = None
_UNWRITTEN = np.iinfo(np.int32).min
_WRITES_STATE = "start", "play"
_ONE_TRACE = threading.Lock()
_Given = dict[str, Any]
"""A call's arguments, by name."""


def checked(game: Game) -> Game:
    """A game that is not a user's `Rules` is left as it is."""
    if not isinstance(game, Rules) or type(game).__module__.startswith("zerodojo."):
        return game
    clone = copy.copy(game)
    vars(clone)["_run"] = _Guards(game).run
    return clone


@inner_kernel
def _call(arguments: tuple[Any, ...]) -> Any:
    """It keeps the function in zerodojo's cache, which neither a move nor a comment outdates."""
    return FUNCTION(*arguments)


class _Guards:
    def __init__(self, game: Any) -> None:
        self._game, self._compiled = game, game.compile(is_checked=True)
        own = {name: self._guarded(name) for name in SIGNATURES if hasattr(game, name)}
        self._rules = SimpleNamespace(**vars(self._compiled) | own)
        self._plain = cache(self._interpreted)
        self._batch = np.zeros((0, 0))
        # Rules that wrongly read these are likelier to give a wrong answer than to fail.
        garbage = np.random.default_rng(0).integers(1, 4, game.scratch_size)
        self._garbage = garbage.astype(game.state_type)

    def run(self, loop: Callable[..., None], *arguments: Any) -> None:
        with _ONE_TRACE:
            self._batch = arguments[0]
            self._plain(loop)(*arguments, np.zeros_like(self._garbage))

    def _interpreted(self, template: Any) -> Any:
        function = template.py_func
        found = {name: function.__globals__.get(name) for name in globals_in(function.__code__)}
        inner = {
            name: self._plain(one)
            for name, one in found.items()
            if isinstance(one, Dispatcher) and one.__module__ == rows.__name__
        }
        return FunctionType(
            function.__code__, function.__globals__ | inner | {"RULES": self._rules}
        )

    def _guarded(self, name: str) -> Callable[..., Any]:
        kernel = specialised(_call, FUNCTION=getattr(self._compiled, name))
        parameters = SIGNATURES[name].parameters.split(", ")
        uses_scratch = "scratch" in parameters and self._game.scratch_size > 0

        def guarded(*arguments: Any) -> Any:
            given = dict(zip(parameters, arguments, strict=True))
            if name == "list_moves":
                given["moves"][:] = _UNWRITTEN
            if uses_scratch:
                given["scratch"][:] = 0
            before = _copied(given)
            result = self._traced(name, kernel, given)
            fault = self._fault_of(name, given, before, result)
            if uses_scratch and not fault:
                fault = self._fault_of_scratch(kernel, given, before, result)
            if fault:
                raise RulesError(f"{self._definition(name)}: {name} {fault}", self._row_of(given))
            return result

        return guarded

    def _traced(self, name: str, kernel: Any, given: _Given) -> Any:
        lowering.TRACE[:] = -1, 0, 0, 0
        try:
            return kernel(tuple(given.values()))
        except RulesError:
            raise
        except Exception as error:
            where, (function, line) = self._definition(name), lowering.TRACE[:2].tolist()
            if function >= 0:
                code = self._compiled.__unit__.functions[function].__code__
                where = line_name(code.co_filename, lowering.lines_of(code)[line])
            call = f"{name} of move {given['move']}" if "move" in given else name
            raise RulesError(
                f"{where}: {cause_of(error)}, in {call}", self._row_of(given)
            ) from error

    def _fault_of_scratch(
        self, kernel: Any, given: _Given, before: _Given, result: Any
    ) -> str | None:
        if _is_repeated(kernel, given, before | {"scratch": self._garbage}, result):
            return None
        if _is_repeated(kernel, given, before, result):
            return "depends on what scratch held before; write to scratch before reading it"
        return "is random; for dice, let player give CHANCE"

    def _fault_of(self, name: str, given: _Given, before: _Given, result: Any) -> str | None:
        game, source = self._game, next(iter(given))
        if name not in _WRITES_STATE and given[source].tobytes() != before[source].tobytes():
            return f"changes its {source}"
        bounds = {
            "player": (CHANCE if self._compiled.outcomes else 0, game.players - 1),
            "list_moves": (1, game.actions),
            "prune": (0, given.get("count")),
            "forced_move": (NO_MOVE, game.actions - 1),
            "list_sites": (0, game.observation_shape[1] * game.observation_shape[2]),
        }
        if name == "list_moves" and result == 0:
            return "finds no move in an unfinished state; play must return true at the end"
        if name == "player" and result == CHANCE and not self._compiled.outcomes:
            return "gives CHANCE, but the game has no outcomes and list_chances"
        if name in bounds and not bounds[name][0] <= result <= bounds[name][1]:
            return f"returns {result}, which is not from {bounds[name][0]} to {bounds[name][1]}"
        return self._fault_of_numbers(_meant(given, result))

    def _fault_of_numbers(self, given: _Given) -> str | None:
        game = self._game
        cells = game.observation_shape[1] * game.observation_shape[2]
        ends = {"moves": game.actions, "cells": cells, "patterns": getattr(game, "pattern_rows", 0)}
        ends["move_patterns"] = getattr(game, "move_pattern_rows", 0)
        for key in ends.keys() & given.keys():
            numbers, noun = given[key].ravel().tolist(), key.removesuffix("s").replace("_", " ")
            while key == "patterns" and "cells" not in given and numbers[1:] and numbers[-1] == -1:
                numbers.pop()
            if key == "moves" and _UNWRITTEN in numbers:
                return f"returns {len(numbers)}, but wrote fewer moves"
            if numbers and not 0 <= min(numbers) <= max(numbers) < ends[key]:
                wrong = min(numbers) if min(numbers) < 0 else max(numbers)
                return f"gives the {noun} {wrong}, which is not from 0 to {ends[key] - 1}"
            if "patterns" not in key and len(set(numbers)) < len(numbers):
                return f"gives the {noun} {max(numbers, key=numbers.count)} twice"
        return None

    def _definition(self, name: str) -> str:
        function = getattr(self._game, name)
        return definition_of(getattr(function, "py_func", function).__code__)

    def _row_of(self, given: _Given) -> int:
        first = next(iter(given.values()))
        return next((n for n, row in enumerate(self._batch) if np.shares_memory(row, first)), 0)


def _is_repeated(kernel: Any, first: _Given, arguments: _Given, result: Any) -> bool:
    again, lowering.TRACE[:] = _copied(arguments), 0
    try:
        if kernel(tuple(again.values())) != result:
            return False
    except Exception:  # noqa: BLE001 - the first call did not fail
        return False
    pairs = zip(_meant(first, result).values(), _meant(again, result).values(), strict=True)
    return all(np.asarray(one).tobytes() == np.asarray(other).tobytes() for one, other in pairs)


def _copied(given: _Given) -> _Given:
    return {key: copy.copy(value) for key, value in given.items()}


def _meant(given: _Given, result: Any) -> _Given:
    """Without the scratch, and of lists only as much as the function counted."""
    counted = {"moves"} if "moves" in given else {"cells", "patterns"} if "cells" in given else ()
    return {
        key: value[: int(result)] if key in counted else value
        for key, value in given.items()
        if key != "scratch"
    }
