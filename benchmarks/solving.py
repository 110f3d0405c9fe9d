"""Solve rates and times on published puzzles, or on generated ones such as `level:12`.

python -m benchmarks.solving --sets easy hardest -- --method hybrid --model untrained
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commands import DATA, require_data, zerodojo

GRADES = ("easy", "medium", "hard", "diabolical", "clue17")


def cases(game: str, name: str, count: int, data: Path) -> list[tuple[str, str]]:
    """Puzzles with their solutions. `level:L` and `level:L:SIZE` are generated."""
    if name.startswith("level:"):
        level, *size = name.split(":")[1:]
        options = (
            "--level",
            level,
            "--count",
            count,
            "--seed",
            10**6,
            *(f"--size={n}" for n in size),
        )
        return [(one["puzzle"], one["solution"]) for one in zerodojo("generate", game, *options)]
    require_data(data / game)
    lines = (data / game / f"{name}.txt").read_text().splitlines()[:count]
    return [(line.split()[0], line.split()[1]) for line in lines]


def measure(
    game: str, pairs: Sequence[tuple[str, str]], options: Sequence[object]
) -> dict[str, float]:
    """The time is the whole command's, its start included."""
    started = time.perf_counter()
    found = zerodojo("solve", game, "-", *options, typed="\n".join(puzzle for puzzle, _ in pairs))
    seconds = time.perf_counter() - started
    right = sum(one["solution"] == answer for one, (_, answer) in zip(found, pairs, strict=True))
    figures = {
        "puzzles": len(pairs),
        "failures": len(pairs) - right,
        "solved": round(100 * right / len(pairs), 1),
        "ms": round(1000 * seconds / len(pairs), 1),
        "evaluations": round(sum(one["evaluations"] for one in found) / len(pairs), 1),
    }
    if "steps" in found[0]:
        figures["moves"] = round(sum(len(one["steps"]) for one in found) / len(pairs), 1)
    if "seconds" in found[0]:
        figures["slowest_ms"] = round(1000 * max(one["seconds"] for one in found))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="sudoku")
    parser.add_argument("--sets", nargs="+", default=GRADES)
    parser.add_argument("--count", type=int, default=500, help="at most, from each set")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("options", nargs="*", help="for `zerodojo solve`, after --")
    given = parser.parse_args()
    for name in given.sets:
        pairs = cases(given.game, name, given.count, given.data)
        print(name, json.dumps(measure(given.game, pairs, given.options)), flush=True)


if __name__ == "__main__":
    main()
