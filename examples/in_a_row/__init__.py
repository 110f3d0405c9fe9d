"""K in a row on a board of any size: a game with parameters, kept in a folder.

zerodojo check-game "examples/in_a_row(rows=3, columns=3, line=3)"
zerodojo train game=examples/in_a_row game.params.rows=5 stop.minutes=2 run.dir=runs/row
zerodojo play examples/in_a_row --model runs/row

The model records `rows=5`, so `play` needs no more. This file must import the game's class, and
the folder's modules import each other with a leading dot.
"""

from .game import InARow

__all__ = ["InARow"]
