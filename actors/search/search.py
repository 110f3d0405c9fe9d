"""Searches many positions at once, calling the game and the evaluator once per wave of leaves."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from zerodojo.actors.search import gumbel, tree, waves
from zerodojo.actors.search.settings import SearchSettings
from zerodojo.actors.search.spread import Spread
from zerodojo.games.game import NO_MOVE, Array, Game

Evaluate = Callable[[Array], tuple[Array, Array]]
"""States [N, S] to float32 logits [N, A] and values [N, players], the player to move first."""


@dataclass(frozen=True)
class SearchResult:
    moves: Array
    """[T]: the move to play."""
    values: Array
    """[T, players]: each player's expected return, exact where `proven`."""
    proven: Array
    policy_moves: Array
    """[T, K], padded with NO_MOVE."""
    policy_weights: Array
    """[T, K]. What a row lacks of 1 belongs to the legal moves that are not listed."""
    evaluations: Array
    """[T]: the positions that each tree asked the evaluator for."""
    states: Array
    """[T, S]: the states that the moves are for."""


class Search:
    """One tree per position. `width` is the most leaves that a tree adds to one wave.

    With `solver_effort`, a leaf that the game's solver wins counts as won.
    """

    def __init__(
        self,
        game: Game,
        evaluate: Evaluate,
        settings: SearchSettings,
        width: int = 1,
        solver_effort: int = 0,
        spread: Spread | None = None,
    ) -> None:
        self.game, self.evaluate, self.settings, self.width = game, evaluate, settings, width
        self.solver_effort, self._spread = solver_effort, spread or Spread()
        self._rule = waves.Rule(
            settings.kind == "gumbel", float(settings.value_scale), float(settings.c_puct)
        )
        self._children = min(settings.children, game.actions)
        self._storage = self._forest = _make_forest(0, 1, self._children)
        self._states: Array = np.empty((0, 1, 0))
        self._trees_after_their_move: dict[bytes, int] = {}

    def run(
        self,
        states: Array,
        simulations: int | Array,
        rng: np.random.Generator | None = None,
        exploration: float = 1.0,
        reuse: bool = False,
        deadline: float = math.inf,
    ) -> SearchResult:
        """Search unfinished `states` [T, S], with a number of simulations for all or for each.

        With `rng` the roots get noise, scaled by `exploration`; without it the result is fixed.
        With `reuse`, each tree keeps what the previous run found below its position. The
        positions must come in the same order as then, though finished ones may be left out.
        No wave starts after the `deadline`, which is by `time.monotonic`.
        """
        most = int(np.max(simulations))
        self._reserve(states, 2 * most + 2 if reuse else most + 1)
        forest = self._forest
        fresh = self._keep_subtrees(states, most + 1) if reuse else np.arange(len(states))
        self._plant(fresh, states[fresh])
        forest.roots["budget"] = simulations
        forest.roots["considered"], forest.roots["contenders"] = self.settings.considered, 0
        forest.quotas[:] = gumbel.OUT
        self._add_noise(rng, exploration)

        evaluated = [fresh]
        while time.monotonic() < deadline:
            if not (wave := waves.collect(forest, self._rule, self.width)).size:
                break
            evaluated.append(wave[0][~self._expand(*wave)])
        evaluations = np.bincount(np.concatenate(evaluated), minlength=len(states))

        moves, values, listed, weights = waves.conclude(forest, self._rule, self.game.players)
        proven = forest.nodes["proven"][:, 0].copy()
        if rng is not None and not self._rule.use_gumbel:
            sampled = _sample(listed, weights, exploration, rng)
            moves = np.where(proven, moves, sampled)
        if reuse:
            self._note_successors(moves)
        return SearchResult(moves, values, proven, listed, weights, evaluations, states)

    @property
    def unspent(self) -> int:
        """The simulations that the last run did not need, or had no time for."""
        return int(self._forest.roots["budget"].sum())

    def main_lines(self, moves: Array) -> list[list[int]]:
        """After a run, the play that each tree expects if it starts with its one of `moves`."""
        return [self._main_line(index, move) for index, move in enumerate(moves.tolist())]

    def _main_line(self, index: int, first: int) -> list[int]:
        game, nodes, edges = self.game, self._forest.nodes[index], self._forest.edges[index]
        line, state = [], self._states[index, :1]
        edge = edges[0, (edges["move"][0] == first).argmax()]
        while True:
            move = int(edge["move"])
            while move != NO_MOVE:
                line.append(move)
                state, _, done = game.step(state, np.array([move]))
                follows = self.settings.follow_forced and not done[0]
                move = int(game.forced(state)[0]) if follows else NO_MOVE
            if done[0] or (node := edge["child"]) == tree.NO_NODE:
                return line
            if not nodes["children"][node]:
                win = game.winning_lines(state, self.solver_effort)[0]
                return line + win[win != NO_MOVE].tolist()
            visits = edges["visits"][node, : nodes["children"][node]]
            if not visits.any():
                return line
            proof = tree.best_proven_slot(nodes, edges, int(node))
            is_proven = nodes["proven"][node] and proof != tree.NO_NODE
            edge = edges[node, proof if is_proven else visits.argmax()]

    def _reserve(self, states: Array, capacity: int) -> None:
        count = len(states)
        held, held_capacity = self._storage.nodes.shape
        if count > held or capacity > held_capacity:
            shape = max(count, held), max(capacity, held_capacity)
            self._storage = _make_forest(*shape, self._children)
            self._states = np.empty((*shape, states.shape[1]), states.dtype)
        self._forest = waves.Forest(*(array[:count] for array in self._storage))

    def _keep_subtrees(self, states: Array, most: int) -> Array:
        """Re-root the trees that hold their new position; gives the trees that do not."""
        nodes, edges, roots = self._storage[:3]
        fresh = []
        for index, state in enumerate(states):
            if (earlier := self._trees_after_their_move.get(state.tobytes(), index)) > index:
                for array in (nodes, edges, roots, self._states):
                    array[index] = array[earlier]
            size = roots["size"][index]
            same = (self._states[index, :size] == state).all(axis=1)
            same &= nodes["children"][index, :size] > 0
            visits = np.where(same, nodes["visits"][index, :size], 0)
            if not visits.any():
                fresh.append(index)
                continue
            kept = tree.keep_subtree(nodes[index], edges[index], size, int(visits.argmax()), most)
            self._states[index, : len(kept)] = self._states[index, kept]
            roots["size"][index] = len(kept)
        return np.array(fresh, np.int64)

    def _note_successors(self, moves: Array) -> None:
        edges = self._forest.edges[:, 0]
        trees = np.arange(len(moves))
        children = edges["child"][trees, (edges["move"] == moves[:, None]).argmax(axis=1)]
        self._trees_after_their_move = {
            self._states[index, child].tobytes(): index
            for index, child in enumerate(children)
            if child != tree.NO_NODE
        }

    def _plant(self, trees: Array, states: Array) -> None:
        if not len(trees):
            return
        forest = self._forest
        forest.roots["size"][trees] = 1
        forest.nodes["parent"][trees, 0] = tree.NO_NODE
        forest.nodes["visits"][trees, 0] = 0
        legal = self.game.legal(states)
        if self.settings.follow_forced:
            forced = self.game.forced(states)[:, None]
            legal = np.where(forced == NO_MOVE, legal, forced == np.arange(self.game.actions))
        rewards = np.zeros((len(trees), self.game.players), np.float32)
        self._grow(trees, np.zeros_like(trees), states, rewards, np.zeros(len(trees), bool), legal)

    def _expand(self, trees: Array, parents: Array, leaves: Array, moves: Array) -> Array:
        states, rewards, done = self.game.step(_take(self._states, trees, parents), moves)
        if self.settings.follow_forced:
            going = np.flatnonzero(~done)
            states[going], later, done[going] = self.game.play_forced(states[going])
            rewards[going] += later
        if self.solver_effort and len(going := np.flatnonzero(~done)):
            solve = partial(self.game.winning_lines, effort=self.solver_effort)
            won = going[self._spread(solve, states[going])[:, 0] != NO_MOVE]
            winners = self.game.to_move(states[won])[:, None] == np.arange(self.game.players)
            rewards[won], done[won] = np.where(winners, 1, -1), True
        self._grow(trees, leaves, states, rewards, done)
        return done

    def _grow(
        self,
        trees: Array,
        leaves: Array,
        states: Array,
        rewards: Array,
        done: Array,
        legal: Array | None = None,
    ) -> None:
        game = self.game
        _put(self._states, trees, leaves, states)
        going = states.compress(~done, axis=0)
        if len(going):
            players = game.to_move(going)
            legal = game.legal(going) if legal is None else legal
            logits, values = self.evaluate(going)
            if self.settings.temperature != 1:
                logits = logits / self.settings.temperature
            if self.settings.narrow:
                legal = game.branches(going, legal, logits)
        else:
            players, legal = np.empty(0), np.empty((0, game.actions))
            logits, values = legal, np.empty((0, game.players))
        # Fixed types and layouts keep `grow` to the one compiled version, whatever a game returns.
        tree.grow(
            self._forest.nodes,
            self._forest.edges,
            trees,
            leaves,
            np.ascontiguousarray(rewards, np.float32),
            np.ascontiguousarray(done, bool),
            np.ascontiguousarray(players, np.int64),
            np.ascontiguousarray(legal, bool),
            np.ascontiguousarray(logits, np.float32),
            np.ascontiguousarray(values, np.float32),
        )

    def _add_noise(self, rng: np.random.Generator | None, exploration: float) -> None:
        forest, settings = self._forest, self.settings
        if rng is None:
            forest.noise[:] = 0
        elif self._rule.use_gumbel:
            forest.noise[:] = exploration * rng.gumbel(size=forest.noise.shape)
        else:
            alpha = settings.noise_concentration / forest.nodes["children"][:, :1]
            share = min(1.0, float(settings.noise_share * exploration))
            waves.add_root_noise(forest, rng.gamma(alpha, size=forest.noise.shape), share)


def moves_needing_no_search(game: Game, states: Array, follow_forced: bool) -> Array:
    """The game's forced move or the only legal one [N], else NO_MOVE."""
    # Until its slots are filled, such a state does not show the moves that a forced one must beat.
    if game.move_features:
        return np.full(len(states), NO_MOVE)
    moves = game.forced(states) if follow_forced else np.full(len(states), NO_MOVE)
    if len(rest := np.flatnonzero(moves == NO_MOVE)):
        legal = game.legal(states[rest])
        moves[rest] = np.where(legal.sum(axis=1) == 1, legal.argmax(axis=1), NO_MOVE)
    return moves


def _take(states: Array, trees: Array, nodes: Array) -> Array:
    """`states[trees, nodes]`, which NumPy would copy a number at a time."""
    return states.reshape(-1, states.shape[2]).take(trees * states.shape[1] + nodes, axis=0)


def _put(states: Array, trees: Array, nodes: Array, rows: Array) -> None:
    whole_row = np.dtype((np.void, states.strides[1]))
    rows = np.ascontiguousarray(rows, states.dtype).view(whole_row)
    states.view(whole_row).put(trees * states.shape[1] + nodes, rows)


def _make_forest(trees: int, capacity: int, children: int) -> waves.Forest:
    return waves.Forest(
        np.zeros((trees, capacity), tree.NODE),
        np.zeros((trees, capacity, children), tree.EDGE),
        np.zeros(trees, waves.ROOT),
        np.zeros((trees, children), np.int64),
        np.zeros((trees, children)),
    )


def _sample(moves: Array, weights: Array, exploration: float, rng: np.random.Generator) -> Array:
    """Draw by the square of the visits; the visits alone would often pick a known blunder."""
    with np.errstate(divide="ignore"):
        scores = 2 * np.log(weights) + exploration * rng.gumbel(size=weights.shape)
    return moves[np.arange(len(moves)), scores.argmax(axis=1)].astype(np.int64)
