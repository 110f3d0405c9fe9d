"""Connect Four in zerodojo, pgx + mctx and OpenSpiel, each in turn on the same core.

pip install --group peers -c constraints.txt
python -m benchmarks.versus speed mctx zerodojo report

Each test adds its figures to `--results`; `report` draws the plot and prints the tables.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.commands import DATA, Figures, pinned, require_data, zerodojo
from benchmarks.connect4 import error_rates
from benchmarks.versus_report import report

_RESULTS = Path(__file__).parent / "versus.json"
_SEEDS, _PEER_MINUTES, _OWN_MINUTES = (1, 2, 3), 20, (0.35, 0.85, 1.85)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false"}
_UNWATCHED = "evaluation.games=0", "evaluation.final_games=0", "wandb.mode=disabled"
_SPEEDS: dict[str, dict[str, list[tuple[object, ...]]]] = {
    "search": {
        "zerodojo": [("zerodojo", "constant", 0, 0, batch) for batch in (64, 256)],
        "pgx + mctx": [("mctx", "constant", batch) for batch in (64, 256)],
        "OpenSpiel": [("openspiel", "rollout")],
    },
    "self_play": {
        "zerodojo": [("zerodojo", "onnx-int8", 16, 1)],
        "zerodojo, searching forced moves too": [("zerodojo", "onnx-int8", 16, 0)],
        "and in fp32": [("zerodojo", "onnx", 16, 0)],
        "and with no cache": [("zerodojo", "onnx", 0, 0)],
        "pgx + mctx": [("mctx", "net", batch) for batch in (16, 64)],
        "OpenSpiel": [("openspiel", "net")],
    },
}


def speed(_data: Path) -> Figures:
    """Of several batch sizes, each side's best counts."""
    return {
        test: {
            name: max((_driver(f"{who}_speed", *rest) for who, *rest in runs), key=_moves)
            for name, runs in sides.items()
        }
        for test, sides in _SPEEDS.items()
    }


def mctx(data: Path) -> list[Any]:
    """For each seed, pairs of CPU minutes and error."""
    return [_driver("mctx_train", data, _PEER_MINUTES, seed) for seed in _SEEDS]


def ours(data: Path) -> list[Any]:
    """Each pair is a whole run, its start included."""
    return [[_learn(data, minutes, f"seed={seed}") for minutes in _OWN_MINUTES] for seed in _SEEDS]


def _learn(data: Path, minutes: float, *overrides: str) -> tuple[float, float]:
    with pinned(1), tempfile.TemporaryDirectory() as folder:
        before = _children_seconds()
        _train(folder, minutes, "cluster=inline", *_UNWATCHED, *overrides)
        spent = _children_seconds() - before
        return round(spent / 60, 2), error_rates(data, folder, 0)["mean"]


def _train(folder: str, minutes: float, *overrides: str) -> Figures:
    run = "game=connect4", f"stop.minutes={minutes}", f"run.dir={folder}"
    return zerodojo("train", *run, *overrides, quiet=True)[0]


def _driver(module: str, *arguments: object) -> Any:
    command = [sys.executable, "-m", f"benchmarks.peers.{module}", *map(str, arguments)]
    with pinned(1):
        out = subprocess.check_output(command, env=os.environ | _ONE_THREAD, text=True)
    print(module, *arguments, last := out.splitlines()[-1], file=sys.stderr, flush=True)
    return json.loads(last)


def _moves(rates: Figures) -> float:
    return rates["moves"]


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    tests = {"speed": speed, "mctx": mctx, "zerodojo": ours}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="+", choices=[*tests, "report"])
    parser.add_argument("--results", type=Path, default=_RESULTS)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()

    def saved() -> Figures:
        return json.loads(options.results.read_text()) if options.results.exists() else {}

    for name in options.tests:
        if name == "report":
            print(report(saved()))
            continue
        require_data(options.data / "connect4")
        figures = tests[name](options.data)
        rows = (f' "{key}": {json.dumps(row)}' for key, row in (saved() | {name: figures}).items())
        options.results.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
