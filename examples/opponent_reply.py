"""An algorithm of your own: the network also learns to predict the opponent's reply.

The idea is KataGo's (David Wu, "Accelerating Self-Play Learning in Go", 2019).

zerodojo train -m game=connect4 algo=alphazero,examples/opponent_reply.py seed=0,1 run.dir=runs/re
zerodojo compare runs/re
"""

from typing import Any

import numpy as np
from torch import Tensor

import zerodojo


class OpponentReply(zerodojo.AlphaZero):
    def __init__(self, game: zerodojo.Game, weight: float = 0.15):
        super().__init__(game)
        self.weight = weight

    def targets(self, episode: zerodojo.Episode) -> dict[str, np.ndarray]:
        """The search's policy at the next step, and zeros where no opponent moves next."""
        reply, players = np.zeros_like(episode.policies), episode.players
        reply[:-1] = episode.policies[1:] * (players[1:] != players[:-1])[:, None]
        return {"reply": reply}

    def losses(self, outputs: Any, batch: dict[str, dict[str, Tensor]]) -> dict[str, Tensor]:
        # Your own network can give a `reply`. For Connect Four and Renju, the built-in ones have an
        # auxiliary head that nothing else trains.
        logits = outputs.extra.get("reply", outputs.auxiliary[:, : self.game.actions])
        is_taken = "auxiliary" in batch and "reply" not in outputs.extra
        if is_taken or logits.shape[1] != self.game.actions:
            raise ValueError("this game needs a network whose forward gives reply [N, actions]")
        target = batch["targets"]["reply"]
        divergence = (target.xlogy(target) - target * logits.log_softmax(dim=1)).sum(dim=1)
        return super().losses(outputs, batch) | {"reply": self.weight * divergence}
