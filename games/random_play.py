"""Random moves and random games, through a game's methods over batches."""

import numpy as np

from zerodojo.games.chance import step_and_throw
from zerodojo.games.game import Array, Game


def random_moves(legal: Array, rng: np.random.Generator) -> Array:
    """One uniformly random legal move [N] for each mask [N, A]."""
    return np.where(legal, rng.random(legal.shape), -1).argmax(axis=1)


def random_playout(game: Game, states: Array, rng: np.random.Generator) -> Array:
    """The returns [N, players] of one random game from each state."""
    returns, rows = np.zeros((len(states), game.players), np.float32), np.arange(len(states))
    for _ in range(game.max_steps):
        moves = random_moves(game.legal(states), rng)
        states, rewards, done = step_and_throw(game, states, moves, rng)
        returns[rows] += rewards
        states, rows = states[~done], rows[~done]
        if not len(rows):
            break
    return returns
