"""The lock of a running run. It dies with its process, so a killed run can always be resumed."""

import fcntl
import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

LOCK_FILE = ".lock"
_TRIES, _PAUSE_SECONDS, _PULSE_SECONDS = 10, 0.03, 4.0


def lock_files(folder: Path) -> list[Path]:
    """Locks do not hold on Docker Desktop's mounts, so Compose names a volume for a second one."""
    if not (elsewhere := os.environ.get("ZERODOJO_LOCKS")):
        return [folder / LOCK_FILE]
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()
    return [folder / LOCK_FILE, Path(elsewhere) / name]


def take(lock: IO[str]) -> bool:
    """Whoever asks `is_held` holds the lock for an instant, and must not fail a start."""
    for _ in range(_TRIES):
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(_PAUSE_SECONDS)
    return False


def is_being_written(pulse: Path) -> bool:
    """Whether a run whose lock does not reach this far, as from a container, rewrites this file."""
    with suppress(FileNotFoundError):
        written = pulse.stat().st_mtime
        for _ in range(round(_PULSE_SECONDS / _PAUSE_SECONDS)):
            if time.time() > written + _PULSE_SECONDS:
                break
            time.sleep(_PAUSE_SECONDS)
            if pulse.stat().st_mtime != written:
                return True
    return False


def is_held(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
