"""Search for games that hide things: every move is tried in the same determinizations.

A determinization, or world, is one guess at all that is hidden. A tree over one world would plan
as if it knew the hidden part. So each reply is the network's own from what that player sees, and
each try ends in the value of what the searcher then sees.

A network of afterstates values each move by itself, and only a long search tries them as well.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.gumbel import VISIT_OFFSET
from zerodojo.actors.search.interface import Evaluate, SearchResult, SearchSettings
from zerodojo.actors.search.tree import LEAST_RANGE
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.play.chance import resolve_chance, step_and_throw
from zerodojo.games.play.moves import forced_moves, offer_moves, play_forced
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import CandidateMoves, ImperfectInformation
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.learner.nets.backend import Backend

_MOST_TRIES, _FIRST_WORLDS = 8_192, 4
_PRIOR_WORLDS = 100
"""An afterstate's value counts as this many tries. Fewer would add little but their noise."""
_USUAL_RANGE, _HOPELESS = 0.15, 0.25
"""As shares of the typical points: how far afterstates differ, and when one is not worth a try."""
_PRIOR_SHARE = 0.5
"""Of the logits, beside afterstates. At 1 they would grow ever sharper, and end all exploring."""
_TIES = 1e-9


@dataclass(eq=False)
class DeterminizedSearch:
    """A simulation is one move in one world. `rng` draws the worlds."""

    game: ImperfectInformation
    evaluate: Evaluate
    settings: SearchSettings
    rng: np.random.Generator
    seconds: float | None = None
    """For each position. Its tries end with these or with its simulations."""

    @property
    def backend(self) -> Backend | None:
        return self.evaluate.backend if isinstance(self.evaluate, EvaluationCache) else None

    @property
    def _afterstates(self) -> Afterstates | None:
        """The game, if the network reads its afterstates."""
        game, backend = self.game, self.backend
        is_read = isinstance(game, Afterstates) and backend and backend.observe is game.features
        return game if is_read else None  # type: ignore[return-value]

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
    ) -> SearchResult:
        """Of the returns, only that of the player to move means anything."""
        game, settings, count = self.game, self.settings, len(states)
        simulations, points = np.broadcast_to(simulations, count), typical_points(game)
        scores, values = self.evaluate(states)
        exploration = np.full(count, exploration, float)[:, None]
        noise, has_slots = np.zeros_like(scores), isinstance(game, CandidateMoves)
        if rng is not None and has_slots:
            # Plays near the best one differ by a tile or two; noise lets in quite other ones.
            spread = exploration * settings.score_noise
            noise = spread * (rng.normal(size=scores.shape) + rng.normal(size=(count, 1)))
        states, logits = self._offer(states, scores, noise, simulations)
        legal = game.legal(states)
        if settings.follow_forced:
            forced = forced_moves(game, states)[:, None]
            legal = np.where(forced == NO_MOVE, legal, forced == np.arange(game.actions))
        # A game's slots are nearly always full; a hand of cards is a few of many moves.
        tries_a_world = game.actions if has_slots else legal.sum(axis=1)
        worlds, logits = -(-simulations // tries_a_world), logits / settings.temperature
        if self._afterstates:
            q, evaluations = self._value_moves(self._afterstates, states, legal, worlds)
            factor = VISIT_OFFSET * settings.value_scale / (_USUAL_RANGE * (points or 1))
            logits = _PRIOR_SHARE * logits
        else:
            q, worlds = self._try_moves(states, legal, worlds, np.full(count, settings.replies))
            evaluations = worlds * legal.sum(axis=1)
            factor = (VISIT_OFFSET + worlds[:, None]) * settings.value_scale
            if points:
                lowest = q.min(1, where=legal, initial=np.inf)
                spreads = q.max(1, where=legal, initial=-np.inf) - lowest
                least = LEAST_RANGE * (points + np.abs(values[:, 0]))
                factor = factor / np.maximum(spreads, least)[:, None]
        q = np.where(worlds[:, None] > 0, q, values[:, :1])

        ranks = np.where(legal, logits + factor * q, -np.inf)
        weights = np.exp(ranks - ranks.max(axis=1, keepdims=True)).astype(np.float32)
        weights /= weights.sum(axis=1, keepdims=True)
        order = np.argsort(-ranks, axis=1, kind="stable")[:, : settings.children]
        if rng is not None:
            ranks += exploration * rng.gumbel(size=ranks.shape)
        own = game.to_move(states)[:, None] == np.arange(game.players)
        values = (weights * q).sum(axis=1).astype(np.float32)
        listed = np.where(np.take_along_axis(legal, order, 1), order, NO_MOVE)
        policy = listed, np.take_along_axis(weights, order, 1)
        facts = values, own * values[:, None], np.zeros(count, bool), 1 + evaluations
        visits = legal * worlds[:, None]
        tried = np.where(visits > 0, q, np.nan)
        return SearchResult(states, ranks.argmax(axis=1), *facts, *policy, visits=visits, q=tried)

    def expected(
        self, decided: SearchResult, choices: Iterable[tuple[Array, Array]], worlds: int
    ) -> list[Array]:
        """The mean returns [N] of several pairs of states and moves, all in the same worlds.

        Afterstates have the values by which it `decided`, unless they end the game.
        """
        seeded, found, game = self.rng.bit_generator.state, [], self._afterstates
        for states, moves in choices:
            self.rng.bit_generator.state, rows = seeded, np.arange(len(moves))
            is_tried = game.step(states, moves)[2] if game else np.ones(len(moves), bool)
            chosen = moves[:, None] == np.arange(self.game.actions)
            replies = np.full(len(moves), self.settings.replies)
            q = self._tries(states, chosen, worlds * is_tried, replies)[chosen]
            if game and decided.q is not None:
                play = game.offered(states)[rows, moves, None]
                is_same = (game.offered(decided.states) == play).all(axis=2) & ~np.isnan(decided.q)
                plain = self.evaluate(game.afterstates(states, moves))[1][:, 0]
                known = np.where(
                    is_same.any(axis=1), decided.q[rows, is_same.argmax(axis=1)], plain
                )
                q = np.where(is_tried, q, known)
            found.append(q)
        return found

    def _offer(
        self, states: Array, scores: Array, noise: Array, simulations: Array
    ) -> tuple[Array, Array]:
        """With afterstates, listing the plays is most of the work, so a cheap search lists few."""
        game, threshold = self.game, self.settings.threshold
        is_cheap = (simulations < game.actions) & bool(self._afterstates)
        states, logits = states.copy(), np.zeros((len(states), game.actions), np.float32)
        for rows, gap in ((is_cheap, min(_TIES, threshold)), (~is_cheap, threshold)):
            if rows.any():
                given = states[rows], scores[rows], gap, noise[rows]
                states[rows], logits[rows] = offer_moves(game, *given)
        return states, logits

    def _value_moves(
        self, game: Afterstates, states: Array, legal: Array, worlds: Array
    ) -> tuple[Array, Array]:
        """Each move's value [N, A], and the values and tries that each position took."""
        q, (rows, moves) = np.zeros(legal.shape), np.nonzero(legal)
        q[rows, moves] = self.evaluate(game.afterstates(states[rows], moves))[1][:, 0]
        best = q.max(axis=1, where=legal, initial=-np.inf, keepdims=True)
        tried = legal & (q >= best - _HOPELESS * (typical_points(game) or 1))
        worlds = worlds * ((worlds >= _PRIOR_WORLDS) & (tried.sum(axis=1) > 1))
        found, worlds = self._try_moves(states, tried, worlds, game.replies(states))
        # What the tries say of the whole position holds for the moves that were left out too.
        gaps = np.where(tried, found - q, (found - q).mean(axis=1, where=tried, keepdims=True))
        q += gaps * (worlds / (worlds + _PRIOR_WORLDS))[:, None]
        return q, legal.sum(axis=1) + worlds * tried.sum(axis=1)

    def _try_moves(
        self, states: Array, legal: Array, worlds: Array, replies: Array
    ) -> tuple[Array, Array]:
        """Each move's mean return [N, A], and the worlds [N] that there was time for."""
        if self.seconds is None:
            return self._tries(states, legal, worlds, replies), worlds
        totals, done = np.zeros(legal.shape), np.zeros_like(worlds)
        for row in np.flatnonzero(worlds):
            one, started, more = [row], time.monotonic(), min(_FIRST_WORLDS, worlds[row])
            # A last few worlds would cost a whole call each, and change nothing.
            while more > done[row] // 16:
                means = self._tries(states[one], legal[one], np.array([more]), replies[one])
                totals[row], done[row] = totals[row] + more * means[0], done[row] + more
                spent = max(time.monotonic() - started, 1e-9)
                fitting = int(0.8 * done[row] * (self.seconds - spent) / spent)
                more = min(fitting, 8 * done[row], worlds[row] - done[row])
                more *= legal[row].sum() > 1
        return totals / done.clip(1)[:, None], done

    def _tries(self, states: Array, legal: Array, worlds: Array, replies: Array) -> Array:
        totals = np.zeros(legal.shape)
        owners = np.repeat(np.arange(len(states)), worlds)
        at_once = max(1, _MOST_TRIES // self.game.actions)
        for start in range(0, len(owners), at_once):
            rows = owners[start : start + at_once]
            sampled = self._sample(states, rows)
            tries, moves = np.nonzero(legal[rows])
            returns = self._returns(sampled[tries], moves, replies[rows[tries]])
            np.add.at(totals, (rows[tries], moves), returns)
        return totals / worlds.clip(1)[:, None]

    def _sample(self, states: Array, rows: Array) -> Array:
        """A world for each of the sorted `rows`, which fits what the network expects, if it can."""
        if (game := self._afterstates) and self.backend:
            logits = self.backend.auxiliary(game.features(states[rows[0] : rows[-1] + 1]))
            if logits is not None:
                return game.resample_by(states[rows], logits[rows - rows[0]], self.rng)
        return self.game.resample(states[rows], self.rng)

    def _returns(self, states: Array, moves: Array, replies: Array) -> Array:
        game, searchers = self.game, self.game.to_move(states)
        states, rewards, done = step_and_throw(game, states, moves, self.rng)
        for reply in range(replies.max() + 1):
            if reply and len(rows := np.flatnonzero(~done & (reply <= replies))):
                scores = self.evaluate(states[rows])[0]
                offered, logits = offer_moves(game, states[rows], scores, 0.0)
                best = np.where(game.legal(offered), logits, -np.inf).argmax(axis=1)
                states[rows], later, done[rows] = step_and_throw(game, offered, best, self.rng)
                rewards[rows] += later
            if self.settings.follow_forced and len(rows := np.flatnonzero(~done)):
                forced = play_forced(game, states[rows])
                states[rows], later, done[rows] = resolve_chance(game, forced, self.rng)
                rewards[rows] += later
        returns = rewards[np.arange(len(states)), searchers]
        if len(rows := np.flatnonzero(~done)):
            returns[rows] += self.evaluate(game.seen_by(states[rows], searchers[rows]))[1][:, 0]
        return returns
