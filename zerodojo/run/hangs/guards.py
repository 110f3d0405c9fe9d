"""What a worker, a driver and a command each do about a hang in their own process."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

from zerodojo.base.errors import RunFailed
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.hangs.sentry import watching
from zerodojo.run.hangs.stuck import Patience
from zerodojo.run.tracking.terminal import say
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

_INTERRUPT = signal.SIGVTALRM
"""A user's code may well use SIGALRM itself."""
_INTERRUPTS = 3
_is_our_process = ContextVar("is_our_process", default=False)


class _Interrupt(BaseException):
    """A user's code may catch every Exception."""


def patience_of(settings: RunSettings) -> Patience:
    return Patience(settings.stall_seconds, 60 * settings.give_up_minutes)


def guarding_worker(patience: Patience, address: StoreAddress) -> AbstractContextManager[None]:
    """It tells the driver, which saves and ends the run."""
    store = cache(lambda: Store(address))
    return watching(
        patience, lambda kind, **facts: store().add_event(kind, **facts), {"store": asdict(address)}
    )


@contextmanager
def guarding_calls(patience: Patience, is_our_process: bool = False) -> Iterator[None]:
    """Where there is nothing to save. A guard within this one may end the process if this may."""
    token = _is_our_process.set(is_our_process or _is_our_process.get())
    try:
        with guarding_driver(patience, (lambda _: None) if _is_our_process.get() else None):
            yield
    finally:
        _is_our_process.reset(token)


@contextmanager
def guarding_driver(
    patience: Patience,
    save: Callable[[RunFailed], None] | None = None,
    folder: Path | None = None,
) -> Iterator[None]:
    """A hang is interrupted, and raised as RunFailed.

    Machine code cannot be interrupted. The sentry's thread then calls `save` and ends the process,
    but never without `save`, as the process may be a user's own.
    """
    failures: list[RunFailed] = []
    is_main = threading.current_thread() is threading.main_thread()

    def tell(kind: str, text: str = "", notes: Any = (), thread: int = 0, **_: Any) -> None:
        if kind == "notice":
            say(text)
        elif kind == "failure":
            failures.append(RunFailed(text))
            failures[-1].__notes__ = notes
            can_interrupt = is_main and thread == threading.main_thread().ident
            if save and (len(failures) > _INTERRUPTS or not can_interrupt):
                _save_and_exit(save, failures[0])
            elif can_interrupt:
                signal.pthread_kill(thread, _INTERRUPT)

    def interrupt(*_: Any) -> None:
        raise _Interrupt

    earlier = signal.signal(_INTERRUPT, interrupt) if is_main else None
    recipient = {"folder": folder and str(folder.absolute())} if save else None
    try:
        with watching(patience, tell, recipient):
            yield
    except _Interrupt:
        raise failures[0] from None
    finally:
        if is_main:
            signal.signal(_INTERRUPT, earlier)


def _save_and_exit(save: Callable[[RunFailed], None], failure: RunFailed) -> None:
    try:
        save(failure)
    finally:
        say(f"error: {failure}")
        os._exit(1)
