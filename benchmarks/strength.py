"""Scores a model on published puzzles and solved positions, beside the untrained network.

python -m benchmarks.strength sudoku --model runs/sudoku
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent.parent / "shared" / "data"
_SUDOKU_SETS = ("easy", "medium", "hard", "diabolical", "clue17")


def zerodojo(*arguments: object) -> list[dict[str, Any]]:
    command = [sys.executable, "-m", "zerodojo", *map(str, arguments), "--json"]
    return [json.loads(line) for line in subprocess.check_output(command, text=True).splitlines()]


def sudoku_solve_rates(data: Path, model: str, simulations: int) -> dict[str, float]:
    method = ("hybrid", "--simulations", simulations) if simulations else ("net",)
    rates = {}
    for name in _SUDOKU_SETS:
        path = data / "sudoku" / f"{name}.txt"
        answers = [line.split()[1] for line in path.read_text().splitlines()]
        found = zerodojo("solve", "sudoku", path, "--model", model, "--method", *method)
        right = sum(one["solution"] == answer for one, answer in zip(found, answers, strict=True))
        rates[name] = round(100 * right / len(answers), 1)
    return rates


def connect4_error_rates(data: Path, model: str, simulations: int) -> dict[str, float]:
    """The share of moves with a worse outcome than the best move's, in each set and on average."""
    rates = {}
    for path in sorted((data / "connect4").glob("*.moves")):
        found = zerodojo(
            "analyze", "connect4", path, "--model", model, "--simulations", simulations
        )
        errors = []
        for one, line in zip(found, path.read_text().splitlines(), strict=True):
            outcomes = [-2 if x == "x" else max(-1, min(1, int(x))) for x in line.split()[1:]]
            errors.append(outcomes[int(one["best"]) - 1] < max(outcomes))
        rates[path.stem] = round(100 * sum(errors) / len(errors), 1)
    return {"mean": round(sum(rates.values()) / len(rates), 2), **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=["sudoku", "connect4"])
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--simulations", type=int, default=0, help="0 is the network alone")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    if not (options.data / options.game).is_dir():
        sys.exit(f"skipped: the test data is not in {options.data}")
    measure = sudoku_solve_rates if options.game == "sudoku" else connect4_error_rates
    for model in (options.model, "untrained"):
        print(model, json.dumps(measure(options.data, model, options.simulations)), flush=True)


if __name__ == "__main__":
    main()
