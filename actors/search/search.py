"""The tree search for any game, which calls the game and the evaluator once for each wave."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from zerodojo.actors.search import graph, tree, waves
from zerodojo.actors.search.cache import hash_rows
from zerodojo.actors.search.result import Evaluate, SearchResult
from zerodojo.actors.search.selection import SelectionPolicy, selecting_by, selection_of
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.search.threads import ThreadPool
from zerodojo.actors.search.trees import FIRST_OUTCOMES, Trees
from zerodojo.base.jit import scrambled
from zerodojo.base.rows import put_rows, rows_at
from zerodojo.base.timing import Tally
from zerodojo.games.chance import MOST_THROWS, awaits_chance, endless_chance, standing
from zerodojo.games.game import CHANCE, NO_MOVE, Array, Game, MoveLists, Transition
from zerodojo.games.move_lists import listed, lists_of, mask_of
from zerodojo.games.moves import legal_lists
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Chance, ForcedMoves, Pruning, Solver

_LEAST_SIMULATIONS = 64
"""Before the pace of a search is judged."""
_FINISHED_SHARE = 1 / 5
"""A rolling search gives results for this share of its trees at once, as each call has a cost."""
_NO_TREES = np.empty(0, np.int64)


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
    pool: ThreadPool = field(default_factory=ThreadPool)
    rolling: int = 0
    """The trees of a search that gives the finished ones' results while the others go on."""
    tally: Tally = field(default_factory=Tally)
    """Counts a rolling search's `leaves`, and the `leaf_room` of its waves."""


class TreeSearch:
    """One tree for each position."""

    def __init__(
        self,
        game: Game,
        evaluate: Evaluate,
        settings: SearchSettings,
        options: SearchOptions | None = None,
    ) -> None:
        self.game, self.evaluate, self.settings = game, evaluate, settings
        self.options = options = options or SearchOptions()
        self.trees = Trees(game, settings.children, options.width, options.graph)
        self.chance = game if isinstance(game, Chance) else None
        self.forcing = game if settings.follow_forced and isinstance(game, ForcedMoves) else None
        self.solver = game if options.solver_effort and isinstance(game, Solver) else None
        self._pruning = game if settings.narrow and isinstance(game, Pruning) else None
        self._rule = rule = options.selection or selection_of(game, settings)
        kernels: Any = (
            waves.start,
            graph.select_leaves if options.graph else waves.select_leaves,
            waves.conclude,
        )
        self._start, self._select, self._conclude = (selecting_by(rule, one) for one in kernels)
        self._is_bounded = not typical_points(game)
        self._busy, self._evaluations = (
            np.zeros(options.rolling, bool),
            np.zeros(options.rolling, int),
        )

    def clone(self, **options: Any) -> "TreeSearch":
        """The same search with trees of its own, and these other options."""
        return TreeSearch(self.game, self.evaluate, self.settings, replace(self.options, **options))

    @property
    def unspent(self) -> int:
        """The simulations that the last run did not need, or had no time for."""
        return int(self.trees.forest.roots["budget"].sum())

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
        *,
        trees: Array | None = None,
        reuse: bool = False,
        barred: Array | None = None,
        deadline: float = math.inf,
        early_stop: float = 0.0,
        must_halt: Callable[[], bool] = bool,
    ) -> SearchResult:
        """As `Search.run`. A rolling search starts the idle `trees`, with at most the settings'
        simulations, and gives the results of any trees that end.

        With `reuse`, each tree keeps what the previous run found below its position. The
        positions must come in the same order as then, though finished ones may be left out.
        `barred` is bool [A]: moves that the roots leave out.
        No wave starts after the `deadline`, by `time.monotonic`, or once it `must_halt`. With
        `early_stop`, one tree ends once its best move leads by that share of the visits that there
        is still time for.
        """
        most = self.settings.simulations if self.options.rolling else int(np.max(simulations))
        trees = np.arange(len(states)) if trees is None else trees
        self._plant(trees, states, most, rng, reuse, barred)
        roots = self.trees.forest.roots
        seed = np.uint64(0) if rng is None else rng.integers(2**64, dtype=np.uint64)
        roots["noise_seed"][trees] = scrambled.py_func(seed, trees.astype(np.uint64))  # type: ignore[attr-defined]
        roots["budget"][trees], roots["exploration"][trees] = simulations, exploration * bool(rng)
        self._start(self.trees.forest, self._rule, trees)

        started, ended = time.monotonic(), trees
        if self.options.rolling:
            enough = min(_FINISHED_SHARE * len(self._busy), self._busy.sum())
            while len(ended := np.flatnonzero(self._busy & ~self._are_open())) < enough:
                self.wave()
            self._busy[ended], roots["budget"][ended] = False, 0
        while not self.options.rolling and (now := time.monotonic()) < deadline and not must_halt():
            if early_stop and (spent := most - roots["budget"][0]) >= _LEAST_SIMULATIONS:
                to_come, forest = (
                    spent * (deadline - now) / (now - started + 1e-9),
                    self.trees.forest,
                )
                if tree.lead(forest.nodes[0, 0], forest.edges[0]) > early_stop * to_come:
                    break
            if not self.wave():
                break
        found = self._results(ended)
        if reuse:
            self.trees.note_successors(found.moves)
        return found

    def wave(self, planted: Array = _NO_TREES, roots: Array | None = None) -> bool:
        """Select, play, evaluate, expand and back up. False if no tree has more to do.

        New `roots` join the other trees' leaves, and so need no call of their own.
        """
        memory, options, players = self.trees, self.options, self.game.players
        if self.chance:
            memory.make_room(nodes=options.width)
        forest, links = memory.forest, memory.links
        wave = np.empty((6, len(forest.roots) * options.width), np.int64)
        given = (links, self._rule, players) if options.graph else (self._rule,)
        count = self._select(forest, *given, np.empty((options.width, 2), np.int64), wave)
        trees, parents, leaves, moves, are_full, _ = wave = wave[:, :count].copy()
        new = [trees, leaves, *self._play(trees, parents, moves)] if count else []
        if count and options.graph:
            leaves, rewards = np.full(count, tree.NO_NODE), np.ascontiguousarray(new[3], np.float32)
            graph.link(forest, links, wave, memory.keys_of(new[2]), rewards, leaves)
            rows = np.flatnonzero(leaves != tree.NO_NODE)
            new = [one[rows] for one in (trees, leaves, *new[2:])]
        if roots is not None and len(planted):
            first = [planted, np.zeros_like(planted), *standing(self.game, roots)]
            new = [*map(np.concatenate, zip(first, new, strict=True))] if count else first
        if new and len(new[0]):
            self._add_leaves(*new)
        if count and options.graph:
            graph.back_up(memory.forest, links, wave, players)
        if are_full.any():
            self._widen(trees[are_full != 0], parents[are_full != 0])
        if options.rolling:
            options.tally.add(leaves=count + len(planted), leaf_room=options.rolling)
        return bool(count or self._are_open().any())

    def _are_open(self) -> Array:
        forest = self.trees.forest
        return (forest.roots["budget"] > 0) & ~forest.nodes["proven"][:, 0]

    def _plant(
        self,
        trees: Array,
        states: Array,
        most: int,
        rng: np.random.Generator | None,
        reuse: bool,
        barred: Array | None,
    ) -> None:
        memory, rolling = self.trees, self.options.rolling
        memory.reserve(rolling or len(states), (most + 1) * (1 + reuse), states)
        if not rolling:
            self._busy, self._evaluations = np.zeros(len(trees), bool), np.zeros(len(trees), int)
        self._busy[trees], self._evaluations[trees], memory.forest.roots["budget"][trees] = 1, 0, 0
        fresh = memory.keep_subtrees(states, most + 1) if reuse else np.arange(len(states))
        memory.clear(trees[fresh], states[fresh])
        if self.chance and len(trees):
            seeds = rng.integers(2**64, size=len(trees), dtype="u8") if rng else hash_rows(states)
            memory.forest.roots["chance_seed"][trees] = seeds
        if rolling:
            self.wave(trees, states)
            return
        memory.make_room(edges=memory.forest.noise.shape[1])
        if len(fresh):
            lists = self._root_lists(roots := states[fresh], barred)
            self._evaluations[fresh] += 1
            self._expand(fresh, 0 * fresh, *standing(self.game, roots), lists, barred is None)
        if len(narrow := np.flatnonzero(~memory.forest.nodes["complete"][:, 0])):
            self._widen(narrow, 0 * narrow)

    def _root_lists(self, states: Array, barred: Array | None) -> MoveLists:
        if barred is not None:
            return lists_of(self.game.legal(states) & ~barred)
        lists = legal_lists(self.game, states)
        if self.forcing:
            is_forced = (forced := self.forcing.forced(states)) != NO_MOVE
            lists.moves[is_forced, 0], lists.counts[is_forced] = forced[is_forced], 1
        return lists

    def _play(self, trees: Array, parents: Array, moves: Array) -> Transition:
        states, rewards, done = self.game.step(rows_at(self.trees.states, trees, parents), moves)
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

    def _add_leaves(
        self, trees: Array, leaves: Array, states: Array, rewards: Array, done: Array
    ) -> None:
        if self.chance:
            self._pass_chance(trees, leaves, states, rewards, done)
        if self.solver and len(going := np.flatnonzero(~done)):
            solve = partial(self.solver.winning_lines, effort=self.options.solver_effort)
            won = going[self.options.pool(solve, states[going])[:, 0] != NO_MOVE]
            winners = self.game.to_move(states[won])[:, None] == np.arange(self.game.players)
            rewards[won], done[won] = np.where(winners, 1, -1), True
        self._evaluations += np.bincount(trees[~done], minlength=len(self._evaluations))
        self._expand(trees, leaves, states, rewards, done)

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
            put_rows(self.trees.states, own, parents, states[rows])
            leaves[rows] = self._expand_chance(own, parents, states[rows], rewards[rows])
            outcomes = forest.edges["move"][own, forest.nodes["first"][own, parents]].astype(int)
            after, rewards[rows], ended = self._play(own, parents, outcomes)
            states[rows], done[rows] = after, ended
            rows = rows[awaits_chance(self.game, after, ended)]
        raise endless_chance(self.game)

    def _expand_chance(self, trees: Array, nodes: Array, states: Array, rewards: Array) -> Array:
        """Gives the leaf below each node that is new."""
        assert self.chance is not None
        paid, chances = (
            np.ascontiguousarray(x, "f4") for x in (rewards, self.chance.chances(states))
        )
        if not (chances > 0).any(axis=1).all():
            raise ValueError("the game has a chance state with no outcome")
        below = nodes.copy()
        waves.expand_chance(self.trees.forest, trees, below, paid, chances, FIRST_OUTCOMES)
        return below

    def _widen(self, trees: Array, nodes: Array) -> None:
        found, states = (
            self.trees.forest.nodes[trees, nodes],
            rows_at(self.trees.states, trees, nodes),
        )
        edges = np.where(nodes > 0, 2 * found["children"], self.trees.forest.noise.shape[1])
        self.trees.make_room(edges=int(np.bincount(trees, edges).max()))
        if (rows := found["player"] == CHANCE).any():
            self._expand_chance(trees[rows], nodes[rows], *standing(self.game, states[rows])[:2])
        if (rows := ~rows).any():
            self._expand(trees[rows], nodes[rows], *standing(self.game, states[rows]))

    def _expand(
        self,
        trees: Array,
        nodes: Array,
        states: Array,
        rewards: Array,
        done: Array,
        lists: MoveLists | None = None,
        prunes: bool = True,
    ) -> None:
        """Fixed types and layouts keep the kernel to one compiled version for all games."""
        put_rows(self.trees.states, trees, nodes, states)
        if len(going := states.compress(~done, axis=0)):
            players = np.ascontiguousarray(self.game.to_move(going), np.int64)
            lists, *outputs = self._evaluate(going, lists or legal_lists(self.game, going), prunes)
            self.trees.fit_lists(lists.moves.shape[1])
        else:
            players, lists, outputs = _NO_TREES, lists_of(np.empty((0, 1))), [np.empty((0, 1))] * 2
        logits, values, rewards = (np.ascontiguousarray(x, np.float32) for x in (*outputs, rewards))
        given = rewards, np.ascontiguousarray(done, bool), players, lists, logits, values
        room = self.settings.children
        if not waves.expand(self.trees.forest, trees, nodes, *given, room, self._is_bounded):
            raise ValueError("the game has an unfinished state with no legal move")

    def _evaluate(
        self, states: Array, lists: MoveLists, prunes: bool
    ) -> tuple[MoveLists, Array, Array]:
        """The moves to search, their logits, and the values."""
        game: Any = self._pruning if prunes else None
        if game and not (hasattr(game, "pruned_lists") and game.compiles("branches")):
            # Such a game may choose its branches by the logits.
            logits, values = self.evaluate(states)
            logits = logits / self.settings.temperature
            lists = lists_of(game.branches(states, mask_of(lists, game.actions), logits))
            return lists, listed(logits, lists), values
        lists = game.pruned_lists(states, lists) if game else lists
        logits, values = self.evaluate(states, lists)
        return lists, logits / self.settings.temperature, values

    def _results(self, trees: Array) -> SearchResult:
        forest, count = self.trees.forest, len(trees)
        moves, returns = np.empty(count, np.int64), np.empty((count, self.game.players), np.float32)
        shape = count, min(self.settings.children, self.game.actions)
        policy = np.empty(shape, np.int32), np.empty(shape, np.float32)
        self._conclude(forest, self._rule, trees, moves, returns, *policy)
        values = returns[np.arange(count), forest.nodes["player"][trees, 0]]
        facts = values, returns, forest.nodes["proven"][trees, 0], self._evaluations[trees]
        return SearchResult(self.trees.states[trees, 0], moves, *facts, *policy, trees)
