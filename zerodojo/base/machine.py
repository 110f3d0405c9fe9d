"""What this machine has."""

import gc
import os
import threading
from functools import cache

_START_SECONDS = 10


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def collect_seldom_at_start() -> None:
    """For a process of our own, as Python's collector takes a sixth of the time of its imports.

    Later the usual pace is needed, or cycles that hold large arrays would pile up.
    """
    timer = threading.Timer(_START_SECONDS, gc.set_threshold, gc.get_threshold())
    timer.daemon = True
    timer.start()
    gc.set_threshold(50_000)
