"""How long the quickest commands take from start to end: python -m benchmarks.starting"""

import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.commands import zerodojo

_RUNS = 5


def seconds(*arguments: str, typed: str = "") -> float:
    """The median, after a first start that may compile."""
    command, times = [str(Path(sys.executable).with_name("zerodojo")), *arguments], []
    for _ in range(1 + _RUNS):
        started = time.perf_counter()
        subprocess.run(command, input=typed, text=True, capture_output=True, check=True)
        times.append(time.perf_counter() - started)
    return round(statistics.median(times[1:]), 2)


def main() -> None:
    (expert,) = zerodojo("generate", "sudoku", "--level", "expert")
    solve = seconds("solve", "sudoku", "-", typed=expert["puzzle"])
    print(json.dumps({"help": seconds("--help"), "solve_one_puzzle": solve}))


if __name__ == "__main__":
    main()
