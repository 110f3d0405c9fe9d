"""The memory of a search: its trees or graphs and their states, and what it keeps between runs."""

import numpy as np

from zerodojo.actors.search import graph, tree
from zerodojo.actors.search.cache import hash_rows
from zerodojo.actors.search.expansion import first_edges
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import Chance, Transpositions

_FIRST_WIDEST = 512
"""Room for more legal moves than this is made once a position has them."""


class Trees:
    """A node starts with `children` edges, and at most `waiting` leaves of a tree have none yet.

    In a graph, a node keeps the state by which it was first reached.
    """

    def __init__(self, game: Game, children: int, waiting: int, is_graph: bool) -> None:
        self._game, self._children, self._waiting = game, children, waiting + 1
        self._is_graph, self._outcomes = is_graph, game.outcomes if isinstance(game, Chance) else 0
        self._widest = max(min(game.actions, _FIRST_WIDEST), self._outcomes)
        self.allocate(0, 1, np.empty((0, 1)))
        self._trees_after_their_move: dict[bytes, int] = {}

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (*self.forest, *self.links, self.states))

    def allocate(self, count: int, capacity: int, like: Array) -> None:
        """For `count` trees of `capacity` nodes. `like` is a batch of states."""
        each = first_edges(self._children, self._widest, self._outcomes)
        edges = tree.edges_for(capacity + self._waiting, each, self._widest)
        self.forest = tree.new_forest(np.zeros, count, capacity, edges, self._widest)
        self.states: Array = np.empty((count, capacity, like.shape[1]), like.dtype)
        linked = count * self._is_graph
        self.links = graph.Links(
            np.zeros((linked, capacity), np.uint64),
            np.zeros((linked, capacity), np.int32),
            np.zeros((linked, 2 << (capacity - 1).bit_length()), np.int32),
        )

    def reserve(self, count: int, capacity: int, like: Array) -> None:
        """If the trees need more memory than there is, all that is held is lost."""
        capacity *= 2 if self._outcomes else 1
        held, held_capacity = self.forest.nodes.shape
        if count > held or capacity > held_capacity:
            self.allocate(max(count, held), max(capacity, held_capacity), like)

    def make_room(self, nodes: int = 0, edges: int = 0) -> None:
        """For so many more in each tree, beyond the first edges of every node that is not yet open.

        The kernels check no bounds, and only chance and widening can take more than was reserved.
        """
        roots, each = self.forest.roots, first_edges(self._children, self._widest, self._outcomes)
        self._lengthen("nodes", needed := roots["size"].max() + nodes)
        self.states = _at_least(self.states, needed)
        unopened = self.forest.nodes.shape[1] - roots["size"] + self._waiting
        self._lengthen("edges", (roots["edges"] + unopened * each).max() + edges)

    def make_room_to_widen(self, trees: Array, nodes: Array) -> None:
        edges = np.where(nodes > 0, 2 * self.forest.nodes["children"][trees, nodes], self._widest)
        self.make_room(edges=int(np.bincount(trees, edges).max()))

    def fit_lists(self, width: int) -> None:
        """Make room for positions with this many legal moves."""
        if width > self._widest:
            self._widest = width
            for name in ("quotas", "noise", "scores", "keys"):
                self._lengthen(name, width)
            self.make_room(edges=3 * width)

    def _lengthen(self, name: str, least: int) -> None:
        self.forest = self.forest._replace(**{name: _at_least(getattr(self.forest, name), least)})

    def clear(self, trees: Array, states: Array) -> None:
        """Leave these trees with only a root, which waits for its evaluation."""
        nodes, _, roots = self.forest[:3]
        roots["size"][trees], roots["edges"][trees] = 1, 0
        nodes["parent"][trees, 0] = tree.SHARED if self._is_graph else tree.NO_NODE
        nodes["visits"][trees, 0], nodes["proven"][trees, 0] = 0, False
        if self._is_graph and len(trees):
            self.links.keys[trees, 0], self.links.depths[trees, 0] = self.keys_of(states), 0
            self.links.table[trees] = 0

    def edges_of(self, index: int, node: int) -> Array:
        first, children = self.forest.nodes[["first", "children"]][index, node]
        return self.forest.edges[index, first : first + children]

    def states_at(self, trees: Array, nodes: Array) -> Array:
        """`states[trees, nodes]`, which NumPy would copy a number at a time."""
        _, capacity, size = self.states.shape
        return self.states.reshape(-1, size).take(trees * capacity + nodes, axis=0)

    def put_states(self, trees: Array, nodes: Array, states: Array) -> None:
        whole_row = np.dtype((np.void, self.states.strides[1]))
        rows = np.ascontiguousarray(states, self.states.dtype).view(whole_row)
        self.states.view(whole_row).put(trees * self.states.shape[1] + nodes, rows)

    def keys_of(self, states: Array) -> Array:
        game = self._game
        return hash_rows(game.position_of(states) if isinstance(game, Transpositions) else states)

    def keep_subtrees(self, states: Array, most: int) -> Array:
        """Re-root the trees that hold their new position; gives the trees that do not."""
        (nodes, _, roots), fresh = self.forest[:3], []
        for index, state in enumerate(states):
            if (earlier := self._trees_after_their_move.get(state.tobytes(), index)) > index:
                for array in (*self.forest[:3], self.states, *self.links * self._is_graph):
                    array[index] = array[earlier]
            size = roots["size"][index]
            if self._is_graph:
                same = self.links.keys[index, :size] == self.keys_of(state[None])[0]
            else:
                same = (self.states[index, :size] == state).all(axis=1)
            same &= nodes["children"][index, :size] > 0
            if (visits := np.where(same, nodes["visits"][index, :size], 0)).any():
                self._keep_below(index, int(visits.argmax()), np.ones(size, bool), most)
                self.states[index, 0] = state
            else:
                fresh.append(index)
        return np.array(fresh, np.int64)

    def note_successors(self, moves: Array) -> None:
        """So that `keep_subtrees` finds each tree, even if finished games are left out."""
        self._trees_after_their_move = {}
        for index, move in enumerate(moves.tolist()):
            own = self.edges_of(index, 0)
            if (child := own["child"][(own["move"] == move).argmax()]) != tree.NO_NODE:
                self._trees_after_their_move[self.states[index, child].tobytes()] = index

    def forget_half(self) -> None:
        """Of the first graph's nodes, the less visited ones."""
        nodes = self.forest.nodes[0, : self.forest.roots["size"][0]]
        # A proof is worth more than the few visits that it took.
        worth = np.where(nodes["proven"], 4, 1) * nodes["visits"].astype(np.int64)
        is_wanted, children = np.zeros(len(nodes), bool), self.edges_of(0, 0)["child"]
        is_wanted[np.argsort(-worth, kind="stable")[: len(nodes) // 2]] = True
        is_wanted[children[children >= 0]] = True
        self._keep_below(0, 0, is_wanted, len(nodes))

    def _keep_below(self, index: int, root: int, is_wanted: Array, most: int) -> None:
        """Make a node the root of its tree."""
        nodes, edges = self.forest.nodes[index, : len(is_wanted)], self.forest.edges[index]
        kept = tree.subtree(nodes, edges, is_wanted, root, most)
        count, renamed = len(kept), np.full(len(nodes), tree.NO_NODE)
        renamed[kept] = np.arange(count)
        for array in (self.forest.nodes, self.states, *self.links[: 2 * self._is_graph]):
            # As bytes, because NumPy copies records field by field.
            rows = array[index].view(np.uint8).reshape(array.shape[1], -1)
            rows[:count] = rows.take(kept, axis=0)
        self.forest.roots["size"][index] = count
        self.forest.roots["edges"][index] = tree.renumber(nodes[:count], edges, renamed)
        if self._is_graph:
            graph.enter_anew(self.links.keys[index, :count], self.links.table[index])


def _at_least(array: Array, columns: int) -> Array:
    if columns <= array.shape[1]:
        return array
    longer = np.zeros((len(array), columns + columns // 2, *array.shape[2:]), array.dtype)
    longer[:, : array.shape[1]] = array
    return longer
