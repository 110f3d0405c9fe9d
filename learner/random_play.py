"""Episodes that need no search, for timing the learner."""

import numpy as np

from zerodojo.games.game import Game
from zerodojo.games.moves import offer_at_random, random_moves, typical_states
from zerodojo.games.powers import to_stored
from zerodojo.store.episodes import FULL, Episodes


def random_episodes(game: Game, count: int, rng: np.random.Generator) -> Episodes:
    """Each is one step from a game of random play, with a random move and value as its targets."""
    states = offer_at_random(game, typical_states(game, count, rng), rng)
    moves, stored = random_moves(game.legal(states), rng).astype(np.int32), to_stored(game, states)
    ones, values = np.ones(count, np.int32), rng.uniform(-1, 1, (count, game.players))
    return Episodes(
        ids=rng.integers(2**62, size=count),
        lengths=ones,
        levels=ones * game.levels,
        ended=np.zeros(count, bool),
        finals=stored,
        versions=np.zeros(count, np.int64),
        states=stored,
        moves=moves,
        kinds=np.full(count, FULL, np.uint8),
        rewards=np.zeros(values.shape, np.float32),
        discounts=np.ones(count, np.float32),
        values=values.astype(np.float32),
        policy_lengths=ones,
        policy_moves=moves,
        policy_weights=np.ones(count, np.float32),
    )
