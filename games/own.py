"""Builds a user's own game, with its parameters, from a file, a folder or an entry point."""

import ast
import json
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

from zerodojo.base.errors import InputError, one_line, shown
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import CODE, PARAMS, Game
from zerodojo.games.rules.game import Rules

_NEEDED = ("name", "players", "actions", "max_steps", "observation_shape")
_WORDS = {"true": True, "false": False, "null": None}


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


@cache
def _built(code: Plugin, params: str) -> Game:
    game = code.make(Game, params=json.loads(params))  # type: ignore[type-abstract]
    with code.blaming(type(game)):
        if missing := [key for key in _NEEDED if not hasattr(game, key)]:
            raise InputError(f"the game needs the attributes {', '.join(missing)}")
        if not isinstance(game.name, str) or not re.fullmatch(r"[\w-]{1,60}", game.name, re.ASCII):
            raise InputError("its name must be up to 60 letters, digits, dashes and underscores")
        if not code.files and game.name != code.name:
            raise InputError(f"the entry point {code.name} has another name, {shown(game.name)}")
        if isinstance(game, Rules):
            game.require_declared()
    vars(game).update({CODE: code, PARAMS: json.loads(params)})
    return game
