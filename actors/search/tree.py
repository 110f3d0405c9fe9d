"""The layout of a tree, and how results travel up it.

A tree is `nodes`, with the root at 0, and `edges`, of which each node has one stretch. A child
always comes after its parent. Values are vectors with one return per player, and a node says who
moves, so nothing depends on depth. At a chance node the edges are outcomes, and their priors are
their probabilities.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from zerodojo.base.jit import inner_kernel, kernel, tree_kernel, wide
from zerodojo.games.game import CHANCE, MAX_PLAYERS, Array

NODE = np.dtype(
    [
        ("parent", "i4"),
        ("slot", "i4"),  # its edge, counted from the parent's first; if SHARED, its lock
        ("first", "i4"),  # its own first edge
        ("children", "i4"),
        ("visits", "i4"),  # 0 while it waits for its evaluation
        ("plies", "i2"),  # from a proven node to the end
        ("player", "i1"),
        ("proven", "?"),
        ("complete", "?"),  # every legal move has an edge
        ("bounded", "?"),  # no return is beyond -1 or 1
        ("tried", "u2"),  # no edge from this slot on has had a visit; of a root, all its edges
        ("rest", "f4"),  # the prior of the moves that have none
        ("reward", "f4", MAX_PLAYERS),  # for the move into it
        ("value", "f4", MAX_PLAYERS),  # the evaluator's, or exact once proven
        ("total", "f4", MAX_PLAYERS),  # of its visits' returns; if SHARED, their mean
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
        ("lost", "?"),  # proven to be as bad as can be
    ],
    align=True,
)
ROOT = np.dtype(
    [
        ("size", "i8"),  # nodes in use
        ("edges", "i8"),  # edges in use
        ("budget", "i8"),  # simulations left
        ("evaluations", "i8"),
        ("considered", "i8"),
        ("contenders", "i8"),
        ("phase_budget", "i8"),
        ("chance_seed", "u8"),  # orders the outcomes of its chance nodes
        ("noise_seed", "u8"),
        ("exploration", "f8"),  # scales its noise
    ],
    align=True,
)
NO_NODE, SHARED = -1, -2
"""SHARED is the parent of every node of a graph."""
WON = 1 - 1e-5
"""Where no return exceeds 1, a proven move this good cannot be bettered."""
LEAST_RANGE = 0.02
"""Of the points at stake. Smaller differences between moves are not stretched to look decisive."""


class Forest(NamedTuple):
    """T trees, in which no position has more than W legal moves."""

    nodes: Array
    edges: Array
    roots: Array
    quotas: Array
    """[T, W], like `noise`: Gumbel's state for the moves of each root."""
    noise: Array
    scores: Array
    """Working room, like the rest: see `room_of`."""
    keys: Array
    outcomes: Array
    returns: Array


def new_forest(
    zeros: Callable[..., Any], trees: int, nodes: int, edges: int, widest: int, threads: int = 1
) -> Forest:
    """`widest` is W, which also bounds the outcomes of chance."""
    return Forest(
        zeros((trees, nodes), NODE),
        zeros((trees, edges), EDGE),
        zeros((trees,), ROOT),
        zeros((trees, widest), np.int32),
        zeros((trees, widest), np.float64),
        zeros((threads, widest), np.float64),
        zeros((threads, widest), np.float32),
        zeros((threads, widest), np.int32),
        zeros((threads, MAX_PLAYERS), np.float32),
    )


def edges_for(nodes: int, each: int, widest: int) -> int:
    """Enough for nodes that start with `each`: widening takes four for each edge that was tried."""
    return 3 * widest + nodes * (each + 4 * (each < widest))


@tree_kernel
def room_of(forest: Forest, tree: int) -> int:
    """A tree's row of the working room. On a GPU each has its own, and on a CPU all share one."""
    return min(tree, len(forest.scores) - 1)


@tree_kernel
def mean_return(node: Any, player: int) -> float:
    return node.total[player] / (1 if node.parent == SHARED else node.visits)


@tree_kernel
def return_through(child: Any, player: int) -> float:
    """The player's expected return for the move into `child`."""
    later = child.value[player] if child.proven else mean_return(child, player)
    return child.reward[player] + later


@tree_kernel
def range_of(node: Any, own: Array, usual: float, typical_points: float) -> float:
    """In a game for points, how far the Q of a node's moves and the `usual` one lie apart."""
    low = high = usual
    for slot in range(min(node.children, len(own))):
        if own[slot].visits:
            low, high = min(low, own[slot].q), max(high, own[slot].q)
    return max(high - low, LEAST_RANGE * (typical_points + abs(usual)))


@tree_kernel
def clear_edge(edge: Any) -> None:
    edge.child, edge.visits, edge.q, edge.pending = NO_NODE, 0, 0, 0
    edge.proven = edge.lost = False


@tree_kernel
def mark_proven(node: Any, edge: Any) -> None:
    edge.proven, edge.lost = True, node.bounded and edge.q <= -WON


@tree_kernel
def best_proven_slot(nodes: Array, node: Any, own: Array) -> int:
    """The best proven move: of equal ones the quickest, unless they lose."""
    best, best_rank = NO_NODE, -np.inf
    for slot in range(node.children):
        edge = own[slot]
        if edge.proven:
            plies = nodes[edge.child].plies
            rank = float(edge.q) + 1e-9 * (plies if edge.q < 0 else -plies)
            if rank > best_rank:
                best, best_rank = slot, rank
    return best


@inner_kernel
def _mean_outcome(nodes: Array, node: Any, own: Array, means: Array) -> None:
    """The outcomes that are still to be tried count as the plain mean of the others."""
    tried, mass = 0, 0.0
    for slot in range(node.children):
        if own[slot].visits:
            tried, mass = tried + 1, mass + own[slot].prior
    for player in range(MAX_PLAYERS):
        means[player] = 0
    for slot in range(node.children):
        if own[slot].visits:
            weight, child = own[slot].prior + (1 - mass) / tried, nodes[own[slot].child]
            for player in range(MAX_PLAYERS):
                means[player] += weight * return_through(child, player)


@tree_kernel
def try_to_prove(nodes: Array, node: Any, own: Array) -> None:
    """For a node that has a proven edge."""
    best = own[best_proven_slot(nodes, node, own)]
    if best.q < WON or not node.bounded or node.player == CHANCE:
        if not node.complete:
            return
        for slot in range(node.children):
            if not own[slot].proven:
                return
    node.proven = True
    node.plies = nodes[best.child].plies + 1
    if node.player == CHANCE:
        _mean_outcome(nodes, node, own, node.value)
        return
    for player in range(MAX_PLAYERS):
        node.value[player] = return_through(nodes[best.child], player)


@tree_kernel
def back_up(forest: Forest, tree: int, leaf: int) -> None:
    """Count one visit from a leaf to the root."""
    nodes, edges, index = forest.nodes[tree], forest.edges[tree], np.int64(leaf)
    returns = forest.returns[room_of(forest, tree)]
    while True:
        node = nodes[index]
        node.visits += 1
        if node.player == CHANCE and not node.proven:
            # The visit counts as whatever brings the node's total to its exact mean.
            _mean_outcome(nodes, node, edges[node.first :], returns)
            for player in range(MAX_PLAYERS):
                returns[player] = returns[player] * node.visits - node.total[player]
        for player in range(MAX_PLAYERS):
            if node.proven or index == leaf:
                returns[player] = node.value[player]
            node.total[player] += returns[player]
            returns[player] += node.reward[player]
        if node.parent < 0:
            return
        parent = nodes[node.parent]
        edge = edges[parent.first + node.slot]
        edge.visits += 1
        edge.pending -= 1
        edge.q = return_through(node, max(parent.player, 0))
        if node.proven and not edge.proven:
            mark_proven(parent, edge)
            try_to_prove(nodes, parent, edges[parent.first :])
        index = node.parent


@kernel
def subtree(nodes: Array, edges: Array, is_wanted: Array, root: int, most: int) -> Array:
    """The root, and the oldest `most` - 1 of the wanted nodes below it."""
    is_below, stack = np.zeros(len(nodes), np.bool_), [root]
    while stack:
        node = nodes[stack.pop()]
        for edge in edges[node.first : node.first + node.children]:
            if edge.child != NO_NODE and is_wanted[edge.child] and not is_below[edge.child]:
                is_below[edge.child] = True
                stack.append(wide(edge.child))
    kept, count = np.full(len(nodes), root), 1
    for index in range(len(nodes)):
        node = nodes[index]
        if count >= most and is_below[index]:
            # A chance node has no value but that of its outcomes, so it keeps its first.
            is_first = node.parent >= 0 and is_below[node.parent] and not node.slot
            is_below[index] = is_first and nodes[node.parent].player == CHANCE
        if is_below[index]:
            kept[count], count = index, count + 1
    return kept[:count]


@kernel
def renumber(nodes: Array, edges: Array, renamed: Array) -> int:
    """Relink the `nodes` that were kept, and pack their edges. Gives the number of edges."""
    packed, count = np.empty(sum([node.children for node in nodes]), edges.dtype), 0
    for node in nodes:
        node.parent = node.parent if node.parent < 0 else renamed[node.parent]
        for slot in range(node.children):
            edge = edges[node.first + slot]
            if edge.child != NO_NODE:
                edge.child = renamed[edge.child]
            if edge.child == NO_NODE:
                clear_edge(edge)
            packed[count + slot] = edge
        node.first, count = count, count + node.children
    for at in range(count):
        edges[at] = packed[at]
    # The line that proved the root may have been cut.
    nodes[0].proven = False
    if best_proven_slot(nodes, nodes[0], edges) != NO_NODE:
        try_to_prove(nodes, nodes[0], edges)
    return count
