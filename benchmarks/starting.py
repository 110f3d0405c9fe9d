"""How long a start takes, cold and warm: python -m benchmarks.starting [TEST ...]

A test is `commands`, `engine` or a game. A cold start has an empty NUMBA_CACHE_DIR.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

from benchmarks.commands import Figures, zerodojo

_RUNS = 5
_HEX = str(Path(__file__).parent.parent / "examples" / "hex.py")
_GAMES = "connect4", "renju", "sudoku", "rummikub", _HEX
_COMMAND = sys.executable, "-m", "zerodojo"
_TURN_MILLISECONDS = 1000


def seconds(*arguments: str, typed: str = "") -> float:
    """The median, after a first start that may compile."""
    times = []
    for _ in range(1 + _RUNS):
        started = time.perf_counter()
        subprocess.run(
            [*_COMMAND, *arguments], input=typed.encode(), capture_output=True, check=True
        )
        times.append(time.perf_counter() - started)
    return round(statistics.median(times[1:]), 2)


def commands() -> Figures:
    (expert,) = zerodojo("generate", "sudoku", "--level", "expert")
    solve = seconds("solve", "sudoku", "-", typed=expert["puzzle"])
    return {"help": seconds("--help"), "solve_one_puzzle": solve}


def engine() -> Figures:
    """START, and then moves of a second each, until one has been searched."""
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen([*_COMMAND, "engine"], stdin=pipe, stdout=pipe, text=True) as process:

        def ask(command: str) -> tuple[float, bool]:
            """The seconds to its answer, and whether a message came first."""
            assert process.stdin is not None
            assert process.stdout is not None
            asked, lines = time.perf_counter(), 1
            print(command, file=process.stdin, flush=True)
            while process.stdout.readline().startswith("MESSAGE"):
                lines += 1
            return time.perf_counter() - asked, lines > 1

        ask("START 15")
        first, moves = time.perf_counter() - started, list[tuple[float, bool]]()
        while not moves or moves[-1][1]:
            moves.append(ask(f"INFO timeout_turn {_TURN_MILLISECONDS}\nBOARD\n7,7,2\nDONE"))
        searching = time.perf_counter() - started
    return {
        "first_answer": round(first, 1),
        "first_searched_move": round(searching, 1),
        "slowest_move": round(max(moves)[0], 2),
    }


def training(game: str, cluster: str) -> Figures:
    """A run of one step, with its evaluations."""
    with tempfile.TemporaryDirectory() as folder:
        lines = f"game={game}", f"cluster={cluster}", f"run.dir={folder}/run"
        started = time.perf_counter()
        (summary,) = zerodojo(
            "train", *lines, "stop.steps=1", "evaluation.final_games=2", quiet=True
        )
    whole = round(time.perf_counter() - started, 1)
    return {"first_episode": summary["first_episode_seconds"], "whole_run": whole}


def cold_and_warm(name: str, test: Callable[[], Figures]) -> None:
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        for cache in ("cold", "warm"):
            print(name, cache, json.dumps(test()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="*", default=["commands", "engine", *_GAMES])
    parser.add_argument("--cluster", choices=["local", "inline"], default="local")
    options = parser.parse_args()
    for name in options.tests:
        if name == "commands":
            print(name, json.dumps(commands()), flush=True)
        elif name == "engine":
            cold_and_warm(name, engine)
        else:
            cold_and_warm(Path(name).stem, partial(training, name, options.cluster))


if __name__ == "__main__":
    main()
