"""The clock of one evaluation: it reports the progress, and ends what has run out of time."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from zerodojo.base.timing import COMPILING, Every

Report = Callable[[str, int], None]
"""Takes a sentence, and the moves so far."""
_REPORT_SECONDS, _CANCEL_SECONDS = 10.0, 0.5


class OutOfTime(Exception):
    """The current test has used up its part of the limit."""


class Cancelled(Exception):
    """Nobody waits for the result any more."""


@dataclass
class Deadline:
    limit: float = math.inf
    is_cancelled: Callable[[], bool] = bool
    seconds_a_game: dict[str, float] = field(default_factory=dict)
    """By test. It is filled in as games are played, so hand it on to the next evaluation."""

    def __post_init__(self) -> None:
        self._started, self._cancel_check = COMPILING.clock(), Every(_CANCEL_SECONDS)
        self._test, self._moves, self._end = "", 0, math.inf

    @property
    def seconds(self) -> float:
        """So far. Compiling, which only a first start does, is not counted."""
        return COMPILING.clock() - self._started

    @contextmanager
    def reporting(self, report: Report | None) -> Iterator["Deadline"]:
        """From a thread, as one move in all the games of a batch can take minutes."""

        def keep_reporting(started: float) -> None:
            while report and not ended.wait(_REPORT_SECONDS):
                seconds, moves = time.monotonic() - started, self._moves
                report(f"Evaluating {self._test}: {moves:,} moves in {seconds:.0f} s.", moves)

        ended = threading.Event()
        reporter = threading.Thread(target=keep_reporting, args=(time.monotonic(),), daemon=True)
        reporter.start()
        try:
            yield self
        finally:
            ended.set()
            reporter.join()

    def begin(self, test: str, share: float = math.inf) -> None:
        """The next test, which must end when this share of the limit has passed."""
        self._test, self._end = test, share * self.limit

    def batches(self, games: int, unit: int) -> Iterator[int]:
        """How many games to play at once, in multiples of `unit`, for as long as they fit."""
        left = games
        while left:
            started, cost = self.seconds, self.seconds_a_game.get(self._test, math.inf)
            count = left
            if self._end < math.inf:
                count = int((self._end - started) / cost / unit) * unit
                if count < unit and left < games:
                    return
            yield (count := min(left, max(unit, count)))
            self.seconds_a_game[self._test] = max(1e-9, self.seconds - started) / count
            left -= count

    def before_moves(self, count: int) -> None:
        if self._cancel_check.due() and self.is_cancelled():
            raise Cancelled
        if self.seconds > self._end:
            raise OutOfTime
        self._moves += count
