"""Search for games that hide things: every move is tried in the same determinizations.

A determinization, or world, is one guess at all that is hidden. A tree over one world would
plan as if it knew the hidden part, so each try ends in the value of what the searcher then sees.
"""

from collections.abc import Iterable

import numpy as np

from zerodojo.actors.search.gumbel import VISIT_OFFSET
from zerodojo.actors.search.interface import Evaluate, SearchResult, SearchSettings
from zerodojo.actors.search.tree import LEAST_RANGE
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.play.chance import resolve_chance, step_and_throw
from zerodojo.games.play.moves import forced_moves, offer_moves, play_forced
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import CandidateMoves, ImperfectInformation

_MOST_TRIES = 8_192


class DeterminizedSearch:
    """A simulation is one move in one world. `rng` draws the worlds."""

    def __init__(
        self,
        game: ImperfectInformation,
        evaluate: Evaluate,
        settings: SearchSettings,
        rng: np.random.Generator,
    ) -> None:
        self.game, self.evaluate, self.settings, self._rng = game, evaluate, settings, rng

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
    ) -> SearchResult:
        """Of the returns, only that of the player to move means anything."""
        game, settings, count = self.game, self.settings, len(states)
        scores, values = self.evaluate(states)
        exploration = np.full(count, exploration, float)[:, None]
        noise, has_slots = None, isinstance(game, CandidateMoves)
        if rng is not None and has_slots:
            # Plays near the best one differ by a tile or two; noise lets in quite other ones.
            spread = exploration * settings.score_noise
            noise = spread * (rng.normal(size=scores.shape) + rng.normal(size=(count, 1)))
        states, logits = offer_moves(game, states, scores, settings.threshold, noise)
        legal = game.legal(states)
        if settings.follow_forced:
            forced = forced_moves(game, states)[:, None]
            legal = np.where(forced == NO_MOVE, legal, forced == np.arange(game.actions))
        # A game's slots are nearly always full; a hand of cards is a few of many moves.
        tries_a_world = game.actions if has_slots else legal.sum(axis=1)
        worlds = -(-np.broadcast_to(simulations, count) // tries_a_world)
        q, evaluations = self._try_moves(states, legal, worlds)
        q = np.where(worlds[:, None] > 0, q, values[:, :1])

        factor = (VISIT_OFFSET + worlds[:, None]) * settings.value_scale
        if points := typical_points(game):
            spreads = q.max(1, where=legal, initial=-np.inf) - q.min(1, where=legal, initial=np.inf)
            least = LEAST_RANGE * (points + np.abs(values[:, 0]))
            factor = factor / np.maximum(spreads, least)[:, None]
        ranks = np.where(legal, logits / settings.temperature + factor * q, -np.inf)
        weights = np.exp(ranks - ranks.max(axis=1, keepdims=True)).astype(np.float32)
        weights /= weights.sum(axis=1, keepdims=True)
        if rng is not None:
            ranks += exploration * rng.gumbel(size=ranks.shape)
        own = game.to_move(states)[:, None] == np.arange(game.players)
        values = (weights * q).sum(axis=1).astype(np.float32)
        order = np.argsort(-weights, axis=1, kind="stable")[:, : settings.children]
        listed = np.where(np.take_along_axis(legal, order, 1), order, NO_MOVE)
        policy = listed, np.take_along_axis(weights, order, 1)
        facts = values, own * values[:, None], np.zeros(count, bool), evaluations
        return SearchResult(states, ranks.argmax(axis=1), *facts, *policy)

    def expected(self, choices: Iterable[tuple[Array, Array]], worlds: int) -> list[Array]:
        """The mean returns [N] of several pairs of states and moves, all in the same worlds."""
        seeded, found = self._rng.bit_generator.state, []
        for states, moves in choices:
            self._rng.bit_generator.state = seeded
            tried = moves[:, None] == np.arange(self.game.actions)
            found.append(self._try_moves(states, tried, np.full(len(moves), worlds))[0][tried])
        return found

    def _try_moves(self, states: Array, legal: Array, worlds: Array) -> tuple[Array, Array]:
        """Each move's mean return [N, A], and the tries that each position took."""
        totals = np.zeros(legal.shape)
        owners = np.repeat(np.arange(len(states)), worlds)
        at_once = max(1, _MOST_TRIES // self.game.actions)
        for start in range(0, len(owners), at_once):
            rows = owners[start : start + at_once]
            sampled = self.game.resample(states[rows], self._rng)
            tries, moves = np.nonzero(legal[rows])
            np.add.at(totals, (rows[tries], moves), self._returns(sampled[tries], moves))
        return totals / worlds.clip(1)[:, None], 1 + worlds * legal.sum(axis=1)

    def _returns(self, states: Array, moves: Array) -> Array:
        game, searchers = self.game, self.game.to_move(states)
        states, rewards, done = step_and_throw(game, states, moves, self._rng)
        for reply in range(self.settings.replies + 1):
            if reply and len(rows := np.flatnonzero(~done)):
                scores = self.evaluate(states[rows])[0]
                offered, logits = offer_moves(game, states[rows], scores, 0.0)
                best = np.where(game.legal(offered), logits, -np.inf).argmax(axis=1)
                states[rows], later, done[rows] = step_and_throw(game, offered, best, self._rng)
                rewards[rows] += later
            if self.settings.follow_forced and len(rows := np.flatnonzero(~done)):
                forced = play_forced(game, states[rows])
                states[rows], later, done[rows] = resolve_chance(game, forced, self._rng)
                rewards[rows] += later
        returns = rewards[np.arange(len(states)), searchers]
        if len(rows := np.flatnonzero(~done)):
            returns[rows] += self.evaluate(game.seen_by(states[rows], searchers[rows]))[1][:, 0]
        return returns
