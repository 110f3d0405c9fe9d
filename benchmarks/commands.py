"""Runs the real command, as the benchmarks measure what users get."""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent.parent / "shared" / "data"
Figures = dict[str, Any]


def zerodojo(*arguments: object, typed: str = "", quiet: bool = False) -> list[dict[str, Any]]:
    command = [sys.executable, "-m", "zerodojo", *map(str, arguments), "--json"]
    errors = subprocess.DEVNULL if quiet else None
    out = subprocess.check_output(command, text=True, input=typed, stderr=errors)
    return [json.loads(line) for line in out.splitlines()]


@contextmanager
def pinned(cores: int) -> Iterator[None]:
    """This process, and those that it starts meanwhile, have only so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-cores:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def require_data(folder: Path) -> None:
    if not folder.is_dir():
        sys.exit(f"skipped: the test data is not in {folder}")


def match_scores(game: str, matches: Mapping[str, Sequence[object]]) -> Figures:
    """For each match's arguments, the first player's score and its interval."""
    results = {name: zerodojo("match", game, *words)[0] for name, words in matches.items()}
    return {
        name: [round(number, 3) for number in (result["score"], *result["interval"])]
        for name, result in results.items()
    }


def run_named_tests(game: str, about: str, *tests: Callable[[str, Path], Figures]) -> None:
    """Those that the command line names, each with the model and the game's test data."""
    named = {test.__name__: test for test in tests}
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("tests", nargs="+", choices=named)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    for name in options.tests:
        print(name, json.dumps(named[name](options.model, options.data / game)), flush=True)
