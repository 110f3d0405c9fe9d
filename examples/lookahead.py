"""A player of your own: it wins at once where it can, and does not let the other side do so.

zerodojo match connect4 examples/lookahead.py random
zerodojo play connect4 --player examples/lookahead.py
zerodojo train game=connect4 'evaluation.opponents=[examples/lookahead.py,random]'
"""

import numpy as np
from numpy.typing import NDArray

import zerodojo

Array = NDArray[np.generic]


class Lookahead(zerodojo.Player):
    """For a game of two players who take turns, and get their rewards at the end."""

    def choose(self, game: zerodojo.Game, states: Array, rng: np.random.Generator) -> Array:
        scores = move_values(game, states, depth=2)
        return (scores + 0.01 * rng.random(scores.shape)).argmax(axis=1)


def move_values(game: zerodojo.Game, states: Array, depth: int) -> NDArray[np.float64]:
    """[N, actions], for the player to move. All moves of all states are played in one batch."""
    rows, moves = np.nonzero(game.legal(states))
    after, rewards, done = game.step(states[rows], moves)
    gains = rewards[np.arange(len(rows)), game.to_move(states[rows])]
    if depth > 1 and not done.all():
        gains[~done] -= move_values(game, after[~done], depth - 1).max(axis=1)
    values = np.full((len(states), game.actions), -np.inf)
    values[rows, moves] = gains
    return values
