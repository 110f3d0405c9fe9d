"""What this machine has."""

import gc
import os


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_garbage_seldom() -> None:
    """For a process of our own. At Python's usual pace it takes a sixth of the time of imports."""
    gc.set_threshold(50_000)
