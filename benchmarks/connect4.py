"""Scores a Connect Four model on solved positions, beside the untrained network.

python -m benchmarks.connect4 --model runs/connect4
"""

import argparse
import json
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, require_data, zerodojo
from zerodojo.games.game import Array


def read_solved(path: Path) -> tuple[list[str], Array]:
    """A set's positions, and bool [N, 7]: the moves that keep the best outcome."""
    rows = [line.split() for line in path.read_text().splitlines()]
    outcomes = np.array([[-2 if x == "x" else np.sign(int(x)) for x in row[1:]] for row in rows])
    return [row[0] for row in rows], outcomes == outcomes.max(axis=1, keepdims=True)


def error_rates(data: Path, model: str, simulations: int) -> dict[str, float]:
    """The share of moves with a worse outcome than the best move's, in each set and on average."""
    sets = {path.stem: read_solved(path) for path in sorted((data / "connect4").glob("*.moves"))}
    typed = "".join(f"{line}\n" for lines, _ in sets.values() for line in lines)
    options = "--model", model, "--simulations", simulations
    moves = (
        int(one["best"]) - 1 for one in zerodojo("analyze", "connect4", "-", *options, typed=typed)
    )
    rates = {
        name: round(100 * sum(not row[next(moves)] for row in good) / len(good), 1)
        for name, (_, good) in sets.items()
    }
    return {"mean": round(sum(rates.values()) / len(rates), 2), **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--simulations", type=int, default=0, help="0 is the network alone")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    require_data(options.data / "connect4")
    for model in (options.model, "untrained"):
        print(model, json.dumps(error_rates(options.data, model, options.simulations)), flush=True)


if __name__ == "__main__":
    main()
