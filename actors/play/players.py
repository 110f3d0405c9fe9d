"""`Player`, and the players that search."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.search.analysis import main_line
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.gumbel import Gumbel
from zerodojo.actors.search.interface import Search, SearchResult, SearchSettings
from zerodojo.actors.search.puct import Puct
from zerodojo.actors.search.search import SearchOptions, TreeSearch, choose_search
from zerodojo.actors.search.selection import SelectionPolicy, selection_of
from zerodojo.base.errors import InputError
from zerodojo.base.timing import usable_cores
from zerodojo.games.checks.peeking import refuse_peeking
from zerodojo.games.game import CODE, NO_MOVE, Array, Game, MoveLists
from zerodojo.games.play.chance import first_turns, resolve_chance, step_and_throw
from zerodojo.games.play.moves import (
    forced_moves,
    offer_at_random,
    play_forced,
    playout,
    random_opening,
)
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import Chance, ImperfectInformation, Pruning, Solver, policy_size
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.model import StoredModel

_CALIBRATION_GAMES, _CALIBRATION_MOVES, _CALIBRATION_STATES = 8, 32, 64
DEFAULT_SIMULATIONS, PLAYOUTS = 200, 1_000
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
EARLY_STOP = 0.6
"""The second move seldom gets more than this share of the visits that are still to come."""
_PLAY_RULE = Puct(1.1, growth=0.3, untried_penalty=0.2, sweep=4)
_GREED = 8.0
_FEW_MOVES, _BROAD_GROWTH, _BROAD_TEMPERATURE = 10, 0.8, 2.5
"""With so few moves, a long search can afford to doubt the network more."""
_SWEEP_BESIDE_A_SOLVER = 32
"""The solver finds the quick wins, so unlikely moves of the root can wait longer for their try."""
_PLAY_TEMPERATURE = 1.8
"""Training's policy targets are sharp, and a long search gains from doubting them."""


class Player(ABC):
    """Whatever picks moves. The constructor of your own takes no arguments."""

    @abstractmethod
    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        """A legal move [N] for each of the unfinished `states` [N, S].

        The states are of separate games, and of other games from one call to the next.
        Whatever the player to move cannot see has been drawn anew.
        """

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        """What zerodojo asks, with the true states. A search adds its values to the moves."""
        states = offer_at_random(game, states, rng := np.random.default_rng(rng))
        seen = game.resample(states, rng) if isinstance(game, ImperfectInformation) else states
        plugin = getattr(self, CODE, None)
        with plugin.blaming(type(self).choose) if plugin else nullcontext():
            moves = _checked(game.legal(states), np.asarray(self.choose(game, seen.copy(), rng)))
        return SearchResult.plain(states, moves)


def _checked(legal: Array, moves: Array) -> Array:
    count, actions = legal.shape
    if moves.shape != (count,) or moves.dtype.kind not in "iu":
        raise InputError(
            f"choose must give one whole number for each state, in the shape ({count},),"
            f" not {moves.dtype} in the shape {moves.shape}"
        )
    allowed = (moves >= 0) & (moves < actions) & legal[np.arange(count), moves % actions]
    if not allowed.all():
        row = allowed.argmin()
        raise InputError(f"choose gave the move {moves[row]}, which is not legal in states[{row}]")
    return moves.astype(np.int64)


class Budget(NamedTuple):
    """Of one move. With both simulations and seconds, whichever ends first."""

    simulations: int
    seconds: float | None = None
    threads: int | None = None
    """By default, all the cores against the clock, and one otherwise."""


@dataclass(eq=False)
class SearchPlayer(Player):
    """Plays by any search, with the same simulations for each move."""

    search: Search
    simulations: int

    def choose(self, game: Game, states: Array, rng: Generator) -> Array:
        return self.decisions(game, states).moves

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        return self.search.run(states, self.simulations)


@dataclass(eq=False)
class TreePlayer(SearchPlayer):
    """Plays by a tree search, with the game's solver and a clock if it has them."""

    search: TreeSearch
    reuse: bool = False
    """Whether it follows the same games, and so keeps their trees from move to move."""
    explain: bool = False
    seconds: float | None = None
    """It may be changed between moves. With it, positions are searched one at a time."""
    must_answer: Callable[[], bool] = bool
    """Asked after each wave, and the search ends once this is true."""

    def __post_init__(self) -> None:
        self._aside = self.search.clone()

    def raw_values(self, states: Array) -> Array:
        """The network's value [N] for the player to move."""
        return self.search.evaluate(states)[1][:, 0].astype(float)

    def appraise(self, states: Array, share: float = 1.0) -> Array:
        """The searched value [N] for the player to move in a few positions. Trees that are kept
        for play stay as they are. With `seconds`, the positions take `share` of them together.
        """
        simulations, deadline = min(self.simulations, _MOST_APPRAISING), np.inf
        if self.seconds is not None:
            simulations = min(simulations, max(self.simulations // _APPRAISALS_A_MOVE, 200))
            deadline = time.monotonic() + share * self.seconds
        search = self.search.clone(width=min(_APPRAISAL_LEAVES, 1 + simulations // 32))
        found = search.run(states, simulations, deadline=deadline, must_halt=self.must_answer)
        return found.values.astype(float)

    def decisions(self, game: Game, states: Array, rng: Generator | None = None) -> SearchResult:
        size = min(_MOST_TREES, max(1, _MOST_NODES // (self.simulations + 1)))
        size = size if self.seconds is None else 1
        starts = range(0, len(states), size)
        return SearchResult.joined([self._decide(states[at : at + size]) for at in starts])

    def _decide(self, states: Array) -> SearchResult:
        search, seconds = self.search, self.seconds
        deadline = np.inf if seconds is None else time.monotonic() + seconds
        budgets, wins = np.full(len(states), self.simulations), np.empty((len(states), 0), int)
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
            reuse=self.reuse,
            deadline=deadline,
            early_stop=0 if seconds is None else EARLY_STOP,
            must_halt=self.must_answer,
        )
        if self.explain:
            found = _explained(search, found)
        for row in np.flatnonzero((wins != NO_MOVE).any(axis=1)).tolist():
            line = wins[row][wins[row] != NO_MOVE].tolist()
            found.moves[row], found.values[row], found.proven[row] = line[0], 1, True
            found.returns[row] = -1
            found.returns[row, search.game.to_move(states[row, None])] = 1
            found.policy_moves[row], found.policy_weights[row] = NO_MOVE, 0
            found.policy_moves[row, 0], found.policy_weights[row, 0] = line[0], 1
            if found.q is not None:
                found.lines[row], found.q[row, line[0]] = line, 1
        return found


def _explained(search: TreeSearch, found: SearchResult) -> SearchResult:
    shape = len(found.moves), search.game.actions
    visits, q = np.zeros(shape, np.int32), np.full(shape, np.nan, np.float32)
    for row, move in enumerate(found.moves.tolist()):
        found.lines[row], edges = main_line(search, row, move), search.trees.edges_of(row, 0)
        tried = edges[edges["visits"] > 0]
        visits[row, tried["move"]], q[row, tried["move"]] = tried["visits"], tried["q"]
    return replace(found, visits=visits, q=q)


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
    rng: Generator | None = None,
    children: int = SearchSettings.children,
    selection: Any = None,
) -> Player:
    """With no simulations it plays the network's top legal move, forced moves or not.

    For `one_game`, or within `seconds`, a single tree has to fill the batches of `threads` cores.
    `rng` is for a game that hides things, and `selection` is a user's rule or its `Plugin`.
    """
    refuse_peeking(game)
    settings = SearchSettings("puct", follow_forced=follow_forced and simulations > 0)
    settings.children, points = children, typical_points(game)
    cache = EvaluationCache(game, predict, settings.cache_mb)
    own = selection and selection_of(game, settings.with_code(selection))
    if isinstance(game, ImperfectInformation):
        settings.value_scale = _SAMPLED_POINTS_SCALE if points else _SAMPLED_VALUE_SCALE
        rng = rng or np.random.default_rng(0)
        return SearchPlayer(DeterminizedSearch(game, cache, settings, rng, seconds), simulations)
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
    width = min(_LEAVES_A_CORE, 1 + simulations // (32 * threads)) if one_game else 1
    effort = _LEAF_EFFORT * (solver and isinstance(game, Solver) and settings.follow_forced)
    is_graph = not (is_puzzle or isinstance(game, Chance))
    rule: SelectionPolicy
    if own:
        rule = own
    elif is_puzzle:
        rule = Gumbel(settings.value_scale, settings.considered, grows=True, typical_points=points)
    else:
        settings.temperature = _PLAY_TEMPERATURE
        sweep = _SWEEP_BESIDE_A_SOLVER if isinstance(game, Solver) else _PLAY_RULE.sweep
        # With dice or points, the Q of a move with few visits is mostly noise.
        greed = _GREED * (is_graph and not points)
        rule = _PLAY_RULE._replace(sweep=sweep, typical_points=points, greed=greed)
        if greed and game.actions <= _FEW_MOVES:
            rule, settings.temperature = rule._replace(growth=_BROAD_GROWTH), _BROAD_TEMPERATURE
    is_compiled = seconds is not None or threads > 1
    options = SearchOptions(rule, width, is_graph, effort, threads, is_compiled)
    search = choose_search(game, cache, settings, rng, options)
    assert isinstance(search, TreeSearch)
    reuse = (one_game or is_puzzle) and simulations > 0
    return TreePlayer(search, simulations, reuse, explain, seconds)


def model_player(
    game: Game, model: StoredModel, network: Backend, budget: Budget, **options: Any
) -> Player:
    """`network` is the model in fp32. Against the clock it runs in int8, where that agrees.

    An `Evaluator`'s model has no weights. The `options` are those of `network_player`.
    """
    game, (simulations, seconds, threads) = model.rules.as_recorded(game), budget
    # Moves in sampled worlds differ by less than int8 would blur.
    if seconds is not None and not isinstance(game, ImperfectInformation):
        if game.players == 1:
            raise InputError(f"--seconds is not for {game.name}; use --simulations")
        if model.weights:
            states = calibration_states(game, network)
            network = BackendChooser(game, "auto", timed=False).load(model, states)
    children = model.info.get("config", {}).get("search", {}).get("children")
    if isinstance(children, int) and children > 0:
        options.setdefault("children", children)
    threads = threads or (1 if seconds is None else usable_cores())
    return network_player(game, network, simulations, seconds=seconds, threads=threads, **options)


def calibration_states(game: Game, network: Backend) -> Array:
    """The same positions every time, from the network's own play, to set int8's ranges by.

    Random positions hold threats that no real game has, and would make the ranges far too wide.
    """
    rng, seen = np.random.default_rng(0), list[Array]()
    starts = first_turns(game, game.levels, _CALIBRATION_GAMES, rng)
    states = random_opening(game, starts, rng.integers(7, size=len(starts)), rng)
    while len(states) and len(seen) < _CALIBRATION_MOVES:
        seen.append(states)
        logits = network(network.observe(states))[0] + rng.gumbel(size=(len(states), game.actions))
        moves = np.where(game.legal(states), logits, -np.inf).argmax(axis=1)
        states, _, done = step_and_throw(game, states, moves, rng)
        if len(states := states[~done]):
            states, _, done = resolve_chance(game, play_forced(game, states), rng)
            states = states[~done]
    return rng.permutation(np.concatenate(seen))[:_CALIBRATION_STATES]


def best_first_player(game: Game, predict: Backend, simulations: int) -> Player:
    """It meets no position twice, so its cache has no room."""
    search = choose_search(game, EvaluationCache(game, predict, 0), SearchSettings("best_first"))
    return SearchPlayer(search, simulations)


def rollouts_player(game: Game, rng: Generator, playouts: int = PLAYOUTS) -> Player:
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
    return (TreePlayer if isinstance(search, TreeSearch) else SearchPlayer)(search, playouts)  # type: ignore[arg-type]
