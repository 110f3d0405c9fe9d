"""A batch's episodes one by one, as users and their algorithms see them."""

from dataclasses import dataclass, field
from itertools import pairwise, repeat, starmap

import numpy as np

from zerodojo.games.game import Array, Game
from zerodojo.games.powers import OlderStorage, from_stored, to_stored
from zerodojo.store.episodes import CHEAP, FORCED, FULL, Episodes


@dataclass(frozen=True, eq=False)
class Episode:
    """The T stored steps of one game. Unless an algorithm has `targets`, few are forced moves."""

    id: int
    level: int
    ended: bool
    """False for a game that was cut off, and for the earlier parts of a very long one."""
    weights_version: int
    moves: Array
    rewards: Array
    """[T, players], up to the next stored step."""
    values: Array
    """[T, players]: the search's, or NaN where there was no search."""
    policies: Array
    """[T, actions]: the search's."""
    states: Array = field(repr=False)
    _final: Array = field(repr=False)
    _game: Game = field(repr=False)

    @property
    def final(self) -> Array:
        """The state after the last step."""
        return from_stored(self._game, self._final[None].copy())[0]

    @property
    def observations(self) -> Array:
        return self._game.observe(self.states)

    @property
    def players(self) -> Array:
        """[T]: who is to move."""
        return self._game.to_move(self.states)

    @property
    def returns(self) -> Array:
        """[T, players]: the rewards from each step to the episode's end."""
        return self.rewards[::-1].cumsum(axis=0)[::-1]


def split_episodes(game: Game, batch: Episodes) -> list[Episode]:
    rows, finals = batch.states, batch.finals
    if isinstance(game, OlderStorage):
        rows, finals = game.upgrade_stored(rows), game.upgrade_stored(finals)
    states = from_stored(game, np.array(rows))
    policies = np.zeros((len(states), game.actions), np.float32)
    steps = np.arange(len(states)).repeat(batch.policy_lengths)
    policies[steps, batch.policy_moves] = batch.policy_weights
    unlisted = game.legal(states)
    unlisted[steps, batch.policy_moves] = False
    rest = (1 - policies.sum(axis=1)).clip(0) / unlisted.sum(axis=1).clip(1)
    policies += unlisted * rest[:, None].astype(np.float32)
    values = np.where(np.isin(batch.kinds, (CHEAP, FULL))[:, None], batch.values, np.nan)
    arrays = batch.moves, batch.rewards, values, policies, states
    spans = [*starmap(slice, pairwise([0, *batch.lengths.cumsum().tolist()]))]
    parts = (map(array.__getitem__, spans) for array in arrays)
    facts = (array.tolist() for array in (batch.ids, batch.levels, batch.ended, batch.versions))
    return [Episode(*one) for one in zip(*facts, *parts, finals, repeat(game), strict=False)]


def unsearched(
    game: Game,
    lengths: Array,
    ended: Array,
    finals: Array,
    states: Array,
    moves: Array,
    rewards: Array,
) -> Episodes:
    """Games that no search has played. As with a forced move, a step's policy is its move."""
    count, ones = len(lengths), np.ones(len(moves), np.float32)
    return Episodes(
        ids=np.arange(count),
        lengths=lengths.astype(np.int32),
        levels=np.full(count, game.levels, np.int32),
        ended=ended,
        finals=to_stored(game, finals),
        versions=np.zeros(count, np.int64),
        states=to_stored(game, states),
        moves=moves.astype(np.int32),
        kinds=np.full(len(moves), FORCED, np.uint8),
        rewards=rewards.astype(np.float32),
        discounts=ones,
        values=np.zeros(rewards.shape, np.float32),
        policy_lengths=ones.astype(np.int32),
        policy_moves=moves.astype(np.int32),
        policy_weights=ones,
    )


def chosen(batch: Episodes, mask: Array) -> Episodes:
    """The episodes that are true in `mask` [E]."""
    steps = mask.repeat(batch.lengths)
    masks = dict.fromkeys(("ids", "lengths", "levels", "ended", "finals", "versions"), mask)
    masks |= dict.fromkeys(("policy_moves", "policy_weights"), steps.repeat(batch.policy_lengths))
    return Episodes(**{name: one[masks.get(name, steps)] for name, one in vars(batch).items()})
