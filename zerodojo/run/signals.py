"""Turns signals and `zerodojo stop` into a request to save and stop."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

_SENT_TO_ALL = signal.SIGTERM, signal.SIGHUP
"""These may reach every process of a run, but must not end those that the last save needs."""
_INSISTENCE_SECONDS = 1.0


class StopRequest:
    """A context. A second Ctrl-C raises KeyboardInterrupt, for those who will not wait."""

    def __init__(self, stop_file: Path) -> None:
        self._stop_file = stop_file
        self._made_at: float | None = None
        self._earlier: dict[int, Any] = {}

    @property
    def signalled(self) -> bool:
        return self._made_at is not None

    @property
    def made(self) -> bool:
        return self.signalled or self._stop_file.exists()

    def listen(self) -> None:
        """Take the signals; again after a library has put in handlers of its own."""
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, *_SENT_TO_ALL):
                # Under nohup, the run is meant to outlive its terminal.
                if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
                    self._earlier.setdefault(number, signal.signal(number, self._handle))

    def __enter__(self) -> "StopRequest":
        self.listen()
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    def _handle(self, number: int, _frame: FrameType | None) -> None:
        if self._made_at is None:
            self._made_at = time.monotonic()
        # Under make or uv one key press arrives twice: from the terminal, and passed on.
        elif number != signal.SIGHUP and time.monotonic() - self._made_at > _INSISTENCE_SECONDS:
            raise KeyboardInterrupt


@contextmanager
def shielding_children() -> Iterator[None]:
    """Processes started here never get SIGTERM or SIGHUP; ours gets them once this ends.

    Ray and Redis put in handlers of their own, which would undo an ignore but not a block.
    """
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _SENT_TO_ALL)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def drop_shield() -> None:
    """For a process with nothing to save, so that a user's code in it can end its own children."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SENT_TO_ALL)
