"""What a GUI sets: the options, and the limits of a search. It loads no slow library."""

import math
import os
import re
from itertools import pairwise, takewhile

import zerodojo
from zerodojo.base.checks import check_range
from zerodojo.base.errors import InputError, shown
from zerodojo.interop.serving import number_in, seconds_for_move

_SPINS = {
    "Threads": (1, 1, 256),
    "Hash": (256, 16, 32_768),
    "MultiPV": (1, 1, 256),
    "Move Overhead": (20, 0, 5_000),
}
"""The default, the least and the most."""
_NUMBERS = "wtime", "btime", "winc", "binc", "movestogo", "movetime", "nodes", "depth", "mate"
_KEYWORDS = *_NUMBERS, "ponder", "infinite"
_MOVES_AHEAD, _DEEPEST = 25, 30
_RESERVED_OVERHEADS = 25
"""For an ending of hundreds of moves, of which even the quickest takes some time."""
_MATE_DEPTH = 16
"""A search for a mate gives up at this depth, and two more for each move."""
_SPARED_SECONDS = 20.0
"""A first start may spend half of the clock beyond this on waiting for the compiler."""
Who = str | os.PathLike[str]


class UciOptions(dict[str, int]):
    def __init__(self, model: Who, threads: int | None) -> None:
        super().__init__({name: spin[0] for name, spin in _SPINS.items()}, Threads=threads or 1)
        self.model, self._defaults, self._first_model = model, dict(self), model

    @property
    def greeting(self) -> str:
        """The answer to `uci`."""
        spins = (
            f"option name {name} type spin default {self._defaults[name]} min {least} max {most}"
            for name, (_, least, most) in _SPINS.items()
        )
        names = f"id name zerodojo {zerodojo.__version__}", "id author the zerodojo project"
        model = f"option name Model type string default {self._first_model}"
        ponder = "option name Ponder type check default false"
        return "\n".join([*names, model, *spins, ponder, "uciok"])

    def set(self, text: str) -> None:
        if not (found := re.fullmatch(r"name\s+(.+?)(?:\s+value\s*(.*))?", text)):
            raise InputError("setoption needs name NAME value VALUE")
        key, value = " ".join(found[1].lower().split()), found[2] or ""
        if name := next((name for name in _SPINS if name.lower() == key), None):
            check_range(name, number := int(number_in(value, name)), *_SPINS[name][1:])
            self[name] = number
        elif key == "model":
            is_default = value in ("", "<empty>", str(self._first_model))
            self.model = self._first_model if is_default else value
        elif key != "ponder":
            raise InputError(f"there is no option {shown(found[1])}")


class GoCommand:
    """The limits of `go` for the side to move. With none, a move takes `seconds`."""

    def __init__(self, text: str, turn: int, overhead_ms: int, seconds: float) -> None:
        words, overhead = text.split(), overhead_ms / 1000
        given = {key: number_in(to, key) for key, to in pairwise([*words, ""]) if key in _NUMBERS}
        after = text.partition("searchmoves")[2].split()
        self.moves = [*takewhile(lambda word: word not in _KEYWORDS, after)]
        self.mate = given.get("mate", math.inf)
        depth = min(given.get("depth", _DEEPEST), _MATE_DEPTH + 2 * self.mate)
        self.nodes = min(given.get("nodes", math.inf), 2 ** min(depth, _DEEPEST))
        most, side = given.get("movetime", math.inf) / 1000, "wb"[turn]
        self.seconds = self.patience = max(most - overhead, most / 2)
        """For the search, and for the compiler."""
        self.has_clock = f"{side}time" in given
        if self.has_clock:
            left, increment = (max(0, given.get(side + key, 0)) / 1000 for key in ("time", "inc"))
            moves = min((max(0, given.get("movestogo", 0)) or _MOVES_AHEAD) + 2, _MOVES_AHEAD)
            usable = max(0, left - _RESERVED_OVERHEADS * overhead)
            share = seconds_for_move(math.inf, usable, increment, moves, overhead)
            self.seconds = min(self.seconds, share)
            self.patience = min(self.patience, max(share, (left - _SPARED_SECONDS) / 2))
        elif not {"movetime", "nodes", "depth", "mate", "infinite"}.intersection(words):
            self.seconds = seconds


def depth_of(nodes: int) -> int:
    """A line's length grows so slowly that a GUI's usual depths would never be reached."""
    return max(1, nodes.bit_length() - 1)
