"""The clock of an evaluation: it reports the progress, and ends what has run out of time."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from numba.core.event import TimingListener, install_listener

from zerodojo.actors.players import Player
from zerodojo.actors.search.result import SearchResult
from zerodojo.base.timing import Every
from zerodojo.games.game import Array

Report = Callable[[str, int], None]
"""Takes a sentence, and the moves so far."""
_REPORT_SECONDS, _CANCEL_SECONDS = 10.0, 0.5


class OutOfTime(Exception):
    """The current test has used up its part of the limit."""


class Cancelled(Exception):
    """Nobody waits for the result any more."""


class Pace:
    """Keep one for all of a run's evaluations, as it learns what each test costs."""

    def __init__(self, report: Report | None = None) -> None:
        self._report = report
        self._seconds_a_game: dict[str, float] = {}
        self._test, self._moves, self._deadline = "", 0, math.inf
        self._reset(math.inf, lambda: False)

    @property
    def seconds(self) -> float:
        """Of the current evaluation. Compiling, which only a first start does, is not counted."""
        compiling: float = self._compiling.duration if self._compiling.done else 0.0
        return time.monotonic() - self._started - compiling

    @contextmanager
    def running(
        self, limit: float = math.inf, is_cancelled: Callable[[], bool] = lambda: False
    ) -> Iterator["Pace"]:
        self._reset(limit, is_cancelled)
        # In a thread, as one move in all the games of a batch can take minutes.
        ended = threading.Event()
        reporter = threading.Thread(target=self._report_until, args=(ended,), daemon=True)
        reporter.start()
        try:
            with install_listener("numba:compiler_lock", self._compiling):
                yield self
        finally:
            ended.set()
            reporter.join()

    def begin(self, test: str, share: float = math.inf) -> None:
        """The next test, which must end when this share of the limit has passed."""
        self._test, self._deadline = test, share * self._limit

    def batches(self, games: int, unit: int) -> Iterator[int]:
        """How many games to play at once, in multiples of `unit`, for as long as they fit."""
        if math.isinf(self._deadline):
            yield games
            return
        is_first = True
        while games:
            started, cost = self.seconds, self._seconds_a_game.get(self._test, math.inf)
            fitting = int((self._deadline - started) / cost / unit) * unit
            if fitting < unit and not is_first:
                return
            yield (count := min(games, max(unit, fitting)))
            self._seconds_a_game[self._test] = max(1e-9, self.seconds - started) / count
            games, is_first = games - count, False

    def watching(self, player: Player) -> Player:
        return _Watched(player, self._before_moves)

    def _reset(self, limit: float, is_cancelled: Callable[[], bool]) -> None:
        self._limit, self._is_cancelled, self._look = limit, is_cancelled, Every(_CANCEL_SECONDS)
        self._started, self._compiling, self._moves = time.monotonic(), TimingListener(), 0
        self.shortfalls: list[str] = []

    def _before_moves(self, count: int) -> None:
        if self._look.due() and self._is_cancelled():
            raise Cancelled
        if self.seconds > self._deadline:
            raise OutOfTime
        self._moves += count

    def _report_until(self, ended: threading.Event) -> None:
        while self._report and not ended.wait(_REPORT_SECONDS):
            seconds, moves = time.monotonic() - self._started, self._moves
            self._report(f"Evaluating {self._test}: {moves:,} moves in {seconds:.0f} s.", moves)


@dataclass(frozen=True)
class _Watched:
    player: Player
    before_moves: Callable[[int], None]

    def choose(self, states: Array) -> SearchResult:
        self.before_moves(len(states))
        return self.player.choose(states)
