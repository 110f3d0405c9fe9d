"""Algorithms as users might write them."""

import numpy as np

import zerodojo


class Same(zerodojo.AlphaZero):
    def losses(self, outputs, batch):
        return super().losses(outputs, batch)


class Pulling(zerodojo.AlphaZero):
    """It wants every value at `goal`, whatever the game says."""

    def __init__(self, game, goal=0.5):
        self.goal = goal

    def losses(self, outputs, batch):
        pull = 20 * (outputs.values - self.goal).square().mean(dim=1)
        return super().losses(outputs, batch) | {"pull": pull}


class Hindsight(zerodojo.AlphaZero):
    """Its targets show whether it has seen whole games, the right way round."""

    def targets(self, episode):
        left = np.arange(len(episode.moves), 0, -1)
        stones = episode.observations[:, :2].sum(axis=1)
        return {
            "move": episode.moves,
            "left": left,
            "stones": stones,
            "ended": left * 0 + episode.ended,
        }

    def losses(self, outputs, batch):
        policy = outputs.logits.masked_fill(~batch["policy"]["legal"], -1e9).log_softmax(dim=1)
        copy = -policy.gather(1, batch["targets"]["move"][:, None])[:, 0]
        return super().losses(outputs, batch) | {"copy": copy}
