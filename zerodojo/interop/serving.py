"""What an engine of ours needs under any protocol: its commands, its clock, and a long search."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from zerodojo.actors.search.analysis import Analyser

_MOST_WAITING = 20_000
_TOGETHER_SECONDS = 0.1
"""A line that comes this soon after a question was sent with it, as by a script."""
_LAST_SEARCH_SECONDS = 10.0
"""A script that ends with a question wants a real answer, but not the hours of an analysis."""
_MOVES_AHEAD = 15
"""A move takes this share of the match's remaining time, so the time never runs out."""
_MARGIN_SECONDS, _MARGIN_SHARE = 0.06, 0.06
_SLICE_SECONDS, _FIRST_REPORT_SECONDS, _SLOWEST_REPORT_SECONDS = 0.05, 0.1, 5.0


class CommandQueue:
    """Reads a manager's lines ahead, so that it can stop the engine in the middle of a search.

    `questions` are the words that start a search, `stops` end one, and `end` ends the session.
    """

    def __init__(
        self, lines: Iterator[str], questions: Collection[str], stops: Collection[str], end: str
    ) -> None:
        self._stops, self._end, self._watched = stops, end, {*questions, *stops, end}
        self._waiting: queue.Queue[str] = queue.Queue(_MOST_WAITING)
        self._ahead = deque[str]()
        """The watched words of the waiting lines. A stop belongs to the question before it."""
        self._stopped_at = -math.inf
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    def line(self) -> str:
        """EOFError once the manager has ended the session, or its lines have run out."""
        word = split_word(line := self._waiting.get())[0]
        if word == self._end:
            raise EOFError
        if word in self._watched:
            self._ahead.popleft()
        return line

    def is_stopped(self, asked_at: float) -> bool:
        """Whether the manager has cut short the search that began then."""
        is_next = bool(self._ahead) and self._ahead[0] in self._stops
        return is_next or self._stopped_at > asked_at + _TOGETHER_SECONDS

    def must_answer(self, asked_at: float) -> bool:
        is_last = bool(self._ahead) and self._ahead[0] == self._end
        is_overdue = is_last and time.monotonic() > asked_at + _LAST_SEARCH_SECONDS
        return is_overdue or self.is_stopped(asked_at)

    def _read(self, lines: Iterator[str]) -> None:
        word, is_behind = "", False
        while word != self._end:
            line = self._end
            with suppress(StopIteration, OSError):
                line = next(lines)
            word = split_word(line)[0]
            # Once the queue has been full, lines are read later than they were sent.
            is_behind |= self._waiting.full()
            if word in (*self._stops, self._end) and not is_behind:
                self._stopped_at = time.monotonic()
            if word in self._watched:
                self._ahead.append(word)
            self._waiting.put(line)


def split_word(line: str) -> tuple[str, str]:
    """Its first word in lower case, and the rest."""
    word, rest, *_ = [*line.split(maxsplit=1), "", ""]
    return word.lower(), rest


def seconds_for_move(most: float, left: float, increment: float) -> float:
    """Given the seconds that a move may take, that the match has left, and that a move adds."""
    allowed = min(most, left / _MOVES_AHEAD + min(increment, left / 2))
    return max(0.0, allowed * (1 - _MARGIN_SHARE) - _MARGIN_SECONDS)


def analysing(
    search: Analyser, rivals: int, nodes: int, depth: int, seconds_left: Callable[[], float]
) -> Iterator[None]:
    """Deepens a search until it is solved or at a limit, and yields whenever a report is due."""
    started, report_at = time.monotonic(), _FIRST_REPORT_SECONDS
    while not search.is_solved and (seconds := seconds_left()) > 0:
        if search.simulations >= nodes or len(search.options(1)[0].line) >= depth:
            return
        deadline = time.monotonic() + min(seconds, _SLICE_SECONDS)
        search.deepen(nodes - search.simulations, rivals, deadline)
        if (spent := time.monotonic() - started) >= report_at:
            report_at = spent + min(spent, _SLOWEST_REPORT_SECONDS)
            yield
