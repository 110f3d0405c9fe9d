"""More than one style in self-play: the network's earlier selves, and lasting tastes."""

from dataclasses import replace

import numpy as np

from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import SearchResult
from zerodojo.actors.settings import ActorSettings
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.powers import CandidateMoves, FewerPlayers, policy_size
from zerodojo.learner.nets.backend import Backend

_KEPT, _RECENCY, _EVERY_SEAT = 12, 3, -1
_TASTED_SHARE, _ROUNDS_A_TASTE = 0.5, 7
_PARTS_A_LOGIT = 5
"""A taste for large moves counts once for so many of a move's parts."""


class Styles:
    """In `earlier_share` of the games the newest weights have one seat, and earlier ones the rest.

    In half of all games, each seat likes some moves more than its search says, by about `taste`
    logits. Noise that is new at each move would never try a plan that takes ten of them. Tastes
    change now and then, so that the network does not count on a rival to go on as before.
    """

    def __init__(
        self, newest: DeterminizedSearch, actors: ActorSettings, rng: np.random.Generator
    ) -> None:
        game = self._game = newest.game
        self._newest, self._settings, self._rng = newest, actors, rng
        self._cache = EvaluationCache(game, None, 0)
        self._earlier = replace(newest, evaluate=self._cache)
        self._seats = np.full(actors.games, _EVERY_SEAT)
        self._tastes = np.zeros((actors.games, game.players, 1 + policy_size(game)), np.float32)
        """For large moves, and then for each of the network's outputs."""
        self._strengths = np.zeros(actors.games)
        self._kept: list[Backend] = []
        self._latest: Backend | None = None
        self._versions = 0

    def start(self, tracks: Array, states: Array) -> None:
        game, rng, count = self._game, self._rng, len(tracks)
        seated = game.seated(states) if isinstance(game, FewerPlayers) else game.players
        is_mixed = rng.random(count) < self._settings.earlier_share
        self._seats[tracks] = np.where(is_mixed, rng.integers(seated, size=count), _EVERY_SEAT)
        self._strengths[tracks] = self._settings.taste * (rng.random(count) < _TASTED_SHARE)
        self._choose_tastes(tracks)

    def _choose_tastes(self, tracks: Array) -> None:
        """A part is common to the table, so that some tables are all of one style."""
        parts = self._rng.normal(size=(len(tracks), 1 + self._game.players, self._tastes.shape[2]))
        tastes = (parts[:, :1] + parts[:, 1:]) / np.sqrt(2)
        self._tastes[tracks] = self._strengths[tracks, None, None] * tastes

    def earlier_is_to_move(self, tracks: Array, states: Array) -> Array:
        seats = self._seats[tracks]
        return (seats != _EVERY_SEAT) & (seats != self._game.to_move(states))

    def earlier_search(self, states: Array) -> SearchResult:
        self._follow()
        return self._earlier.run(states, self._earlier.settings.cheap_simulations)

    def moves(self, tracks: Array, found: SearchResult) -> Array:
        """Those of the search, but for a seat with a taste."""
        game, tastes = self._game, self._tastes[tracks, self._game.to_move(found.states)]
        has_taste, likings = self._strengths[tracks] > 0, tastes[:, 1:]
        self._choose_tastes(
            tracks[self._rng.random(len(tracks)) * game.players < 1 / _ROUNDS_A_TASTE]
        )
        if isinstance(game, CandidateMoves):
            parts = np.abs(offered := game.offered(found.states)).sum(axis=2).clip(1)
            likings = np.einsum("naf,nf->na", offered, likings) / parts
            likings += tastes[:, :1] * (parts - 1) / _PARTS_A_LOGIT
        moves, logits = found.policy_moves, np.log(found.policy_weights.clip(1e-30))
        ranks = np.where(moves == NO_MOVE, -np.inf, logits + np.take_along_axis(likings, moves, 1))
        return np.where(has_taste, moves[np.arange(len(moves)), ranks.argmax(axis=1)], found.moves)

    def _follow(self) -> None:
        """With each new set of weights, another earlier one takes its turn.

        They are a reservoir sample of all that this actor has had, which favours the later ones.
        """
        if (backend := self._newest.backend) is None or backend is self._latest:
            return
        self._latest, self._versions = backend, self._versions + 1
        if len(self._kept) < _KEPT:
            self._kept.append(backend)
        elif self._rng.integers(self._versions) < _RECENCY * _KEPT:
            self._kept[self._rng.integers(_KEPT)] = backend
        self._cache.use(self._kept[self._rng.integers(len(self._kept))])
