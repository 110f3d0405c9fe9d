"""Players: each picks a move in every position of a batch."""

import time
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Protocol

import numpy as np

from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.graph_search import GraphSearch
from zerodojo.actors.search.gumbel import Gumbel
from zerodojo.actors.search.puct import Puct
from zerodojo.actors.search.rule import Rule
from zerodojo.actors.search.sampled import SampledSearch
from zerodojo.actors.search.search import Search, SearchResult
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.search.spread import Spread
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.moves import forced_moves, playout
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


@dataclass(frozen=True)
class Choices:
    states: Array
    """[N, S]: the states to step from. Where a game has `candidates`, they hold the move."""
    moves: Array
    values: Array
    """[N]: for the player to move; NaN where the player has no opinion."""
    evaluations: Array
    proven: Array
    """[N]: whether the value is exact."""
    policy_moves: Array
    """[N, K], padded with NO_MOVE."""
    policy_weights: Array
    lines: Array
    """[N] lists of moves: the expected play, if the player was asked to explain; else empty."""

    @classmethod
    def plain(cls, states: Array, moves: Array) -> "Choices":
        """Of a player that has only its move to give."""
        count, lines = len(moves), _as_objects([[] for _ in moves])
        unknown = np.full(count, np.nan), np.zeros(count, np.int64), np.zeros(count, bool)
        return cls(states, moves, *unknown, moves[:, None], np.ones((count, 1), np.float32), lines)


class Player(Protocol):
    def choose(self, states: Array) -> Choices:
        """A move for each of the unfinished `states` [N, S]."""


class SampledPlayer:
    def __init__(self, search: SampledSearch, simulations: int) -> None:
        self._search, self._simulations = search, simulations
        self.game, self.expected = search.game, search.expected

    def choose(self, states: Array) -> Choices:
        found = self._search.run(states, self._simulations)
        return _choices(self._search.game, found, [[] for _ in states])


class SearchPlayer:
    """With `reuse` it follows the same games, and keeps their trees from move to move.

    With `seconds`, which may be changed between moves, it takes one position at a time.
    """

    def __init__(
        self,
        search: Search,
        simulations: int,
        reuse: bool = False,
        explain: bool = False,
        seconds: float | None = None,
    ) -> None:
        self._search, self._simulations = search, simulations
        self._reuse, self._explain, self.seconds = reuse, explain, seconds
        self._aside = search.twin()
        self.must_answer: Callable[[], bool] = _never
        """Asked after each wave of a search for play, which ends once this is true."""

    def glance(self, states: Array) -> Array:
        """The network's value [N] for the player to move."""
        return self._search.evaluate(states)[1][:, 0].astype(float)

    def appraise(self, states: Array, share: float = 1.0) -> Array:
        """The searched value [N] for the player to move in a few positions. Trees that are kept
        for play stay as they are. With `seconds`, the positions take `share` of them together.
        """
        simulations, deadline = min(self._simulations, _MOST_APPRAISING), np.inf
        if self.seconds is not None:
            simulations = min(simulations, max(self._simulations // _APPRAISALS_A_MOVE, 200))
            deadline = time.monotonic() + share * self.seconds
        search = self._haltable(self._search.twin())
        search.width = min(_APPRAISAL_LEAVES, 1 + simulations // 32)
        values = search.run(states, simulations, deadline=deadline).values
        return values[np.arange(len(states)), search.game.to_move(states)].astype(float)

    def choose(self, states: Array) -> Choices:
        size = min(_MOST_TREES, max(1, _MOST_NODES // (self._simulations + 1)))
        size = size if self.seconds is None else 1
        parts = [
            self._choose(states[start : start + size]) for start in range(0, len(states), size)
        ]
        joined = ([getattr(part, field.name) for part in parts] for field in fields(Choices))
        return Choices(*map(np.concatenate, joined))

    def _choose(self, states: Array) -> Choices:
        search, seconds = self._haltable(self._search), self.seconds
        deadline = np.inf if seconds is None else time.monotonic() + seconds
        budgets, wins = np.full(len(states), self._simulations), np.empty((len(states), 0), int)
        if search.solver_effort and isinstance(search.game, Solver):
            effort = _ROOT_EFFORT if seconds is None else int(seconds * _ROOT_EFFORT_A_SECOND)
            wins = search.game.winning_lines(states, min(max(effort, _LEAF_EFFORT), _MOST_NODES))
            budgets[wins[:, 0] != NO_MOVE] = 0
        if seconds is not None and forced_moves(search.game, states)[0] != NO_MOVE:
            # No node holds such a position, so a search of it would throw the whole graph away.
            search, budgets = self._aside, budgets.clip(max=_FORCED_SIMULATIONS)
        early_stop = 0 if seconds is None else _EARLY_STOP
        found = search.run(states, budgets, None, 1, self._reuse, deadline, early_stop)
        lines = search.main_lines(found.moves) if self._explain else [[] for _ in states]
        choices = _choices(search.game, found, lines)
        for row in np.flatnonzero((wins != NO_MOVE).any(axis=1)):
            line = wins[row][wins[row] != NO_MOVE].tolist()
            choices.moves[row], choices.values[row], choices.proven[row] = line[0], 1, True
            choices.policy_moves[row], choices.policy_weights[row] = NO_MOVE, 0
            choices.policy_moves[row, 0], choices.policy_weights[row, 0] = line[0], 1
            choices.lines[row] = line if self._explain else []
        return choices

    def _haltable(self, search: Search) -> Search:
        if isinstance(search, _HaltableSearch):
            search.must_halt = self.must_answer
        return search


def _never() -> bool:
    return False


class _HaltableSearch(GraphSearch):
    must_halt: Callable[[], bool] = staticmethod(_never)

    def _search_wave(self) -> Array | None:
        return None if self.must_halt() else super()._search_wave()


def _choices(game: Game, found: SearchResult, lines: list[list[int]]) -> Choices:
    values = found.values[np.arange(len(lines)), game.to_move(found.states)]
    facts = values, found.evaluations, found.proven, found.policy_moves, found.policy_weights
    return Choices(found.states, found.moves, *facts, _as_objects(lines))


def _as_objects(lines: list[list[int]]) -> Array:
    return np.fromiter(lines, object, len(lines))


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
    settings = SearchSettings("puct", follow_forced=follow_forced and simulations > 0)
    settings.children, points = children, typical_points(game)
    spread = Spread(threads)
    cache = EvaluationCache(game, predict, settings.cache_mb, spread)
    if isinstance(game, ImperfectInformation):
        settings.value_scale = _SAMPLED_POINTS_SCALE if points else _SAMPLED_VALUE_SCALE
        sampled = SampledSearch(game, cache, settings, rng or np.random.default_rng(0))
        return SampledPlayer(sampled, simulations)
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
    rule: Rule
    if is_puzzle:
        rule = Gumbel(settings.value_scale, settings.considered, grows=True, typical_points=points)
    else:
        settings.temperature = _PLAY_TEMPERATURE
        sweep = _SWEEP_BESIDE_A_SOLVER if isinstance(game, Solver) else _PLAY_RULE.sweep
        rule = _PLAY_RULE._replace(sweep=sweep, typical_points=points)
    kind = Search if is_puzzle or isinstance(game, Chance) else _HaltableSearch
    search = kind(game, cache, settings, width, effort, spread, rule)
    reuse = (one_game or is_puzzle) and simulations > 0
    return SearchPlayer(search, simulations, reuse, explain, seconds)


def rollouts_player(game: Game, rng: np.random.Generator, playouts: int = _PLAYOUTS) -> Player:
    """Plain MCTS: even priors, and one random playout as the value of each leaf."""
    viewer_of = game.viewer if isinstance(game, ImperfectInformation) else game.to_move

    def evaluate(states: Array) -> tuple[Array, Array]:
        order = (viewer_of(states)[:, None] + np.arange(game.players)) % game.players
        values = np.take_along_axis(playout(game, states, rng), order, axis=1)
        return 1e-3 * rng.random((len(states), policy_size(game)), np.float32), values

    # A playout's result is far noisier than a network's value, and needs a wider search.
    settings = SearchSettings(kind="puct", c_puct=4.0, children=game.actions, follow_forced=False)
    if isinstance(game, ImperfectInformation):
        return SampledPlayer(SampledSearch(game, evaluate, settings, rng), playouts)
    return SearchPlayer(Search(game, evaluate, settings, width=4), playouts)
