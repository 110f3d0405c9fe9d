"""Finds a game by its name: a built-in one, a user's own or one of OpenSpiel's."""

import ast
import json
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base import migrations
from zerodojo.base.checks import require_extra
from zerodojo.base.errors import InputError, listed, one_line, shown
from zerodojo.base.plugins import Plugin, is_plugin, registered_names
from zerodojo.games import powers
from zerodojo.games.game import CODE, PARAMS, Game
from zerodojo.games.play.opening_rules import rule_called
from zerodojo.games.powers.notation import Records
from zerodojo.games.rules.game import Rules

OPENSPIEL = "openspiel"
_WORDS = {"true": True, "false": False, "null": None}


class _BuiltIn(NamedTuple):
    maker: str
    sizes: Sequence[int] = ()
    rules: tuple[str, ...] = ()
    players: Sequence[int] = ()
    has_komi: bool = False


_BUILT_IN = {
    "chess": _BuiltIn("zerodojo.games.chess.game:Chess"),
    "connect4": _BuiltIn("zerodojo.games.connect4.game:ConnectFour"),
    "figure_sudoku": _BuiltIn("zerodojo.games.figure_sudoku.game:FigureSudoku", (4,)),
    "go": _BuiltIn("zerodojo.games.go.game:go", range(5, 20), has_komi=True),
    "gomoku": _BuiltIn("zerodojo.games.renju.game:gomoku", range(9, 21), ("freestyle", "standard")),
    "renju": _BuiltIn("zerodojo.games.renju.game:renju", range(9, 21)),
    "rummikub": _BuiltIn(
        "zerodojo.games.rummikub.game:Rummikub", (), ("points", "win"), range(2, 5)
    ),
    "sudoku": _BuiltIn("zerodojo.games.sudoku.game:sudoku", (4, 6, 9, 16)),
}
BENCH_GAME = "connect4"
"""What `bench` times when no game is named."""
_FLAGS: dict[type, tuple[str, ...]] = {
    powers.Symmetries: ("move_symmetries",),
    powers.ImperfectInformation: ("hides_things",),
    powers.CandidateMoves: ("move_features",),
    powers.ForcedMoves: ("forced", "play_forced"),
    powers.AuxiliaryTargets: ("auxiliary_planes",),
    powers.Pruning: ("branches", "prunes_to_replies"),
    powers.Solver: ("has_solver",),
    powers.BoardSizes: ("has_margins",),
    powers.Baselines: ("baseline_names",),
    powers.Openings: ("opening_moves",),
    powers.CompactStorage: ("to_stored", "from_stored"),
    powers.FastPlayouts: ("playout",),
    Records: ("record_suffixes",),
}
"""The attributes and methods by which a game of the first release asked for each power."""


def game_names() -> list[str]:
    """Of the built-in games."""
    return sorted(_BUILT_IN)


def takes_params(name: str) -> bool:
    """Whether it names a user's code: a file, a folder or an entry point."""
    if name in _BUILT_IN or name.startswith(f"{OPENSPIEL}:"):
        return False
    return is_plugin("game", split_params(name)[0])


def is_own(name: str) -> bool:
    """Whether `make_game` would look for it outside zerodojo."""
    return name.startswith(f"{OPENSPIEL}:") or takes_params(name)


def make_game(
    name: str | os.PathLike[str] | Game,
    size: int | None = None,
    start_size: int | None = None,
    *,
    rule: str | None = None,
    players: int | None = None,
    komi: float | None = None,
    komi_spread: float | None = None,
    params: Mapping[str, Any] | None = None,
) -> Game:
    """A built-in or a registered game, `FILE.py`, `FOLDER`, `FILE.py:CLASS` or `openspiel:NAME`.

    With `start_size`, its levels climb from there to `size`. With `komi_spread`, half of Go's
    starts have another komi, with that standard deviation. `params` are the arguments of an own
    game's constructor; its name may give them too, as in `FILE.py(rows=5)`.
    """
    if isinstance(name, Game):
        if params or (size, start_size, rule, players, komi, komi_spread) != (None,) * 6:
            raise InputError(f"{name.name} is built already; give its name to set its options")
        if not hasattr(name, CODE):
            _require_powers(name)
        return name
    name = os.fspath(name)
    is_code = takes_params(name)
    if is_code:
        name, named = split_params(name)
        params = {**(params or {}), **named}
    elif name not in _BUILT_IN and not is_own(name):
        names = ", ".join([*game_names(), *registered_names("game")])
        raise InputError(
            f"unknown game {shown(name)}; the games are {names}, FILE.py,"
            f" a folder with an __init__.py, and {OPENSPIEL}:NAME"
        )
    elif params:
        raise InputError(f"game.params is for a game of your own, and {name} is not one")
    entry, asked = _BUILT_IN.get(name, _BuiltIn("")), {}
    options: tuple[tuple[str, Any, Sequence[Any]], ...] = (
        ("size", size, entry.sizes),
        ("start_size", start_size, entry.sizes),
        ("rule", rule, entry.rules),
        ("players", players, entry.players),
    )
    for key, value, choices in options:
        if value is not None and value not in choices:
            if key == "rule" and rule_called(str(value)):
                raise InputError(f"{shown(value)} is an opening rule; give it as --opening-rule")
            given = shown(value) if isinstance(value, str) else value
            raise InputError(f"the {key} of {name} {_demand(choices)}, not {given}")
        if value is not None and len(choices) > 1:
            asked[key] = value
    for key, points in (("komi", komi), ("komi_spread", komi_spread)):
        if points is not None:
            if not entry.has_komi:
                raise InputError(f"the {key} of {name} cannot be set")
            asked[key] = points
    if not is_code:
        return _installed(name, **asked)
    game = own_game(Plugin.find("game", name), params or {})
    if game.name in _BUILT_IN:
        raise InputError(f"{name}: the name {game.name} belongs to a built-in game")
    return game


@cache
def _installed(name: str, **options: Any) -> Game:
    if name.startswith(f"{OPENSPIEL}:"):
        require_extra(OPENSPIEL, "an OpenSpiel game", "pyspiel")
        return import_module("zerodojo.games.openspiel.game").OpenSpielGame(name.partition(":")[2])
    module, _, attribute = _BUILT_IN[name].maker.partition(":")
    return getattr(import_module(module), attribute)(**options)


def _demand(choices: Sequence[Any]) -> str:
    if isinstance(choices, range):
        return f"must be {choices[0]} to {choices[-1]}"
    return f"must be {' or '.join(map(str, choices))}" if choices else "cannot be set"


def split_params(name: str) -> tuple[str, dict[str, Any]]:
    """`FILE.py(rows=5, rule=free)` as the name and the parameters."""
    if not (found := re.fullmatch(r"(.+?)\( *(\w+ *=.*)\)", name)):
        return name, {}
    try:
        call = ast.parse(f"game({found[2]})", mode="eval").body
        if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Name):
            raise ValueError
        return found[1], {str(given.arg): _value(given.value) for given in call.keywords}
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(f"{shown(found[2])} is not a list of parameters, KEY=VALUE") from None


def _value(node: ast.expr) -> Any:
    return _WORDS.get(node.id, node.id) if isinstance(node, ast.Name) else ast.literal_eval(node)


def own_game(code: Plugin, params: Mapping[str, Any]) -> Game:
    """The same object for the same code and parameters."""
    try:
        # Models and workers get them as JSON, so every process must see them in that form.
        text = json.dumps(dict(params), sort_keys=True)
    except (TypeError, ValueError) as error:
        raise InputError(f"a game's parameters must be plain data: {one_line(error)}") from None
    return _built(code, text)


def for_another_thread(game: Game) -> Game:
    """A user's game may have one board to work on, so it is built again. Ours can be shared."""
    if CODE not in vars(game):
        return game
    return _built.__wrapped__(vars(game)[CODE], json.dumps(vars(game)[PARAMS]))


@cache
def _built(code: Plugin, params: str) -> Game:
    game = code.make(Game, params=json.loads(params))  # type: ignore[type-abstract]
    with code.blaming(type(game)):
        if code.is_stored:
            game = migrations.game_with_flags(game, [*_lacking_powers(game)], powers.with_bases)
        else:
            _require_powers(game)
        if isinstance(game, Rules):
            game.require_declared()
        if missing := powers.missing_attributes(game):
            raise InputError(f"the game needs the attributes {', '.join(missing)}")
        if not isinstance(game.name, str) or not re.fullmatch(r"[\w-]{1,60}", game.name, re.ASCII):
            raise InputError("its name must be up to 60 letters, digits, dashes and underscores")
        if not code.files and game.name != code.name:
            raise InputError(f"the entry point {code.name} has another name, {shown(game.name)}")
    vars(game).update({CODE: code, PARAMS: json.loads(params)})
    return game


def _lacking_powers(game: Game) -> dict[type, str]:
    """Each with the flag or the method that asks for it."""
    return {
        power: name
        for power, names in _FLAGS.items()
        if not isinstance(game, power)
        for name in reversed(names)
        if _asks(getattr(game, name, None), is_method=hasattr(power, name))
    }


def _require_powers(game: Game) -> None:
    """A game with a flag would silently run without that power."""
    if lacking := _lacking_powers(game):
        bases = listed(f"zerodojo.{power.__name__}" for power in lacking)
        raise InputError(
            f"it is no longer enough for a game to have {listed(lacking.values())};"
            f" add {bases} to the base classes of {type(game).__name__}"
        )


def _asks(value: object, is_method: bool) -> bool:
    return callable(value) if is_method else isinstance(value, np.ndarray) or bool(value)
