"""The former home of `zerodojo.run.models`."""

from typing import Any

import numpy as np

from zerodojo.actors.model_player import Budget, typical_states
from zerodojo.actors.players import Player
from zerodojo.games.game import Game
from zerodojo.run import models
from zerodojo.run.models import load_model, load_network, reading_model

__all__ = ["Budget", "load_model", "load_network", "load_player", "reading_model", "typical_states"]


def load_player(
    game: Game,
    name: str | None,
    simulations: int,
    seed: list[int],
    seconds: float | None = None,
    threads: int | None = None,
    **options: Any,
) -> Player:
    budget = Budget(simulations, seconds, threads)
    return models.load_player(game, name, budget, np.random.default_rng(seed), **options)
