# FORWARD
from zerodojo.games.registry import own_game as own_game
from zerodojo.games.registry import split_params as split_params
