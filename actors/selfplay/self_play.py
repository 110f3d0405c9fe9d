"""Gives games their starts, and turns those that have stopped into episodes and results."""

import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.search import choose_search
from zerodojo.actors.selfplay.batched import BatchedGames
from zerodojo.actors.selfplay.breeder import Breeder
from zerodojo.actors.selfplay.compiled import CompiledGames, is_compiled
from zerodojo.actors.selfplay.reanalysis import Reanalysis
from zerodojo.actors.selfplay.steps import Played, episodes_of
from zerodojo.actors.settings import WorkerJob
from zerodojo.base.timing import WorkCounters
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import Shaping
from zerodojo.games.game import Array, Game
from zerodojo.games.play.chance import as_transition, paid_first_turns
from zerodojo.games.play.moves import paid_opening, typical_states
from zerodojo.games.play.points import are_solved, most_points, typical_points
from zerodojo.games.powers import AuxiliaryTargets, FewerPlayers
from zerodojo.games.powers.notation import notation_of
from zerodojo.store.episodes import RANDOM, Episodes
from zerodojo.store.store import ControlState

_LONGEST_EPISODE = 512
"""A longer game is sent in parts, so that the learner need not wait for its end."""
_GAMES_AN_ACTOR = 256
"""Where `actors.games` is 0 and no GPU holds them. An inference server wants eight times that."""


@dataclass
class Round:
    """What one round finished."""

    episodes: Episodes | None = None
    results: list[tuple[int, bool]] = field(default_factory=list)
    """For a puzzle: the level of each first attempt with no random move, and if it was solved."""
    sample: str = ""

    @classmethod
    def joined(cls, rounds: list["Round"]) -> "Round":
        batches = [one.episodes for one in rounds if one.episodes]
        results = [result for one in rounds for result in one.results]
        sample = next((one.sample for one in rounds if one.sample), "")
        return cls(Episodes.joined(batches) if batches else None, results, sample)


class Games(Protocol):
    """A track for each game that is played at once, with room for some number of steps.

    A game stops at its end, at `max_steps`, when it is cut off, or when its room is used up.
    """

    at_random: bool
    """Whether the moves are random, which is many times quicker than a search."""

    def start(self, tracks: Array, states: Array, ages: Array, force_full: Array | bool) -> None:
        """`ages` are their steps so far. With `force_full`, no search is a cheap one."""

    def play(self, control: ControlState) -> tuple[int, Played | None]:
        """Gives the number of moves that were chosen, and the games that have stopped."""

    def positions(self, tracks: Array) -> Array:
        """Recent states of these games."""


class SelfPlay:
    """One lane's share of an actor's games. Their moves are random until `games.at_random` ends."""

    def __init__(self, game: Game, job: WorkerJob, rng: np.random.Generator) -> None:
        self._game, self._job, self._settings, self._rng = game, job, job.actors, rng
        self._counters, self._network = WorkCounters(time.thread_time), (None, False)
        self._cache = EvaluationCache(game, None, job.search.cache_mb * (not job.resident))
        self._shaping = self.breeder = None
        if isinstance(game, ExactCoverPuzzle):
            self._shaping = (
                Shaping(game, job.reward, job.reward_source) if job.reward.active else None
            )
            self.breeder = Breeder(game, rng, self._counters) if game.breeding_parts() else None
        # Auxiliary targets and shaped returns need the whole game.
        is_whole = job.whole_episodes or self._shaping or isinstance(game, AuxiliaryTargets)
        self._room = game.max_steps if is_whole else min(game.max_steps, _LONGEST_EPISODE)
        self.games, self.count = self._choose_games()
        self.games.at_random, count = True, self.count
        self._starts = game.reset(1, 1, rng).repeat(count, axis=0)
        self._paid = np.zeros((count, game.players), np.float32)
        """On the way to each start, by the first throws and the random opening."""
        self._ages, self._attempts = np.zeros((2, count), np.int64)
        self._outcomes, self._explored = np.zeros(count), np.zeros(count, bool)
        self._levels, self._is_idle = np.ones(count, np.int32), np.ones(count, bool)
        self.notices: list[str] = []
        """What the user has yet to be told."""
        # Not from `rng`: a restarted actor has the same seed, and must not repeat an id.
        self._next_id = secrets.randbits(62)

    def _choose_games(self) -> tuple[Games, int]:
        game, job, search, rng = self._game, self._job, self._job.search, self._rng
        count = job.actors.games or _GAMES_AN_ACTOR * (1 + 7 * bool(job.served_net))
        actors, seed = replace(job.actors, games=count // job.actors.lanes), rng.integers(2**63)
        given = search, actors, self._room, self._counters
        if not (is_compiled(game) and search.kind in ("gumbel", "puct")):
            chosen = choose_search(game, self._cache, search, rng)
            return BatchedGames(game, chosen, *given, rng), actors.games
        if not job.resident:
            return CompiledGames(game, self._cache, *given, int(seed)), actors.games
        from zerodojo.actors.selfplay import resident  # noqa: PLC0415 - torch is slow to load

        device = resident.checked_device(job.resident, game, search, self._room)
        actors.games = job.actors.games or resident.games_for(game, search, self._room, device)
        return resident.ResidentGames(game, *given, int(seed), device), actors.games

    def reanalysis(self) -> Reanalysis:
        """It shares this lane's network and cache."""
        return Reanalysis(self._game, self._job, self._cache, self.count, self._rng.spawn(1)[0])

    def use(self, backend: Any) -> None:
        self._cache.use(backend)
        if self._job.resident and self._network != (network := (backend, backend.is_half)):
            self._network = network
            self.games.use(backend.on_planes)  # type: ignore[attr-defined]

    def take_totals(self) -> dict[str, float]:
        cache, totals = self._cache, self._counters.take()
        uncached = totals.get("leaves", 0.0) * bool(self._job.resident)
        totals["requests"], cache.requests = cache.requests + uncached, 0
        totals["predictions"], cache.predictions = cache.predictions + uncached, 0
        return totals

    def typical_states(self, count: int) -> Array:
        """Unfinished states like those that the search meets."""
        if len(tracks := np.flatnonzero(~self._is_idle)[:count]) >= max(1, count // 8):
            return self.games.positions(tracks)
        return typical_states(self._game, count, self._rng)

    def play_round(self, control: ControlState, version: int, until: float = 0.0) -> Round:
        """About one move in every game, and more `until` this time by `time.monotonic`."""
        moves, parts = 0, list[Round]()
        while moves < self.count or time.monotonic() < until:
            if len(idle := np.flatnonzero(self._is_idle)):
                self._start(idle, control)
            with self._counters.cpu("search_cpu"):
                chosen, played = self.games.play(control)
            self._counters.add(searches=chosen)
            moves += chosen
            if played:
                # A game may have only forced moves.
                moves += 0 if chosen else len(played.tracks)
                parts.append(self._finish(played, version, not parts))
        return Round.joined(parts)

    def _start(self, tracks: Array, control: ControlState) -> None:
        """A puzzle that is to be tried again keeps its start."""
        settings, rng, new = self._settings, self._rng, tracks[self._attempts[tracks] == 0]
        shares, self._paid[new] = control.level_shares, 0
        self._levels[new] = 1 + rng.choice(len(shares), len(new), p=shares)
        with self._counters.cpu("generator_cpu"):
            for level in np.unique(asked := self._levels[new]).tolist():
                own = new[asked == level]
                if self.breeder and level > self._game.levels:
                    self._starts[own], self._levels[own] = self.breeder.draw(own, level)
                else:
                    self._starts[own], self._paid[own] = self._first_turns(level, len(own))
        if settings.opening_moves:
            lengths = rng.integers(1, settings.opening_moves + 1, len(new))
            lengths *= rng.random(len(new)) < settings.opening_share
            self._starts[new], self._paid[new] = self._open(new, lengths)
        self._outcomes[tracks] = self._paid[tracks, 0]
        self._explored[tracks] = self._ages[tracks] = 0
        self._hand_out(tracks, self._starts[tracks])

    def _hand_out(self, tracks: Array, states: Array) -> None:
        is_bred, self._is_idle[tracks] = (
            self.breeder.is_bred(tracks) if self.breeder else False,
            False,
        )
        self.games.start(tracks, states, self._ages[tracks], is_bred & (self._attempts[tracks] > 0))

    def _first_turns(self, level: int, count: int) -> tuple[Array, Array]:
        game, counts = self._game, self._settings.player_counts
        if counts and isinstance(game, FewerPlayers):
            seated = self._rng.choice(counts, count)
            return as_transition(game, game.reset_for(seated, level, self._rng))[:2]
        return paid_first_turns(game, level, count, self._rng)

    def _open(self, tracks: Array, lengths: Array) -> tuple[Array, Array]:
        """Of each game's tries, the one that the network finds most even.

        A game that is decided from its start says little about which moves are better.
        """
        game, tries = self._game, self._settings.opening_tries
        each = tracks.repeat(tries)
        opened, paid = paid_opening(game, self._starts[each], lengths.repeat(tries), self._rng)
        paid += self._paid[each]
        chosen = tries * np.arange(len(tracks))
        if tries > 1 and len(tracks):
            # The network gives the player to move first.
            order = (game.to_move(opened)[:, None] + np.arange(game.players)) % game.players
            totals = self._cache(opened)[1] + np.take_along_axis(paid, order, axis=1)
            chosen += np.ptp(totals, axis=1).reshape(-1, tries).argmin(axis=1)
        return opened[chosen], paid[chosen]

    def _finish(self, played: Played, version: int, with_sample: bool) -> Round:
        tracks, lengths, ended, finals, steps = played
        firsts, shaping = lengths.cumsum() - lengths, self._shaping
        self._ages[tracks] += lengths
        self._outcomes[tracks] += np.add.reduceat(steps.rewards[:, 0], firsts, dtype=float)
        self._explored[tracks] |= np.logical_or.reduceat(steps.kinds == RANDOM, firsts)
        if shaping:
            after = np.roll(steps.states, -1, axis=0)
            after[firsts + lengths - 1] = finals
            shaped = shaping(steps.states, steps.moves.astype(int), after, steps.rewards[:, 0])
            steps.rewards[:, 0] = shaped / shaping.settings.scale
        forced_share = 1.0 if self._job.whole_episodes else self._settings.forced_share
        episodes = episodes_of(
            self._game,
            played,
            self._rng.random(len(steps.moves)) < forced_share,
            shaping.settings.discount if shaping else 1.0,
            ids=self._next_id + np.arange(len(tracks)),
            levels=self._levels[tracks],
            versions=np.full(len(tracks), version),
        )
        self._next_id += len(tracks)
        goes_on = ~ended & (lengths == self._room) & (self._ages[tracks] < self._game.max_steps)
        results = self._count_results(tracks[~goes_on], finals[~goes_on], ended[~goes_on])
        if goes_on.any():
            self._hand_out(tracks[goes_on], finals[goes_on])
        self._is_idle[tracks] = ~goes_on
        return Round(episodes, results, self._sample(played) if with_sample else "")

    def _count_results(self, tracks: Array, finals: Array, ended: Array) -> list[tuple[int, bool]]:
        """Count these games, which are over. Gives a puzzle's `Round.results`."""
        game, outcomes = self._game, self._outcomes[tracks]
        self._counters.add(moves=self._ages[tracks].sum(), games=len(tracks))
        if typical_points(game):
            self._counters.add(points=outcomes.sum(), games_for_points=len(tracks))
        if not self._shaping and (np.abs(outcomes) > most_points(game)).any():
            self.notices[:] = [
                f"{game.name} pays more than the {most_points(game):,.0f} that the network can"
                " predict. Set typical_points in its class to about a good score, and start anew."
            ]
        if game.players > 1 or not len(tracks):
            return []
        solved = are_solved(game, finals, outcomes) & ended
        first = (self._attempts[tracks] == 0) & ~self._explored[tracks]
        # Only a solved episode labels its options, so giving up teaches only easy puzzles.
        again = ~solved & (self._attempts[tracks] < self._settings.retries)
        if self.breeder:
            self.breeder.judge(tracks[~again], solved[~again], self._attempts[tracks][~again])
        self._attempts[tracks] = (self._attempts[tracks] + 1) * again
        return list(zip(self._levels[tracks][first].tolist(), solved[first].tolist(), strict=True))

    def _sample(self, played: Played) -> str:
        """The first of these games, as text."""
        notation, start, final = notation_of(self._game), played.steps.states[0], played.finals[0]
        names = " ".join(map(notation.move_name, played.steps.moves[: played.lengths[0]].tolist()))
        return f"{notation.draw(start)}\n\n{names}\n\n{notation.draw(final)}"
