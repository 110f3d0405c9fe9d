"""What the user has allowed for one command or call: `trust` or `force`."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
_given = ContextVar("given", default=frozenset[str]())


def is_given(name: str) -> bool:
    return name in _given.get()


def as_flags() -> list[str]:
    """For a command that carries on in another process."""
    return [f"--{name}" for name in sorted(_given.get())]


@contextmanager
def giving(*names: str) -> Iterator[None]:
    token = _given.set(_given.get().union(names))
    try:
        yield
    finally:
        _given.reset(token)


def takes_consent(function: Callable[P, T]) -> Callable[P, T]:
    """Puts the keyword arguments `trust` and `force` into effect for all that a function does."""

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> Any:
        with giving(*(name for name in ("trust", "force") if options.get(name))):
            result, context = function(*args, **options), copy_context()
        # A generator does its work later, and the caller's own code runs between its results.
        return _within(context.run, result) if inspect.isgenerator(result) else result

    return call


def _within(run: Callable[..., Any], results: Iterator[T]) -> Iterator[T]:
    while (result := run(next, results, _within)) is not _within:
        yield result
