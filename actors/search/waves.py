"""The two halves of a wave, for a search that plays its moves and evaluates between them."""

from zerodojo.actors.search.expansion import (
    add_leaf,
    add_moves,
    add_outcomes,
    needs_more,
    open_leaf,
    set_values,
)
from zerodojo.actors.search.selection import SELECTION, SelectionPolicy, choose_move, descend
from zerodojo.actors.search.tree import NO_NODE, Forest, back_up
from zerodojo.base.jit import inner_kernel, prefetch
from zerodojo.games.game import Array, MoveLists

_MOST_DESCENTS = 256
"""In a wave. Those to proven leaves could spend a whole budget while another thread evaluates."""


@inner_kernel
def start(forest: Forest, rule: SelectionPolicy, trees: Array) -> None:
    for tree in trees:
        SELECTION.start(rule, forest, tree)


@inner_kernel
def select_leaves(forest: Forest, rule: SelectionPolicy, width: int, wave: Array) -> int:
    """Up to `width` new leaves a tree. Gives their number. Each is a column of `wave`: its
    tree, its parent, itself, its move, whether the parent now needs more edges, and room.

    A descent that meets a waiting leaf keeps its virtual loss, to turn the next ones away.
    """
    count, waiting = 0, wave[5]
    for tree in range(len(forest.roots)):
        root, nodes, edges = forest.roots[tree], forest.nodes[tree], forest.edges[tree]
        first, collided, least = count, 0, max(0, root.budget - _MOST_DESCENTS - width)
        if tree + 1 < len(forest.roots):
            prefetch(forest.nodes[tree + 1])
            prefetch(forest.edges[tree + 1])
        while root.budget > least and max(count - first, collided) < width and not nodes[0].proven:
            index, slot = descend(rule, forest, tree, count > first)
            if slot == NO_NODE:
                break
            own = edges[nodes[index].first :]
            edge = own[slot]
            if edge.child == NO_NODE:
                wave[0, count], wave[1, count] = tree, index
                wave[2, count], wave[3, count] = add_leaf(forest, tree, index, slot), edge.move
                wave[4, count] = needs_more(nodes[index], own, slot, index == 0)
                count += 1
            elif edge.visits:
                back_up(forest, tree, edge.child)
            else:
                waiting[collided], collided = edge.child, collided + 1
                if SELECTION.AVOIDS_WAITING_LEAVES:
                    continue
                break
            root.budget -= 1
        for collision in range(collided):
            node = nodes[waiting[collision]]
            while node.parent != NO_NODE:
                edges[nodes[node.parent].first + node.slot].pending -= 1
                node = nodes[node.parent]
    return count


@inner_kernel
def expand(
    forest: Forest,
    trees: Array,
    indices: Array,
    rewards: Array,
    done: Array,
    players: Array,
    lists: MoveLists,
    logits: Array,
    values: Array,
    room: int,
    bounded: bool,
) -> bool:
    """Fill in new leaves and back them up, or widen old nodes. False if one has no move.

    The arguments up to `done` have a row for each node; the rest, for each unfinished one.
    """
    nodes, edges, roots, row = forest.nodes, forest.edges, forest.roots, 0
    for n in range(len(trees)):
        # Each wave goes through all the trees, so none is still in the cache.
        if n + 1 < len(trees):
            prefetch(nodes[trees[n + 1], indices[n + 1] :])
            prefetch(nodes[trees[n + 1]])
            prefetch(edges[trees[n + 1], roots[trees[n + 1]].edges :])
            prefetch(edges[trees[n + 1]])
        node = nodes[trees[n], indices[n]]
        is_new = node.visits == 0
        if is_new:
            open_leaf(node, rewards[n], done[n], bounded)
        if not done[n]:
            count = lists.counts[row]
            if not count:
                return False
            if is_new:
                node.player = players[row]
                roots[trees[n]].evaluations += 1
                set_values(node, values[row])
            add_moves(forest, trees[n], indices[n], lists.moves[row, :count], logits[row], room)
            row += 1
        if is_new:
            back_up(forest, trees[n], indices[n])
    return True


@inner_kernel
def expand_chance(
    forest: Forest, trees: Array, indices: Array, rewards: Array, chances: Array
) -> None:
    """Widen old chance nodes. A new one gets a leaf, which takes its place in `indices`."""
    for n in range(len(trees)):
        node = forest.nodes[trees[n], indices[n]]
        is_new = node.visits == 0
        if is_new:
            open_leaf(node, rewards[n], False, False)
        add_outcomes(forest, trees[n], indices[n], chances[n])
        if is_new:
            forest.edges[trees[n], node.first].pending = 1
            indices[n] = add_leaf(forest, trees[n], indices[n], 0)


@inner_kernel
def conclude(
    forest: Forest,
    rule: SelectionPolicy,
    trees: Array,
    chosen: Array,
    returns: Array,
    moves: Array,
    weights: Array,
) -> None:
    for row, tree in enumerate(trees):
        chosen[row] = choose_move(rule, forest, tree, returns[row], moves[row], weights[row])
