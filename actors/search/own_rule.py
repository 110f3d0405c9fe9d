"""Compiles a user's selection rule into a selection policy's module, and tries it out first.

The rule scores the edges of a node. The root's noise and the choice of the move are those of PUCT.
"""

import hashlib
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from zerodojo.actors.search import puct
from zerodojo.actors.search.interface import OwnSearchSettings
from zerodojo.actors.search.tree import EDGE, Forest, return_through
from zerodojo.base.errors import InputError, cause_of
from zerodojo.base.faults import PluginError, line_name
from zerodojo.base.jit import identity_of, inlined_kernel, inner_kernel, specialised
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import ImperfectInformation
from zerodojo.games.rules import lowering
from zerodojo.games.rules.compiling import _Compiler
from zerodojo.games.rules.faults import definition_of, explain

RULE: Any = None
"""A template's placeholder for the user's compiled methods."""
METHOD: Any = None
_METHODS = {"score": "scores", "policy_target": "weights"}
"""And what each writes."""
_MODULES: dict[str, ModuleType] = {}
_ONE_TRIAL = threading.Lock()


class SearchNode(NamedTuple):
    """What a rule sees of a node. The values are for the player to move there."""

    visits: int
    """With the one that evaluated it, so at least 1."""
    q: float
    value: float
    """The network's."""
    is_root: bool


class SelectionRule(ABC):
    """Which move a simulation takes. It is built as `SelectionRule(**search.params)`.

    Its methods are compiled like the rules of a game, with its attributes as constants. An edge
    has `move`, `prior`, `visits`, `q`, which is 0 before its first visit, and `pending`, the
    simulations through it that still wait for the network.
    """

    @abstractmethod
    def score(self, node: SearchNode, edges: Any, scores: Array) -> None:
        """Write each edge's score. The first of the highest that is not proven lost is taken."""

    def policy_target(self, node: SearchNode, edges: Any, weights: Array) -> None:
        """Write each edge's weight in the root's policy, of which the heaviest is played."""
        for slot in range(len(edges)):
            weights[slot] = edges[slot].visits + 1e-3 * edges[slot].prior


@inlined_kernel
def select_at_root(rule: Any, forest: Forest, tree: int, waiting: bool, scores: Array) -> int:
    node = forest.nodes[tree, 0]
    return _best_slot(node, forest.edges[tree, node.first :], scores, True)


@inlined_kernel
def select(rule: Any, node: Any, own: Array, scores: Array) -> int:
    return _best_slot(node, own, scores, False)


@inlined_kernel
def policy_target(rule: Any, node: Any, own: Array, weights: Array) -> float:
    RULE.policy_target(_view(node, True), own[: node.children], weights[: node.children])
    total = 0.0
    for slot in range(node.children):
        if own[slot].lost or not 0 < weights[slot] < np.inf:
            weights[slot] = 0
        total += weights[slot]
    # All of the rule's weight may have been on moves that are proven lost.
    return 0.0 if total else puct.weigh_visits(node, own, weights, 0.0)


@inlined_kernel
def _view(node: Any, is_root: bool) -> SearchNode:
    q = return_through(node, node.player) - node.reward[node.player]
    value = np.float64(node.value[node.player])
    return SearchNode(np.int64(node.visits), np.float64(q), value, is_root)  # type: ignore[arg-type]


@inner_kernel
def _best_slot(node: Any, own: Array, scores: Array, is_root: bool) -> int:
    RULE.score(_view(node, is_root), own[: node.children], scores[: node.children])
    best = 0
    for slot in range(1, node.children):
        if not own[slot].lost and (own[best].lost or scores[slot] > scores[best]):
            best = slot
    return best


@inner_kernel
def _call(node: SearchNode, edges: Array, results: Array) -> None:
    """It keeps the checked method in the cache on disk."""
    METHOD(node, edges, results)


def module_of(game: Game, settings: OwnSearchSettings) -> ModuleType:
    if isinstance(game, ImperfectInformation):
        raise InputError(f"{game.name} hides things, so its search has no tree to select in")
    rule = settings.code
    if isinstance(rule, Plugin):
        rule = rule.make(SelectionRule, params=settings.params)  # type: ignore[type-abstract]
    compiled = _compiled(rule, is_checked=False)
    with _ONE_TRIAL:
        if compiled.__name__ not in _MODULES:
            _try_out(rule)
            own = {
                one.__name__: specialised(one, RULE=compiled)
                for one in (select_at_root, select, policy_target)
            }
            digest = hashlib.sha256(identity_of(own["select"]).encode()).hexdigest()[:16]
            module = _MODULES[compiled.__name__] = ModuleType(f"selection_{digest}")
            # With no virtual loss of ours, a wave ends at the first leaf that is reached twice.
            vars(module).update(own, start=puct.start, rank=puct.rank, AVOIDS_WAITING_LEAVES=False)
    return _MODULES[compiled.__name__]


def _compiled(rule: Any, is_checked: bool) -> ModuleType:
    compiler = _Compiler(rule, lowering.CompilationUnit(is_checked))
    compiler.note(identity_of(_compiled), is_checked)
    for name in _METHODS:
        compiler.add_member(name)
    digest = compiler.digest.hexdigest()[:16]
    for number, kernel in enumerate(compiler.kernels):
        for one in (kernel, kernel.py_func):
            one.__qualname__, one.__module__ = f"{one.__name__}_{number}__{digest}", __name__
    vars(compiler.rules).update(__name__=f"rules_{digest}", __unit__=compiler.unit)
    return compiler.rules


def _try_out(rule: SelectionRule) -> None:
    """With a check on each index, as the search's own kernels have none."""
    checked = _compiled(rule, is_checked=True)
    for name, written in _METHODS.items():
        method, kernel = getattr(rule, name), specialised(_call, METHOD=getattr(checked, name))
        where = definition_of(getattr(method, "py_func", method).__code__)
        for node, edges in _trial_nodes(is_root=name != "score"):
            results, before = np.full(len(edges), np.nan), edges.tobytes()
            lowering.TRACE[:] = -1, 0, 0, 0
            try:
                kernel(node, edges, results)
            except Exception as error:
                function, line = lowering.TRACE[:2].tolist()
                if function < 0:
                    cause = re.sub(
                        r"Numba .* module 'rules_\w+'", "the rule", explain(error, where)
                    )
                    raise PluginError(cause) from error
                code = checked.__unit__.functions[function].__code__
                where = line_name(code.co_filename, lowering.lines_of(code)[line])
                raise PluginError(f"{where}: {cause_of(error)}, in {name}") from error
            if edges.tobytes() != before:
                raise PluginError(f"{where}: {name} changes its edges")
            is_weight = np.isfinite(results) & (results >= 0)
            for slot in np.flatnonzero(np.isnan(results) if name == "score" else ~is_weight):
                raise PluginError(
                    f"{where}: {name} leaves {results[slot]} in {written} for an edge with"
                    f" {edges['visits'][slot]} visits, in a node with {node.visits}"
                )


def _trial_nodes(is_root: bool) -> Iterator[tuple[SearchNode, Array]]:
    """From new nodes to well-visited ones. Any move is 0, which every game has."""
    rng = np.random.default_rng(0)
    for count, visits in ((3, 0), (1, 0), (1, 5), (2, 1), (7, 3), (7, 200), (40, 20), (3, 50)):
        edges = np.zeros(count, EDGE)
        edges["prior"] = -np.sort(-rng.dirichlet(np.ones(count)))
        edges["visits"] = rng.multinomial(visits, np.full(count, 1 / count))
        edges["q"] = rng.uniform(-1, 1, count) * (edges["visits"] > 0)
        for flag in {True, is_root}:
            yield SearchNode(visits + 1, *rng.uniform(-1, 1, 2).tolist(), flag), edges  # type: ignore[call-arg]
