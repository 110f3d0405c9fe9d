"""How a message names an option: `time_limit` to a script, and `--time-limit` to a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_as_flags = ContextVar("as_flags", default=False)


def option(name: str) -> str:
    return f"--{name.replace('_', '-')}" if _as_flags.get() else name


@contextmanager
def options_as_flags() -> Iterator[None]:
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)
