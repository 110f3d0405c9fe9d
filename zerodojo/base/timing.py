"""A process's time: its cores, when a chore is due, and what goes to work and to compiling."""

import gc
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

Clock = Callable[[], float]
_START_SECONDS = 10


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def collect_seldom_at_start() -> None:
    """For a process of our own, as Python's collector takes a sixth of the time of its imports.

    Later the usual pace is needed, or cycles that hold large arrays would pile up.
    """
    timer = threading.Timer(_START_SECONDS, gc.set_threshold, gc.get_threshold())
    timer.daemon = True
    timer.start()
    gc.set_threshold(50_000)


class Every:
    """True once in each period of `clock`, counted from the last time that it was."""

    def __init__(self, seconds: float, clock: Clock = time.monotonic) -> None:
        self.seconds, self._clock = seconds, clock
        self._last = clock()

    def due(self) -> bool:
        now = self._clock()
        if now - self._last < self.seconds:
            return False
        self._last = now
        return True


class WorkCounters:
    """Counts and CPU seconds since the last report."""

    def __init__(self, cpu_clock: Clock = time.process_time) -> None:
        self._cpu_clock = cpu_clock
        self._totals: Counter[str] = Counter()

    def add(self, **amounts: float) -> None:
        self._totals.update(amounts)

    @contextmanager
    def cpu(self, name: str) -> Iterator[None]:
        started = self._cpu_clock()
        yield
        self.add(**{name: self._cpu_clock() - started})

    def take(self) -> dict[str, float]:
        totals, self._totals = self._totals, Counter()
        return {name: float(amount) for name, amount in totals.items()}


class _Meter:
    """For the clocks and the messages that must allow for compiling."""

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
