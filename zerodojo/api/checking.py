"""`check-game`."""

import os

from zerodojo.games.conformance import faults_of_rules, peeking_in
from zerodojo.games.game import Game
from zerodojo.games.registry import make_game


def check_game(game: str | os.PathLike[str] | Game, games: int = 32, seed: int = 0) -> list[str]:
    """Play `games` random games at each level. Gives the faults found, each with an example."""
    game = make_game(game)
    return faults_of_rules(game, games, seed) or peeking_in(game, seed)
