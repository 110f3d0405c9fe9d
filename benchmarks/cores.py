"""Whether the default run on two cores reaches in 0.55 of the time what one process does on one.

python -m benchmarks.cores connect4 renju sudoku

Both runs have their evaluator. The runs of an earlier call with the same `--folder` are kept.
"""

import argparse
import json
from pathlib import Path

from benchmarks.commands import DATA, Figures, pinned, require_data, zerodojo
from benchmarks.connect4 import error_rates
from benchmarks.solving import cases, measure

_MINUTES, _SHARE = 3, 0.55


def train(folder: Path, game: str, seed: int, cores: int) -> Path:
    run = folder / f"{game}-{cores}-{seed}"
    cluster, minutes = ("inline", _MINUTES) if cores == 1 else ("local", _SHARE * _MINUTES)
    keys = f"cluster={cluster}", f"stop.minutes={minutes:g}", f"seed={seed}", f"run.dir={run}"
    if not run.exists():
        with pinned(cores):
            zerodojo("train", f"game={game}", *keys, "evaluation.final_games=0", quiet=True)
    return run


def strength(game: str, runs: list[Path], data: Path) -> Figures:
    if game == "connect4":
        return {"error": [error_rates(data, str(run), 0)["mean"] for run in runs]}
    if game == "sudoku":
        puzzles, options = cases(game, "diabolical", 200, data), ("--method", "net", "--loops", 32)
        return {
            "solved": [measure(game, puzzles, [*options, "--model", x])["solved"] for x in runs]
        }
    (match,) = zerodojo("match", game, *runs[::-1], "--games", 400, "--simulations", 16)
    return {"score_of_two_cores": match["score"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--folder", type=Path, default=Path("runs/cores"))
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    require_data(options.data)
    for game in options.games:
        for seed in options.seeds:
            runs = [train(options.folder, game, seed, cores) for cores in (1, 2)]
            summaries = [json.loads((run / "summary.json").read_text()) for run in runs]
            work = {key: [one[key] for one in summaries] for key in ("positions", "steps")}
            figures = {"game": game, "seed": seed} | work | strength(game, runs, options.data)
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
