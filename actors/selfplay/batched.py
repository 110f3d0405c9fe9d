"""Self-play in NumPy, for a game over batches and for any search."""

import numpy as np

from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import GREEDY, Search, SearchResult, SearchSettings
from zerodojo.actors.search.search import TreeSearch
from zerodojo.actors.selfplay.steps import CUT_OFF_CHANCE, EARLIER, Played, new_steps, take_steps
from zerodojo.actors.selfplay.styles import Styles
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.device import Device
from zerodojo.base.timing import WorkCounters
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.play.chance import step_and_throw
from zerodojo.games.play.moves import (
    forced_moves,
    moves_needing_no_search,
    offer_at_random,
    random_moves,
)
from zerodojo.store.episodes import CHEAP, FORCED, FULL, RANDOM
from zerodojo.store.store import ControlState

_RESTART_SHARE = 1 / 16
"""Games are replaced once this share has ended: sooner costs calls, and later empties the waves."""
_FINISHED_SHARE = 1 / 5
"""Likewise, moves are played once this share of the searches has ended."""


class BatchedGames:
    """`Games`. Some moves get a full search, and most a cheap one."""

    def __init__(
        self,
        game: Game,
        search: Search,
        settings: SearchSettings,
        actors: ActorSettings,
        room: int,
        counters: WorkCounters,
        rng: np.random.Generator,
    ) -> None:
        self._game, self._search, self._settings, self._room = game, search, settings, room
        self._cut_off_after, self._rng, count = actors.cut_off_after, rng, actors.games
        self._states = game.reset(1, 1, rng).repeat(count, axis=0)
        self._steps = new_steps(np.zeros, game, self._states, count * room, settings.children)
        self._lengths, self._ages = np.zeros((2, count), np.int64)
        self._playing, self._thinking, self._ended = np.zeros((3, count), bool)
        self._force_full, self._full = np.zeros((2, count), bool)
        self._counters, self.at_random = counters, False
        if isinstance(search, TreeSearch):
            search.trees.reserve(count, settings.simulations + 1, self._states)
        self._styles = None
        if actors.has_styles and isinstance(search, DeterminizedSearch):
            self._styles = Styles(search, actors, rng)

    def start(self, tracks: Array, states: Array, ages: Array, force_full: Array | bool) -> None:
        self._states[tracks], self._ages[tracks] = states, ages
        self._playing[tracks], self._force_full[tracks] = True, force_full
        if self._styles:
            self._styles.start(tracks[ages == 0], states[ages == 0])

    def positions(self, tracks: Array) -> Array:
        return self._states[tracks]

    def play(self, control: ControlState) -> tuple[int, Played | None]:
        moves, games = 0, len(self._states)
        while True:
            self._play_forced_moves()
            self._play_earlier_selves()
            if self._playing.any():
                moves += self._play_chosen_moves(control)
            tracks = np.flatnonzero(~self._playing)
            if moves >= games or len(tracks) >= _RESTART_SHARE * games or not self._thinking.any():
                break
        if not len(tracks):
            return moves, None
        lengths, self._lengths[tracks] = self._lengths[tracks], 0
        steps = take_steps(Device(), self._steps, tracks, lengths, self._room)
        return moves, Played(tracks, lengths, self._ended[tracks], self._states[tracks], steps)

    def _play_forced_moves(self) -> None:
        tracks = np.flatnonzero(self._playing & ~self._thinking)
        while len(tracks):
            states = self._states[tracks]
            moves = moves_needing_no_search(self._game, states, self._settings.follow_forced)
            tracks, moves = tracks[moves != NO_MOVE], moves[moves != NO_MOVE]
            if len(tracks):
                self._play(tracks, moves, FORCED)
                tracks = tracks[self._playing[tracks]]

    def _play_earlier_selves(self) -> None:
        """Their moves make no positions to train on, and so are not counted."""
        tracks = np.flatnonzero(self._playing)
        while (styles := self._styles) and not self.at_random:
            if not len(tracks := tracks[styles.earlier_is_to_move(tracks, self._states[tracks])]):
                break
            found = styles.earlier_search(self._states[tracks])
            self._states[tracks] = found.states
            self._play(tracks, styles.moves(tracks, found), EARLIER)
            tracks = tracks[self._playing[tracks]]

    def _play_chosen_moves(self, control: ControlState) -> int:
        """Gives their number."""
        tracks, rng = np.flatnonzero(self._playing & ~self._thinking), self._rng
        if self.at_random:
            self._play(tracks, self._random_moves(tracks), RANDOM)
        else:
            tracks, found = self._decide(tracks, control.exploration)
            rows, steps = tracks * self._room + self._lengths[tracks], self._steps
            listed = found.policy_moves.shape[1]
            steps.returns[rows], steps.policy_moves[rows, listed:] = found.returns, NO_MOVE
            steps.policy_moves[rows, :listed] = found.policy_moves
            steps.policy_weights[rows, :listed] = found.policy_weights
            self._states[tracks] = found.states
            moves, kinds = found.moves, np.where(self._full[tracks] | found.proven, FULL, CHEAP)
            if self._styles:
                moves = self._styles.moves(tracks, found)
            if self._settings.kind == GREEDY:
                strays = rng.random(len(tracks)) < control.epsilon
                moves[strays] = random_moves(self._game.legal(found.states[strays]), rng)
                kinds = np.where(strays, RANDOM, FULL)
            self._play(tracks, moves, kinds)
        if self._cut_off_after:
            late = tracks[self._ages[tracks] >= self._cut_off_after]
            self._playing[late] &= rng.random(len(late)) >= CUT_OFF_CHANCE
        return len(tracks)

    def _decide(self, tracks: Array, exploration: float) -> tuple[Array, SearchResult]:
        """Trees wait for no others, so those that end may not be those that have just begun."""
        settings, search = self._settings, self._search
        full = self._force_full[tracks] | (self._rng.random(len(tracks)) < settings.full_share)
        self._full[tracks], cheap = full, min(settings.cheap_simulations, settings.simulations)
        noise = exploration * np.where(full, 1.0, settings.cheap_noise)
        asked = self._states[tracks], np.where(full, settings.simulations, cheap), self._rng, noise
        if not isinstance(search, TreeSearch):
            return tracks, search.run(*asked)
        search.start(tracks, *asked)
        self._thinking[tracks], waves = True, 1
        enough = min(_FINISHED_SHARE * len(self._states), self._thinking.sum())
        while len(ended := np.flatnonzero(self._thinking & ~search.are_open())) < enough:
            search.wave()
            waves += 1
        self._thinking[ended], found = False, search.results(ended)
        self._counters.add(leaves=found.evaluations.sum(), leaf_room=waves * len(self._states))
        return ended, found

    def _random_moves(self, tracks: Array) -> Array:
        game = self._game
        self._states[tracks] = states = offer_at_random(game, self._states[tracks], self._rng)
        moves = random_moves(game.legal(states), self._rng)
        forced = forced_moves(game, states) if self._settings.follow_forced else moves
        return np.where(forced == NO_MOVE, moves, forced)

    def _play(self, tracks: Array, moves: Array, kinds: int | Array) -> None:
        rows, steps = tracks * self._room + self._lengths[tracks], self._steps
        steps.states[rows] = states = self._states.take(tracks, axis=0)
        self._states[tracks], rewards, done = step_and_throw(self._game, states, moves, self._rng)
        steps.moves[rows], steps.kinds[rows], steps.rewards[rows] = moves, kinds, rewards
        self._lengths[tracks] += 1
        self._ages[tracks] += 1
        has_room = (self._lengths < self._room) & (self._ages < self._game.max_steps)
        self._ended[tracks], self._playing[tracks] = done, has_room[tracks] & ~done
