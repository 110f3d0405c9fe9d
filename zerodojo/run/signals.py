"""Keeps a signal that is sent to every process from ending those that the last save needs."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SENT_TO_ALL = {signal.SIGTERM, signal.SIGHUP}


@contextmanager
def shielding_children() -> Iterator[None]:
    """Processes started here never get SIGTERM or SIGHUP; ours gets them once this ends.

    Ray and Redis put in handlers of their own, which would undo an ignore but not a block.
    """
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _SENT_TO_ALL)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def drop_shield() -> None:
    """For a process with nothing to save, so that a user's code in it can end its own children."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SENT_TO_ALL)
