"""The steps of games in progress, and the episodes that finished ones become."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.device import Device
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.powers import to_stored
from zerodojo.store.episodes import CHEAP, FORCED, FULL, Episodes

CUT_OFF_CHANCE = 0.05
"""At each move past `actors.cut_off_after`. Some games go on, so that late positions are seen."""
EARLIER = 255
"""The kind of an earlier self's step, which is not stored."""


class Steps(NamedTuple):
    """A row for each step. The last three mean something only where there was a search."""

    states: Array
    moves: Array
    kinds: Array
    rewards: Array
    returns: Array
    policy_moves: Array
    policy_weights: Array


class Played(NamedTuple):
    """Games that have stopped, and their steps, one game after another."""

    tracks: Array
    lengths: Array
    ended: Array
    finals: Array
    steps: Steps


def new_steps(zeros: Callable[..., Any], game: Game, like: Array, rows: int, width: int) -> Steps:
    """`like` is a batch of states, and a policy target lists up to `width` moves."""
    width = min(width, game.actions)
    return Steps(
        zeros((rows, like.shape[1]), like.dtype),
        zeros((rows,), np.int32),
        zeros((rows,), np.uint8),
        zeros((rows, game.players), np.float32),
        zeros((rows, game.players), np.float32),
        zeros((rows, width), np.int32),
        zeros((rows, width), np.float32),
    )


def take_steps(device: Device, steps: Steps, tracks: Array, lengths: Array, room: int) -> Steps:
    rows = np.arange(lengths.sum()) + (tracks * room - lengths.cumsum() + lengths).repeat(lengths)
    return Steps(*(device.take(array, rows) for array in steps))


def episodes_of(
    game: Game, played: Played, is_kept: Array, discount: float, **per_episode: Array
) -> Episodes:
    """Of the forced steps, only those that are true in `is_kept` stay."""
    steps, lengths = played.steps, played.lengths
    kept = (is_kept | (steps.kinds != FORCED)) & (steps.kinds != EARLIER)
    firsts = lengths.cumsum() - lengths
    # With no step at all, an episode could not be trained on or told from another.
    kept[firsts] |= ~np.logical_or.reduceat(kept, firsts)
    so_far = kept.cumsum()
    counted = so_far > (so_far[firsts] - kept[firsts]).repeat(lengths)
    rewards, discounts = _fold(steps.rewards.compress(counted, axis=0), kept[counted], discount)

    states, moves, kinds, _, returns, policy_moves, weights = (x.compress(kept, 0) for x in steps)
    plain = np.flatnonzero((kinds != CHEAP) & (kinds != FULL))
    returns[plain], policy_moves[plain] = 0, NO_MOVE
    policy_moves[plain, 0], weights[plain, 0] = moves[plain], 1
    listed = policy_moves != NO_MOVE
    return Episodes(
        lengths=np.add.reduceat(kept, firsts, dtype=np.int32),
        ended=played.ended,
        finals=to_stored(game, played.finals),
        states=to_stored(game, states),
        moves=moves,
        kinds=np.where(kinds == EARLIER, FORCED, kinds).astype(kinds.dtype),
        rewards=rewards,
        discounts=discounts,
        values=returns,
        policy_lengths=listed.sum(axis=1, dtype=np.int32),
        policy_moves=policy_moves[listed],
        policy_weights=weights[listed],
        **per_episode,
    )


def _fold(rewards: Array, kept: Array, discount: float) -> tuple[Array, Array]:
    """For each kept step, its discounted rewards up to the next one, and the discount to there."""
    firsts = np.flatnonzero(kept)
    spans = np.diff(firsts, append=len(kept))
    delays = np.arange(len(kept)) - firsts.repeat(spans)
    folded = np.add.reduceat(rewards * discount ** delays[:, None], firsts)
    return folded.astype(np.float32), (discount**spans).astype(np.float32)
