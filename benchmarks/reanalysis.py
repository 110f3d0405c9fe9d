"""What reanalysis gains at equal time on one core: each run plays the one without it.

python -m benchmarks.reanalysis connect4 --seconds 20

The runs of an earlier call with the same `--folder` are kept.
"""

import argparse
import json
from pathlib import Path

import zerodojo
from zerodojo.api.runs import Request, train_here

_UNEVALUATED = "evaluation.games=0", "evaluation.final_games=0", "evaluation.pool=0"


def train(options: argparse.Namespace, share: float, seed: int) -> Path:
    run = Path(options.folder, f"{options.game}-{share:g}-{seed}")
    keys = f"game={options.game}", f"actors.reanalysis={share}", f"seed={seed}", f"run.dir={run}"
    limits = "cluster=inline", "wandb.mode=disabled", f"stop.minutes={options.seconds / 60}"
    if not run.exists():
        train_here(Request([*keys, *limits, *_UNEVALUATED, *options.overrides]), lambda _: None)
    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--shares", nargs="+", type=float, default=[0.25, 0.5])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--games", type=int, default=400)
    parser.add_argument("--folder", default="runs/reanalysis")
    options = parser.parse_args()
    for seed in options.seeds:
        usual = train(options, 0, seed)
        for share in options.shares:
            run = train(options, share, seed)
            result = zerodojo.match(options.game, run, usual, games=options.games, simulations=16)
            steps = [zerodojo.Run(one).summary["steps"] for one in (run, usual)]
            figures = {"share": share, "seed": seed, "score": result.score, "steps": steps}
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
