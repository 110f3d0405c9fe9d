"""Searches stored games again with the newest weights, as MuZero's Reanalyse does."""

import secrets
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from zerodojo.actors.search.interface import Evaluate
from zerodojo.actors.search.search import choose_search
from zerodojo.actors.settings import WorkerJob
from zerodojo.games.game import NO_MOVE, Game
from zerodojo.games.powers import from_stored
from zerodojo.store.episodes import CHEAP, FORCED, FULL, Episodes
from zerodojo.store.store import Store


class Reanalysis:
    """An actor takes the games that it has played itself, for as long as the replay keeps them.

    Its share is counted in searches, which cost what those of self-play do, and need no clock.
    """

    def __init__(
        self, game: Game, job: WorkerJob, evaluate: Evaluate, trees: int, rng: np.random.Generator
    ) -> None:
        self._game, self._settings, self._trees, self._rng = game, job.search, trees, rng
        self._search, share = choose_search(game, evaluate, job.search, rng), job.actors.reanalysis
        self._ratio, self._owed, self._cursors = share / (1 - share), 0.0, list[int]()

    def note(self, cursor: int, episodes: Episodes) -> None:
        """Of new games in the store."""
        self._cursors.append(cursor)
        self._owed += self._ratio * np.isin(episodes.kinds, (CHEAP, FULL)).sum()

    def catch_up(self, store: Store, version: int, exploration: float) -> Iterator[Episodes]:
        """Copies of stored batches, with new policies and values, until it has had its share."""
        while self._owed > 0 and self._cursors:
            cursor = self._cursors[at := int(self._rng.integers(len(self._cursors)))]
            entries = store.read_episodes(cursor - 1, 1)
            if not entries or entries[0][0] != cursor:
                del self._cursors[: at + 1]
            elif (episodes := entries[0][1]).versions.min() < version:
                self._owed -= max(1, (episodes.kinds != FORCED).sum())
                yield self._searched_again(episodes, version, exploration)
            else:
                return

    def _searched_again(self, old: Episodes, version: int, exploration: float) -> Episodes:
        settings, steps, is_full = self._settings, len(old.moves), old.kinds == FULL
        cheap = min(settings.cheap_simulations, settings.simulations)
        simulations = np.where(is_full, settings.simulations, cheap)
        noise = exploration * np.where(is_full, 1.0, settings.cheap_noise)
        shape = steps, min(settings.children, self._game.actions)
        moves, weights = np.full(shape, NO_MOVE, np.int32), np.zeros(shape, np.float32)
        moves[:, 0], weights[:, 0], values, kinds = (
            old.moves,
            1,
            old.values.copy(),
            old.kinds.copy(),
        )
        chosen = np.flatnonzero(old.kinds != FORCED)
        for rows in (chosen[at : at + self._trees] for at in range(0, len(chosen), self._trees)):
            states = from_stored(self._game, old.states[rows])
            found = self._search.run(states, simulations[rows], self._rng, noise[rows])
            width = found.policy_moves.shape[1]
            moves[rows, :width], weights[rows, :width] = found.policy_moves, found.policy_weights
            values[rows] = found.returns
            kinds[rows] = np.where(is_full[rows] | found.proven, FULL, CHEAP)
        listed = moves != NO_MOVE
        return replace(
            old,
            # The learner would take a known id for a batch that was sent twice.
            ids=secrets.randbits(62) + np.arange(len(old.ids)),
            versions=np.full(len(old.ids), version),
            kinds=kinds,
            values=values,
            policy_lengths=listed.sum(axis=1, dtype=np.int32),
            policy_moves=moves[listed],
            policy_weights=weights[listed],
        )
