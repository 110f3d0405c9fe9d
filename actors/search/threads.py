"""Runs the waves of one search on several threads, which share its trees, and has their locks."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from zerodojo.base.jit import inlined_kernel
from zerodojo.games.game import Array

Waves = Callable[[int, Array], bool]
"""Runs up to so many waves, until a flag [1] is set. False once there is no more to do."""
_SECONDS_A_LOOK = 0.0003
"""The first thread comes back from its waves about this often, to look at the clock."""
_SPINS = 4096
"""A lock that is held for longer has an owner that is waiting for a core."""
yield_core = types.ExternalFunction("sched_yield", types.int32())


def _atomic(operation: str) -> Callable[[Any, str, int], int]:
    """Gives a call `(record, field, number)` of LLVM's operation, which gives the former value."""

    def typed(_context: Any, record: Any, field: Any, number: Any) -> Any:
        kind, offset = record.typeof(field.literal_value), record.offset(field.literal_value)

        def generate(target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
            value = target.cast(builder, arguments[2], number, kind)
            place = cgutils.get_record_member(builder, arguments[0], offset, value.type)
            if operation == "load":
                return builder.load_atomic(place, "monotonic", kind.bitwidth // 8)
            if operation == "store":
                builder.store_atomic(value, place, "release", kind.bitwidth // 8)
                return value
            return builder.atomic_rmw(operation, place, value, "acquire")

        return kind(record, field, number), generate

    return intrinsic(prefer_literal=True)(typed)


atomic_add, _exchange, _load, _store = map(_atomic, ("add", "xchg", "load", "store"))


@inlined_kernel
def lock(node: Any) -> None:
    while _exchange(node, "slot", 1):
        spins = 0
        while _load(node, "slot", 0):
            spins += 1
            if spins > _SPINS:
                yield_core()


@inlined_kernel
def unlock(node: Any) -> None:
    _store(node, "slot", 0)


class Threads:
    def __init__(self, count: int) -> None:
        self._pool, self._turn = ThreadPoolExecutor(max(1, count - 1)), threading.Lock()
        self._holder: int | None = None

    def run(self, each: list[Waves], must_stop: Callable[[], bool]) -> None:
        """The first runs on the caller's thread, which alone asks whether all `must_stop`."""
        stop, count, is_open = np.zeros(1, bool), 1, True

        def help_with(waves: Waves) -> None:
            try:
                waves(2**62, stop)
            except BaseException:
                stop[0] = True
                raise

        if must_stop():
            return
        helpers = [self._pool.submit(help_with, waves) for waves in each[1:]]
        try:
            started = time.perf_counter()
            while (is_open := each[0](count, stop)) and not must_stop():
                before, started = started, time.perf_counter()
                count = count + 1 if started - before < _SECONDS_A_LOOK else max(1, count // 2)
        finally:
            # If the whole budget is handed out, the others finish their share of it.
            stop[0] |= is_open
            for helper in helpers:
                helper.result()

    def in_turn(self, wave: Callable[[], bool]) -> Waves:
        """For waves in Python. One thread at a time calls the game and changes the trees."""

        def waves(count: int, stop: Array) -> bool:
            for _ in range(count):
                with self._turn:
                    self._holder = threading.get_ident()
                    try:
                        if stop[0] or not wave():
                            return False
                    finally:
                        self._holder = None
            return True

        return waves

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Within a wave that runs `in_turn`, lets the other threads go on meanwhile."""
        if (own := threading.get_ident()) != self._holder:
            yield
            return
        self._holder = None
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
            self._holder = own
