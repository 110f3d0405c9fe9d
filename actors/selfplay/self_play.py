"""Gives games their starts, and turns those that have stopped into episodes and results."""

import secrets
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from zerodojo.actors.search.result import Evaluate
from zerodojo.actors.selfplay.breeder import Breeder
from zerodojo.actors.selfplay.steps import Games, Played, episodes_of
from zerodojo.actors.settings import ActorSettings
from zerodojo.base.timing import Tally
from zerodojo.games.chance import paid_first_turns, standing
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.shaping import Shaping
from zerodojo.games.game import Array, Game
from zerodojo.games.moves import paid_opening, typical_states
from zerodojo.games.notation import notation_of
from zerodojo.games.points import are_solved, most_points, typical_points
from zerodojo.games.powers import AuxiliaryTargets, FewerPlayers
from zerodojo.store.episodes import RANDOM, Episodes
from zerodojo.store.store import Orders

_LONGEST_EPISODE = 512
"""A longer game is sent in parts, so that the learner need not wait for its end."""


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


def room_for(game: Game, is_shaped: bool = False) -> int:
    """The most steps of an episode. Auxiliary targets and shaped returns need the whole game."""
    is_whole = is_shaped or isinstance(game, AuxiliaryTargets)
    return game.max_steps if is_whole else min(game.max_steps, _LONGEST_EPISODE)


class SelfPlay:
    """`evaluate` judges the random openings."""

    def __init__(
        self,
        game: Game,
        games: Games,
        settings: ActorSettings,
        rng: np.random.Generator,
        tally: Tally,
        shaping: Shaping | None = None,
        evaluate: Evaluate | None = None,
    ) -> None:
        can_breed = isinstance(game, ExactCoverPuzzle) and game.breeding_parts()
        self.breeder = Breeder(cast(ExactCoverPuzzle, game), rng, tally) if can_breed else None
        self._game, self.games, self._settings, self._evaluate = game, games, settings, evaluate
        self._rng, self._tally, self._shaping = rng, tally, shaping
        self._room, count = room_for(game, bool(shaping)), settings.games
        self._starts = game.reset(1, 1, rng).repeat(count, axis=0)
        self._paid = np.zeros((count, game.players), np.float32)
        """On the way to each start, by the first throws and the random opening."""
        self._steps, self._attempts = np.zeros((2, count), np.int64)
        self._outcomes, self._explored = np.zeros(count), np.zeros(count, bool)
        self._levels, self._is_idle = np.ones(count, np.int32), np.ones(count, bool)
        self.notices: list[str] = []
        """What the user has yet to be told."""
        # Not from `rng`: a restarted actor has the same seed, and must not repeat an id.
        self._next_id = secrets.randbits(62)

    def typical_states(self, count: int) -> Array:
        """Unfinished states like those that the search meets."""
        tracks = np.flatnonzero(~self._is_idle)[:count]
        enough = len(tracks) >= max(1, count // 8)
        return (
            self.games.positions(tracks) if enough else typical_states(self._game, count, self._rng)
        )

    def play_round(self, orders: Orders, version: int) -> Round:
        """About one move in every game."""
        moves, parts = 0, list[Round]()
        while moves < self._settings.games:
            if len(idle := np.flatnonzero(self._is_idle)):
                self._start(idle, orders)
            with self._tally.cpu("search_cpu"):
                chosen, played = self.games.play(orders)
            self._tally.add(searches=chosen)
            moves += chosen
            if played:
                # A game may have only forced moves.
                moves += 0 if chosen else len(played.tracks)
                parts.append(self._finish(played, version, not parts))
        return Round.joined(parts)

    def _start(self, tracks: Array, orders: Orders) -> None:
        """A puzzle that is to be tried again keeps its start."""
        settings, rng, new = self._settings, self._rng, tracks[self._attempts[tracks] == 0]
        shares, self._paid[new] = orders.level_shares, 0
        self._levels[new] = 1 + rng.choice(len(shares), len(new), p=shares)
        with self._tally.cpu("generator_cpu"):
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
        self._explored[tracks] = self._steps[tracks] = 0
        self._hand_out(tracks, self._starts[tracks])

    def _hand_out(self, tracks: Array, states: Array) -> None:
        insist, self._is_idle[tracks] = (self._attempts[tracks] > 0) & bool(self.breeder), False
        if self.breeder:
            insist[insist] = self.breeder.is_bred(tracks[insist])
        self.games.start(tracks, states, self._steps[tracks], insist)

    def _first_turns(self, level: int, count: int) -> tuple[Array, Array]:
        game, counts = self._game, self._settings.player_counts
        if counts and isinstance(game, FewerPlayers):
            seated = self._rng.choice(counts, count)
            return standing(game, game.reset_for(seated, level, self._rng))[:2]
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
        if tries > 1 and len(tracks) and self._evaluate:
            # The network gives the player to move first.
            order = (game.to_move(opened)[:, None] + np.arange(game.players)) % game.players
            totals = self._evaluate(opened)[1] + np.take_along_axis(paid, order, axis=1)
            chosen += np.ptp(totals, axis=1).reshape(-1, tries).argmin(axis=1)
        return opened[chosen], paid[chosen]

    def _finish(self, played: Played, version: int, tells: bool) -> Round:
        tracks, lengths, ended, finals, steps = played
        firsts, shaping = lengths.cumsum() - lengths, self._shaping
        self._steps[tracks] += lengths
        self._outcomes[tracks] += np.add.reduceat(steps.rewards[:, 0], firsts, dtype=float)
        self._explored[tracks] |= np.logical_or.reduceat(steps.kinds == RANDOM, firsts)
        if shaping:
            after = np.roll(steps.states, -1, axis=0)
            after[firsts + lengths - 1] = finals
            shaped = shaping(steps.states, steps.moves.astype(int), after, steps.rewards[:, 0])
            steps.rewards[:, 0] = shaped / shaping.settings.scale
        episodes = episodes_of(
            self._game,
            played,
            self._rng.random(len(steps.moves)) < self._settings.forced_share,
            shaping.settings.discount if shaping else 1.0,
            ids=self._next_id + np.arange(len(tracks)),
            levels=self._levels[tracks],
            versions=np.full(len(tracks), version),
        )
        self._next_id += len(tracks)
        goes_on = ~ended & (lengths == self._room) & (self._steps[tracks] < self._game.max_steps)
        results = self._judge(tracks[~goes_on], finals[~goes_on], ended[~goes_on])
        if goes_on.any():
            self._hand_out(tracks[goes_on], finals[goes_on])
        self._is_idle[tracks] = ~goes_on
        return Round(episodes, results, self._tell(played) if tells else "")

    def _judge(self, tracks: Array, finals: Array, ended: Array) -> list[tuple[int, bool]]:
        """Count these games, which are over. Gives a puzzle's `Round.results`."""
        game, outcomes = self._game, self._outcomes[tracks]
        self._tally.add(moves=self._steps[tracks].sum(), games=len(tracks))
        if typical_points(game):
            self._tally.add(points=outcomes.sum(), games_for_points=len(tracks))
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

    def _tell(self, played: Played) -> str:
        """The first of these games."""
        notation, start, final = notation_of(self._game), played.steps.states[0], played.finals[0]
        names = " ".join(map(notation.move_name, played.steps.moves[: played.lengths[0]].tolist()))
        return f"{notation.draw(start)}\n\n{names}\n\n{notation.draw(final)}"
