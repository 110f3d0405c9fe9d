"""Gives new nodes their edges, and old ones more.

A root gets an edge for every legal move. Another node gets its likeliest few, in order, and more
once the last has been tried. Selection tries new moves in the order of their priors, so the search
is the same as if every node had all its edges.
"""

import math
from typing import Any

import numpy as np

from zerodojo.actors.search.tree import NO_NODE, Forest, clear_edge, room_of
from zerodojo.base.jit import inlined_kernel, scrambled, tree_kernel, wide
from zerodojo.games.game import CHANCE, MAX_PLAYERS, Array

_FIRST_OUTCOMES, _BISECTIONS, _ALL_TRIED = 16, 7, 2**16 - 1
_LOWEST_LOGIT, _LEAST_PRIOR = np.float32(-60), 1e-30
_exp: Any = math.exp
"""In a kernel, a float32 stays one."""


def first_edges(children: int, moves: int, outcomes: int) -> int:
    """The most that a new node below the root gets."""
    return max(min(children, moves), min(outcomes, _FIRST_OUTCOMES))


@inlined_kernel
def floor_of(keys: Array, low: np.float32, high: np.float32, count: int) -> np.float32:
    """A number that `count` keys reach, and not many more. It spares most sorting."""
    for _ in range(_BISECTIONS):
        middle, above = (low + high) / np.float32(2), np.int32(0)
        for at in range(len(keys)):
            above = np.int32(above + np.int32(keys[at] >= middle))
        low, high = (middle, high) if above >= count else (low, middle)
    return low


@tree_kernel
def uniform_of(seed: Any, index: int) -> Any:
    """The number between 0 and 1 that has this place in the seed's sequence."""
    return np.float32(((scrambled(seed, np.uint64(index)) >> np.uint64(41)) + 0.5) / 2**23)


@tree_kernel
def _pick(own: Array, room: int, moves: Array, keys: Array) -> int:
    """Edges for the moves of the highest keys, in order, with the keys as their priors."""
    count, floor = 0, np.float32(-np.inf)
    if len(moves) > 2 * room:
        low, high = np.float32(np.inf), np.float32(-np.inf)
        for at in range(len(moves)):
            low, high = min(low, keys[at]), max(high, keys[at])
        floor = floor_of(keys, low, high, room)
    last = np.float32(np.inf)
    for at in range(len(moves)):
        key = keys[at]
        if key < floor or (count == room and not key > last):
            continue
        count = min(count + 1, room)
        slot = count - 1
        if key > last:
            while slot and key > own[slot - 1].prior:
                own[slot].move, own[slot].prior = own[slot - 1].move, own[slot - 1].prior
                slot -= 1
        own[slot].move, own[slot].prior = moves[at], key
        last = key if slot == count - 1 else own[count - 1].prior
    return count


@tree_kernel
def _pick_all(own: Array, moves: Array, keys: Array) -> int:
    """The same for every move, with the best one first and the others in any order."""
    for at in range(len(moves)):
        slot = at
        if at and keys[at] > own[0].prior:
            own[at].move, own[at].prior, slot = own[0].move, own[0].prior, 0
        own[slot].move, own[slot].prior = moves[at], keys[at]
    return len(moves)


@tree_kernel
def _move_to_end(node: Any, root: Any, edges: Array, moves: Array, keys: Array) -> int:
    """Put a node's edges where more can follow. Gives the number of moves that have none, which
    then come first in `moves` and `keys`.
    """
    for slot in range(node.children):
        edges[root.edges + slot] = edges[node.first + slot]
    node.first, count = root.edges, 0
    for at in range(len(moves) * (node.children > 0)):
        is_new = True
        for slot in range(node.children):
            is_new &= edges[node.first + slot].move != moves[at]
        moves[count], keys[count], count = moves[at], keys[at], count + is_new
    return count if node.children else len(moves)


@tree_kernel
def add_moves(
    forest: Forest, tree: int, index: int, moves: Array, logits: Array, room: int
) -> None:
    """Give a new node `room` edges, an old one as many again as it has, and a root all.

    They share `node.rest`. The legal `moves` and their `logits` are changed.
    """
    node, root, edges = forest.nodes[tree, index], forest.roots[tree], forest.edges[tree]
    options, had = _move_to_end(node, root, edges, moves, logits), wide(node.children)
    own, moves, logits = edges[node.first + had :], moves[:options], logits[:options]
    room = had if had else room
    count = _pick(own, room, moves, logits) if index else _pick_all(own, moves, logits)
    node.children, node.complete = had + count, count == options
    root.edges, node.tried = root.edges + node.children, node.tried if index else _ALL_TRIED
    # A table network gives one logit to all the cells far from the stones.
    top, stored, plateau, weight = own[0].prior, 0.0, np.float32(np.nan), np.float32(0)
    for slot in range(count):
        edge = own[slot]
        if edge.prior != plateau:
            plateau, weight = edge.prior, _exp(max(edge.prior - top, _LOWEST_LOGIT))
        edge.prior, stored = weight, stored + np.float64(weight)
        clear_edge(edge)
    total = stored + _LEAST_PRIOR
    if not node.complete:
        total, plateau = 0.0, np.float32(np.nan)
        for at in range(options):
            if logits[at] != plateau:
                plateau, weight = logits[at], _exp(min(logits[at] - top, np.float32(0)))
            total += np.float64(weight)
    scale = node.rest / total
    for slot in range(count):
        own[slot].prior = max(own[slot].prior * scale, _LEAST_PRIOR)
    node.rest = 0 if node.complete else node.rest * max(0.0, 1 - stored / total)
    for slot in range(had, node.children * (had > 0 and not index)):
        forest.quotas[tree, slot], forest.noise[tree, slot] = NO_NODE, 0


@tree_kernel
def add_outcomes(forest: Forest, tree: int, index: int, chances: Array) -> None:
    """The same for a chance node. The outcomes come in the order of draws without replacement."""
    nodes, root, edges = forest.nodes[tree], forest.roots[tree], forest.edges[tree]
    outcomes, keys = forest.outcomes[room_of(forest, tree)], forest.keys[room_of(forest, tree)]
    node, had, options = nodes[index], wide(nodes[index].children), 0
    seed = scrambled(_chance_seed(nodes, edges, root, index), np.uint64(had))
    for outcome in range(len(chances)):
        if chances[outcome] > 0:
            outcomes[options] = outcome
            keys[options] = chances[outcome] / -math.log(uniform_of(seed, outcome))
            options += 1
    options = _move_to_end(node, root, edges, outcomes[:options], keys)
    own = edges[node.first + had :]
    count = _pick(own, had if had else _FIRST_OUTCOMES, outcomes[:options], keys[:options])
    node.player, node.children, node.complete = CHANCE, had + count, count == options
    node.bounded, root.edges = False, root.edges + node.children
    for slot in range(count):
        own[slot].prior = chances[own[slot].move]
        clear_edge(own[slot])


@tree_kernel
def _chance_seed(nodes: Array, edges: Array, root: Any, index: int) -> int:
    """The root's moves are compared on the same throws (common random numbers)."""
    throws = 0
    while nodes[index].parent:
        index = nodes[index].parent
        throws += nodes[index].player == CHANCE
    visits = edges[nodes[0].first + nodes[index].slot].visits
    return scrambled(scrambled(root.chance_seed, np.uint64(visits)), np.uint64(throws))


@tree_kernel
def add_leaf(forest: Forest, tree: int, parent: int, slot: int) -> int:
    """A node that waits for its state."""
    nodes, root = forest.nodes[tree], forest.roots[tree]
    leaf, forest.edges[tree, nodes[parent].first + slot].child = nodes[root.size], root.size
    leaf.parent, leaf.slot, leaf.visits = parent, slot, 0
    root.size += 1
    return root.size - 1


@tree_kernel
def open_leaf(node: Any, rewards: Array, done: bool, bounded: bool) -> None:
    """Once the move into it has been played."""
    node.proven, node.plies, node.children, node.tried = done, 0, 0, 0
    node.rest, node.bounded = 1, bounded
    for player in range(MAX_PLAYERS):
        node.reward[player] = rewards[player] if player < len(rewards) else 0
        node.value[player], node.total[player] = 0, 0


@tree_kernel
def set_values(node: Any, values: Array) -> None:
    """The evaluator's, which start with the player to move."""
    for offset in range(len(values)):
        player = node.player + offset
        node.value[player - len(values) * (player >= len(values))] = values[offset]


@tree_kernel
def needs_more(node: Any, own: Array, slot: int, is_root: bool) -> bool:
    """Whether `slot`, which has just got its child, was the last edge without one."""
    if node.complete or not (is_root or slot == node.children - 1):
        return False
    for other in range(node.children * is_root):  # noqa: SIM110 - Numba has no `all`
        if own[other].child == NO_NODE:
            return False
    return True
