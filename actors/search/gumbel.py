"""Gumbel search: sequential halving at the root, and the improved policy below it.

After Danihelka et al., "Policy improvement by planning with Gumbel". Q stays on its own -1..1
scale: stretching it to each node's range makes noise between equal moves look decisive. Only
points, which have no such scale, are stretched.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search.expansion import floor_of, uniform_of
from zerodojo.actors.search.tree import NO_NODE, Forest, range_of, room_of
from zerodojo.base.jit import tree_kernel
from zerodojo.games.game import Array

AVOIDS_WAITING_LEAVES = False
OUT = NO_NODE
"""The quota of a root move that is no longer a contender."""
VISIT_OFFSET = 50


class Gumbel(NamedTuple):
    """At most `considered` moves of the root contend, or with `grows` as many as the simulations
    allow. With noise, a root keeps about `kept` edges.
    """

    value_scale: float
    considered: int
    kept: int = 0
    grows: bool = False
    typical_points: float = 0.0


@tree_kernel
def start(rule: Gumbel, forest: Forest, tree: int) -> None:
    root, node, noise = forest.roots[tree], forest.nodes[tree, 0], forest.noise[tree]
    root.considered, root.contenders = rule.considered, 0
    if rule.grows and root.budget > 1:
        root.considered = max(rule.considered, root.budget // _halvings(node.children))
    for slot in range(node.children):
        forest.quotas[tree, slot], noise[slot] = OUT, 0
        if root.exploration:
            noise[slot] = -root.exploration * math.log(-math.log(uniform_of(root.noise_seed, slot)))
    kept = max(rule.kept, root.considered)
    if root.exploration and node.visits == 1 and node.children > kept:
        keys = forest.keys[room_of(forest, tree)]
        _keep_likeliest(node, forest.edges[tree, node.first :], noise, kept, keys)


@tree_kernel
def select_at_root(rule: Gumbel, forest: Forest, tree: int, waiting: bool, scores: Array) -> int:
    node, quotas = forest.nodes[tree, 0], forest.quotas[tree]
    own = forest.edges[tree, node.first :]
    slot = next_contender(own, node.children, quotas)
    if slot == NO_NODE:
        if waiting:
            # Halving needs the results of the leaves that are still out.
            return NO_NODE
        contenders = rank_contenders(rule, node, own, quotas, forest.noise[tree], scores)
        start_phase(forest.roots[tree], node.children, contenders, scores, quotas)
        slot = next_contender(own, node.children, quotas)
    if slot == NO_NODE:
        # Every contender is settled, so the rest goes where the policy would send it.
        return select(rule, node, own, scores)
    quotas[slot] -= 1
    return slot


@tree_kernel
def select(rule: Gumbel, node: Any, own: Array, scores: Array) -> int:
    """The move whose share of visits lags the improved policy most."""
    if node.visits == 1 and not own[0].pending:
        node.tried = max(node.tried, 1)
        return 0
    # Below the root the priors fall, so of the untried moves only the first can be the best.
    count = min(node.children, node.tried + 1)
    unvisited, total, tried = _improve(rule, node, own[:count], scores), 1e-300, 1
    later = 1.0 - node.rest
    for slot in range(count):
        total, later = total + scores[slot], later - own[slot].prior
        tried += own[slot].visits + own[slot].pending
    total += unvisited * max(later, 0.0) * (count < node.children)
    best, best_score = 0, -np.inf
    for slot in range(count):
        score = scores[slot] * tried - total * (own[slot].visits + own[slot].pending)
        is_better = (score > best_score) & (not own[slot].lost)
        best, best_score = slot if is_better else best, score if is_better else best_score
    node.tried = max(node.tried, best + 1)
    return best


@tree_kernel
def rank(rule: Gumbel, forest: Forest, tree: int, weights: Array) -> None:
    node = forest.nodes[tree, 0]
    own = forest.edges[tree, node.first :]
    rank_contenders(rule, node, own, forest.quotas[tree], forest.noise[tree], weights)


@tree_kernel
def _halvings(moves: int) -> int:
    """That leave one of them; at least one."""
    count = 1
    while 1 << count < moves:
        count += 1
    return count


@tree_kernel
def _keep_likeliest(node: Any, own: Array, noise: Array, kept: int, keys: Array) -> None:
    """Only the best by prior and noise can ever contend, and the others would slow each visit."""
    keys, low, high = keys[: node.children], np.float32(np.inf), np.float32(-np.inf)
    for slot in range(node.children):
        keys[slot] = noise[slot] + math.log(own[slot].prior)
        low, high = min(low, keys[slot]), max(high, keys[slot])
    floor, node.children = floor_of(keys, low, high, kept), 0
    for slot in range(len(keys)):
        if keys[slot] >= floor:
            own[node.children], noise[node.children] = own[slot], noise[slot]
            node.children += 1
        else:
            node.rest, node.complete = node.rest + own[slot].prior, False


@tree_kernel
def completion(rule: Gumbel, node: Any, edges: Array) -> tuple[float, float, Any]:
    """The Q that stands in for unvisited moves, the factor from Q to logits, and the top Q."""
    visits, most, mass, weighted, top = 0, 0, 1e-30, 0.0, np.float32(-np.inf)
    for slot in range(min(node.children, node.tried)):
        # With no branch, which could not be predicted. An unvisited edge's Q is 0.
        edge = edges[slot]
        visits, most = visits + edge.visits, max(most, edge.visits)
        mass, weighted = mass + edge.prior * (edge.visits > 0), weighted + edge.prior * edge.q
        top = max(top, edge.q if edge.visits else top)
    mixed = (node.value[node.player] * mass + visits * weighted) / (mass * (1 + visits))
    factor = (VISIT_OFFSET + most) * rule.value_scale
    if rule.typical_points:
        factor /= range_of(node, edges, mixed, rule.typical_points)
    return mixed, factor, max(mixed, top)


@tree_kernel
def policy_target(rule: Gumbel, node: Any, edges: Array, weights: Array) -> float:
    return node.rest * _improve(rule, node, edges[: node.children], weights)


@tree_kernel
def _improve(rule: Gumbel, node: Any, edges: Array, weights: Array) -> float:
    """The improved policy of these edges, unnormalised. Gives its factor for an unvisited move."""
    mixed, factor, top = completion(rule, node, edges)
    unvisited = 1.0 if mixed == top else math.exp(factor * (mixed - top))
    for slot in range(len(edges)):
        edge, boost = edges[slot], unvisited
        if edge.visits:
            boost = 1.0 if edge.q == top else math.exp(factor * (edge.q - top))
        weights[slot] = 0 if edge.lost else edge.prior * boost
    return unvisited


@tree_kernel
def rank_contenders(
    rule: Gumbel, node: Any, edges: Array, quotas: Array, noise: Array, scores: Array
) -> int:
    """Score the contenders, and the rest -inf. If all have lost, the other moves contend again."""
    contenders = 0
    for slot in range(node.children):
        contenders += quotas[slot] != OUT and not edges[slot].lost
    everyone = contenders == 0
    mixed, factor, _ = completion(rule, node, edges)
    for slot in range(node.children):
        edge = edges[slot]
        scores[slot] = -np.inf
        if not edge.lost and (everyone or quotas[slot] != OUT):
            q = edge.q if edge.visits else mixed
            scores[slot] = noise[slot] + math.log(edge.prior) + factor * q
            contenders += everyone
    return contenders


@tree_kernel
def start_phase(root: Any, children: int, contenders: int, scores: Array, quotas: Array) -> None:
    """Keep the better half of the ranked contenders, and share out the phase's visits."""
    if root.contenders:
        keep = max(2, (root.contenders + 1) // 2)
    else:
        keep = min(root.considered, root.budget)
        root.phase_budget = root.budget // _halvings(min(keep, children))
    root.contenders = max(1, min(keep, contenders))
    for slot in range(children):
        quotas[slot] = OUT
    for _ in range(root.contenders):
        best = NO_NODE
        for slot in range(children):
            if quotas[slot] == OUT and (best == NO_NODE or scores[slot] > scores[best]):
                best = slot
        quotas[best] = max(1, root.phase_budget // root.contenders)


@tree_kernel
def next_contender(edges: Array, children: int, quotas: Array) -> int:
    """The contender that is owed the most visits in this phase, or NO_NODE at its end."""
    best, most = NO_NODE, 0
    for slot in range(children):
        owed = quotas[slot] * (not edges[slot].proven)
        best, most = slot if owed > most else best, max(most, owed)
    return best
