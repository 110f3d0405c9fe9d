"""What a search has found beside its move, and a search of one position that can go on for ever."""

import math
import time
from typing import NamedTuple

import numpy as np

from zerodojo.actors.search import tree
from zerodojo.actors.search.search import TreeSearch
from zerodojo.games.game import NO_MOVE, Array
from zerodojo.games.play.chance import awaits_chance

MOST_VISITS = 2**30
"""A node counts them in 32 bits."""
_SLICE = 1_000
"""Simulations between two looks at the rivals."""
_RIVALS_SHARE = 1 / 16
"""Of the favourite's visits. Left alone, the search learns only that a rival is worse."""
_IRRESISTIBLE_PRIOR = 1e6
_ROOT_EFFORT = 20_000
_ROOM_TO_PRUNE = 1.5
"""Pruning copies the half that it keeps."""
_LEAST_NODES = 4


class Option(NamedTuple):
    line: list[int]
    """The move, and the play that is expected after it."""
    value: float
    """For the player who makes it."""
    visits: int
    proven: bool


def main_line(search: TreeSearch, index: int, first: int) -> list[int]:
    """The play that a tree expects after this move. It ends where dice are to be thrown."""
    game, trees, nodes = search.game, search.trees, search.trees.forest.nodes[index]
    line, state, own = [], trees.states[index, :1], trees.edges_of(index, 0)
    edge = own[(own["move"] == first).argmax()]
    while True:
        move = int(edge["move"])
        while move != NO_MOVE:
            line.append(move)
            state, _, done = game.step(state, np.array([move]))
            if done[0] or awaits_chance(game, state)[0]:
                return line
            move = int(search.forcing.forced(state)[0]) if search.forcing else NO_MOVE
        if (node := edge["child"]) == tree.NO_NODE:
            return line
        if search.solver and not nodes["children"][node]:
            win = search.solver.winning_lines(state, search.options.solver_effort)[0]
            return line + win[win != NO_MOVE].tolist()
        own = trees.edges_of(index, node)
        if not own["visits"].any():
            return line
        proof = tree.best_proven_slot(nodes, nodes[node], own)
        is_proven = nodes["proven"][node] and proof != tree.NO_NODE
        edge = own[proof if is_proven else own["visits"].argmax()]


class Analyser:
    """Deepens a graph search within a fixed memory: once that is full, it forgets half."""

    def __init__(self, search: TreeSearch) -> None:
        self._search = search.clone()
        self.trees, self.simulations, self._win = self._search.trees, 0, list[int]()
        self._may_keep = False

    def start(self, state: Array, most_bytes: int, barred: Array | None = None) -> None:
        """`barred` is bool [A]: moves to leave out."""
        search, states, sample = self._search, state[None], 2**10 + 1
        # One past a power of two, where the table of links takes the most for each node.
        self.trees.allocate(1, sample, states)
        node_bytes = _ROOM_TO_PRUNE * self.trees.bytes / sample
        # A root keeps all its children, and a wave must still fit beside them.
        least = _LEAST_NODES * (search.game.actions + search.options.width)
        self.trees.allocate(1, max(least, int(most_bytes / node_bytes)), states)
        self.turn_to(state, barred)

    def forget(self) -> None:
        """The next position gets a new graph."""
        self._may_keep = False

    def turn_to(self, state: Array, barred: Array | None = None, keep: bool = False) -> None:
        """As `start`, in the same memory. With `keep`, what it has found below the state stays."""
        search, states, only = self._search, state[None], np.zeros(1, np.int64)
        # A root with barred moves passes for one that has all of them.
        keep, self._may_keep = keep and self._may_keep and barred is None, barred is None
        fresh = self.trees.keep_subtrees(states, self.trees.states.shape[1] // 2) if keep else only
        search.start(only, states, 0, None, 0.0, fresh, barred)
        self.simulations, self._win = 0, []
        if search.solver:
            line = search.solver.winning_lines(states, _ROOT_EFFORT)[0]
            if barred is None or not barred[line[0]]:
                self._win = self._to_its_end(states, line[line != NO_MOVE].tolist())

    @property
    def is_solved(self) -> bool:
        return bool(self._win or self.trees.forest.nodes["proven"][0, 0])

    def deepen(self, simulations: int, rivals: int, deadline: float = math.inf) -> None:
        """The best `rivals` moves are all searched well enough to have values of their own."""
        goal = self.simulations + simulations
        while self.simulations < goal and not self.is_solved and time.monotonic() < deadline:
            self._spend(min(_SLICE, goal - self.simulations), deadline)
            for slot in self._ranked()[:rivals]:
                own = self.trees.edges_of(0, 0)
                due = int(_RIVALS_SHARE * own["visits"].max()) - int(own["visits"][slot])
                if due > 0 and not own["proven"][slot]:
                    prior, own["prior"][slot] = own["prior"][slot], _IRRESISTIBLE_PRIOR
                    self._spend(min(due, _SLICE), deadline)
                    self.trees.edges_of(0, 0)["prior"][slot] = prior

    def options(self, count: int) -> list[Option]:
        """The best moves so far, the best first."""
        if self._win:
            return [Option(self._win, 1.0, 0, True)]
        edges = self.trees.edges_of(0, 0)[self._ranked()[:count]]
        facts = edges[["move", "q", "visits", "proven"]].tolist()
        return [Option(main_line(self._search, 0, move), *rest) for move, *rest in facts]

    def _to_its_end(self, states: Array, line: list[int]) -> list[int]:
        """The solver's line stops once the win cannot be parried."""
        # The loop also takes the moves that it appends.
        for count, move in enumerate(line, 1):
            states, _, done = self._search.game.step(states, np.array([move]))
            if count == len(line) and not done[0] and self._search.forcing:
                forced = self._search.forcing.forced(states)
                line += forced[forced != NO_MOVE].tolist()
        return line

    def _ranked(self) -> list[int]:
        """Slots of the root: the move that would be played, then the next best, and losses last."""
        nodes, own = self.trees.forest.nodes[0], self.trees.edges_of(0, 0)
        plies = np.where(own["lost"], nodes["plies"][own["child"]], 0)
        weights = own["visits"] * np.exp(self._search.greed * own["q"].astype(float))
        order = np.lexsort((-weights, -plies, own["lost"]))
        slots = order[own["visits"][order] > 0].tolist()
        if nodes["proven"][0]:
            slots.sort(key=int(tree.best_proven_slot(nodes, nodes[0], own)).__ne__)
        return slots

    def _spend(self, simulations: int, deadline: float) -> None:
        roots, capacity = self.trees.forest.roots, self.trees.states.shape[1]
        while simulations and not self.is_solved and time.monotonic() < deadline:
            if roots["size"][0] + self._search.options.width >= capacity:
                self.trees.forget_half()
            roots["budget"] = budget = min(simulations, capacity - int(roots["size"][0]))
            self._search.simulate(lambda: time.monotonic() >= deadline)
            spent = budget - self._search.unspent
            self.simulations, simulations = self.simulations + spent, simulations - spent
