"""The engine's players, kept ready for the board, the rule and the limits that are in force."""

import gc
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
import psutil

from zerodojo.actors.model_player import Budget
from zerodojo.actors.negotiators import Negotiator
from zerodojo.actors.players import Player, SearchPlayer
from zerodojo.actors.search import tree
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.base.compiling import COMPILING
from zerodojo.base.errors import InputError
from zerodojo.base.machine import usable_cores
from zerodojo.games.game import Array, Game
from zerodojo.games.registry import make_game
from zerodojo.games.rules.game import Rules
from zerodojo.games.stones import StoneBoard
from zerodojo.interop.gomocup.limits import Limits

_LEAST_SIMULATIONS, _NODE_BYTES = 2_000, 850
_MEGABYTE = 2**20
_SPARE_BYTES, _LEAST_TREE_BYTES = 24 * _MEGABYTE, 8 * _MEGABYTE
"""The evaluation cache, the solver and the network's buffers fill the spare memory in play."""
_WARM_UP_SECONDS, _POLL_SECONDS = 0.05, 0.01
_STOPGAP_SECONDS = 0.15
"""Kept for a move without the kernels, which shares the interpreter with the compiler."""


class Makers(Protocol):
    def player(self, game: Game, budget: Budget) -> Player: ...

    def negotiator(self, game: Game, player: Player) -> Negotiator: ...


class _Setting(NamedTuple):
    size: int
    rule: str
    memory: int
    threads: int


class Ready:
    """The players for one setting."""

    def __init__(self, game: StoneBoard, player: Player, makers: Makers) -> None:
        self.game, self.player, self._makers = game, player, makers

    @cached_property
    def negotiator(self) -> Negotiator:
        return self._makers.negotiator(self.game, self.player)


class NotReady(Exception):
    """The time is up, and the kernels are still being compiled."""


class Brain:
    """Another thread makes the players, so that the engine can answer while it compiles."""

    def __init__(self, makers: Makers, limits: Limits, threads: int | None) -> None:
        self._makers, self.limits, self.most_threads = makers, limits, threads or usable_cores()
        self._setting: _Setting | None = None
        self._ready: Future[Ready] = Future()
        self._maker = ThreadPoolExecutor(1)
        self._warm: set[tuple[int, str]] = set()
        self._own_bytes = self._kernels_before = 0
        self.asked_at = 0.0
        self.must_answer: Callable[[], bool] = bool
        self.is_halted: Callable[[], bool] = bool

    def game(self, size: int) -> StoneBoard:
        return _game(size, self.limits.rule)

    def prepare(self, size: int) -> Future[Ready]:
        """Begins to make the players for the limits in force, unless it already has."""
        limits = self.limits
        threads = min(limits.thread_num or self.most_threads, self.most_threads)
        setting = _Setting(size, limits.rule, limits.max_memory, threads)
        if setting != self._setting:
            if not self.is_preparing:
                self._kernels_before = COMPILING.kernels
            self._ready.cancel()
            self._setting = setting
            self._ready = self._maker.submit(copy_context().run, self._make, setting)
        return self._ready

    def ready(self, size: int, is_late: Callable[[], bool]) -> Ready:
        """It always waits for kernels that are on disk, but for the compiler only until late."""
        ready = self.prepare(size)
        while not wait([ready], _POLL_SECONDS).done:
            if COMPILING.kernels > self._kernels_before and is_late():
                raise NotReady
        return ready.result()

    @property
    def is_preparing(self) -> bool:
        return self._setting is not None and not self._ready.done()

    def _make(self, setting: _Setting) -> Ready:
        """The first search loads the kernels, which must not happen on a move's clock."""
        game = _game(setting.size, setting.rule)
        assert isinstance(game, Rules)
        # A tree that is kept between moves has room for two searches.
        room = self._free_beside(self._own_bytes) / (2 * (game.state_size + _NODE_BYTES))
        simulations = int(min(MAX_SIMULATIONS, max(_LEAST_SIMULATIONS, room)))
        player = self._makers.player(game, Budget(simulations, _WARM_UP_SECONDS, setting.threads))
        if setting[:2] not in self._warm:
            for _ in _warming_up(game, player):
                # A manager tells the rule after START, and each rule has kernels of its own.
                if self._setting and self._setting[:2] != setting[:2]:
                    raise CancelledError
            self._warm.add(setting[:2])
            gc.collect()
            self._own_bytes = _resident_bytes()
            if self.limits.max_memory:
                return self._make(setting)
        return Ready(game, player, self._makers)

    @property
    def free_bytes(self) -> float:
        """For an analysis, which comes on top of the tree that play keeps."""
        return self._free_beside(_resident_bytes())

    def _free_beside(self, used: int) -> float:
        return self.limits.max_memory - used - _SPARE_BYTES if self.limits.max_memory else np.inf

    def _check_memory(self) -> None:
        """INFO has no answer, so each move is refused for as long as the limit cannot be kept."""
        own = self._own_bytes or _resident_bytes()
        if self._free_beside(own) < _LEAST_TREE_BYTES:
            least = math.ceil((own + _SPARE_BYTES + _LEAST_TREE_BYTES) / _MEGABYTE)
            raise InputError(
                f"max_memory {self.limits.max_memory} is too little; the engine needs at least"
                f" {least * _MEGABYTE} ({least} MB)"
            )

    @property
    def seconds_left(self) -> float:
        """For the command in hand."""
        return max(0.0, self.limits.seconds_for_move() - (time.monotonic() - self.asked_at))

    def think(self, size: int, share: float = 1.0) -> Ready:
        """The players, set for a search that takes this share of the time that is left."""
        self.limits.check()
        is_timed, was_ready = self.limits.is_timed, self.prepare(size).done()
        try:
            ready = self.ready(
                size,
                lambda: self.is_halted() or (is_timed and self.seconds_left < _STOPGAP_SECONDS),
            )
        finally:
            self._check_memory()
        if not (is_timed or was_ready):
            self.asked_at = time.monotonic()
        if isinstance(ready.player, SearchPlayer):
            ready.player.seconds = share * self.seconds_left
            ready.player.must_answer = self.must_answer
        return ready


def check_going(game: Game, state: Array) -> None:
    if not game.legal(state[None]).any():
        raise InputError("the game is over")


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _game(size: int, rule: str) -> StoneBoard:
    game = make_game("renju", size) if rule == "renju" else make_game("gomoku", size, rule=rule)
    assert isinstance(game, StoneBoard)
    return game


def _warming_up(game: StoneBoard, player: Player) -> Iterator[None]:
    state = game.set_up([], [], 0)[None]
    yield
    check_going(game, state[0])
    yield
    for _ in range(3):
        state = game.step(state, player.choose(state).moves)[0]
        yield
    if isinstance(player, SearchPlayer):
        # Only a longer search, or an analysis, would come to these.
        forest = player.search.trees.forest
        nodes, edges = forest.nodes[0], forest.edges[0]
        tree.lead(nodes[0], edges)
        tree.best_proven_slot(nodes, nodes[0], edges[nodes[0]["first"] :])
