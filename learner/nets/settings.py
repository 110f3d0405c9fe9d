"""The settings under `net`."""

from dataclasses import dataclass

from games.checks import check_choice, check_range
from games.errors import InputError
from games.exact_cover.puzzle import ExactCoverPuzzle
from games.game import Game


@dataclass
class NetSettings:
    kind: str = "conv"
    blocks: int = 3
    width: int = 32
    head_width: int = 32

    def check(self, game: Game) -> None:
        check_choice("net.kind", self.kind, ("conv", "constraint"))
        check_range("net.blocks", self.blocks, 1, 64)
        check_range("net.width", self.width, 1, 512)
        check_range("net.head_width", self.head_width, 1, 512)
        if self.kind == "constraint" and not isinstance(game, ExactCoverPuzzle):
            raise InputError(f"net.kind=constraint needs an exact-cover puzzle, not {game.name}")


def move_planes(game: Game) -> int:
    """How many planes of the convolutional network's last layer make its policy."""
    _, rows, columns = game.observation_shape
    return {"cells": game.actions // (rows * columns), "columns": 1, "flat": 8}[game.move_layout]
