"""Finds a game by its name."""

from functools import cache
from importlib import import_module

from games.errors import InputError, shown
from games.game import Game

_BUILT_IN = {
    "connect4": "games.connect4.game:ConnectFour",
    "sudoku": "games.sudoku.game:Sudoku",
}


def game_names() -> list[str]:
    return sorted(_BUILT_IN)


@cache
def make_game(name: str) -> Game:
    """The built-in game of this name."""
    if name not in _BUILT_IN:
        raise InputError(f"unknown game {shown(name)}; the games are {', '.join(game_names())}")
    module, _, attribute = _BUILT_IN[name].partition(":")
    game: Game = getattr(import_module(module), attribute)()
    return game
