"""An engine's search, which goes on until a limit or until it is stopped."""

import gc
import math
import time
from collections.abc import Callable, Iterator

import numpy as np

from zerodojo.actors.play.players import EARLY_STOP, Player, TreePlayer
from zerodojo.actors.search import tree
from zerodojo.actors.search.analysis import MOST_VISITS, Analyser
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array

_SLICE_SECONDS, _FIRST_REPORT_SECONDS, _SLOWEST_REPORT_SECONDS = 0.05, 0.1, 5.0
_LEAST_SECONDS = 0.0005
"""However little time there is, as reading and answering a command takes as long."""
_PRUNING_SECONDS, _NEARLY_FULL = 1e-6, 0.8
"""Pruning a graph takes up to this for each node, and cannot be interrupted."""
_WARM_UP_NODES = 200


def analysing(
    search: Analyser,
    rivals: int,
    nodes: int,
    depth: int,
    seconds_left: Callable[[], float],
    report_seconds: float = _SLOWEST_REPORT_SECONDS,
) -> Iterator[None]:
    """Deepens a search until it is solved or at a limit, and yields whenever a report is due.

    `depth` limits the length of the main line, unless it is 0.
    """
    started, report_at = time.monotonic(), _FIRST_REPORT_SECONDS
    while not search.is_solved and (seconds := seconds_left()) > 0:
        if search.simulations >= nodes or (depth and len(search.options(1)[0].line) >= depth):
            return
        deadline = time.monotonic() + min(seconds, _SLICE_SECONDS)
        search.deepen(nodes - search.simulations, rivals, deadline)
        if (spent := time.monotonic() - started) >= report_at:
            report_at = spent + min(spent, report_seconds)
            yield


class Thinker(Analyser):
    """Keeps its graph from move to move. Once it is made, no search has a kernel to load."""

    def __init__(self, player: Player, megabytes: int) -> None:
        if not (isinstance(player, TreePlayer) and player.search.options.graph):
            raise InputError("this engine plays only with a model")
        super().__init__(player.search)
        self._most_nodes = player.simulations if player.seconds is None else MOST_VISITS
        """`MODEL@N` has no clock of its own."""
        game = player.search.game
        (state,) = game.reset(game.levels, 1, np.random.default_rng(0))
        self.start(state, megabytes * 2**20, ~game.legal(state[None])[0])
        for _ in range(3):
            self.turn_to(state, keep=True)
            self.deepen(_WARM_UP_NODES, 1)
            state = game.step(state[None], np.array(self.options(1)[0].line[:1]))[0][0]
        nodes = self.trees.forest.nodes[0]
        tree.best_proven_slot(nodes, nodes[0], self.trees.edges_of(0, 0))
        _ = self._search.lead
        self.forget()
        # A collection of all that the libraries hold would take longer than a fast move may.
        gc.freeze()

    @property
    def fullness(self) -> float:
        return self._size / self.trees.states.shape[1]

    def think(
        self,
        state: Array,
        seconds_left: Callable[[], float],
        nodes: float = math.inf,
        rivals: int = 1,
        barred: Array | None = None,
        saves_time: bool = False,
        report_seconds: float = _SLOWEST_REPORT_SECONDS,
    ) -> Iterator[None]:
        """As `analysing`. If it `saves_time`, it ends once the best move is unlikely to change."""

        def seconds() -> float:
            left, spent = seconds_left(), time.monotonic() - started
            search = self._search
            is_decided = saves_time and search.lead > EARLY_STOP * self.simulations * left / spent
            must_prune = self.fullness > _NEARLY_FULL and left < self._size * _PRUNING_SECONDS
            return 0 if left < math.inf and (is_decided or must_prune) else left

        allowed = max(seconds_left(), _LEAST_SECONDS)
        self.turn_to(state, barred, keep=self._size * _PRUNING_SECONDS < allowed)
        started, kept = time.monotonic(), int(self.trees.forest.nodes["visits"][0, 0])
        most = int(min(nodes, self._most_nodes, MOST_VISITS - kept))
        self.deepen(1, rivals)
        self.deepen(most - 1, rivals, started + _LEAST_SECONDS)
        yield from analysing(self, rivals, most, 0, seconds, report_seconds)

    @property
    def _size(self) -> int:
        return int(self.trees.forest.roots["size"][0])
