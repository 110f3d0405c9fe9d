"""Turns a fault in a part of a run into the run's failure."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from zerodojo.base.errors import InputError, RunFailed, cause_of, one_line, place_of
from zerodojo.base.plugins import own_fault


@contextmanager
def blamed(who: str, passing: type[BaseException] = KeyboardInterrupt) -> Iterator[None]:
    """Turns any other exception into a one-line RunFailed, with the traceback as its note."""
    try:
        yield
    except passing:
        raise
    except Exception as error:  # noqa: BLE001 - the traceback travels as a note
        is_ours = isinstance(error, RunFailed | InputError)
        cause = one_line(error, 300) if is_ours else f"{cause_of(error)} ({place_of(error)})"
        failure = RunFailed(f"{who} failed: {own_fault(error) or cause}")
        failure.add_note(traceback.format_exc())
        raise failure from None
