"""The layout of a tree, and how results travel up it.

A tree is `nodes` [capacity] with the root at 0, and `edges` [capacity, K], the K likeliest legal
moves of each node in order. A child always comes after its parent. Values are vectors with one
return per player, and a node says who moves, so nothing depends on depth.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.jit import inlined_kernel, kernel, prefetch
from zerodojo.games.game import MAX_PLAYERS, Array

NODE = np.dtype(
    [
        ("parent", "i4"),
        ("slot", "i4"),  # its edge in the parent
        ("player", "i4"),
        ("children", "i4"),
        ("visits", "i4"),  # 0 while it waits for its evaluation
        ("plies", "i2"),  # from a proven node to the end
        ("proven", "?"),
        ("complete", "?"),  # every legal move has an edge
        ("rest", "f4"),  # the prior of the moves that have none
        ("reward", "f4", MAX_PLAYERS),  # for the move into it
        ("value", "f4", MAX_PLAYERS),  # the evaluator's, or exact once proven
        ("total", "f4", MAX_PLAYERS),
    ],
    align=True,
)
EDGE = np.dtype(
    [
        ("move", "i4"),
        ("child", "i4"),
        ("visits", "i4"),
        ("prior", "f4"),
        ("q", "f4"),  # for the player who makes the move
        ("pending", "i2"),  # descents of this wave that went through it
        ("proven", "?"),
    ],
    align=True,
)
ROOT = np.dtype(
    [
        ("size", "i8"),  # nodes in use
        ("budget", "i8"),  # simulations left
        ("considered", "i8"),
        ("contenders", "i8"),
        ("phase_budget", "i8"),
    ]
)
NO_NODE = -1
_BISECTIONS = 7
WON = 1 - 1e-5
"""No return exceeds 1, so a proven move this good cannot be bettered."""


class Forest(NamedTuple):
    """T trees. `quotas` and `noise` are [T, K]: Gumbel's state for the moves of each root."""

    nodes: Array
    edges: Array
    roots: Array
    quotas: Array
    noise: Array


@inlined_kernel
def is_lost(edge: Any) -> bool:
    return edge.proven and edge.q <= -WON


@inlined_kernel
def return_through(child: Any, player: int) -> float:
    """The player's expected return for the move into `child`."""
    later = child.value[player] if child.proven else child.total[player] / child.visits
    return child.reward[player] + later


@inlined_kernel
def best_proven_slot(nodes: Array, edges: Array, index: int) -> int:
    """The best proven move: of equal ones the quickest, unless they lose."""
    best, best_rank = NO_NODE, -np.inf
    for slot in range(nodes[index].children):
        edge = edges[index, slot]
        if edge.proven:
            plies = nodes[edge.child].plies
            rank = float(edge.q) + 1e-9 * (plies if edge.q < 0 else -plies)
            if rank > best_rank:
                best, best_rank = slot, rank
    return best


@inlined_kernel
def try_to_prove(nodes: Array, edges: Array, index: int) -> None:
    node = nodes[index]
    best = edges[index, best_proven_slot(nodes, edges, index)]
    if best.q < WON:
        if not node.complete:
            return
        for slot in range(node.children):
            if not edges[index, slot].proven:
                return
    node.proven = True
    node.plies = nodes[best.child].plies + 1
    for player in range(MAX_PLAYERS):
        node.value[player] = return_through(nodes[best.child], player)


@inlined_kernel
def back_up(nodes: Array, edges: Array, index: int, returns: Array) -> None:
    """Count one visit from a leaf to the root. `returns` [MAX_PLAYERS] is scratch space."""
    leaf = index
    while True:
        node = nodes[index]
        node.visits += 1
        for player in range(MAX_PLAYERS):
            if node.proven or index == leaf:
                returns[player] = node.value[player]
            node.total[player] += returns[player]
            returns[player] += node.reward[player]
        if node.parent == NO_NODE:
            return
        edge = edges[node.parent, node.slot]
        edge.visits += 1
        edge.pending -= 1
        edge.q = return_through(node, nodes[node.parent].player)
        if node.proven and not edge.proven:
            edge.proven = True
            try_to_prove(nodes, edges, node.parent)
        index = node.parent


@inlined_kernel
def _floor(legal: Array, logits: Array, count: int, scratch: Array) -> np.float32:
    """A logit that `count` legal moves reach, and not many more. It spares most sorting."""
    low, high = np.float32(np.inf), np.float32(-np.inf)
    for move in range(len(legal)):
        scratch[move] = logits[move] if legal[move] else -np.inf
    for move in range(len(legal)):
        low, high = min(low, logits[move]), max(high, scratch[move])
    for _ in range(_BISECTIONS):
        middle, above = (low + high) / np.float32(2), np.int32(0)
        for move in range(len(legal)):
            above = np.int32(above + np.int32(scratch[move] >= middle))
        low, high = (middle, high) if above >= count else (low, middle)
    return low


@inlined_kernel
def _add_edges(node: Any, edges: Array, legal: Array, logits: Array, scratch: Array) -> None:
    """Give a node edges for its best legal moves. Illegal moves never enter the softmax."""
    count, options, floor, plateau = 0, 0, np.float32(-np.inf), np.float32(np.nan)
    if len(legal) > 2 * len(edges):
        floor = _floor(legal, logits, len(edges), scratch)
    for move in range(len(legal)):
        options += legal[move]
        if legal[move] & ~(logits[move] < floor):
            if count == len(edges) and not logits[move] > edges[count - 1].prior:
                continue
            count = min(count + 1, len(edges))
            slot = count - 1
            while slot and logits[move] > edges[slot - 1].prior:
                edges[slot].move, edges[slot].prior = edges[slot - 1].move, edges[slot - 1].prior
                slot -= 1
            edges[slot].move, edges[slot].prior = move, logits[move]
    node.children, node.complete = count, count == options
    top, stored = edges[0].prior, 0.0
    for slot in range(count):
        edge = edges[slot]
        edge.prior = math.exp(max(edge.prior - top, np.float32(-60)))
        edge.child, edge.visits, edge.q, edge.pending, edge.proven = NO_NODE, 0, 0, 0, False
        stored += edge.prior
    total = stored
    if not node.complete:
        total, weight = 0.0, np.float32(0)
        for move in range(len(legal)):
            # A table network gives one logit to all the cells far from the stones.
            if logits[move] != plateau:
                plateau, weight = logits[move], np.exp(min(logits[move] - top, np.float32(0)))
            total += np.float64(weight) if legal[move] else 0.0
    for slot in range(count):
        edges[slot].prior /= total
    node.rest = max(0.0, 1 - stored / total)


@kernel
def grow(
    nodes: Array,
    edges: Array,
    trees: Array,
    leaves: Array,
    rewards: Array,
    done: Array,
    players: Array,
    legal: Array,
    logits: Array,
    values: Array,
) -> None:
    """Fill in a wave's leaves and back them up.

    `trees`, `leaves`, `rewards` and `done` have a row per leaf; the rest, per unfinished leaf.
    `values` start with the player to move.
    """
    returns, scratch = np.empty(MAX_PLAYERS, np.float32), np.empty(legal.shape[1], np.float32)
    count = rewards.shape[1]
    row = 0
    for n in range(len(trees)):
        # Each wave goes through all the trees, so none is still in the cache.
        if n + 1 < len(trees):
            prefetch(nodes[trees[n + 1], leaves[n + 1] :])
            prefetch(edges[trees[n + 1], leaves[n + 1]])
            prefetch(edges[trees[n + 1], 0])
        node = nodes[trees[n], leaves[n]]
        node.proven, node.plies, node.children = done[n], 0, 0
        for player in range(MAX_PLAYERS):
            node.reward[player] = rewards[n, player] if player < count else 0
            node.value[player], node.total[player] = 0, 0
        if not done[n]:
            node.player = players[row]
            for offset in range(count):
                node.value[(node.player + offset) % count] = values[row, offset]
            _add_edges(node, edges[trees[n], leaves[n]], legal[row], logits[row], scratch)
            if not node.children:
                raise ValueError("the game has an unfinished state with no legal move")
            row += 1
        back_up(nodes[trees[n]], edges[trees[n]], leaves[n], returns)


@kernel
def keep_subtree(nodes: Array, edges: Array, size: int, root: int, most: int) -> Array:
    """Make `root` the root, keeping its oldest `most` nodes. Gives their former indices."""
    renamed = np.full(size, NO_NODE)
    kept = np.empty(most, np.int64)
    count = 0
    for index in range(root, size):
        parent = NO_NODE if index == root else renamed[nodes[index].parent]
        if index != root and parent == NO_NODE:
            continue
        if count == most:
            edge = edges[parent, nodes[index].slot]
            edge.child, edge.visits, edge.q, edge.proven = NO_NODE, 0, 0, False
            continue
        nodes[count] = nodes[index]
        nodes[count].parent = parent
        for slot in range(nodes[count].children):
            edges[count, slot] = edges[index, slot]
        if parent != NO_NODE:
            edges[parent, nodes[count].slot].child = count
        renamed[index], kept[count] = count, index
        count += 1
    # The proof of a root must be found again, as the line that showed it may have been cut.
    nodes[0].proven = False
    if best_proven_slot(nodes, edges, 0) != NO_NODE:
        try_to_prove(nodes, edges, 0)
    return kept[:count]


@kernel
def lead(nodes: Array, edges: Array) -> float:
    """How many more visits the root's best move has than the next. Infinite with no other left."""
    first = second = -np.inf
    for slot in range(nodes[0].children):
        if not is_lost(edges[0, slot]):
            visits = float(edges[0, slot].visits)
            first, second = max(first, visits), max(second, min(first, visits))
    return first - second
