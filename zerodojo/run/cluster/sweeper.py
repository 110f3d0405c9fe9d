"""Clears away a local Ray, even after its driver was killed outright.

Ray's agents would keep their ports for another minute, and its logs would stay for good.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil


class Sweeper:
    """A process of its own, which acts when its pipe closes: on `sweep`, or when we die.

    `home` is the private folder that is HOME to Ray's processes, and holds their logs.
    """

    def __init__(self, home: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, home],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def sweep(self) -> None:
        self._process.communicate()


def _belongs(process: psutil.Process, home: str) -> bool:
    # A process that has renamed itself has overwritten its environment.
    if "".join(process.cmdline()[:1]).startswith("ray::"):
        logs = os.path.realpath(home) + os.sep
        return any(file.path.startswith(logs) for file in process.open_files())
    return process.environ().get("HOME") == home


def _sweep(home: str) -> None:
    # Twice, for one that was being started, or was renaming itself, the first time.
    for _ in range(2):
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if _belongs(process, home):
                    process.kill()
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    sys.stdin.read()
    _sweep(sys.argv[1])
