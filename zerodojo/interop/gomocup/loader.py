"""Makes the engine's player for a board, a rule and a limit on memory."""

import gc
import math
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import NamedTuple

import psutil

from zerodojo.actors.play.players import Budget, Player, TreePlayer
from zerodojo.actors.search import tree
from zerodojo.actors.search.interface import most_simulations
from zerodojo.base.errors import InputError
from zerodojo.base.timing import usable_cores
from zerodojo.games.game import Game
from zerodojo.games.registry import make_game
from zerodojo.games.renju.game import FiveInARow
from zerodojo.interop.gomocup.limits import Limits
from zerodojo.interop.loading import BackgroundLoader

_LEAST_SIMULATIONS, _NODE_BYTES = 2_000, 850
_MEGABYTE = 2**20
_SPARE_BYTES, _LEAST_TREE_BYTES = 24 * _MEGABYTE, 8 * _MEGABYTE
"""The evaluation cache, the solver and the network's buffers fill the spare memory in play."""
_WARM_UP_SECONDS = 0.05


class _Setting(NamedTuple):
    board: tuple[int, str]
    """The size and the rule, which decide the kernels."""
    memory: int
    threads: int


class PlayerLoader(BackgroundLoader[_Setting, Player]):
    def __init__(self, make: Callable[[Game, Budget], Player], threads: int | None) -> None:
        super().__init__(self._make)
        self._make_player, self.most_threads = make, threads or usable_cores()
        self._warm: set[tuple[int, str]] = set()
        self._own_bytes = 0

    def begin(self, size: int, limits: Limits) -> Future[Player]:
        """Begins to make the player for the limits in force, unless it already has."""
        threads = min(limits["thread_num"] or self.most_threads, self.most_threads)
        return self.request(_Setting((size, limits.rule), limits["max_memory"], threads))

    def check_memory(self, limit: int) -> None:
        if (missing := _LEAST_TREE_BYTES - free_bytes(limit, self._own_bytes)) > 0:
            least = math.ceil((limit + missing) / _MEGABYTE)
            raise InputError(
                f"max_memory {limit} is too little; the engine needs at least"
                f" {least * _MEGABYTE} ({least} MB)"
            )

    def _make(self, setting: _Setting) -> Player:
        game = five_in_a_row(*setting.board)
        # A tree that is kept between moves has room for two searches.
        room = free_bytes(setting.memory, self._own_bytes) / (2 * (game.state_size + _NODE_BYTES))
        simulations = int(min(most_simulations(setting.threads), max(_LEAST_SIMULATIONS, room)))
        player = self._make_player(game, Budget(simulations, _WARM_UP_SECONDS, setting.threads))
        if setting.board in self._warm:
            return player
        self._warm_up(setting, game, player)
        gc.collect()
        self._own_bytes = psutil.Process().memory_info().rss
        # Only now is it known how much memory is left for the tree.
        return self._make(setting) if setting.memory else player

    def _warm_up(self, setting: _Setting, game: FiveInARow, player: Player) -> None:
        """The first search loads the kernels, which must not happen on a move's clock."""
        game.legal(state := game.set_up([], [], 0)[None])
        for _ in range(3):
            # A manager tells the rule after START, and each rule has kernels of its own.
            if self._setting and self._setting.board != setting.board:
                raise CancelledError
            state = game.step(state, player.decisions(game, state).moves)[0]
        if isinstance(player, TreePlayer):
            # Only a longer search, or an analysis, would come to these.
            forest = player.search.trees.forest
            nodes, edges = forest.nodes[0], forest.edges[0]
            _ = player.search.lead
            tree.best_proven_slot(nodes, nodes[0], edges[nodes[0]["first"] :])
        self._warm.add(setting.board)


def free_bytes(limit: int, used: int = 0) -> float:
    """For a tree, beside what is `used`: by default, all that the process holds now."""
    used = used or psutil.Process().memory_info().rss
    return limit - used - _SPARE_BYTES if limit else math.inf


@cache
def five_in_a_row(size: int, rule: str) -> FiveInARow:
    game = make_game("renju", size) if rule == "renju" else make_game("gomoku", size, rule=rule)
    assert isinstance(game, FiveInARow)
    return game
