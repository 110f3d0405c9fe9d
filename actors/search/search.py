"""The tree search for any game, which calls the game and the evaluator once for each wave."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from zerodojo.actors.search import graph, puct, tree, waves
from zerodojo.actors.search.best_first import BestFirstSearch
from zerodojo.actors.search.cache import EvaluationCache, hash_rows
from zerodojo.actors.search.compiled import CompiledWaves, WavePlan, can_compile
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import GREEDY, Evaluate, Search, SearchResult, SearchSettings
from zerodojo.actors.search.selection import SelectionPolicy, selecting_by, selection_of
from zerodojo.actors.search.threads import Threads
from zerodojo.actors.search.trees import Trees
from zerodojo.base.jit import scrambled
from zerodojo.games.game import CHANCE, NO_MOVE, Array, Game, MoveLists, Transition
from zerodojo.games.play.chance import MOST_THROWS, as_transition, awaits_chance, endless_chance
from zerodojo.games.play.moves import legal_lists, listed, lists_of, mask_of
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import Chance, ForcedMoves, ImperfectInformation, Pruning, Solver

_LEAST_SIMULATIONS = 64
"""Before the pace of a search is judged."""
_COLLISION_SECONDS = 0.0001
_NONE = np.empty(0, np.int64)


@dataclass(frozen=True)
class SearchOptions:
    selection: SelectionPolicy | None = None
    """In place of the one that the settings name."""
    width: int = 1
    """The most leaves that a tree adds to one wave."""
    graph: bool = False
    """All the ways to a position share one node. It is not for a game with chance."""
    solver_effort: int = 0
    """With it, a leaf that the game's solver wins counts as won."""
    threads: int = 1
    """Each runs waves of its own. With more than one, a search does not repeat exactly."""
    compiled: bool = False
    """Where the game and the network allow it, a graph's waves run as one kernel. That is faster,
    and scales with the threads, but is compiled for each game."""


def choose_search(
    game: Game,
    evaluate: Evaluate,
    settings: SearchSettings,
    rng: np.random.Generator | None = None,
    options: SearchOptions | None = None,
) -> Search:
    """`rng` deals what a game hides, and the `options` are those of a tree search."""
    if settings.kind == GREEDY:
        return _GreedySearch(game, evaluate)
    if isinstance(game, ImperfectInformation):
        return DeterminizedSearch(game, evaluate, settings, rng or np.random.default_rng(0))
    if settings.kind == "best_first" and settings.follow_forced:
        return BestFirstSearch(game, evaluate)
    return TreeSearch(game, evaluate, settings, options or SearchOptions())


@dataclass(frozen=True)
class _GreedySearch:
    game: Game
    evaluate: Evaluate

    def run(self, states: Array, *unused: object, **options: object) -> SearchResult:
        logits = np.where(self.game.legal(states), self.evaluate(states)[0], -np.inf)
        found = SearchResult.plain(states, logits.argmax(axis=1))
        found.returns[:] = 0
        return found


@dataclass
class TreeSearch:
    """One tree for each position. `run` is `start`, then waves, and then `results`."""

    game: Game
    evaluate: Evaluate
    settings: SearchSettings
    options: SearchOptions = SearchOptions()

    def __post_init__(self) -> None:
        game, settings, options = self.game, self.settings, self.options
        self.trees = Trees(game, settings.children, options.width * options.threads, options.graph)
        self.chance = game if isinstance(game, Chance) else None
        self.forcing = game if settings.follow_forced and isinstance(game, ForcedMoves) else None
        self.solver = game if options.solver_effort and isinstance(game, Solver) else None
        self.pruning = game if settings.narrow and isinstance(game, Pruning) else None
        self.selection = options.selection or selection_of(game, settings)
        self.is_bounded = not typical_points(game)
        kernel: Any = graph.select_leaves if options.graph else waves.select_leaves
        self._select = selecting_by(self.selection, kernel)
        self._threads, self._ask = Threads(options.threads), self.evaluate
        self._compiled: CompiledWaves | None = None
        if isinstance(cache := self.evaluate, EvaluationCache) and options.threads > 1:
            self._ask = partial(cache, aside=self._threads.aside)
        backend = getattr(cache, "backend", None) if options.compiled and options.graph else None
        if backend and can_compile(game, backend, self.solver):
            flags = bool(self.forcing), bool(self.pruning), float(typical_points(game))
            plan = WavePlan(settings.children, float(settings.temperature), *flags)
            effort = options.solver_effort * bool(self.solver)
            self._compiled = CompiledWaves(game, backend, self.selection, plan, effort)

    def clone(self, **options: Any) -> "TreeSearch":
        """The same search with trees of its own, and these other options."""
        return replace(self, options=replace(self.options, **options))

    @property
    def unspent(self) -> int:
        """The simulations that the last run did not need, or had no time for."""
        return int(self.trees.forest.roots["budget"].sum())

    @property
    def greed(self) -> float:
        return self.selection.greed if isinstance(self.selection, puct.Puct) else 0.0

    @property
    def lead(self) -> float:
        """That of the first tree's best move, in visits."""
        return puct.lead(self.trees.forest.nodes[0, 0], self.trees.forest.edges[0], self.greed)

    def are_open(self) -> Array:
        """Bool [T]: the trees that have more to do."""
        forest = self.trees.forest
        return (forest.roots["budget"] > 0) & ~forest.nodes["proven"][:, 0]

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
        *,
        reuse: bool = False,
        barred: Array | None = None,
        deadline: float = math.inf,
        early_stop: float = 0.0,
        must_halt: Callable[[], bool] = bool,
    ) -> SearchResult:
        """As `Search.run`. `barred` is bool [A]: moves that the roots leave out.

        With `reuse`, each tree keeps what the previous run found below its position. The
        positions must come in the same order as then, though finished ones may be left out.
        No wave starts after the `deadline`, by `time.monotonic`, or once it `must_halt`. With
        `early_stop`, one tree ends once its best move leads by that share of the visits that there
        is still time for.
        """
        memory, trees, most = self.trees, np.arange(len(states)), int(np.max(simulations))
        memory.reserve(len(states), (most + 1) * (1 + reuse), states)
        memory.forest.roots["budget"] = 0
        fresh = memory.keep_subtrees(states, most + 1) if reuse else trees
        self.start(trees, states, simulations, rng, exploration, fresh, barred)
        started = time.monotonic()

        def must_stop() -> bool:
            roots = memory.forest.roots
            if (now := time.monotonic()) >= deadline or must_halt():
                return True
            if not early_stop or (spent := most - roots["budget"][0]) < _LEAST_SIMULATIONS:
                return False
            to_come = spent * (deadline - now) / (now - started + 1e-9)
            return self.lead > early_stop * to_come

        self.simulate(must_stop)
        found = self.results(trees)
        if reuse:
            memory.note_successors(found.moves)
        return found

    def start(
        self,
        trees: Array,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None,
        exploration: float | Array,
        fresh: Array | slice = slice(None),
        barred: Array | None = None,
    ) -> None:
        """Begin searches in these trees, while others go on. The `fresh` rows start empty."""
        memory, roots = self.trees, self.trees.forest.roots
        roots["budget"][trees] = roots["evaluations"][trees] = 0
        memory.clear(trees[fresh], states[fresh])
        if self.chance and len(trees):
            seeds = rng.integers(2**64, size=len(trees), dtype="u8") if rng else hash_rows(states)
            roots["chance_seed"][trees] = seeds
        memory.make_room(edges=memory.forest.noise.shape[1])
        self.wave(trees[fresh], states[fresh], barred)
        if len(narrow := trees[~memory.forest.nodes["complete"][trees, 0]]):
            self._widen(narrow, 0 * narrow)
        seed = np.uint64(0) if rng is None else rng.integers(2**64, dtype=np.uint64)
        roots["noise_seed"][trees] = scrambled.py_func(seed, trees.astype(np.uint64))  # type: ignore[attr-defined]
        roots["budget"][trees], roots["exploration"][trees] = simulations, exploration * bool(rng)
        selecting_by(self.selection, waves.start)(memory.forest, self.selection, trees)

    def simulate(self, must_stop: Callable[[], bool]) -> None:
        """Spend the trees' budgets. It asks before each wave whether it `must_stop`."""
        width, threads = self.options.width, self.options.threads
        if self._compiled:
            self._threads.run(self._compiled.of(self.trees, width, threads), must_stop)
        elif threads > 1:
            self._threads.run([self._threads.in_turn(self.wave)] * threads, must_stop)
        else:
            while not must_stop() and self.wave():
                pass

    def wave(self, new: Array = _NONE, roots: Array = _NONE, barred: Array | None = None) -> bool:
        """Select, play, evaluate, expand and back up. False if no tree has more to do.

        The `roots` of `new` trees join the other trees' leaves, and so need no call of their own.
        """
        memory, options = self.trees, self.options
        threads, players = options.threads, self.game.players
        if self.chance:
            memory.make_room(nodes=options.width)
        leaves = np.empty((6, len(memory.states) * options.width), np.int64)
        wave = options.graph and graph.new_wave(leaves, options.width, 1, threads, players)
        given = (wave,) if wave else (options.width, leaves)
        count = self._select(memory.forest, self.selection, *given)
        trees, parents, nodes, moves, are_full, _ = leaves[:, :count]
        batch: Any = [trees, nodes, *self._play(trees, parents, moves)] if count else []
        if count and wave:
            rewards = np.ascontiguousarray(batch[3], np.float32)
            graph.link(memory.forest, memory.links, wave, memory.keys_of(batch[2]), rewards)
            batch = [one.compress(nodes != tree.NO_NODE, axis=0) for one in batch]
        if count and self.chance:
            self._pass_chance(*batch)
        if count and self.solver:
            self._solve(self.solver, *batch[2:])
        if len(new):
            first = [new, np.zeros_like(new), *as_transition(self.game, roots)]
            batch = [*map(np.concatenate, zip(first, batch, strict=True))] if count else first
        if batch and len(batch[0]):
            self._expand(batch[0], batch[1], batch[2:], len(new), barred)
        if wave:
            graph.back_up(memory.forest, wave)
        if are_full.any():
            self._widen(trees[are_full != 0], parents[are_full != 0])
        if threads > 1 and not count and not len(new):
            # The leaves that it could take are waiting for other threads.
            with self._threads.aside():
                time.sleep(_COLLISION_SECONDS)
        return bool(count or self.are_open().any())

    def results(self, trees: Array) -> SearchResult:
        forest, count = self.trees.forest, len(trees)
        moves, returns = np.empty(count, np.int64), np.empty((count, self.game.players), np.float32)
        shape = count, min(self.settings.children, self.game.actions)
        policy = np.empty(shape, np.int32), np.empty(shape, np.float32)
        conclude = selecting_by(self.selection, waves.conclude)
        conclude(forest, self.selection, trees, moves, returns, *policy)
        values = returns[np.arange(count), forest.nodes["player"][trees, 0]]
        facts = forest.nodes["proven"][trees, 0], forest.roots["evaluations"][trees]
        return SearchResult(self.trees.states[trees, 0], moves, values, returns, *facts, *policy)

    def _play(self, trees: Array, parents: Array, moves: Array) -> Transition:
        states, rewards, done = self.game.step(self.trees.states_at(trees, parents), moves)
        if not self.forcing:
            return states, rewards, done
        stopped = done | awaits_chance(self.game, states) if self.chance else done
        if not stopped.any():
            states, later, done = self.forcing.play_forced(states)
            rewards = rewards + later
        elif len(going := np.flatnonzero(~stopped)):
            states[going], later, done[going] = self.forcing.play_forced(states[going])
            rewards[going] += later
        return states, rewards, done

    def _solve(self, game: Solver, states: Array, rewards: Array, done: Array) -> None:
        if len(going := np.flatnonzero(~done)):
            lines = game.winning_lines(states[going], self.options.solver_effort)
            won = going[lines[:, 0] != NO_MOVE]
            winners = game.to_move(states[won])[:, None] == np.arange(game.players)
            rewards[won], done[won] = np.where(winners, 1, -1), True

    def _pass_chance(
        self, trees: Array, leaves: Array, states: Array, rewards: Array, done: Array
    ) -> None:
        """Replace each leaf that is a chance state by one below it, so that no network sees one."""
        rows = np.flatnonzero(awaits_chance(self.game, states, done))
        for _ in range(MOST_THROWS):
            if not len(rows):
                return
            self.trees.make_room(nodes=self.options.width)
            own, parents, forest = trees[rows], leaves[rows], self.trees.forest
            self.trees.put_states(own, parents, states[rows])
            leaves[rows] = self._expand_chance(own, parents, states[rows], rewards[rows])
            outcomes = forest.edges["move"][own, forest.nodes["first"][own, parents]].astype(int)
            after, rewards[rows], ended = self._play(own, parents, outcomes)
            states[rows], done[rows] = after, ended
            rows = rows[awaits_chance(self.game, after, ended)]
        raise endless_chance(self.game)

    def _expand_chance(self, trees: Array, nodes: Array, states: Array, rewards: Array) -> Array:
        """Gives the leaf below each node that is new."""
        assert self.chance is not None
        chances, below = _floats(self.chance.chances(states)), nodes.copy()
        if not (chances > 0).any(axis=1).all():
            raise ValueError("the game has a chance state with no outcome")
        waves.expand_chance(self.trees.forest, trees, below, _floats(rewards), chances)
        return below

    def _widen(self, trees: Array, nodes: Array) -> None:
        """Give more edges to nodes that have tried all of theirs."""
        states = self.trees.states_at(trees, nodes)
        if (rows := self.trees.forest.nodes["player"][trees, nodes] == CHANCE).any():
            self.trees.make_room_to_widen(trees[rows], nodes[rows])
            self._expand_chance(
                trees[rows], nodes[rows], *as_transition(self.game, states[rows])[:2]
            )
        if (rows := ~rows).any():
            self._expand(
                trees[rows], nodes[rows], as_transition(self.game, states[rows]), widens=True
            )

    def _expand(
        self,
        trees: Array,
        nodes: Array,
        reached: Transition,
        roots: int = 0,
        barred: Array | None = None,
        widens: bool = False,
    ) -> None:
        """The first rows are new `roots`. Fixed types keep the kernel to one version."""
        states, rewards, done = reached
        self.trees.put_states(trees, nodes, states)
        if len(going := states.compress(~done, axis=0)):
            players = np.ascontiguousarray(self.game.to_move(going), np.int64)
            lists, logits, values = self._evaluate(going, roots, barred)
            self.trees.fit_lists(lists.moves.shape[1])
        else:
            logits = values = np.empty((0, 1))
            players, lists = _NONE, lists_of(logits)
        if widens:
            self.trees.make_room_to_widen(trees, nodes)
        given = _floats(rewards), np.ascontiguousarray(done, bool), players, lists
        answers = _floats(logits / self.settings.temperature), _floats(values)
        limits = self.settings.children, self.is_bounded
        if not waves.expand(self.trees.forest, trees, nodes, *given, *answers, *limits):
            raise ValueError("the game has an unfinished state with no legal move")

    def _evaluate(
        self, states: Array, roots: int, barred: Array | None
    ) -> tuple[MoveLists, Array, Array]:
        """The moves to search, their logits, and the values."""
        if barred is not None:
            lists = lists_of(self.game.legal(states) & ~barred)
            return lists, *self._ask(states, lists)
        lists, pruning = legal_lists(self.game, states), self.pruning
        if roots and self.forcing:
            rows = np.flatnonzero((forced := self.forcing.forced(states[:roots])) != NO_MOVE)
            lists.moves[rows, 0], lists.counts[rows] = forced[rows], 1
        if hasattr(pruning, "pruned_lists") and pruning.compiles("branches"):  # type: ignore[union-attr]
            lists = pruning.pruned_lists(states, lists)  # type: ignore[union-attr]
        elif pruning:
            # Such a game may choose its branches by the logits.
            logits, values = self._ask(states)
            legal = mask_of(lists, pruning.actions)
            lists = lists_of(pruning.branches(states, legal, logits / self.settings.temperature))
            return lists, listed(logits, lists), values
        return lists, *self._ask(states, lists)


def _floats(array: Array) -> Array:
    return np.ascontiguousarray(array, np.float32)
