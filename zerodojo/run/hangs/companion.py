"""A small process beside each of a run's, for a hang in machine code that keeps the GIL.

No thread of Python runs then, as in an endless loop under a plain `numba.njit`. But a signal still
makes `faulthandler` write the stacks.
"""

import faulthandler
import json
import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from zerodojo.run.hangs.stuck import Patience, Tell, read_dump

Recipient = dict[str, Any]
"""The `store` through which a worker reaches its driver, or else the driver's `folder`."""
_DUMP = signal.SIGURG
"""Nothing else uses it, and it does no harm where nothing handles it."""
_LEAST_SECONDS = 3
_companions: list["Companion"] = []


class Companion:
    """It ends with its input. Of several, only the newest acts."""

    def __init__(self, patience: Patience, recipient: Recipient) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        assert self._process.stdin is not None
        self._input = self._process.stdin
        self._send(json.dumps([os.getpid(), patience, recipient]).encode() + b"\n")
        _companions.append(self)
        faulthandler.register(_DUMP, self._input)

    def hear(self) -> None:
        """That the process still runs Python."""
        self._send(b"\0")

    def close(self) -> None:
        _companions.remove(self)
        faulthandler.unregister(_DUMP)
        if _companions:
            faulthandler.register(_DUMP, _companions[-1]._input)
        self._process.kill()
        self._process.communicate()

    def _send(self, data: bytes) -> None:
        with suppress(OSError, ValueError):
            self._input.write(data)


def _follow(pid: int, patience: Patience, recipient: Recipient) -> None:
    process, seconds, dump = psutil.Process(pid), 0, b""
    tell: Tell | None = None
    while True:
        if select.select([0], [], [], 1)[0]:
            if not (data := os.read(0, 2**16)):
                return
            seconds, dump = (0, b"") if b"\0" in data else (seconds, dump + data)
        elif process.status() not in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP):
            if (seconds := seconds + 1) == _LEAST_SECONDS:
                process.send_signal(_DUMP)
            elif dump:
                stuck, is_own = read_dump(dump.decode(errors="replace"), seconds, patience)
                if is_own or seconds >= patience.stall_seconds:
                    stuck.report(tell := tell or _teller(recipient, process), patience)


def _teller(recipient: Recipient, process: psutil.Process) -> Tell:
    """The imports wait until they are needed, which keeps this process small."""
    if "store" in recipient:
        from zerodojo.store.backend import StoreAddress  # noqa: PLC0415
        from zerodojo.store.store import Store  # noqa: PLC0415

        return Store(StoreAddress(**recipient["store"])).add_event

    def tell(kind: str, text: str = "", notes: Any = (), **_: Any) -> None:
        if kind == "failure":
            if recipient["folder"]:
                from zerodojo.run.folder import RunFolder  # noqa: PLC0415

                RunFolder(Path(recipient["folder"])).mark_failed(text, notes[0])
            print(f"error: {text}", file=sys.stderr, flush=True)
            # A driver's own handler of SIGTERM would wait for the GIL.
            process.send_signal(signal.SIGALRM)
            time.sleep(1)
            process.kill()
        elif text:
            print(text, file=sys.stderr, flush=True)

    return tell


if __name__ == "__main__":
    with open(0, "rb", buffering=0, closefd=False) as first, suppress(psutil.NoSuchProcess):
        pid, patience, recipient = json.loads(first.readline())
        _follow(pid, Patience(*patience), recipient)
