"""How much this process has compiled, for the clocks and the messages that must allow for it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class _Meter:
    def __init__(self) -> None:
        self.kernels = 0
        """Those that it has begun to compile or to wait for. Loading one does not count."""
        self._depth, self._seconds, self._since = 0, 0.0, 0.0
        self._lock = threading.Lock()

    @property
    def is_active(self) -> bool:
        return self._depth > 0

    def clock(self) -> float:
        """Monotonic seconds, which stand still while the process compiles."""
        with self._lock:
            return (self._since if self._depth else time.monotonic()) - self._seconds

    @contextmanager
    def counted(self) -> Iterator[None]:
        with self._lock:
            self._since = self._since if self._depth else time.monotonic()
            self._depth, self.kernels = self._depth + 1, self.kernels + 1
        try:
            yield
        finally:
            with self._lock:
                self._depth -= 1
                self._seconds += 0.0 if self._depth else time.monotonic() - self._since

    @contextmanager
    def reported(self, tell: Callable[[int], None], every: float = 1.0) -> Iterator[None]:
        """While it compiles, another thread tells how many kernels it has begun since last time."""

        def report(told: int) -> None:
            while not ended.wait(every):
                if (kernels := self.kernels) > told or self.is_active:
                    tell(kernels - told)
                    told = kernels

        ended = threading.Event()
        threading.Thread(target=report, args=(self.kernels,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()


COMPILING = _Meter()
