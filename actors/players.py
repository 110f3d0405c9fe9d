"""Players: each picks a move in every position of a batch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from actors.search.cache import EvaluationCache, Predict
from actors.search.search import Search
from actors.search.settings import SearchSettings
from games.game import Array, Game, random_moves

_PLAYOUTS = 1_000
_MOST_TREES, _MOST_NODES = 256, 500_000


@dataclass(frozen=True)
class Choices:
    moves: Array
    values: Array
    """[N]: for the player to move; NaN where the player has no opinion."""
    evaluations: Array
    proven: Array
    """[N]: whether the value is exact."""


class Player(Protocol):
    def choose(self, states: Array) -> Choices:
        """A move for each of the unfinished `states` [N, S]."""


class RandomPlayer:
    def __init__(self, game: Game, rng: np.random.Generator) -> None:
        self._game, self._rng = game, rng

    def choose(self, states: Array) -> Choices:
        moves = random_moves(self._game.legal(states), self._rng)
        return Choices(
            moves, np.full(len(states), np.nan), np.zeros_like(moves), np.zeros(len(states), bool)
        )


class OwnBaseline:
    """One of a game's `baseline_names`."""

    def __init__(self, game: Game, name: str, rng: np.random.Generator) -> None:
        self._game, self._name, self._rng = game, name, rng

    def choose(self, states: Array) -> Choices:
        moves = self._game.baseline_moves(self._name, states, self._rng)[1]
        return Choices(
            moves, np.full(len(states), np.nan), np.zeros_like(moves), np.zeros(len(states), bool)
        )


class SearchPlayer:
    """With `reuse` it follows the same games, and keeps their trees from move to move."""

    def __init__(self, search: Search, simulations: int, reuse: bool = False) -> None:
        self._search, self._simulations, self._reuse = search, simulations, reuse

    def choose(self, states: Array) -> Choices:
        size = min(_MOST_TREES, max(1, _MOST_NODES // (self._simulations + 1)))
        found = [
            self._search.run(states[start : start + size], self._simulations, reuse=self._reuse)
            for start in range(0, len(states), size)
        ]
        moves, values, evaluations, proven = (
            np.concatenate([getattr(part, name) for part in found])
            for name in ("moves", "values", "evaluations", "proven")
        )
        movers = self._search.game.to_move(states)
        return Choices(moves, values[np.arange(len(states)), movers], evaluations, proven)


def network_player(
    game: Game,
    predict: Predict,
    simulations: int,
    follow_forced: bool = True,
    one_game: bool = False,
    solver: bool = True,
) -> Player:
    """With no simulations it plays the network's top legal move, forced moves or not.

    For `one_game` a single tree has to fill the network's batch.
    """
    settings = SearchSettings("puct", follow_forced=follow_forced and simulations > 0)
    is_puzzle = game.players == 1
    if is_puzzle:
        # PUCT stays with a wrong favourite; halving also tries to refute it.
        settings.kind = "gumbel"
        # Narrowing would find the forced moves too, so it goes with them. It mostly leaves two
        # options, whose log-odds are then opposite: a softmax would count the evidence twice.
        if settings.follow_forced:
            settings.narrow, settings.temperature = True, 2.0
    settings.narrow |= game.prunes_to_replies and settings.follow_forced
    width = min(16, 1 + simulations // 32) if one_game else 1
    search = Search(game, EvaluationCache(game, predict, settings.cache_mb), settings, width)
    return SearchPlayer(search, simulations, reuse=(one_game or is_puzzle) and simulations > 0)


def rollouts_player(game: Game, rng: np.random.Generator) -> Player:
    """Plain MCTS: even priors, and one random playout as the value of each leaf."""

    def evaluate(states: Array) -> tuple[Array, Array]:
        order = (game.to_move(states)[:, None] + np.arange(game.players)) % game.players
        values = np.take_along_axis(game.playout(states, rng), order, axis=1)
        return 1e-3 * rng.random((len(states), game.actions), np.float32), values

    # A playout's result is far noisier than a network's value, and needs a wider search.
    settings = SearchSettings(kind="puct", c_puct=4.0, children=game.actions, follow_forced=False)
    return SearchPlayer(Search(game, evaluate, settings, width=4), _PLAYOUTS)


def baseline_player(name: str, game: Game, rng: np.random.Generator) -> Player:
    if name in game.baseline_names:
        return OwnBaseline(game, name, rng)
    return RandomPlayer(game, rng) if name == "random" else rollouts_player(game, rng)
