"""Counts a game of `Territory` by a model's prediction of who owns each point."""

from dataclasses import replace

import numpy as np

from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.games.game import Array
from zerodojo.games.powers.territory import Count, Territory
from zerodojo.learner.nets.model import StoredModel

_HEADS = {"sparse": ("policy", "auxiliary", 0), "conv": ("cells", "cells", 1)}
"""By the kind of network: the policy's layer, ownership's layer, and its first row there."""


class Scorer:
    """With a network that predicts no ownership, only stones in pass-alive areas are dead."""

    def __init__(self, game: Territory, model: StoredModel) -> None:
        self._game, self._network = game, None
        if model.net.kind in _HEADS:
            # A back end gives only logits, so ownership's weights take the place of the policy's.
            (policy, auxiliary, first), weights = _HEADS[model.net.kind], dict(model.weights)
            for part in ("weight", "bias"):
                rows, name = weights[f"{auxiliary}.{part}"][first:], f"{policy}.{part}"
                weights[name] = np.concatenate([rows, weights[name][len(rows) :]])
            self._network = exact_backend(game, replace(model, weights=weights))

    def count(self, state: Array) -> Count:
        """For any state [S], finished or not."""
        game, ownership = self._game, np.zeros(self._game.size**2)
        turn = int(game.to_move(state[None])[0])
        if self._network:
            # After a pass the network would expect the game to end with the dead stones in place.
            logits = self._network(self._network.observe(game.with_turn(state, turn)[None]))[0]
            ownership = np.tanh(logits[0, : len(ownership)].astype(float) / 2) * (1 - 2 * turn)
        return game.count(state, ownership)

    def should_pass(self, state: Array, after_pass: bool) -> bool:
        """Against someone who leaves dead stones on the board, for whom the search would play on
        until all are captured. A player who is ahead waits for the opponent's pass.
        """
        count, turn = self.count(state), int(self._game.to_move(state[None])[0])
        return count.is_settled and (after_pass or count.lead * (1 - 2 * turn) < 0)
