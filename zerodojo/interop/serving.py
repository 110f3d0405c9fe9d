"""What an engine of ours needs under any protocol: its commands and its clock."""

import math
import queue
import re
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import IO

from zerodojo.base.errors import InputError, shown

POLL_SECONDS = 0.01
_MOST_WAITING = 20_000
_LONGEST_LINE = 100_000
"""UCI sends all the moves of a game in one line."""
_TOGETHER_SECONDS = 0.1
"""A line that comes this soon after a question was sent with it, as by a script."""
_LAST_SEARCH_SECONDS = 10.0
"""A script that ends with a question wants a real answer, but not the hours of an analysis."""
_MOVES_AHEAD = 15
"""A move takes this share of the match's remaining time, so the time never runs out."""
_MARGIN_SECONDS, _MARGIN_SHARE = 0.06, 0.06


def read_lines(stream: IO[str]) -> Iterator[str]:
    """Those that are not blank, each cut to a bounded length."""
    while line := stream.readline(_LONGEST_LINE):
        text = line.strip("\ufeff \t\r\n")
        while line and not line.endswith("\n"):
            line = stream.readline(_LONGEST_LINE)
        if text:
            yield text


class CommandQueue:
    """Reads a manager's lines ahead, so that it can stop the engine in the middle of a search.

    `questions` are the words that start a search, `stops` end one, and `end` ends the session.
    `urgent` words are answered during a search.
    """

    def __init__(
        self,
        lines: Iterator[str],
        questions: Collection[str],
        stops: Collection[str],
        end: str,
        urgent: Collection[str] = (),
    ) -> None:
        self._stops, self._end, self._watched = stops, end, {*questions, *stops, end, *urgent}
        self._urgent, self._taken = urgent, 0
        self._waiting: queue.Queue[str] = queue.Queue(_MOST_WAITING)
        self._ahead = deque[str]()
        """The watched words of the waiting lines. A stop belongs to the question before it."""
        self._stopped_at = -math.inf
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    def line(self) -> str:
        """EOFError once the manager has ended the session, or its lines have run out."""
        while (word := split_word(line := self._waiting.get())[0]) in self._urgent and self._taken:
            self._taken -= 1
        if word == self._end:
            raise EOFError
        if word in self._watched:
            self._ahead.popleft()
        return line

    def take_urgent(self) -> str | None:
        """An urgent word that has come since the question in hand. `line` will pass over it."""
        if self._ahead and self._ahead[0] in self._urgent:
            self._taken += 1
            return self._ahead.popleft()
        return None

    @property
    def is_waiting(self) -> bool:
        """Whether any line is."""
        return not self._waiting.empty()

    @property
    def is_followed(self) -> bool:
        """Whether a question, a stop or the end has come since the question in hand."""
        return bool(self._ahead) and self._ahead[0] not in self._urgent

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


def number_in(text: str, what: str) -> float:
    if not re.fullmatch(r"[-+]?([0-9]{1,18}\.?|[0-9]{0,18}\.[0-9]{1,30})", text):
        raise InputError(f"syntax error: {what} must be a number, not {shown(text)}")
    return float(text)


def seconds_for_move(
    most: float,
    left: float,
    increment: float,
    moves: float = _MOVES_AHEAD,
    margin: float = _MARGIN_SECONDS,
) -> float:
    """Given the seconds that a move may take, that the match has left, and that a move adds."""
    allowed = min(most, left / moves + min(increment, left / 2))
    return max(0.0, allowed * (1 - _MARGIN_SHARE) - margin)
