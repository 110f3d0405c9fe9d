"""Finds a game by its name."""

from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from games.errors import InputError, shown
from games.game import Game


class _Entry(NamedTuple):
    maker: str
    sizes: Sequence[int] = ()
    rules: tuple[str, ...] = ()
    players: Sequence[int] = ()


_BUILT_IN = {
    "connect4": _Entry("games.connect4.game:ConnectFour"),
    "figure_sudoku": _Entry("games.figure_sudoku.game:FigureSudoku", (4,)),
    "gomoku": _Entry("games.renju.game:gomoku", range(9, 21), ("freestyle", "standard")),
    "renju": _Entry("games.renju.game:renju", range(9, 21)),
    "rummikub": _Entry("games.rummikub.game:Rummikub", players=range(2, 5)),
    "sudoku": _Entry("games.sudoku.game:sudoku", (4, 6, 9, 16)),
}


def game_names() -> list[str]:
    return sorted(_BUILT_IN)


@cache
def make_game(
    name: str,
    size: int | None = None,
    start_size: int | None = None,
    *,
    rule: str | None = None,
    players: int | None = None,
) -> Game:
    """The built-in game of this name. With `start_size`, its levels climb from there to `size`."""
    if name not in _BUILT_IN:
        raise InputError(f"unknown game {shown(name)}; the games are {', '.join(game_names())}")
    entry, asked = _BUILT_IN[name], {}
    options: tuple[tuple[str, Any, Sequence[Any]], ...] = (
        ("size", size, entry.sizes),
        ("start_size", start_size, entry.sizes),
        ("rule", rule, entry.rules),
        ("players", players, entry.players),
    )
    for key, value, choices in options:
        if value is not None and value not in choices:
            given = shown(value) if isinstance(value, str) else value
            raise InputError(f"the {key} of {name} {_demand(choices)}, not {given}")
        if value is not None and len(choices) > 1:
            asked[key] = value
    module, _, attribute = entry.maker.partition(":")
    game: Game = getattr(import_module(module), attribute)(**asked)
    return game


def _demand(choices: Sequence[Any]) -> str:
    if isinstance(choices, range):
        return f"must be {choices[0]} to {choices[-1]}"
    return f"must be {' or '.join(map(str, choices))}" if choices else "cannot be set"
