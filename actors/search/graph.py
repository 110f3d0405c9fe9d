"""The kernels of a search that merges transpositions, so that its trees become graphs.

A node can have several parents, so a result travels back along the steps of its own descent, and
each node on the way takes its value afresh from its children. An edge only ever leads to a deeper
node, which keeps a game that repeats positions from making a cycle. There are no chance nodes here.

Threads share a graph. A node changes only under its lock, and a thread that holds one lock takes
only those of deeper nodes. Descents go down in bursts, so a node near the root is locked and
refreshed once for many of them.
"""

from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search.expansion import needs_more
from zerodojo.actors.search.selection import SELECTION, SelectionPolicy
from zerodojo.actors.search.threads import atomic_add, lock, unlock
from zerodojo.actors.search.tree import (
    NO_NODE,
    SHARED,
    Forest,
    mark_proven,
    return_through,
    try_to_prove,
)
from zerodojo.base.jit import inlined_kernel, inner_kernel, tree_kernel, wide
from zerodojo.base.simd import aligned
from zerodojo.games.game import MAX_PLAYERS, Array

STEP = np.dtype(
    [
        ("tree", "i4"),
        ("slot", "i4"),  # the edge that some descents of a burst took
        ("node", "i4"),  # to which it leads
        ("descents", "i4"),
        ("visits", "i4"),  # those of them that have a result
        ("onward", "i4"),  # and those that go deeper
        ("first", "i4"),  # the steps that these take next
        ("end", "i4"),
        ("burst_end", "i4"),  # of a step into the root
        ("is_new", "i4"),  # its move is played in this wave
    ]
)
_WAITING = -2
"""The child of an edge whose move is being played in some wave."""
_VISITS_A_LEAF, _FIRST_LEAVES = 24, 4
"""A young graph gets narrow waves, as each leaf is chosen blind to the others' results."""
_DESCENTS_A_LEAF = 8
"""Descents that need no network are cheap, but the clock is only read between waves."""
_STEPS_A_LEAF, _STEPS_A_BURST = 64, 4096


class Links(NamedTuple):
    """What T graphs have beside their forest."""

    keys: Array
    """Uint64 [T, capacity]: the hash of each node's position."""
    depths: Array
    table: Array
    """[T, a power of two]: nodes by their keys, each plus 1, with open addressing."""


class Wave(NamedTuple):
    """One thread's descents, of which `burst` go down together."""

    width: int
    burst: int
    threads: int
    players: int
    leaves: Array
    """As in `waves.select_leaves`, but the last row has each leaf's step."""
    steps: Array
    counts: Array
    """The leaves, the steps, and the descents that met a waiting leaf."""


def new_wave(leaves: Array, width: int, burst: int, threads: int, players: int) -> Wave:
    steps = np.empty(_STEPS_A_LEAF * leaves.shape[1] + _STEPS_A_BURST, STEP)
    return Wave(width, burst, threads, players, leaves, steps, aligned(3, dtype=np.int64))


@inner_kernel
def select_leaves(forest: Forest, rule: SelectionPolicy, wave: Wave) -> int:
    """Up to `width` new leaves a graph. Gives their number."""
    counts = wave.counts
    counts[0] = counts[1] = 0
    for tree in range(len(forest.roots)):
        root, top, first, counts[2] = forest.roots[tree], forest.nodes[tree, 0], counts[0], 0
        width = min(wave.width, _FIRST_LEAVES + top.visits // (_VISITS_A_LEAF * wave.threads))
        left = _DESCENTS_A_LEAF * width
        while not top.proven and counts[1] + _STEPS_A_BURST <= len(wave.steps):
            wanted = min(wave.burst, left, root.budget, width - max(counts[0] - first, counts[2]))
            if wanted <= 0 or (counts[2] and not SELECTION.AVOIDS_WAITING_LEAVES):
                break
            leaves, start, collided = counts[0], counts[1], counts[2]
            granted = max(0, min(wanted, atomic_add(root, "budget", -wanted)))
            spent = _descend(forest, rule, tree, wave, granted, leaves > first)
            spent -= counts[2] - collided
            if spent < wanted:
                atomic_add(root, "budget", wanted - spent)
            if counts[0] == leaves and counts[2] == collided:
                _back_up_burst(forest, wave, start)
                counts[1] = start
            left -= wanted
    return counts[0]


@tree_kernel
def _descend(
    forest: Forest, rule: SelectionPolicy, tree: int, wave: Wave, count: int, waiting: bool
) -> int:
    """One burst, a level at a time. Gives the number of descents that left the root."""
    nodes, edges, scores = forest.nodes[tree], forest.edges[tree], forest.scores[0]
    steps, counts, at = wave.steps, wave.counts, wave.counts[1]
    top, taken = _new_step(wave, 0, 0), 0
    top.tree, top.onward = tree, count
    while at < counts[1]:
        step, at = steps[at], at + 1
        if not step.onward:
            continue
        node, step.first = nodes[step.node], counts[1]
        lock(node)
        own = edges[node.first :]
        for _ in range(step.onward):
            if step.node:
                slot = SELECTION.select(rule, node, own, scores)
            else:
                slot = SELECTION.select_at_root(rule, forest, tree, waiting, scores)
                taken += slot != NO_NODE
            if slot != NO_NODE:
                _take_edge(nodes, own, tree, step, slot, wave)
        unlock(node)
        step.end = counts[1]
    top.burst_end = counts[1]
    return taken


@tree_kernel
def _new_step(wave: Wave, slot: int, node: int) -> Any:
    step = wave.steps[wave.counts[1]]
    step.slot, step.node = slot, node
    step.descents = step.visits = step.onward = step.is_new = 0
    wave.counts[1] += 1
    return step


@tree_kernel
def _take_edge(nodes: Array, own: Array, tree: int, above: Any, slot: int, wave: Wave) -> None:
    edge, counts, at = own[slot], wave.counts, wide(above.first)
    while at < counts[1] and wave.steps[at].slot != slot:
        at += 1
    step = wave.steps[at] if at < counts[1] else _new_step(wave, slot, edge.child)
    edge.pending, step.descents = edge.pending + 1, step.descents + 1
    if edge.child == _WAITING:
        counts[2] += 1
    elif edge.child == NO_NODE:
        edge.child, step.is_new, step.visits = _WAITING, 1, 1
        leaves, leaf, counts[0] = wave.leaves, counts[0], counts[0] + 1
        leaves[0, leaf], leaves[1, leaf], leaves[3, leaf] = tree, above.node, edge.move
        leaves[4, leaf] = needs_more(nodes[above.node], own, slot, above.node == 0)
        leaves[5, leaf] = at
    else:
        # A child that was searched by way of other parents already knows more than this edge.
        child, has_room = nodes[edge.child], counts[1] + wave.burst < len(wave.steps)
        stops = child.proven or edge.visits + step.visits < child.visits or not has_room
        step.visits, step.onward = step.visits + stops, step.onward + (not stops)


@inner_kernel
def link(forest: Forest, links: Links, wave: Wave, keys: Array, rewards: Array) -> None:
    """Lead each move of a wave to its position's node. Row 2 of `leaves` gets the new ones."""
    for n in range(wave.counts[0]):
        tree, step = wave.leaves[0, n], wave.steps[wave.leaves[5, n]]
        nodes, depth = forest.nodes[tree], links.depths[tree, wave.leaves[1, n]] + 1
        step.node, wave.leaves[2, n] = (
            _find(links, tree, nodes, keys[n], depth, rewards[n]),
            NO_NODE,
        )
        if step.node == NO_NODE:
            wave.leaves[2, n] = step.node = index = atomic_add(forest.roots[tree], "size", 1)
            lock(nodes[index])
            links.keys[tree, index], links.depths[tree, index] = keys[n], depth
            for player in range(MAX_PLAYERS):
                nodes[index].reward[player] = rewards[n, player] if player < wave.players else 0
            nodes[index].parent, nodes[index].visits = SHARED, 0
            _enter(links.table[tree], keys[n], index)
            unlock(nodes[index])


@inlined_kernel
def _find(links: Links, tree: int, nodes: Array, key: int, depth: int, rewards: Array) -> int:
    """A node of this position that is at least this deep, and was reached with these rewards."""
    table = links.table[tree]
    at = np.int64(key >> np.uint64(1)) & (len(table) - 1)
    while table[at]:
        index = table[at] - 1
        is_same = links.keys[tree, index] == key and links.depths[tree, index] >= depth
        for player in range(len(rewards) * is_same):
            is_same &= nodes[index].reward[player] == rewards[player]
        if is_same:
            return index
        at = (at + 1) & (len(table) - 1)
    return NO_NODE


@inlined_kernel
def _enter(table: Array, key: int, index: int) -> None:
    """If two threads take one place, a position is at worst searched twice."""
    at = np.int64(key >> np.uint64(1)) & (len(table) - 1)
    while table[at]:
        at = (at + 1) & (len(table) - 1)
    table[at] = index + 1


@inner_kernel
def enter_anew(keys: Array, table: Array) -> None:
    table[:] = 0
    for index in range(1, len(keys)):
        _enter(table, keys[index], index)


@inner_kernel
def back_up(forest: Forest, wave: Wave) -> None:
    """Once the wave's new nodes have their values."""
    start = 0
    while start < wave.counts[1]:
        _back_up_burst(forest, wave, start)
        start = wide(wave.steps[start].burst_end)


@inner_kernel
def _back_up_burst(forest: Forest, wave: Wave, start: int) -> None:
    steps, tree = wave.steps, wave.steps[start].tree
    nodes, edges = forest.nodes[tree], forest.edges[tree]
    for at in range(steps[start].burst_end - 1, start - 1, -1):
        if not steps[at].onward:
            continue
        node, visits = nodes[steps[at].node], 0
        lock(node)
        for below in range(steps[at].first, steps[at].end):
            step = steps[below]
            edge = edges[node.first + step.slot]
            if step.is_new:
                lock(nodes[step.node])
                edge.child = step.node if nodes[step.node].visits else NO_NODE
                unlock(nodes[step.node])
                if edge.child == NO_NODE:
                    # Another thread is still evaluating it, so the move is tried again later.
                    step.visits = 0
                    atomic_add(forest.roots[tree], "budget", 1)
            edge.visits, edge.pending = edge.visits + step.visits, edge.pending - step.descents
            visits += step.visits
        if visits:
            node.visits, steps[at].visits = node.visits + visits, steps[at].visits + visits
            _refresh(nodes, node, edges[node.first :], forest.returns[0, : wave.players])
        unlock(node)


@tree_kernel
def _refresh(nodes: Array, node: Any, own: Array, totals: Array) -> None:
    """The mean over a node's own value and its moves' returns, weighted by the edges' visits.

    A move that is proven to lose will not be played, and so does not count.
    """
    weight, has_proof = 1, False
    for player in range(len(totals)):
        totals[player] = node.value[player]
    for slot in range(node.children):
        edge = own[slot]
        if edge.visits:
            child = nodes[edge.child]
            edge.q = return_through(child, node.player)
            if child.proven and not edge.proven:
                # The thread that has proven it may still be writing its value.
                lock(child)
                edge.q, has_proof = return_through(child, node.player), True
                unlock(child)
                mark_proven(node, edge)
            if not edge.lost:
                weight += edge.visits
                for player in range(len(totals)):
                    totals[player] += edge.visits * return_through(child, player)
    for player in range(len(totals)):
        node.total[player] = totals[player] / weight
    if has_proof and not node.proven:
        try_to_prove(nodes, node, own)
