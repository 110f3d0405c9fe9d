"""Players: each picks a move in every position of a batch."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from zerodojo.actors.search.analysis import main_line
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.gumbel import Gumbel
from zerodojo.actors.search.puct import Puct
from zerodojo.actors.search.result import Search, SearchResult
from zerodojo.actors.search.search import SearchOptions, TreeSearch
from zerodojo.actors.search.selection import SelectionPolicy
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.search.threads import ThreadPool
from zerodojo.actors.searches import choose_search
from zerodojo.games.game import NO_MOVE, Array, Game, MoveLists
from zerodojo.games.moves import forced_moves, playout
from zerodojo.games.peeking import refuse_peeking
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Chance, ImperfectInformation, Pruning, Solver, policy_size
from zerodojo.learner.nets.backend import Backend

_PLAYOUTS = 1_000
_MOST_TREES, _MOST_NODES = 256, 500_000
_APPRAISAL_LEAVES, _MOST_APPRAISING = 8, 5_000
_APPRAISALS_A_MOVE = 32
"""Against the clock, simulations bound the memory, and an appraisal holds many trees at once."""
_LEAVES_A_CORE = 32
_LEAF_EFFORT, _ROOT_EFFORT, _ROOT_EFFORT_A_SECOND = 30, 20_000, 40_000
_SAMPLED_VALUE_SCALE = 2.0
_SAMPLED_POINTS_SCALE = 0.1
"""Points count as a share of their range, which stretches their noise too."""
_FORCED_SIMULATIONS = 32
_EARLY_STOP = 0.6
"""The second move seldom gets more than this share of the visits that are still to come."""
_PLAY_RULE = Puct(1.1, growth=0.3, untried_penalty=0.2, sweep=4)
_SWEEP_BESIDE_A_SOLVER = 32
"""The solver finds the quick wins, so unlikely moves of the root can wait longer for their try."""
_PLAY_TEMPERATURE = 1.8
"""Training's policy targets are sharp, and a long search gains from doubting them."""


class Player(Protocol):
    def choose(self, states: Array) -> SearchResult:
        """A move for each of the unfinished `states` [N, S]."""


@dataclass(frozen=True)
class FixedPlayer:
    """Plays by a search that has no clock, and gives each move the same simulations."""

    search: Search
    simulations: int

    def choose(self, states: Array) -> SearchResult:
        return self.search.run(states, self.simulations)


class SearchPlayer:
    """With `reuse` it follows the same games, and keeps their trees from move to move.

    With `seconds`, which may be changed between moves, it takes one position at a time.
    """

    def __init__(
        self,
        search: TreeSearch,
        simulations: int,
        reuse: bool = False,
        explain: bool = False,
        seconds: float | None = None,
    ) -> None:
        self.search, self._simulations, self._aside = search, simulations, search.clone()
        self._reuse, self._explain, self.seconds = reuse, explain, seconds
        self.must_answer: Callable[[], bool] = bool
        """Asked after each wave, and the search ends once this is true."""

    def glance(self, states: Array) -> Array:
        """The network's value [N] for the player to move."""
        return self.search.evaluate(states)[1][:, 0].astype(float)

    def appraise(self, states: Array, share: float = 1.0) -> Array:
        """The searched value [N] for the player to move in a few positions. Trees that are kept
        for play stay as they are. With `seconds`, the positions take `share` of them together.
        """
        simulations, deadline = min(self._simulations, _MOST_APPRAISING), np.inf
        if self.seconds is not None:
            simulations = min(simulations, max(self._simulations // _APPRAISALS_A_MOVE, 200))
            deadline = time.monotonic() + share * self.seconds
        search = self.search.clone(width=min(_APPRAISAL_LEAVES, 1 + simulations // 32))
        found = search.run(states, simulations, deadline=deadline, must_halt=self.must_answer)
        return found.values.astype(float)

    def choose(self, states: Array) -> SearchResult:
        size = min(_MOST_TREES, max(1, _MOST_NODES // (self._simulations + 1)))
        size = size if self.seconds is None else 1
        starts = range(0, len(states), size)
        return SearchResult.joined([self._choose(states[at : at + size]) for at in starts])

    def _choose(self, states: Array) -> SearchResult:
        search, seconds = self.search, self.seconds
        deadline = np.inf if seconds is None else time.monotonic() + seconds
        budgets, wins = np.full(len(states), self._simulations), np.empty((len(states), 0), int)
        if search.solver:
            effort = _ROOT_EFFORT if seconds is None else int(seconds * _ROOT_EFFORT_A_SECOND)
            wins = search.solver.winning_lines(states, min(max(effort, _LEAF_EFFORT), _MOST_NODES))
            budgets[wins[:, 0] != NO_MOVE] = 0
        if seconds is not None and forced_moves(search.game, states)[0] != NO_MOVE:
            # No node holds such a position, so a search of it would throw the whole graph away.
            search, budgets = self._aside, budgets.clip(max=_FORCED_SIMULATIONS)
        found = search.run(
            states,
            budgets,
            reuse=self._reuse,
            deadline=deadline,
            early_stop=0 if seconds is None else _EARLY_STOP,
            must_halt=self.must_answer,
        )
        for row, move in enumerate(found.moves.tolist() * self._explain):
            found.lines[row] = main_line(search, row, move)
        for row in np.flatnonzero((wins != NO_MOVE).any(axis=1)).tolist():
            line = wins[row][wins[row] != NO_MOVE].tolist()
            found.moves[row], found.values[row], found.proven[row] = line[0], 1, True
            found.returns[row] = -1
            found.returns[row, search.game.to_move(states[row, None])] = 1
            found.policy_moves[row], found.policy_weights[row] = NO_MOVE, 0
            found.policy_moves[row, 0], found.policy_weights[row, 0] = line[0], 1
            found.lines[row] = line * self._explain
        return found


def network_player(
    game: Game,
    predict: Backend,
    simulations: int,
    follow_forced: bool = True,
    one_game: bool = False,
    solver: bool = True,
    explain: bool = False,
    seconds: float | None = None,
    threads: int = 1,
    rng: np.random.Generator | None = None,
    children: int = SearchSettings.children,
) -> Player:
    """With no simulations it plays the network's top legal move, forced moves or not.

    For `one_game`, or within `seconds`, a single tree has to fill the batches of `threads` cores.
    `rng` is for a game that hides things.
    """
    refuse_peeking(game)
    settings = SearchSettings("puct", follow_forced=follow_forced and simulations > 0)
    settings.children, points = children, typical_points(game)
    cache = EvaluationCache(game, predict, settings.cache_mb, pool := ThreadPool(threads))
    if isinstance(game, ImperfectInformation):
        settings.value_scale = _SAMPLED_POINTS_SCALE if points else _SAMPLED_VALUE_SCALE
        return FixedPlayer(choose_search(game, cache, settings, rng), simulations)
    is_puzzle = game.players == 1
    if is_puzzle:
        # PUCT stays with a wrong favourite; halving also tries to refute it.
        settings.kind = "gumbel"
        # Narrowing would find the forced moves too, so it goes with them. It mostly leaves two
        # options, whose log-odds are then opposite: a softmax would count the evidence twice.
        if settings.follow_forced and isinstance(game, Pruning):
            settings.narrow, settings.temperature = True, 2.0
    if isinstance(game, Pruning) and game.prunes_in_matches:
        settings.narrow |= settings.follow_forced
    one_game |= seconds is not None
    width = min(_LEAVES_A_CORE * threads, 1 + simulations // 32) if one_game else 1
    effort = _LEAF_EFFORT * (solver and isinstance(game, Solver) and settings.follow_forced)
    rule: SelectionPolicy
    if is_puzzle:
        rule = Gumbel(settings.value_scale, settings.considered, grows=True, typical_points=points)
    else:
        settings.temperature = _PLAY_TEMPERATURE
        sweep = _SWEEP_BESIDE_A_SOLVER if isinstance(game, Solver) else _PLAY_RULE.sweep
        rule = _PLAY_RULE._replace(sweep=sweep, typical_points=points)
    is_graph = not (is_puzzle or isinstance(game, Chance))
    search = choose_search(
        game, cache, settings, rng, SearchOptions(rule, width, is_graph, effort, pool)
    )
    assert isinstance(search, TreeSearch)
    reuse = (one_game or is_puzzle) and simulations > 0
    return SearchPlayer(search, simulations, reuse, explain, seconds)


def best_first_player(game: Game, predict: Backend, simulations: int) -> Player:
    """It meets no position twice, so its cache has no room."""
    search = choose_search(game, EvaluationCache(game, predict, 0), SearchSettings("best_first"))
    return FixedPlayer(search, simulations)


def rollouts_player(game: Game, rng: np.random.Generator, playouts: int = _PLAYOUTS) -> Player:
    """Plain MCTS: even priors, and one random playout as the value of each leaf."""
    refuse_peeking(game)
    viewer_of = game.viewer if isinstance(game, ImperfectInformation) else game.to_move

    def evaluate(states: Array, lists: MoveLists | None = None) -> tuple[Array, Array]:
        order = (viewer_of(states)[:, None] + np.arange(game.players)) % game.players
        values = np.take_along_axis(playout(game, states, rng), order, axis=1)
        shape = lists.moves.shape if lists else (len(states), policy_size(game))
        return 1e-3 * rng.random(shape, np.float32), values

    # A playout's result is far noisier than a network's value, and needs a wider search.
    settings = SearchSettings(kind="puct", c_puct=4.0, children=game.actions, follow_forced=False)
    search = choose_search(game, evaluate, settings, rng, SearchOptions(width=4))
    return (SearchPlayer if isinstance(search, TreeSearch) else FixedPlayer)(search, playouts)  # type: ignore[arg-type]
