"""AlphaZero's targets and losses: episodes become positions, and positions become a loss."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from games.game import Array, Game
from games.jit import kernel
from learner.nets.base import Net
from learner.replay.episodes import CHEAP, FORCED, Episodes
from learner.settings import AlgoSettings


class Losses(NamedTuple):
    """Each is [N]."""

    policy: Tensor
    value: Tensor
    auxiliary: Tensor


@kernel
def value_targets(
    lengths: Array, ended: Array, searched: Array, rewards: Array, values: Array, share: float
) -> Array:
    """[T, players]: `share` of a step's search value, and the rest from its reward and next target.

    The outcome alone would blame a position for every later exploratory move.
    """
    targets = np.empty_like(rewards)
    end = 0
    for episode, length in enumerate(lengths):
        end += length
        for player in range(rewards.shape[1]):
            target, known = 0.0, ended[episode]
            for step in range(end - 1, end - length - 1, -1):
                target += rewards[step, player]
                if searched[step]:
                    # The future of an episode that was cut off is known only to the search.
                    weight = share if known else 1.0
                    target, known = weight * values[step, player] + (1 - weight) * target, True
                targets[step, player] = target
    return targets


class AlphaZero:
    def __init__(self, game: Game, settings: AlgoSettings, policy_width: int) -> None:
        """`policy_width` is the most moves that a policy target keeps."""
        self._game, self._settings, self._width = game, settings, policy_width
        state = game.reset(1, 1, np.random.default_rng(0))[0]
        self.dtype = np.dtype(
            [
                ("state", state.dtype, state.shape),
                ("final", state.dtype, state.shape),
                ("value", "f4", (game.players,)),
                ("policy_weights", "f4", (policy_width,)),
                ("policy_moves", "i2" if game.actions < 2**15 else "i4", (policy_width,)),
                ("cheap", "?"),
            ]
        )

    def to_positions(self, episodes: Episodes) -> Array:
        positions = np.zeros(len(episodes.states), self.dtype)
        positions["state"] = episodes.states
        positions["final"] = np.repeat(episodes.finals, episodes.lengths, axis=0)
        positions["cheap"] = episodes.kinds == CHEAP
        targets = value_targets(
            episodes.lengths,
            episodes.ended,
            episodes.kinds != FORCED,
            episodes.rewards,
            episodes.values,
            float(self._settings.search_value_share),
        )
        players = self._game.players
        order = (self._game.to_move(episodes.states)[:, None] + np.arange(players)) % players
        positions["value"] = np.take_along_axis(targets, order, axis=1).clip(-1, 1)

        lengths = episodes.policy_lengths
        steps = np.repeat(np.arange(len(lengths)), lengths)
        slots = np.arange(len(steps)) - (np.cumsum(lengths) - lengths)[steps]
        kept = slots < self._width
        positions["policy_moves"] = -1
        positions["policy_moves"][steps[kept], slots[kept]] = episodes.policy_moves[kept]
        positions["policy_weights"][steps[kept], slots[kept]] = episodes.policy_weights[kept]
        return positions

    def augment(self, positions: Array, rng: np.random.Generator) -> None:
        """Put each position, in place, under a random one of the game's symmetries."""
        game = self._game
        if game.move_symmetries is None:
            return
        symmetries = rng.integers(len(game.move_symmetries), size=len(positions))
        moves = positions["policy_moves"]
        moves[:] = np.where(moves < 0, moves, game.move_symmetries[symmetries[:, None], moves])
        for symmetry in range(1, len(game.move_symmetries)):
            if len(rows := np.flatnonzero(symmetries == symmetry)):
                for name in ("state", "final"):
                    positions[name][rows] = game.transform(positions[name][rows], symmetry)

    def losses(self, net: Net, positions: Array) -> Losses:
        """The weighted losses of each position."""
        game, settings = self._game, self._settings
        states = positions["state"].copy()
        outputs = net(game.observe(states))
        weights = np.where(positions["cheap"], settings.cheap_policy_weight, 1).astype(np.float32)
        policy = self._policy_loss(net, outputs.logits, game.legal(states), positions)
        value = (outputs.values - net.tensor(positions["value"].copy())).square().mean(dim=1)
        auxiliary = torch.zeros_like(value)
        if game.auxiliary_planes and settings.auxiliary_weight:
            labels = game.auxiliary(states, positions["final"].copy())
            auxiliary = _auxiliary_loss(net, outputs.auxiliary, labels)
        return Losses(
            policy * net.tensor(weights * settings.policy_weight),
            value * settings.value_weight,
            auxiliary * settings.auxiliary_weight,
        )

    def _policy_loss(self, net: Net, logits: Tensor, legal: Array, positions: Array) -> Tensor:
        """The KL divergence over the listed moves and, as one more outcome, all other legal moves.

        Unlike the cross-entropy it is zero where the network is right, so it makes a fair priority.
        """
        moves, weights = positions["policy_moves"].astype(np.int64), positions["policy_weights"]
        others = legal.copy()
        rows, slots = np.nonzero(moves >= 0)
        others[rows, moves[rows, slots]] = False
        rest = (1 - weights.sum(axis=1)).clip(0) * others.any(axis=1)
        target = net.tensor(np.column_stack([weights, rest]))

        log_policy = logits.masked_fill(net.tensor(~legal), -1e9).log_softmax(dim=1)
        listed = log_policy.gather(1, net.tensor(moves.clip(0)))
        unlisted = log_policy.masked_fill(net.tensor(~others), -1e9).logsumexp(dim=1, keepdim=True)
        return (target.xlogy(target) - target * torch.cat([listed, unlisted], dim=1)).sum(dim=1)


def _auxiliary_loss(net: Net, logits: Tensor, labels: Array) -> Tensor:
    """The mean cross-entropy over each position's labels."""
    places = np.flatnonzero(~np.isnan(labels))
    rows = places // labels.shape[1]
    errors = functional.binary_cross_entropy_with_logits(
        logits.flatten().index_select(0, net.tensor(places)),
        net.tensor(labels.ravel()[places].astype(np.float32)),
        weight=net.tensor((1 / np.bincount(rows)[rows]).astype(np.float32)),
        reduction="none",
    )
    return errors.new_zeros(len(labels)).index_add(0, net.tensor(rows), errors)
