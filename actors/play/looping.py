"""Plays a puzzle by a looped network alone, and lets it think for longer where it is unsure."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from zerodojo.actors.play.players import Player
from zerodojo.actors.search.interface import SearchResult
from zerodojo.base.jit import kernel
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.looped.backend import LoopedBackend
from zerodojo.learner.nets.wiring import HUNCH

_FIRST_LOOPS, _SURE_ODDS = 8, 7.0
"""Training keeps the odds after so few loops honest. Later ones grow overconfident."""
_HUNCHES, _LOOPS_A_HUNCH, _PICKINESS = 3, 8, 3
_CALM_LOOPS = 24
"""Most puzzles come out within these, and a hunch would only mislead them."""


class _Thought(NamedTuple):
    """What is carried from one move to the next."""

    odds: Array
    """[options]: each is sure once the favourites have made a whole solution."""
    loops: int
    """The most for the next move."""


class LoopingPlayer(Player):
    """It always plays its top legal move, and loops for long only where it is sure of none.

    It then goes on until its favourite options fit together. Each move that it has to make before
    that halves the loops for the next. A hunch is noise that lasts, in favour of an option that the
    network finds likely. Hunches come and go by the clock.
    """

    def __init__(
        self, game: ExactCoverPuzzle, network: LoopedBackend, loops: int, seed: int
    ) -> None:
        self._game, self._network, self._loops, self._seed = game, network, loops, seed
        self._thoughts: dict[bytes, list[_Thought]] = {}
        """By state. Puzzles that have come to the same one each keep their own."""

    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return self.decisions(game, states).moves

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        thoughts = []
        choices = SearchResult.plain(states, np.zeros(len(states), np.int64))
        for row, (state, live) in enumerate(zip(states, game.legal(states), strict=True)):
            kept = self._thoughts.get(state.tobytes())
            odds, loops = kept.pop(0) if kept else (np.zeros(game.actions), self._loops)
            if not odds[live].max() > _SURE_ODDS:
                odds[live], loops, choices.evaluations[row] = self._think(state, loops)
            move = np.where(live, odds, -np.inf).argmax()
            choices.moves[row] = choices.policy_moves[row, 0] = move
            choices.values[row] = np.tanh(odds[move] / 2)
            thoughts.append(_Thought(odds, loops))
        self._thoughts = {}
        for after, thought in zip(game.step(states, choices.moves)[0], thoughts, strict=True):
            self._thoughts.setdefault(after.tobytes(), []).append(thought)
        return choices

    def _think(self, state: Array, most: int) -> tuple[Array, int, int]:
        """The live options' odds, the most loops for the next move, and the loops taken."""
        thinking = self._network.begin(self._game.observe(state[None]))
        graph, options = thinking.graph, len(thinking.features)
        # Seeded by the position, so that a puzzle's result does not depend on the others.
        rng = np.random.default_rng([self._seed, *state.view(np.uint32).tolist()])
        hunches, loops, beliefs = deque[int](maxlen=_HUNCHES), 0, np.zeros(options)
        while count := min(_LOOPS_A_HUNCH if loops else _FIRST_LOOPS, most - loops):
            noise = rng.standard_normal((count, options), np.float32)
            noise[:, hunches] += HUNCH
            odds, loops = self._network.think(thinking, noise)[-1], loops + count
            if _fit_together(graph.members, graph.starts, odds):
                return odds + np.where(odds > 0, 2 * _SURE_ODDS, 0), most, loops
            if loops <= _FIRST_LOOPS and odds.max() > _SURE_ODDS:
                return odds, most, loops
            beliefs += count * (belief := 0.5 + 0.5 * np.tanh(odds / 2, dtype=float))
            if loops >= _CALM_LOOPS:
                hunches.append(_likely_but_unsure(belief, rng))
        mean = (beliefs / loops).clip(1e-6, 0.99)
        return np.log(mean / (1 - mean)), max(min(_FIRST_LOOPS, most), most // 2), loops


def _likely_but_unsure(beliefs: Array, rng: Generator) -> int:
    weights = np.cumsum(beliefs**_PICKINESS * (1 - beliefs))
    return int(weights.searchsorted(rng.random() * weights[-1]))


@kernel
def _fit_together(members: Array, starts: Array, odds: Array) -> bool:
    """Whether every constraint has just one option with odds in its favour."""
    for constraint in range(len(starts) - 1):
        favoured = -1
        for option in members[starts[constraint] : starts[constraint + 1]]:
            # An option with fewer constraints than others is listed twice in some.
            if odds[option] > 0 and option != favoured:
                if favoured >= 0:
                    return False
                favoured = option
        if favoured < 0:
            return False
    return True
