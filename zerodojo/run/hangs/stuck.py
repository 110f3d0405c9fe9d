"""How long a call may take, and what is said of one that takes longer."""

import math
import os
import re
import sysconfig
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import takewhile
from typing import NamedTuple

_STALLS, _STALLS_OF_SLOW_PARTS = 3, 10
_SLOW_PARTS = "actors/arena/arena.py", "play/names.py", "run/callbacks.py", "base/plugins.py"
"""A player may think, a callback upload and a constructor load for longer than a move may take."""
_FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
Tell = Callable[..., None]
"""Takes an event as `Store.add_event` does: `stuck`, `notice` or `failure`."""


class Patience(NamedTuple):
    stall_seconds: float
    give_up_seconds: float
    is_a_runs: bool = True
    """Only a run has settings by which a user could ask for more."""

    def limit(self, files: Sequence[str]) -> float:
        """For a call with these files on its stack."""
        # On a network's disk, importing a large library can take minutes.
        if "<frozen importlib._bootstrap>" in files:
            return self.give_up_seconds
        is_slow = any(file.endswith(_SLOW_PARTS) for file in files)
        if is_slow and not self.is_a_runs:
            return self.give_up_seconds
        stalls = _STALLS_OF_SLOW_PARTS if is_slow else _STALLS
        return min(stalls * self.stall_seconds, self.give_up_seconds)


IN_A_CHECK, IN_PLAY = Patience(20, 300, False), Patience(60, math.inf, False)
"""A check's calls are for few positions. In play, a player may think for as long as it likes."""


class Stuck(NamedTuple):
    place: str
    function: str
    seconds: int
    limit: float
    stack: str

    def report(self, tell: Tell, patience: Patience) -> None:
        """Once a second."""
        call = f"{self.place}: {self.function} has not returned"
        if self.seconds >= self.limit:
            key = "give_up_minutes" if self.limit == patience.give_up_seconds else "stall_seconds"
            remedy = f"; if it is slow, raise run.{key}" * patience.is_a_runs
            text = f"{call} for {self.seconds} s, and is taken to hang{remedy}"
            tell("failure", text=text, notes=[self.stack])
        elif 0 <= self.seconds - patience.stall_seconds < 1:
            tell("notice", text=f"Stuck for {self.seconds} s at {call}.")
        else:
            tell("stuck", seconds=3)


def read_dump(dump: str, seconds: int, patience: Patience) -> tuple[Stuck, bool]:
    """The call in faulthandler's stacks, and whether it is a user's. A library may only be slow."""
    # A checkout has our packages side by side.
    names = "zerodojo", "zerodojo.actors", "zerodojo.games", "zerodojo.learner"
    ours = tuple(import_module(name).__path__[0] + os.sep for name in names)
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    threads = [frames for thread in dump.split("\n\n") if (frames := _FRAME.findall(thread))]
    for frames in threads:
        called = [*takewhile(lambda frame: not frame[0].startswith(ours), frames)]
        for file, line, function in called if called != frames else ():
            if not file.startswith((*libraries, "<")):
                limit = patience.limit([frame[0] for frame in frames])
                return Stuck(f"{file}, line {line}", function, seconds, limit, dump), True
    # The main thread comes last.
    file, line, function = threads[-1][0]
    return Stuck(f"{file}, line {line}", function, seconds, patience.give_up_seconds, dump), False
