"""The memory of a search: its trees or graphs and their states, and what it keeps between runs."""

import numpy as np

from zerodojo.actors.search import graph, tree
from zerodojo.actors.search.cache import hash_rows
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import Chance, Transpositions

FIRST_OUTCOMES = 16
"""The edges that a chance node starts with."""
_FIRST_WIDEST = 512
"""Room for more legal moves than this is made once a position has them."""


class Trees:
    """A node starts with `children` edges, and a tree adds `width` leaves to a wave at most.

    In a graph, a node keeps the state by which it was first reached.
    """

    def __init__(self, game: Game, children: int, width: int, is_graph: bool) -> None:
        self._game, self._children, self._width = game, children, width
        self._is_graph, self._outcomes = is_graph, game.outcomes if isinstance(game, Chance) else 0
        self._widest = max(min(game.actions, _FIRST_WIDEST), self._outcomes)
        self.allocate(0, 1, np.empty((0, 1)))
        self._trees_after_their_move: dict[bytes, int] = {}

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in (*self._storage, *self.links, self.states))

    @property
    def _each(self) -> int:
        return max(min(self._children, self._widest), min(self._outcomes, FIRST_OUTCOMES))

    def allocate(self, count: int, capacity: int, like: Array) -> None:
        edges = tree.edges_for(capacity + self._width + 1, self._each, self._widest)
        self.forest = self._storage = tree.new_forest(
            np.zeros, count, capacity, edges, self._widest
        )
        self.states: Array = np.empty((count, capacity, like.shape[1]), like.dtype)
        linked = count * self._is_graph
        self.links = graph.Links(
            np.zeros((linked, capacity), np.uint64),
            np.zeros((linked, capacity), np.int32),
            np.zeros((linked, 2 << (capacity - 1).bit_length()), np.int32),
            np.zeros((linked, 2 * capacity, 2), np.int32),
        )

    def reserve(self, count: int, capacity: int, like: Array) -> None:
        """For `count` trees. If they need more memory than there is, all that is held is lost."""
        capacity *= 2 if self._outcomes else 1
        held, held_capacity = self._storage.nodes.shape
        if count > held or capacity > held_capacity:
            self.allocate(max(count, held), max(capacity, held_capacity), like)
        self._use(self._storage, count)

    def make_room(self, nodes: int = 0, edges: int = 0) -> None:
        """For so many more in each tree, beyond the first edges of every node that is not yet open.

        The kernels check no bounds, and only chance and widening can take more than was reserved.
        """
        storage, roots = self._storage, self.forest.roots
        if (needed := roots["size"].max() + nodes) > storage.nodes.shape[1]:
            storage = storage._replace(nodes=_longer(storage.nodes, needed))
            self.states = _longer(self.states, needed)
        unopened = storage.nodes.shape[1] - roots["size"] + self._width + 1
        if (needed := (roots["edges"] + unopened * self._each).max() + edges) > storage.edges.shape[
            1
        ]:
            storage = storage._replace(edges=_longer(storage.edges, needed))
        if storage is not self._storage:
            self._use(storage, len(roots))

    def fit_lists(self, width: int) -> None:
        """Make room for positions with this many legal moves."""
        if width > self._widest:
            storage, self._widest = self._storage, width
            names = "quotas", "noise", "scores", "keys"
            wider = {name: _longer(getattr(storage, name), width) for name in names}
            self._use(storage._replace(**wider), len(self.forest.roots))
            self.make_room(edges=3 * width)

    def clear(self, trees: Array, states: Array) -> None:
        """Leave these trees with only a root, which waits for its evaluation."""
        nodes, _, roots = self.forest[:3]
        roots["size"][trees], roots["edges"][trees] = 1, 0
        nodes["parent"][trees, 0], nodes["visits"][trees, 0] = tree.NO_NODE, 0
        nodes["proven"][trees, 0] = False
        if self._is_graph and len(trees):
            self.links.keys[trees, 0], self.links.depths[trees, 0] = self.keys_of(states), 0
            self.links.table[trees] = 0

    def edges_of(self, index: int, node: int) -> Array:
        first, children = self.forest.nodes[["first", "children"]][index, node]
        return self.forest.edges[index, first : first + children]

    def keys_of(self, states: Array) -> Array:
        game = self._game
        return hash_rows(game.position_of(states) if isinstance(game, Transpositions) else states)

    def keep_subtrees(self, states: Array, most: int) -> Array:
        """Re-root the trees that hold their new position; gives the trees that do not."""
        (nodes, _, roots), fresh = self._storage[:3], []
        for index, state in enumerate(states):
            if (earlier := self._trees_after_their_move.get(state.tobytes(), index)) > index:
                for array in (*self._storage[:3], self.states, *self.links[: 3 * self._is_graph]):
                    array[index] = array[earlier]
            size = roots["size"][index]
            if self._is_graph:
                same = self.links.keys[index, :size] == self.keys_of(state[None])[0]
            else:
                same = (self.states[index, :size] == state).all(axis=1)
            same &= nodes["children"][index, :size] > 0
            if (visits := np.where(same, nodes["visits"][index, :size], 0)).any():
                self._keep_below(index, int(visits.argmax()), most)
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
        nodes, edges, root = (array[0] for array in self.forest[:3])
        size = int(root["size"])
        # A proof is worth more than the few visits that it took.
        worth = np.where(nodes["proven"][:size], 4, 1) * nodes["visits"][:size].astype(np.int64)
        is_kept = np.zeros(size, bool)
        is_kept[np.argsort(-worth, kind="stable")[: size // 2]] = True
        children = self.edges_of(0, 0)["child"]
        is_kept[children[children >= 0]] = True
        used = edges[: root["edges"]]
        blank = np.flatnonzero((used["child"] >= 0) & ~is_kept[used["child"]])
        for field in ("visits", "q", "proven", "lost"):
            used[field][blank] = 0
        used["child"][blank] = tree.NO_NODE
        self._keep_below(0, 0, size)

    def _keep_below(self, index: int, root: int, most: int) -> None:
        """Make a node the root of its tree."""
        nodes, edges, roots = (
            self._storage.nodes[index],
            self._storage.edges[index],
            self.forest.roots,
        )
        if self._is_graph:
            kept = graph.reachable(nodes, edges, roots["size"][index], root, most)
            keys, depths, table = (array[index] for array in self.links[:3])
            for array in (nodes, keys, depths):
                # As bytes, because NumPy copies records field by field.
                rows = array.view(np.uint8).reshape(len(array), -1)
                rows[: len(kept)] = rows.take(kept, axis=0)
            graph.enter_anew(keys[: len(kept)], table)
        else:
            kept = tree.keep_subtree(nodes, edges, roots["size"][index], root, most)
        self.states[index, : len(kept)] = self.states[index].take(kept, axis=0)
        roots["size"][index], roots["edges"][index] = (
            len(kept),
            tree.reopen(nodes[: len(kept)], edges),
        )

    def _use(self, storage: tree.Forest, count: int) -> None:
        self._storage, self.forest = storage, tree.Forest(*(array[:count] for array in storage))


def _longer(array: Array, least: int) -> Array:
    longer = np.zeros((len(array), least + least // 2, *array.shape[2:]), array.dtype)
    longer[:, : array.shape[1]] = array
    return longer
