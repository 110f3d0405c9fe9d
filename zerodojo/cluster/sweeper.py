"""Clears away a local Ray, even after its driver was killed outright.

Ray's agents would keep their ports for another minute, and its logs would stay for good.
"""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil


class Sweeper:
    """A process of its own, which acts when its pipe closes: on `sweep`, or when we die."""

    def __init__(self, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", __file__, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            start_new_session=True,
        )

    def watch(self, processes: Iterable[psutil.Process]) -> None:
        """These, and what they have started so far."""
        for process in processes:
            with suppress(psutil.NoSuchProcess, BrokenPipeError):
                family = [process, *process.children(recursive=True)]
                print(*(one.pid for one in family), file=self._process.stdin, flush=True)

    def sweep(self) -> None:
        self._process.communicate()


def _main() -> None:
    # A psutil.Process knows when its id has passed to another process.
    watched = set()
    for line in sys.stdin:
        for pid in line.split():
            with suppress(psutil.NoSuchProcess):
                watched.add(psutil.Process(int(pid)))
    for process in watched:
        with suppress(psutil.Error):
            process.kill()
    shutil.rmtree(sys.argv[1], ignore_errors=True)


if __name__ == "__main__":
    _main()
