"""AlphaZero's selection rule, with virtual loss."""

import math

import numpy as np

from zerodojo.actors.search.tree import is_lost, return_through
from zerodojo.base.jit import inlined_kernel
from zerodojo.games.game import Array

_UNTRIED_PENALTY = 0.2


@inlined_kernel
def select(nodes: Array, edges: Array, index: int, c_puct: float) -> int:
    node = nodes[index]
    untried = return_through(node, node.player) - node.reward[node.player] - _UNTRIED_PENALTY
    weight = c_puct * math.sqrt(node.visits)
    best, best_score = 0, -np.inf
    for slot in range(node.children):
        edge = edges[index, slot]
        if is_lost(edge):
            continue
        q = edge.q if edge.visits else untried
        tried = edge.visits + edge.pending
        if edge.pending:
            q = (q * edge.visits - edge.pending) / tried
        score = q + weight * edge.prior / (1 + tried)
        if score > best_score:
            best, best_score = slot, score
    return best


@inlined_kernel
def add_noise(edges: Array, children: int, gammas: Array, share: float) -> None:
    """Mix Dirichlet noise, given as unnormalised gamma draws, into the root's priors."""
    total = 1e-30
    for slot in range(children):
        total += gammas[slot]
    for slot in range(children):
        edges[slot].prior = (1 - share) * edges[slot].prior + share * gammas[slot] / total
