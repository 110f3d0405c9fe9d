"""AlphaZero's selection policy, with virtual loss."""

import math
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search.expansion import uniform_of
from zerodojo.actors.search.tree import NO_NODE, Forest, range_of, return_through, room_of
from zerodojo.base.jit import inlined_kernel, kernel, scrambled
from zerodojo.games.game import Array

AVOIDS_WAITING_LEAVES = True
_GROWTH_VISITS = 200


class Puct(NamedTuple):
    """With `growth`, exploration rises with the logarithm of a node's visits.

    An untried move counts as `untried_penalty` worse than its node. With `sweep`, the root tries
    one more of its moves for each so many visits, however unlikely. With `typical_points`, Q counts
    as a share of its range in the node. With `greed`, the root's moves are ranked by their visits
    times exp(greed * Q), as the visits lag behind what the search has last found.
    """

    c_puct: float
    noise_share: float = 0.0
    noise_concentration: float = 1.0
    growth: float = 0.0
    untried_penalty: float = 0.2
    sweep: int = 0
    typical_points: float = 0.0
    greed: float = 0.0


@inlined_kernel
def start(rule: Puct, forest: Forest, tree: int) -> None:
    """Mix Dirichlet noise into the root's priors."""
    root, node, total = forest.roots[tree], forest.nodes[tree, 0], 1e-300
    own, draws = forest.edges[tree, node.first :], forest.scores[room_of(forest, tree)]
    share = min(1.0, rule.noise_share * root.exploration)
    if share:
        for slot in range(node.children):
            seed = scrambled(root.noise_seed, np.uint64(node.children + slot))
            draws[slot] = _gamma(rule.noise_concentration / node.children, seed)
            total += draws[slot]
        for slot in range(node.children):
            own[slot].prior = (1 - share) * own[slot].prior + share * draws[slot] / total


@inlined_kernel
def select_at_root(rule: Puct, forest: Forest, tree: int, waiting: bool, scores: Array) -> int:
    node = forest.nodes[tree, 0]
    own, tried, likeliest = forest.edges[tree, node.first :], 0, NO_NODE
    for slot in range(node.children * (rule.sweep > 0)):
        if own[slot].child != NO_NODE:
            tried += 1
        elif likeliest == NO_NODE or own[slot].prior > own[likeliest].prior:
            likeliest = slot
    if likeliest != NO_NODE and tried * rule.sweep < node.visits:
        return likeliest
    return _best_slot(rule, node, own, True)


@inlined_kernel
def select(rule: Puct, node: Any, own: Array, scores: Array) -> int:
    return _best_slot(rule, node, own, False)


@inlined_kernel
def policy_target(rule: Puct, node: Any, own: Array, weights: Array) -> float:
    return weigh_visits(node, own, weights, rule.greed)


@inlined_kernel
def weigh_visits(node: Any, own: Array, weights: Array, greed: float) -> float:
    for slot in range(node.children):
        edge = own[slot]
        weight = edge.visits * math.exp(greed * (edge.q + 1)) if greed else edge.visits
        # The prior breaks ties, and decides alone when nothing was visited.
        weights[slot] = 0 if edge.lost else weight + 1e-3 * edge.prior
    return 0.0


@kernel
def lead(root: Any, edges: Array, greed: float) -> float:
    """How many more visits the root's best move has than it needs. Infinite with no other left."""
    own, weights = edges[root.first :], np.zeros(root.children + 1)
    weigh_visits(root, own, weights, greed)
    best = weights.argmax()
    highest, weights[best] = weights[best], 0
    return own[best].visits * (1 - weights.max() / highest) if weights.any() else np.inf


@inlined_kernel
def rank(rule: Puct, forest: Forest, tree: int, weights: Array) -> None:
    """Exploring draws by the square of the visits, as the visits alone often pick a blunder."""
    root = forest.roots[tree]
    for slot in range(forest.nodes[tree, 0].children * (root.exploration > 0)):
        noise = -math.log(-math.log(uniform_of(root.noise_seed, slot)))
        weights[slot] = 2 * math.log(weights[slot]) + root.exploration * noise


@inlined_kernel
def _best_slot(rule: Puct, node: Any, own: Array, is_root: bool) -> int:
    usual = return_through(node, node.player) - node.reward[node.player]
    unit, virtual_loss, weight = 1.0, -1.0, rule.c_puct
    if rule.typical_points:
        unit = range_of(node, own, usual, rule.typical_points)
        virtual_loss = usual - unit
    if rule.growth:
        weight += rule.growth * math.log(1 + node.visits / _GROWTH_VISITS)
    weight *= unit * math.sqrt(node.visits)
    best, best_score, untried = 0, -np.inf, usual - unit * rule.untried_penalty
    for slot in range(node.children):
        edge = own[slot]
        if edge.lost:
            continue
        q = edge.q if edge.visits else untried
        tried = edge.visits + edge.pending
        if edge.pending:
            q = (q * edge.visits + virtual_loss * edge.pending) / tried
        score = q + weight * edge.prior / (1 + tried)
        if score > best_score:
            best, best_score = slot, score
        # Below the root the priors fall, so no later untried move can score more.
        if not (is_root or tried):
            break
    return best


@inlined_kernel
def _gamma(shape: float, seed: Any) -> float:
    """By Marsaglia and Tsang's method, as a GPU has none of NumPy's generators."""
    scale, cube = shape + 2 / 3, 1.0
    for draw in range(1, 100, 3):
        radius = math.sqrt(-2 * math.log(uniform_of(seed, draw)))
        normal = radius * math.cos(2 * math.pi * uniform_of(seed, draw + 1))
        root = 1 + normal / math.sqrt(9 * scale)
        cube = max(root * root * root, 1e-30)
        bound = normal * normal / 2 + scale * (1 - cube + math.log(cube))
        if math.log(uniform_of(seed, draw + 2)) < bound:
            break
    return scale * cube * math.exp(math.log(uniform_of(seed, 0)) / shape)
