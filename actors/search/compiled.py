"""Whole waves of a graph search as one kernel, for compiled rules and a compiled network.

Each thread selects, plays, solves, evaluates and backs up its own leaves, and never needs
Python's lock. It finds what `TreeSearch.wave` would, but that its descents go down in bursts.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba import typeof

from zerodojo.actors.search.cache import hash_octets
from zerodojo.actors.search.expansion import add_moves, open_leaf, set_values
from zerodojo.actors.search.graph import Links, Wave, back_up, link, new_wave, select_leaves
from zerodojo.actors.search.selection import SelectionPolicy, selecting_by
from zerodojo.actors.search.threads import Waves, atomic_add, lock, unlock, yield_core
from zerodojo.actors.search.tree import NO_NODE, ROOT, Forest, new_forest
from zerodojo.actors.search.trees import Trees
from zerodojo.base.jit import inner_kernel, specialised, tree_kernel, wide
from zerodojo.base.simd import aligned
from zerodojo.games.game import NO_MOVE, Array, Game, MoveLists
from zerodojo.games.play.points import STEEPNESS
from zerodojo.games.powers import Solver, Transpositions
from zerodojo.games.rules.game import Rules
from zerodojo.games.rules.rows import (
    RULES,
    clear_rewards,
    copy_state,
    list_moves,
    play,
    play_forced,
    player_of,
    position_keys,
    prune_moves,
)
from zerodojo.learner.nets.backend import Backend

NETWORK: Any = None
"""A template's placeholder for the kernel of `Backend.as_kernel`."""
SOLVER: Any = None
"""And for that of the game's `solver_kernel`."""
_METHODS = "to_move", "legal", "step", "forced", "play_forced", "branches", "position_of"


class WavePlan(NamedTuple):
    children: int
    temperature: float
    follow_forced: bool
    narrow: bool
    typical_points: float


class Leaves(NamedTuple):
    """One thread's rows: for each leaf of a wave, and then for what the network is asked."""

    states: Array
    rewards: Array
    done: Array
    position_keys: Array
    """[N, 1], or [0, 1] for rules that have none."""
    octets: Array
    """The bytes of these, or else of the states."""
    hashes: Array
    asked: Array
    """[N, 2]: a tree and a node."""
    lists: MoveLists
    logits: Array
    values: Array
    roots: Array
    """Stand in for the shared ones, with the edges that this thread has claimed."""
    paid: Array
    scratch: Array


class ThreadRoom(NamedTuple):
    """All that one thread has for itself."""

    rule: SelectionPolicy
    plan: WavePlan
    wave: Wave
    batch: Leaves
    network: Any
    solver: Any
    """Its line and its working room."""


@inner_kernel
def run_waves(
    forest: Forest, links: Links, states: Array, thread: ThreadRoom, count: int, stop: Array
) -> bool:
    """Up to `count` of them, until `stop` [1] is set. False if no graph has more to do."""
    wave, batch = thread.wave, thread.batch
    for _ in range(count):
        leaves = select_leaves(forest, thread.rule, wave)
        if leaves:
            _play(leaves, states, wave, batch, thread.plan)
            link(forest, links, wave, batch.hashes, batch.rewards)
            rows = _open(leaves, forest, states, thread)
            lists = MoveLists(batch.lists.moves[:rows], batch.lists.counts[:rows])
            answers = batch.logits[:rows], batch.values[:rows]
            NETWORK(thread.network, batch.states[:rows], lists, *answers, batch.scratch)
            _expand(rows, forest, wave, batch, thread.plan)
        elif wave.counts[2]:
            yield_core()
        back_up(forest, wave)
        is_open = False
        for tree in range(len(forest.roots)):
            is_open |= forest.roots[tree].budget > 0 and not forest.nodes[tree, 0].proven
        if stop[0] or not is_open:
            return False
    return True


@inner_kernel
def _play(count: int, states: Array, wave: Wave, batch: Leaves, plan: WavePlan) -> None:
    for n in range(count):
        state, rewards = batch.states[n], batch.rewards[n]
        copy_state(states[wave.leaves[0, n], wave.leaves[1, n]], state)
        clear_rewards(rewards)
        batch.done[n] = play(state, wave.leaves[3, n], rewards, batch.paid, batch.scratch)
        if plan.follow_forced and not batch.done[n]:
            batch.done[n] = play_forced(state, rewards, batch.paid, batch.scratch)
    if len(batch.position_keys):
        position_keys(batch.states[:count], batch.position_keys, batch.scratch)
    hash_octets(batch.octets[:count], 1, batch.hashes)


@inner_kernel
def _open(count: int, forest: Forest, states: Array, thread: ThreadRoom) -> int:
    """Gives the number of rows for the network: unfinished new nodes, and those to be widened."""
    leaves, batch, (line, room), rows = thread.wave.leaves, thread.batch, thread.solver, 0
    for n in range(count):
        if leaves[2, n] == NO_NODE:
            continue
        node, state = forest.nodes[leaves[0, n], leaves[2, n]], states[leaves[0, n], leaves[2, n]]
        copy_state(batch.states[n], state)
        if not batch.done[n]:
            node.player = player_of(state)
            SOLVER(state, line, room)
            for player in range(RULES.players * (line[0] != NO_MOVE)):
                batch.rewards[n, player], batch.done[n] = 1 if player == node.player else -1, True
        lock(node)
        open_leaf(node, batch.rewards[n], batch.done[n], not thread.plan.typical_points)
        node.visits = batch.done[n]
        unlock(node)
        if not batch.done[n]:
            batch.asked[rows, 0], batch.asked[rows, 1], rows = leaves[0, n], leaves[2, n], rows + 1
    for n in range(count):
        if leaves[4, n]:
            batch.asked[rows, 0], batch.asked[rows, 1], rows = leaves[0, n], leaves[1, n], rows + 1
    for row in range(rows):
        state, moves = batch.states[row], batch.lists.moves[row]
        copy_state(states[batch.asked[row, 0], batch.asked[row, 1]], state)
        listed = list_moves(state, moves, batch.scratch)
        if listed < 1 or listed > len(moves):
            raise ValueError("the game has an unfinished state with no legal move, or too many")
        batch.lists.counts[row] = listed
        if thread.plan.narrow:
            batch.lists.counts[row] = prune_moves(state, moves, listed, batch.scratch)
    return rows


@tree_kernel
def _expand(rows: int, forest: Forest, wave: Wave, batch: Leaves, plan: WavePlan) -> None:
    own = Forest(forest.nodes, forest.edges, batch.roots, *forest[3:])
    for row in range(rows):
        tree, index = wide(batch.asked[row, 0]), wide(batch.asked[row, 1])
        node, root, count = forest.nodes[tree, index], forest.roots[tree], batch.lists.counts[row]
        moves, logits, values = batch.lists.moves[row, :count], batch.logits[row], batch.values[row]
        for at in range(count):
            logits[at] /= np.float32(plan.temperature)
        for player in range(RULES.players * (plan.typical_points > 0)):
            values[player] = plan.typical_points * math.sinh(STEEPNESS * values[player])
        lock(node)
        if not node.visits or not (node.complete or _is_full(forest, tree, wave, plan)):
            edges = min(count, 2 * node.children if node.visits else plan.children)
            own.roots[tree].edges = atomic_add(root, "edges", edges)
            add_moves(own, tree, index, moves, logits, plan.children)
        if not node.visits:
            set_values(node, values)
            for player in range(RULES.players):
                node.total[player] = node.value[player]
            node.visits = 1
            atomic_add(root, "evaluations", 1)
        unlock(node)


@tree_kernel
def _is_full(forest: Forest, tree: int, wave: Wave, plan: WavePlan) -> bool:
    """Whether widening could take the edges that new nodes are yet to get."""
    unopened = forest.nodes.shape[1] - forest.roots[tree].size + wave.threads * wave.width
    needed = unopened * min(plan.children, RULES.actions) + wave.threads * RULES.actions
    return forest.roots[tree].edges + needed > forest.edges.shape[1]


@inner_kernel
def _no_win(state: Array, line: Array, room: int) -> None:
    pass


_NO_SOLVER = _no_win, np.full(1, NO_MOVE), 0


def can_compile(game: Game, backend: Backend, solver: Solver | None) -> bool:
    is_compiled = isinstance(game, Rules) and game.compiles(*_METHODS)
    has_kernel = not solver or hasattr(solver, "solver_kernel")
    return bool(is_compiled and has_kernel and backend.as_kernel())


class CompiledWaves:
    """The kernel for one search, and the working room of its threads."""

    def __init__(
        self, game: Any, backend: Backend, rule: SelectionPolicy, plan: WavePlan, effort: int
    ) -> None:
        self._game, self._backend, self._rule, self._plan = game, backend, rule, plan
        self._effort, self._threads = effort, list[tuple[Any, Forest, ThreadRoom]]()

    def of(self, trees: Trees, width: int, threads: int) -> list[Waves]:
        trees.fit_lists(self._game.actions)
        trees.make_room(edges=threads * self._game.actions)
        if not self._threads or len(self._threads[0][2].batch.roots) != len(trees.states):
            self._threads = [self._thread(trees, width, threads) for _ in range(threads)]
        shared = trees.links, trees.states
        return [
            partial(kernel, Forest(*trees.forest[:5], *room[5:]), *shared, thread)
            for kernel, room, thread in self._threads
        ]

    def _thread(self, trees: Trees, width: int, threads: int) -> tuple[Any, Forest, ThreadRoom]:
        game, count = self._game, len(trees.states)
        rows, like = 2 * count * width, trees.states.dtype
        states = _zeros((rows, game.row_size), like)
        keys = _zeros((rows * isinstance(game, Transpositions), 1), np.int64)
        batch = Leaves(
            states,
            _zeros((rows, game.players), np.float32),
            _zeros((rows,), bool),
            keys,
            (keys if len(keys) else states).view(np.uint8),
            _zeros((rows,), np.uint64),
            _zeros((rows, 2), np.int64),
            MoveLists(_zeros((rows, game.actions), np.int32), _zeros((rows,), np.int32)),
            _zeros((rows, game.actions), np.float32),
            _zeros((rows, game.players), np.float32),
            _zeros((count,), ROOT),
            _zeros((game.players,), np.float32),
            _zeros((game.scratch_size,), like),
        )
        wave = new_wave(_zeros((6, count * width), np.int64), width, width, threads, game.players)
        solver, *room = game.solver_kernel(self._effort) if self._effort else _NO_SOLVER
        evaluate, network = self._backend.as_kernel()  # type: ignore[misc]
        thread = ThreadRoom(self._rule, self._plan, wave, batch, network, tuple(room))
        parts = {"RULES": game.compiled, "NETWORK": evaluate, "SOLVER": solver}
        kernel: Any = specialised(selecting_by(self._rule, run_waves), **parts)
        # Finding the arguments' types at each call would take as long as a wave does.
        types = typeof((trees.forest, trees.links, trees.states, thread, 1, batch.done)).types
        return kernel.executable.compile(types), new_forest(_zeros, 0, 0, 0, game.actions), thread


def _zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """On cache lines of its own, which no other thread's writes take away."""
    return aligned(*shape, dtype=dtype)
