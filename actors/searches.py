"""The one place that chooses a search, for self-play and for play alike."""

from dataclasses import dataclass

import numpy as np

from zerodojo.actors.best_first import BestFirstSearch
from zerodojo.actors.search.result import Evaluate, Search, SearchResult
from zerodojo.actors.search.sampled import SampledSearch
from zerodojo.actors.search.search import SearchOptions, TreeSearch
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import ImperfectInformation

GREEDY = "greedy"
"""The kind of search that DQN plays by."""


def choose_search(
    game: Game,
    evaluate: Evaluate,
    settings: SearchSettings,
    rng: np.random.Generator | None = None,
    options: SearchOptions | None = None,
) -> Search:
    """`rng` deals what a game hides, and the `options` are those of a tree search."""
    if settings.kind == GREEDY:
        return _TopMove(game, evaluate)
    if isinstance(game, ImperfectInformation):
        return SampledSearch(game, evaluate, settings, rng or np.random.default_rng(0))
    if settings.kind == "best_first" and settings.follow_forced:
        assert isinstance(game, ExactCoverPuzzle)
        return BestFirstSearch(game, evaluate)
    return TreeSearch(game, evaluate, settings, options)


@dataclass(frozen=True)
class _TopMove:
    game: Game
    evaluate: Evaluate

    def run(self, states: Array, *unused: object, **options: object) -> SearchResult:
        logits = np.where(self.game.legal(states), self.evaluate(states)[0], -np.inf)
        found = SearchResult.plain(states, logits.argmax(axis=1))
        found.returns[:] = 0
        return found
