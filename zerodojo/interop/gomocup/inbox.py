"""Reads a manager's lines ahead, so that it can stop the engine in the middle of a thought."""

import math
import queue
import threading
import time
from collections import deque
from collections.abc import Container, Iterator

from zerodojo.base.errors import InputError

STOPS, _END = ("STOP", "YXSTOP"), "END"
_MOST_BLOCK_LINES, _MOST_WAITING = 1_000, 20_000
_TOGETHER_SECONDS = 0.1
"""A line that comes this soon after a question was sent with it, as by a script."""
_LAST_THOUGHT_SECONDS = 10.0
"""A script that ends with a question wants a real answer, but not the hours of an analysis."""


class Ended(Exception):
    """The manager has sent END, or its lines have run out."""


class Inbox:
    def __init__(self, lines: Iterator[str], questions: Container[str]) -> None:
        """`questions` are the commands that make the engine think."""
        self._waiting: queue.Queue[str] = queue.Queue(_MOST_WAITING)
        self._questions = questions
        self._notable = deque[str]()
        """Of the waiting commands, the questions and those that cut a thought short."""
        self._halted_at = -math.inf
        threading.Thread(target=self._read, args=(lines,), daemon=True).start()

    def line(self) -> str:
        word = command_of(line := self._waiting.get())[0]
        if word == _END:
            raise Ended
        if self._is_notable(word):
            self._notable.popleft()
        return line

    def block(self) -> list[str]:
        """The lines up to DONE."""
        lines: list[str] = []
        while (line := self.line()).upper() != "DONE":
            if len(lines) <= _MOST_BLOCK_LINES:
                lines.append(line)
        if len(lines) > _MOST_BLOCK_LINES:
            raise InputError(f"there are more than {_MOST_BLOCK_LINES:,} lines before DONE")
        return lines

    def wants_an_answer(self, asked_at: float) -> bool:
        """Whether the thought that began then is to end now."""
        is_last = bool(self._notable) and self._notable[0] == _END
        is_overdue = is_last and time.monotonic() > asked_at + _LAST_THOUGHT_SECONDS
        return is_overdue or self.halts(asked_at)

    def halts(self, asked_at: float) -> bool:
        """Whether the manager has cut that thought short."""
        is_stopped = bool(self._notable) and self._notable[0] in STOPS
        return is_stopped or self._halted_at > asked_at + _TOGETHER_SECONDS

    def _read(self, lines: Iterator[str]) -> None:
        self._is_a_script = False
        try:
            for line in lines:
                if command_of(line)[0] == _END:
                    break
                self._put(line)
        finally:
            self._put(_END)

    def _put(self, line: str) -> None:
        word = command_of(line)[0]
        # Once the queue has been full, lines are read later than they were sent.
        self._is_a_script |= self._waiting.full()
        if word in (*STOPS, _END) and not self._is_a_script:
            self._halted_at = time.monotonic()
        if self._is_notable(word):
            self._notable.append(word)
        self._waiting.put(line)

    def _is_notable(self, word: str) -> bool:
        return word in (*STOPS, _END) or word in self._questions


def command_of(line: str) -> tuple[str, str]:
    """Its first word in capitals, and the rest."""
    word, rest, *_ = [*line.split(maxsplit=1), "", ""]
    return word.upper(), rest
