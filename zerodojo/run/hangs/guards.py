"""What a worker, a driver and a command each do about a hang in their own process.

A thread looks at the process's stacks once a second, for a call that does not return.
"""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from functools import cache, partial
from pathlib import Path
from types import FrameType
from typing import Any

from zerodojo.base.errors import RunFailed
from zerodojo.base.faults import is_own_file, line_name
from zerodojo.run.config.schema import RunSettings
from zerodojo.run.hangs import endless
from zerodojo.run.hangs.companion import Companion, Recipient
from zerodojo.run.hangs.stuck import Patience, Stuck, Tell
from zerodojo.run.tracking.terminal import say
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

_INTERRUPT = signal.SIGVTALRM
"""A user's code may well use SIGALRM itself."""
_INTERRUPTS, _LEAST_SECONDS = 3, 2
_EXCUSED = "numba.core.", "torch._dynamo.", "torch._inductor.", "bdb.", "_pydevd_bundle."
"""Compilers and debuggers."""
_watches: list[object] = []
"""Of watches within each other, only the innermost acts."""
_is_own = cache(is_own_file)
_is_our_process = ContextVar("is_our_process", default=False)


class _Interrupt(BaseException):
    """A user's code may catch every Exception."""


def patience_of(settings: RunSettings) -> Patience:
    return Patience(settings.stall_seconds, 60 * settings.give_up_minutes)


def guarding_worker(patience: Patience, address: StoreAddress) -> AbstractContextManager[None]:
    """It tells the driver, which saves and ends the run."""
    store = cache(lambda: Store(address))
    return _watching(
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

    Machine code cannot be interrupted. The watching thread then calls `save` and ends the process,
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
                try:
                    save(failures[0])
                finally:
                    say(f"error: {failures[0]}")
                    os._exit(1)
            elif can_interrupt:
                signal.pthread_kill(thread, _INTERRUPT)

    def interrupt(*_: Any) -> None:
        raise _Interrupt

    earlier = signal.signal(_INTERRUPT, interrupt) if is_main else None
    recipient = {"folder": folder and str(folder.absolute())} if save else None
    try:
        with _watching(patience, tell, recipient):
            yield
    except _Interrupt:
        raise failures[0] from None
    finally:
        if is_main:
            signal.signal(_INTERRUPT, earlier)


@dataclass
class _Call:
    frame: FrameType
    seconds: int = 0
    """Counted in looks, so a process that was suspended is not blamed for that time."""
    compiled_place: str | None = None


@contextmanager
def _watching(patience: Patience, tell: Tell, recipient: Recipient | None) -> Iterator[None]:
    """`tell` is called in another thread. `recipient` hears of a hang that stops it too."""
    ended = threading.Event()

    def watch(companion: Companion | None) -> None:
        calls: dict[int, _Call] = {}
        while not ended.wait(1):
            if companion:
                companion.hear()
            calls = dict(_look(calls, patience, tell)) if _watches[-1:] == [ended] else {}

    with closing(Companion(patience, recipient)) if recipient else nullcontext() as companion:
        _watches.append(ended)
        threading.Thread(target=watch, args=(companion,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            _watches.remove(ended)


def _look(earlier: dict[int, _Call], patience: Patience, tell: Tell) -> Iterator[tuple[int, _Call]]:
    """Each thread's call into a user's code or compiled rules. The same frame is the same call."""
    for thread, innermost in sys._current_frames().items():
        stack = [frame for frame, _ in traceback.walk_stack(innermost)]
        if thread == threading.get_ident() or not (entry := _entry(stack)):
            continue
        call = earlier.get(thread)
        call = call if call and call.frame is entry else _Call(entry)
        call.seconds += 1
        yield thread, call
        if call.seconds >= _LEAST_SECONDS:
            _describe(call, stack, patience, tell).report(partial(tell, thread=thread), patience)


def _entry(stack: list[FrameType]) -> FrameType | None:
    """`stack` has the innermost frame first."""
    modules = [f"{frame.f_globals.get('__name__')}." for frame in stack]
    ours = [at for at, module in enumerate(modules) if module.startswith("zerodojo.")]
    # A thread that a user's code has started may last for as long as it likes.
    if not ours or any(module.startswith(_EXCUSED) for module in modules):
        return None
    if own := [frame for frame in stack[: ours[-1]] if _is_own(frame.f_code.co_filename)]:
        return own[-1]
    return stack[0] if modules[ours[0]][:-1] in endless.CALLERS else None


def _describe(call: _Call, stack: list[FrameType], patience: Patience, tell: Tell) -> Stuck:
    limit = patience.limit([frame.f_code.co_filename for frame in stack])
    if own := next((frame for frame in stack if _is_own(frame.f_code.co_filename)), None):
        place, function = line_name(own.f_code.co_filename, own.f_lineno), own.f_code.co_name
    else:
        if call.seconds >= min(limit, patience.stall_seconds) and not call.compiled_place:
            tell("stuck", seconds=2 * endless.SEARCH_SECONDS)
            call.compiled_place = endless.place_in_rules(stack)
        place, function = call.compiled_place or "", "a call of the compiled rules"
    return Stuck(place, function, call.seconds, limit, "".join(traceback.format_stack(stack[0])))
