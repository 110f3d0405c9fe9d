"""A thread that looks at its process's stacks once a second, for a call that does not return."""

import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache, partial
from types import FrameType

from zerodojo.base.plugins import is_own_file, line_name
from zerodojo.run.hangs import endless
from zerodojo.run.hangs.companion import Companion, Recipient
from zerodojo.run.hangs.stuck import Patience, Stuck, Tell

_LEAST_SECONDS = 2
_EXCUSED = "numba.core.", "torch._dynamo.", "torch._inductor.", "bdb.", "_pydevd_bundle."
"""Compilers and debuggers."""
_posts: list[object] = []
"""Of sentries within each other, only the innermost is on duty."""
_is_own = cache(is_own_file)


@dataclass
class _Call:
    frame: FrameType
    seconds: int = 0
    """Counted in looks, so a process that was suspended is not blamed for that time."""
    compiled_place: str | None = None


@contextmanager
def watching(patience: Patience, tell: Tell, recipient: Recipient | None) -> Iterator[None]:
    """`tell` is called in the sentry's thread. `recipient` hears of a hang that stops it too."""
    ended = threading.Event()

    def watch(companion: Companion | None) -> None:
        calls: dict[int, _Call] = {}
        while not ended.wait(1):
            is_on_duty = _posts[-1:] == [ended]
            if companion:
                companion.hear()
            calls = dict(_look(calls, patience, tell)) if is_on_duty else {}

    with closing(Companion(patience, recipient)) if recipient else nullcontext() as companion:
        _posts.append(ended)
        threading.Thread(target=watch, args=(companion,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
            _posts.remove(ended)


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
