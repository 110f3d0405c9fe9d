"""Walks down a tree, and reads the result off its root, by a selection policy.

A selection policy is a NamedTuple of numbers, `rule`, whose module has these kernels. A slot is the
index of an edge in `own`, a node's edges. `scores` and `weights` are float64, with room for each.

start(rule, forest, tree): prepares a root, with noise if it has an `exploration`.
select_at_root(rule, forest, tree, waiting, scores): a slot, or NO_NODE if leaves of this wave are
    `waiting` and it needs their results.
select(rule, node, own, scores): a slot below the root. Of the untried edges, only the first.
policy_target(rule, node, own, weights): unnormalised. Gives the weight of the moves with no edge.
rank(rule, forest, tree, weights): turns those weights into scores, of which the highest is played.
AVOIDS_WAITING_LEAVES: whether a descent that met a leaf of this wave turns the next one away.

A user's `SelectionRule` is compiled into such a module too.
"""

import sys
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search.gumbel import Gumbel
from zerodojo.actors.search.interface import OwnSearchSettings, SearchSettings
from zerodojo.actors.search.puct import Puct
from zerodojo.actors.search.tree import (
    NO_NODE,
    Forest,
    best_proven_slot,
    mean_return,
    return_through,
    room_of,
)
from zerodojo.base.jit import Function, inner_kernel, specialised, tree_kernel
from zerodojo.games.game import CHANCE, NO_MOVE, Array, Game
from zerodojo.games.play.points import typical_points


class OwnPolicy(NamedTuple):
    """A user's rule has its numbers compiled in. `key` stands for its module."""

    key: int
    noise_share: float
    noise_concentration: float


SelectionPolicy = Gumbel | Puct | OwnPolicy
_OWN_MODULES: dict[int, ModuleType] = {}
SELECTION: Any = None
"""A template's placeholder for the policy's module."""


def selection_of(game: Game, settings: SearchSettings) -> SelectionPolicy:
    points = typical_points(game)
    if isinstance(settings, OwnSearchSettings):
        # Imported here, so that the kernels' digests do not take in the compiler of rules.
        from zerodojo.actors.search.own_rule import module_of  # noqa: PLC0415

        module = module_of(game, settings)
        _OWN_MODULES[key := id(module)] = module
        return OwnPolicy(key, float(settings.noise_share), float(settings.noise_concentration))
    assert not settings.source, "the settings came without their rule's code"
    if settings.kind != "puct":
        scale = float(settings.value_scale)
        return Gumbel(scale, settings.considered, settings.children, typical_points=points)
    numbers = settings.c_puct, settings.noise_share, settings.noise_concentration
    c_puct, share, concentration = map(float, numbers)
    return Puct(c_puct, share, concentration, typical_points=points)


def selecting_by(rule: SelectionPolicy, template: Function) -> Function:
    own = _OWN_MODULES[rule.key] if isinstance(rule, OwnPolicy) else None
    return specialised(template, SELECTION=own or sys.modules[type(rule).__module__])


@tree_kernel
def descend(rule: SelectionPolicy, forest: Forest, tree: int, waiting: bool) -> tuple[int, int]:
    """The node and the slot of the first edge whose child is new, waiting or proven."""
    nodes, edges = forest.nodes[tree], forest.edges[tree]
    index, scores = 0, forest.scores[room_of(forest, tree)]
    slot = SELECTION.select_at_root(rule, forest, tree, waiting, scores)
    while slot != NO_NODE:
        edge = edges[nodes[index].first + slot]
        edge.pending += 1
        if edge.child == NO_NODE or not edge.visits or nodes[edge.child].proven:
            break
        index, node = edge.child, nodes[edge.child]
        if node.player == CHANCE:
            slot = _next_outcome(node, edges[node.first :])
        else:
            slot = SELECTION.select(rule, node, edges[node.first :], scores)
    return index, slot


@inner_kernel
def _next_outcome(node: Any, own: Array) -> int:
    """The unproven one whose visits lag its probability most. The untried ones count as one."""
    visits, untried = 1, 1.0
    for slot in range(node.children):
        visits += own[slot].visits + own[slot].pending
        untried -= own[slot].prior * (own[slot].child != NO_NODE)
    best, best_lag, has_untried = 0, -np.inf, False
    for slot in range(node.children):
        edge = own[slot]
        lag = edge.prior * visits - edge.visits - edge.pending
        if edge.child == NO_NODE:
            lag, has_untried = -np.inf if has_untried else untried * visits, True
        if lag > best_lag and not edge.proven:
            best, best_lag = slot, lag
    return best


@tree_kernel
def choose_move(
    rule: SelectionPolicy,
    forest: Forest,
    tree: int,
    returns: Array,
    moves: Array,
    policy: Array,
) -> int:
    """Also fills in each player's expected return, and the policy target's moves and weights."""
    nodes, scores = forest.nodes[tree], forest.scores[room_of(forest, tree)]
    node, own, best = nodes[0], forest.edges[tree, nodes[0].first :], 0
    rest = _root_policy(node, own, rule, scores)
    _list_policy(own, scores[: node.children], rest, moves, policy)
    _root_values(nodes, own, scores, returns)
    if node.proven:
        return own[best_proven_slot(nodes, node, own)].move
    SELECTION.rank(rule, forest, tree, scores)
    for slot in range(node.children):
        if scores[slot] > scores[best]:
            best = slot
    return own[best].move


@tree_kernel
def _root_policy(node: Any, own: Array, rule: SelectionPolicy, weights: Array) -> float:
    """The policy target, unnormalised; gives the weight of the moves with no edge."""
    if not node.proven:
        return SELECTION.policy_target(rule, node, own, weights)
    best = node.value[node.player]
    for slot in range(node.children):
        edge = own[slot]
        weights[slot] = edge.prior * (edge.proven and edge.q >= best - 1e-5 * max(1, abs(best)))
    return 0.0


@tree_kernel
def _root_values(nodes: Array, own: Array, weights: Array, values: Array) -> None:
    """The visited moves' returns, weighted by the policy: the mean visit would count bad tries."""
    node = nodes[0]
    for player in range(len(values)):
        mass, total = 0.0, 0.0
        for slot in range(node.children):
            if own[slot].visits:
                mass += weights[slot]
                total += weights[slot] * return_through(nodes[own[slot].child], player)
        if node.proven:
            values[player] = node.value[player]
        else:
            values[player] = total / mass if mass > 0 else mean_return(node, player)


@tree_kernel
def _list_policy(own: Array, weights: Array, rest: float, moves: Array, policy: Array) -> None:
    """As many of the heaviest moves as there is room for, with their shares of the whole."""
    total, lightest = rest + 1e-300, 0
    for slot in range(len(weights)):
        total += weights[slot]
    for slot in range(len(weights), len(moves)):
        moves[slot], policy[slot] = NO_MOVE, 0
    for slot in range(len(weights)):
        at, share = slot, weights[slot] / total
        if slot >= len(moves):
            if np.float32(share) <= policy[lightest]:
                continue
            at = lightest
        moves[at], policy[at] = own[slot].move, share
        for other in range(len(moves) * (len(moves) - 1 <= slot < len(weights) - 1)):
            lightest = other if policy[other] < policy[lightest] else lightest
