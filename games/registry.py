"""Finds a game by its name."""

from functools import cache
from importlib import import_module

from games.errors import InputError, shown
from games.game import Game

_BUILT_IN = {
    "connect4": "games.connect4.game:ConnectFour",
    "figure_sudoku": "games.figure_sudoku.game:FigureSudoku",
    "sudoku": "games.sudoku.game:sudoku",
}
_SIZES = {"figure_sudoku": (4,), "sudoku": (4, 6, 9, 16)}


def game_names() -> list[str]:
    return sorted(_BUILT_IN)


@cache
def make_game(name: str, size: int | None = None, start_size: int | None = None) -> Game:
    """The built-in game of this name. With `start_size`, its levels climb from there to `size`."""
    if name not in _BUILT_IN:
        raise InputError(f"unknown game {shown(name)}; the games are {', '.join(game_names())}")
    sizes = _SIZES.get(name, ())
    asked = {"size": size, "start_size": start_size}
    asked = {key: value for key, value in asked.items() if value is not None}
    for key, value in asked.items():
        if value not in sizes:
            choices = f"must be {' or '.join(map(str, sizes))}" if sizes else "cannot be set"
            raise InputError(f"the {key} of {name} {choices}, not {value}")
    module, _, attribute = _BUILT_IN[name].partition(":")
    game: Game = getattr(import_module(module), attribute)(**(asked if len(sizes) > 1 else {}))
    return game
