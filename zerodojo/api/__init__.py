"""What `zerodojo` exports for scripts, notebooks and the web app. Any thread may call it."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from zerodojo.base.checks import check_range

composing = threading.Lock()
"""Held while a config is composed: Hydra's registries are not made for threads."""
_as_flags = ContextVar("as_flags", default=False)


def option(name: str) -> str:
    """How a message names it: `time_limit` to a script, and `--time-limit` to a terminal."""
    return f"--{name.replace('_', '-')}" if _as_flags.get() else name


def check_option(name: str, value: float | None, low: float, high: float = math.inf) -> None:
    check_range(option(name), value, low, high)


@contextmanager
def options_as_flags() -> Iterator[None]:
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)
