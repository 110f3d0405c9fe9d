"""A search for exact-cover puzzles that always goes on from the likeliest open position.

A puzzle has no opponent, so no position is worth a second visit. A dead end just drops out.
"""

import heapq
from dataclasses import dataclass, field
from itertools import compress, count

import numpy as np

from zerodojo.actors.search.interface import Evaluate, SearchResult
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game

_TEMPERATURE = 4.0
"""Two rivals' log-odds count the same evidence twice, and they go stale along a playout."""
_OPEN_SHARE = 0.3
"""Of a move's simulations. The rest try to refute the move that these have found."""
_Open = tuple[float, int, Array, Array]
"""Minus a position's probability, a tie-break, its state, and its parent's beliefs [options]."""


@dataclass
class _Frontier:
    open: list[_Open] = field(default_factory=list)
    solution: Array | None = None
    """Bool [options]."""

    @property
    def is_open(self) -> bool:
        return bool(self.open) and self.solution is None


class BestFirstSearch:
    """A simulation is one call of the network, and one playout. Trees last from move to move."""

    def __init__(self, game: Game, evaluate: Evaluate) -> None:
        assert isinstance(game, ExactCoverPuzzle)
        self._game, self._evaluate, self._order = game, evaluate, count()
        self._trees: dict[bytes, list[_Frontier]] = {}
        """By state. Puzzles that have come to the same one each keep their own."""

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float | Array = 1.0,
    ) -> SearchResult:
        """For states with no forced move. It has no noise."""
        game, live = self._game, self._game.legal(states)
        trees = [
            kept.pop(0)
            if (kept := self._trees.get(state.tobytes()))
            else _Frontier([(-1.0, 0, state, options / 2)])
            for state, options in zip(states, live, strict=True)
        ]
        evaluations = np.zeros(len(states), np.int64)
        budgets = np.broadcast_to(simulations, len(states))
        self._search(trees, evaluations, np.ceil(_OPEN_SHARE * budgets))
        agreeing = [self._set_aside(*pair) for pair in zip(trees, live, strict=True)]
        self._search(trees, evaluations, budgets)
        for tree, nodes in zip(trees, agreeing, strict=True):
            tree.open += nodes
            heapq.heapify(tree.open)
        proven = np.array([not tree.is_open for tree in trees])
        beliefs = np.where(live, np.stack([*map(self._beliefs, trees)]), -1)
        moves = beliefs.argmax(axis=1)
        for tree, move in zip(trees, moves.tolist(), strict=True):
            self._commit(tree, move)
        after = game.play_forced(game.step(states, moves)[0])[0]
        self._trees = {}
        for state, tree in zip(after, trees, strict=True):
            self._trees.setdefault(state.tobytes(), []).append(tree)
        values, policy = 2 * beliefs.max(axis=1) - 1, np.ones((len(states), 1), np.float32)
        facts = values, values[:, None], proven, evaluations
        return SearchResult(states, moves, *facts, moves[:, None], policy)

    def _search(self, trees: list[_Frontier], evaluations: Array, budgets: Array) -> None:
        rows = [*range(len(trees))]
        while rows := [at for at in rows if trees[at].is_open and evaluations[at] < budgets[at]]:
            self._simulate([trees[row] for row in rows])
            evaluations[rows] += 1

    def _set_aside(self, tree: _Frontier, live: Array) -> list[_Open]:
        """Take out the open positions that have the likeliest move.

        The move cannot be undone, so what counts from here on is whether it is wrong.
        """
        if not tree.is_open:
            return []
        move, nodes = np.where(live, self._beliefs(tree), -1).argmax(), tree.open
        has_it = self._game.chosen(np.stack([node[2] for node in nodes]))[:, move]
        tree.open = [*compress(nodes, ~has_it)]
        heapq.heapify(tree.open)
        return [*compress(nodes, has_it)]

    def _simulate(self, trees: list[_Frontier]) -> None:
        """Play out each one's likeliest position by the network's odds there.

        Each step branches on the constraint that the network is surest of, and leaves the options
        that it does not take as open positions.
        """
        game, popped = self._game, [heapq.heappop(tree.open) for tree in trees]
        states = np.stack([node[2] for node in popped])
        weights, logits = -np.array([node[0] for node in popped]), self._evaluate(states)[0]
        beliefs = [*(0.5 + 0.5 * np.tanh(logits / 2)).astype(np.float16)]
        going = np.arange(len(trees))
        while len(going):
            rows, moves = np.nonzero(game.branches(states, game.legal(states), logits[going]))
            owners, firsts = going[rows], np.flatnonzero(np.diff(rows, prepend=-1))
            shares = np.exp(logits[owners, moves].clip(-30, 30) / _TEMPERATURE, dtype=float)
            weights = weights[rows] * shares / np.add.reduceat(shares, firsts)[rows]
            is_taken = np.zeros(len(rows), bool)
            is_taken[np.lexsort((-shares, rows))[firsts]] = True
            children = game.step(states[rows], moves)[0]
            states, is_open = self._settle([trees[owner] for owner in owners], children)
            for at in np.flatnonzero(is_open & ~is_taken).tolist():
                self._open(trees[owners[at]], weights[at], states[at], beliefs[owners[at]])
            is_taken &= is_open
            going, states, weights = owners[is_taken], states[is_taken], weights[is_taken]

    def _settle(self, trees: list[_Frontier], states: Array) -> tuple[Array, Array]:
        """The states after their forced moves, and which go on. A solution goes to its tree."""
        game = self._game
        states, rewards, done = game.play_forced(states)
        for at in np.flatnonzero(rewards[:, 0] > 0).tolist():
            trees[at].solution = game.chosen(states[at][None])[0]
        return states, ~done

    def _open(self, tree: _Frontier, weight: float, state: Array, beliefs: Array) -> None:
        heapq.heappush(tree.open, (-float(weight), next(self._order), state, beliefs))

    def _beliefs(self, tree: _Frontier) -> Array:
        """[options]: the probability that each is in the solution."""
        if not tree.is_open:
            return np.zeros(self._game.actions) + (tree.solution is not None and tree.solution)
        weights, _, states, beliefs = map(np.array, zip(*tree.open, strict=True))
        each = self._game.chosen(states) + self._game.legal(states) * beliefs.astype(float)
        return weights @ each / min(weights.sum(), -1e-300)

    def _commit(self, tree: _Frontier, move: int) -> None:
        """Keep the open positions that agree with the move."""
        if not tree.is_open:
            return
        game, nodes = self._game, tree.open
        states = np.stack([node[2] for node in nodes])
        tree.open = [nodes[at] for at in np.flatnonzero(game.chosen(states)[:, move])]
        heapq.heapify(tree.open)
        if len(rows := np.flatnonzero(game.legal(states)[:, move])):
            after = game.step(states[rows], np.full(len(rows), move))[0]
            after, is_open = self._settle([tree] * len(rows), after)
            for at, state in zip(rows[is_open], after[is_open], strict=True):
                weight, _, _, beliefs = nodes[at]
                self._open(tree, -weight * float(beliefs[move]), state, beliefs)
