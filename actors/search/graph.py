"""The kernels of a search that merges transpositions, so that its trees become graphs.

A node can have several parents, so a result travels back along the trail of its own descent, and
each node on it takes its value afresh from its children. An edge only ever leads to a deeper node,
which keeps a game that repeats positions from making a cycle. See `tree.py` for the layout.
There are no chance nodes here.
"""

from typing import NamedTuple

import numpy as np

from zerodojo.actors.search.expansion import needs_more
from zerodojo.actors.search.selection import SELECTION, SelectionPolicy
from zerodojo.actors.search.tree import (
    NO_NODE,
    Forest,
    clear_edge,
    mark_proven,
    return_through,
    try_to_prove,
)
from zerodojo.base.jit import inlined_kernel, inner_kernel, kernel
from zerodojo.games.game import MAX_PLAYERS, Array

_WAITING = -2
"""The child of an edge whose move is being played in this wave."""
_VISITS_A_LEAF, _FIRST_LEAVES = 24, 4
"""A young graph gets narrow waves, as each leaf is chosen blind to the others' results."""
_DESCENTS_A_LEAF = 8
"""Descents that need no network are cheap, but the clock is only read between waves."""


class Links(NamedTuple):
    """What T graphs have beside their forest."""

    keys: Array
    """Uint64 [T, capacity]: the hash of each node's position."""
    depths: Array
    """[T, capacity]"""
    table: Array
    """[T, a power of two]: nodes by their keys, each plus 1, with open addressing."""
    trails: Array
    """[T, 2 * capacity, 2]: the node and the slot of each step of this wave's descents."""


@inlined_kernel
def _refresh(nodes: Array, edges: Array, index: int, players: int) -> None:
    """The mean over a node's own value and its moves' returns, weighted by the edges' visits.

    A move that is proven to lose will not be played, and so does not count.
    """
    node = nodes[index]
    weight, has_proof = 1, False
    for player in range(players):
        node.total[player] = node.value[player]
    for slot in range(node.children):
        edge = edges[node.first + slot]
        if edge.visits:
            child = nodes[edge.child]
            edge.q = return_through(child, node.player)
            if child.proven and not edge.proven:
                has_proof = True
                mark_proven(node, edge)
            if not edge.lost:
                weight += edge.visits
                for player in range(players):
                    node.total[player] += edge.visits * return_through(child, player)
    for player in range(players):
        node.total[player] *= node.visits / weight
    if has_proof and not node.proven:
        try_to_prove(nodes, node, edges[node.first :])


@inner_kernel
def _back_up(nodes: Array, edges: Array, trail: Array, players: int) -> None:
    for step in range(len(trail) - 1, -1, -1):
        index = trail[step, 0]
        edge = edges[nodes[index].first + trail[step, 1]]
        edge.visits += 1
        edge.pending -= 1
        nodes[index].visits += 1
        _refresh(nodes, edges, index, players)


@inner_kernel
def select_leaves(
    forest: Forest, links: Links, rule: SelectionPolicy, players: int, waiting: Array, wave: Array
) -> int:
    """As in `waves.py`, but rows 2 and 5 of `wave` are the start and the end of each trail."""
    count = 0
    for tree in range(len(forest.roots)):
        count = _select(forest, links.trails[tree], tree, rule, players, waiting, wave, count)
    return count


@inlined_kernel
def _select(
    forest: Forest,
    trail: Array,
    tree: int,
    rule: SelectionPolicy,
    players: int,
    collisions: Array,
    wave: Array,
    count: int,
) -> int:
    root, nodes, edges = forest.roots[tree], forest.nodes[tree], forest.edges[tree]
    width = min(len(collisions), _FIRST_LEAVES + nodes[0].visits // _VISITS_A_LEAF)
    first, collided, used, scores = count, 0, 0, forest.scores[0]
    for _ in range(_DESCENTS_A_LEAF * width):
        is_full = max(count - first, collided) == width or used + root.size > len(trail)
        if is_full or not root.budget or nodes[0].proven:
            break
        index, end = 0, used
        slot = SELECTION.select_at_root(rule, forest, tree, count > first, scores)
        if slot == NO_NODE:
            break
        while True:
            edge = edges[nodes[index].first + slot]
            edge.pending += 1
            trail[end, 0], trail[end, 1], end = index, slot, end + 1
            # A child that was searched by way of other parents already knows more than this edge.
            if edge.child < 0 or nodes[edge.child].proven or edge.visits < nodes[edge.child].visits:
                break
            index = edge.child
            slot = SELECTION.select(rule, nodes[index], edges[nodes[index].first :], scores)
        if edge.child == _WAITING:
            collisions[collided, 0], collisions[collided, 1], collided = used, end, collided + 1
            used = end
            if SELECTION.AVOIDS_WAITING_LEAVES:
                continue
            break
        root.budget -= 1
        if edge.child == NO_NODE:
            edge.child = _WAITING
            wave[0, count], wave[1, count], wave[3, count] = tree, index, edge.move
            wave[2, count], wave[5, count] = used, end
            wave[4, count] = needs_more(nodes[index], edges[nodes[index].first :], slot, index == 0)
            count, used = count + 1, end
        else:
            _back_up(nodes, edges, trail[used:end], players)
    for collision in range(collided):
        for step in range(collisions[collision, 0], collisions[collision, 1]):
            edges[nodes[trail[step, 0]].first + trail[step, 1]].pending -= 1
    return count


@inlined_kernel
def _enter(table: Array, key: int, index: int) -> None:
    at = np.int64(key >> np.uint64(1)) & (len(table) - 1)
    while table[at]:
        at = (at + 1) & (len(table) - 1)
    table[at] = index + 1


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


@inner_kernel
def link(
    forest: Forest, links: Links, wave: Array, keys: Array, rewards: Array, leaves: Array
) -> None:
    """Lead each move of a wave to its position's node, which goes in `leaves` if it is new."""
    for n in range(len(keys)):
        tree, depth = wave[0, n], links.depths[wave[0, n], wave[1, n]] + 1
        root, nodes = forest.roots[tree], forest.nodes[tree]
        index = _find(links, tree, nodes, keys[n], depth, rewards[n])
        if index == NO_NODE:
            leaves[n] = index = root.size
            root.size += 1
            links.keys[tree, index], links.depths[tree, index] = keys[n], depth
            _enter(links.table[tree], keys[n], index)
            # With no parent, `expand` backs it up no further than itself.
            nodes[index].parent, nodes[index].visits = NO_NODE, 0
            for player in range(MAX_PLAYERS):
                nodes[index].reward[player] = rewards[n, player] if player < rewards.shape[1] else 0
        slot = links.trails[tree, wave[5, n] - 1, 1]
        forest.edges[tree, nodes[wave[1, n]].first + slot].child = index


@inner_kernel
def back_up(forest: Forest, links: Links, wave: Array, players: int) -> None:
    for n in range(wave.shape[1]):
        tree = wave[0, n]
        trail = links.trails[tree, wave[2, n] : wave[5, n]]
        _back_up(forest.nodes[tree], forest.edges[tree], trail, players)


@kernel
def reachable(nodes: Array, edges: Array, size: int, root: int, most: int) -> Array:
    """The nearest `most` nodes below `root`, itself first. Their edges get their new indices."""
    renamed, kept = np.full(size, NO_NODE), np.empty(most, np.int64)
    renamed[root], kept[0], count, done = 0, root, 1, 0
    while done < count:
        index, done = kept[done], done + 1
        for slot in range(nodes[index].children):
            edge = edges[nodes[index].first + slot]
            if edge.child == NO_NODE:
                continue
            if renamed[edge.child] == NO_NODE and count < most:
                renamed[edge.child], kept[count], count = count, edge.child, count + 1
            edge.child = renamed[edge.child]
            if edge.child == NO_NODE:
                clear_edge(edge)
    return kept[:count]


@inner_kernel
def enter_anew(keys: Array, table: Array) -> None:
    table[:] = 0
    for index in range(1, len(keys)):
        _enter(table, keys[index], index)
