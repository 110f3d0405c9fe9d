"""The functions that `Rules` may have, and the check that a game declares them rightly."""

import inspect
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.faults import defined_at
from zerodojo.games.rules.faults import RulesError, definition_of


class Signature(NamedTuple):
    parameters: str
    result: str = ""
    """What it returns, if anything."""
    needs: tuple[str, ...] = ()
    """The attributes and functions that go with it."""


_ENDED, _PATTERNS = "whether the game has ended", ("pattern_rows", "pattern_count")
SIGNATURES = {
    "start": Signature("state"),
    "player": Signature("state", "the player to move"),
    "list_moves": Signature("state, moves, scratch", "the number of moves"),
    "play": Signature("state, move, rewards, scratch", _ENDED),
    "encode": Signature("state, planes, scratch"),
    "is_over": Signature("state", _ENDED),
    "position_key": Signature("state", "a whole number"),
    "forced_move": Signature("state, scratch", "a move or -1"),
    "list_chances": Signature("state, chances, scratch", needs=("outcomes",)),
    "prune": Signature("state, moves, count, scratch", "the number of moves that it keeps"),
    "apply_symmetry": Signature("state, symmetry, turned, scratch", needs=("move_symmetries",)),
    "encode_targets": Signature("state, final, planes, scratch", needs=("auxiliary_planes",)),
    "list_patterns": Signature("state, patterns, scratch", needs=_PATTERNS),
    "list_move_patterns": Signature(
        "state, listed, move_patterns, scratch",
        needs=("list_patterns", "move_pattern_rows", "move_pattern_count"),
    ),
    "list_sites": Signature(
        "state, patterns, cells, scratch", "the number of sites", (*_PATTERNS, "line_kinds")
    ),
    "store": Signature("state, stored", needs=("restore", "stored_size")),
    "restore": Signature("stored, state, scratch", needs=("store",)),
    "apply_stored_symmetry": Signature(
        "stored, symmetry, turned", needs=("encode_stored_targets", "apply_symmetry", "is_over")
    ),
    "encode_stored_targets": Signature(
        "stored, final, planes, scratch", needs=("apply_stored_symmetry", "encode_targets", "store")
    ),
}
_LEAST = {"players": 1, "actions": 1, "max_steps": 1, "state_size": 1, "scratch_size": 0}


def require_declared(game: Any, needed: Iterable[str]) -> None:
    if fault := _fault_of_class(game, needed):
        raise RulesError(f"{defined_at(type(game)) or type(game).__name__}: {fault}")
    for name, signature in SIGNATURES.items():
        if hasattr(game, name):
            _require_parameters(name, getattr(game, name), signature.parameters)


def _fault_of_class(game: Any, needed: Iterable[str]) -> str | None:
    wanted = [f"{name}({SIGNATURES[name].parameters})" for name in needed if not _has(game, name)]
    if wanted := wanted + [key for key in _LEAST if not hasattr(game, key)]:
        return f"the game needs {', '.join(wanted)}"
    for key, least in _LEAST.items():
        if not isinstance(value := getattr(game, key), Integral) or int(value) < least:
            return f"{key} must be a whole number from {least}, not {value!r}"
    try:
        np.iinfo(game.state_type) if np.dtype(game.state_type).kind != "f" else None
    except (TypeError, ValueError):
        return f"state_type must be a type of number, such as np.int16, not {game.state_type!r}"
    for name in filter(lambda name: hasattr(game, name), SIGNATURES):
        if not callable(getattr(game, name)):
            return f"{name} must be a function of ({SIGNATURES[name].parameters})"
        if lacking := [key for key in SIGNATURES[name].needs if not _has(game, key)]:
            return f"a game with {name} needs {' and '.join(lacking)}"
    if game.stored_size and not _has(game, "store"):
        return "a game with stored_size needs store and restore"
    return None


def _has(game: object, key: str) -> bool:
    value = getattr(game, key, None)
    return value is not None and not (isinstance(value, int) and value == 0)


def _require_parameters(name: str, member: Any, parameters: str) -> None:
    function, wanted = getattr(member, "py_func", member), parameters.split(", ")
    try:
        inspect.signature(function).bind(*wanted)
    except TypeError:
        code, fault = function.__code__, f"{name} must take ({parameters})"
        if inspect.ismethod(function) and code.co_varnames[:1] != ("self",):
            fault = f"{name} needs @staticmethod, and takes ({parameters})"
        raise RulesError(f"{definition_of(code)}: {fault}") from None
