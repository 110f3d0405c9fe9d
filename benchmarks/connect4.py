"""Scores a Connect Four model on solved positions, beside the untrained network.

python -m benchmarks.connect4 --model runs/connect4
"""

import argparse
import json
from pathlib import Path

from benchmarks.commands import DATA, require_data, zerodojo


def error_rates(data: Path, model: str, simulations: int) -> dict[str, float]:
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
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--simulations", type=int, default=0, help="0 is the network alone")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    require_data(options.data / "connect4")
    for model in (options.model, "untrained"):
        print(model, json.dumps(error_rates(options.data, model, options.simulations)), flush=True)


if __name__ == "__main__":
    main()
