"""Makes what an engine plays with in another thread, so that it can answer while it compiles."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from typing import Generic, TypeVar

from zerodojo.base.errors import InputError
from zerodojo.base.timing import COMPILING
from zerodojo.interop.serving import POLL_SECONDS

Setting = TypeVar("Setting")
Made = TypeVar("Made")
FALLBACK_SECONDS = 0.15
"""Kept for a move without the kernels, which shares the interpreter with the compiler."""
NO_SEARCH = "zerodojo is compiling for its first start, so this move had no search"


class StillCompiling(InputError):
    """The time is up, and the kernels are not ready."""


class BackgroundLoader(Generic[Setting, Made]):
    def __init__(self, make: Callable[[Setting], Made]) -> None:
        self._load, self._thread, self._kernels_before = make, ThreadPoolExecutor(1), 0
        self._setting: Setting | None = None
        self._made: Future[Made] = Future()

    @property
    def is_busy(self) -> bool:
        return self._setting is not None and not self._made.done()

    def request(self, setting: Setting) -> Future[Made]:
        """Begins to make it for this setting, unless it already has."""
        if setting != self._setting:
            if not self.is_busy:
                self._kernels_before = COMPILING.kernels
            self._made.cancel()
            self._setting = setting
            self._made = self._thread.submit(copy_context().run, self._load, setting)
        return self._made

    def wait(self, is_late: Callable[[], bool]) -> Made:
        """It always waits for kernels that are on disk, but for the compiler only until late."""
        while not wait([self._made], POLL_SECONDS).done:
            if COMPILING.kernels > self._kernels_before and is_late():
                raise StillCompiling("the engine is still compiling, as this is its first start")
        return self._made.result()
