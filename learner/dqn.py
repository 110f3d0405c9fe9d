"""Deep Q-learning: a network's logits are the values of the moves.

The target network is the running average of the weights, over `learner.average_steps`.
"""

import numpy as np
import torch

from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers import from_stored, to_stored
from zerodojo.learner.algorithm import Algorithm
from zerodojo.learner.nets.network import Arrays, Network, Outputs, Tensors
from zerodojo.learner.settings import AlgoSettings
from zerodojo.store.episodes import Episodes


class Dqn(Algorithm):
    """For one player, or for two whose gains are each other's losses."""

    state_fields, move_field = ("state", "next"), "move"

    def __init__(self, game: Game, settings: AlgoSettings) -> None:
        self.game, self._settings = game, settings
        state = to_stored(game, first_turns(game, 1, 1, np.random.default_rng(0)))[0]
        self.dtype = np.dtype(
            [
                ("state", state.dtype, state.shape),
                ("next", state.dtype, state.shape),
                ("move", "i4", (1,)),
                ("reward", "f4"),
                # Of the next state's value: 0 at the end, and negative if the other player moves.
                ("share", "f4"),
            ]
        )

    def to_positions(self, episodes: Episodes) -> Array:
        episodes = self._upgraded(episodes)
        positions = np.zeros(len(episodes.states), self.dtype)
        last, movers = np.cumsum(episodes.lengths) - 1, self._to_move(episodes.states)
        after = np.roll(episodes.states, -1, axis=0)
        after[last] = episodes.finals
        shares = episodes.discounts * np.where(self._to_move(after) == movers, 1, -1)
        # A finished state has no move to value; any other will do in its place.
        ended = last[episodes.ended]
        after[ended], shares[ended] = episodes.states[ended], 0
        positions["state"], positions["next"], positions["share"] = episodes.states, after, shares
        positions["move"][:, 0] = episodes.moves
        positions["reward"] = episodes.rewards[np.arange(len(movers)), movers]
        return positions

    def _to_move(self, stored: Array) -> Array:
        return self.game.to_move(from_stored(self.game, stored))

    def prepare(self, net: Network, positions: Array) -> dict[str, Arrays]:
        game, moves = self.game, positions["move"].astype(np.int64)
        before, after = (from_stored(game, positions[name].copy()) for name in self.state_fields)
        return {
            "inputs": net.inputs_for(before, moves[:, 0]),
            "next": net.inputs_for(after),
            "step": {
                "move": moves,
                "reward": positions["reward"].copy(),
                "share": positions["share"].copy(),
                "illegal": ~game.legal(after),
            },
        }

    def losses(self, outputs: Outputs, batch: dict[str, Tensors]) -> Tensors:
        """The squared TD error, and that of the value head, which only `analyze` and search use."""
        step = batch["step"]
        best = batch["next"]["logits"].masked_fill(step["illegal"], -1).amax(dim=1)
        target = (step["reward"] + step["share"] * best).clamp(-1, 1)
        error = outputs.logits.gather(1, step["move"])[:, 0] - target
        value = (outputs.values[:, 0] - target).square() * self._settings.value_weight
        losses = {"policy": error.square(), "value": value, "auxiliary": torch.zeros_like(value)}
        return losses | ({} if outputs.own_loss is None else {"network": outputs.own_loss})

    def priorities(self, losses: Array) -> Array:
        """The size of the TD error."""
        return np.sqrt(losses[0])
