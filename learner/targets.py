"""The value and policy targets of the steps of episodes."""

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.store.episodes import Episodes


@kernel
def value_targets(
    lengths: Array,
    ended: Array,
    searched: Array,
    rewards: Array,
    discounts: Array,
    values: Array,
    shares: Array,
) -> Array:
    """[T, players]: a share of a step's search value, and the rest its reward and next target.

    The outcome alone would blame a position for every later exploratory move. `searched` is
    [T, players]: whether the step's value for that player can be used.
    """
    targets = np.empty_like(rewards)
    end = 0
    for episode, length in enumerate(lengths):
        end += length
        for player in range(rewards.shape[1]):
            target, known = 0.0, ended[episode]
            for step in range(end - 1, end - length - 1, -1):
                target = rewards[step, player] + discounts[step] * target
                if searched[step, player]:
                    # The future of an episode that was cut off is known only to the search.
                    weight = shares[step] if known else 1.0
                    target, known = weight * values[step, player] + (1 - weight) * target, True
                targets[step, player] = target
    return targets


@kernel
def greediness(played: Array, lengths: Array, moves: Array, weights: Array) -> Array:
    """[T]: the weight of each step's move in its policy, as a share of the highest."""
    shares, first = np.zeros(len(played)), 0
    for step in range(len(played)):
        own, highest = 0.0, 1e-30
        for at in range(first, min(first + lengths[step], len(moves), len(weights))):
            own = weights[at] if moves[at] == played[step] else own
            highest = max(highest, weights[at])
        shares[step], first = own / highest, first + lengths[step]
    return shares


@kernel
def put_mover_first(targets: Array, movers: Array, most: float, values: Array) -> None:
    players = targets.shape[1]
    for step in range(len(targets)):
        for offset in range(players):
            player = movers[step] + offset
            target = targets[step, player - players * (player >= players)]
            values[step, offset] = min(max(target, -most), most)


@kernel
def spread_policies(
    lengths: Array,
    moves: Array,
    weights: Array,
    is_copied: Array,
    to_moves: Array,
    to_weights: Array,
) -> None:
    """From lists, one after another, to rows [T, width] that are padded with NO_MOVE."""
    if lengths.sum() > min(len(moves), len(weights)):
        raise ValueError("a batch of episodes lacks a part of its policies")
    first = 0
    for step in range(len(lengths)):
        kept = min(lengths[step], to_moves.shape[1]) * is_copied[step]
        for slot in range(kept):
            to_moves[step, slot], to_weights[step, slot] = (
                moves[first + slot],
                weights[first + slot],
            )
        for slot in range(kept, to_moves.shape[1]):
            to_moves[step, slot] = NO_MOVE
        first += lengths[step]


def targets_after_moves(episodes: Episodes, targets: Array) -> Array:
    """[T, players]: as `targets`, but with no share of the search that chose each move."""
    after = episodes.rewards + episodes.discounts[:, None] * np.roll(targets, -1, axis=0)
    lasts = episodes.lengths.cumsum() - 1
    after[lasts] = np.where(episodes.ended[:, None], episodes.rewards[lasts], targets[lasts])
    return after
