"""The clocks of the processes around a store: when a chore is due, and where CPU time goes."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Clock = Callable[[], float]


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


class Tally:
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
