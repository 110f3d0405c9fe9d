"""Writes docs/ablation.md: what each method solves, and what each part of training is worth.

python -m benchmarks.ablation
"""

import argparse
import statistics
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, zerodojo
from benchmarks.solving import cases, measure
from zerodojo.actors.arena.strength import play_alone
from zerodojo.actors.inference.chooser import exact_backend
from zerodojo.actors.play.players import network_player
from zerodojo.games.registry import make_game
from zerodojo.learner.checkpoint import Checkpoint

_GRADES = ("easy", "medium", "hard", "diabolical")
_QUIET = (
    "curriculum.breed=false",
    "cluster=inline",
    "wandb.mode=disabled",
    "evaluation.final_games=0",
)
_DQN = ("game=sudoku_constraint", "algo=dqn", "mode=pure", "reward=shaped", "evaluation.games=0")
_PARTS = {
    "Default: curriculum, prioritized replay, no shaping": (),
    "No curriculum (`curriculum=uniform`)": ("curriculum=uniform",),
    "No prioritized replay (`replay=uniform`)": ("replay=uniform",),
    "With shaping (`reward=shaped`)": ("reward=shaped",),
}
_SEEDS, _GOAL = (0, 1, 2), 0.9
_PAGE = """# Ablation

This page compares the ways to solve Sudoku, and measures what each part of training contributes.
Apart from DQN, it uses the default looped network, and its trained model is the shipped one.
[Sudoku](sudoku.md#what-the-ablation-shows) draws the conclusions. `python -m benchmarks.ablation`
writes the page, with one core for each job, on the Zen 5 of [Benchmarks](benchmarks.md). The
rows of DQN are from the EPYC, with 100 puzzles.

## Methods

Each method is given the first {count} puzzles of each grade. A cell shows the share that it solved,
the mean number of moves until a puzzle was solved or lost, and the time for each puzzle. The
command's start-up time is subtracted, which leaves up to a second of noise in a cell's total.
Searches use 100 simulations a move. DQN was trained for {dqn_minutes:g} minutes with
`algo=dqn mode=pure reward=shaped`.

{methods}

## Parts of training

The table shows how many seconds of training with `cluster=inline` it takes until the network alone
solves {goal:.0%} of 50 generated medium puzzles. Checkpoints about a second apart are tested, for
up to {limit:g} seconds.

{parts}
"""


def table(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(
        f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * len(rows[0]), *rows[1:])
    )


def method_row(name: str, options: Sequence[object], count: int) -> list[str]:
    cells, full = [name], cases("sudoku", "easy", 1, DATA)[0][1]
    start_ms = measure("sudoku", [(full, full)], options)["ms"]
    for grade in _GRADES:
        pairs = cases("sudoku", grade, count, DATA)
        plays = options[1] not in ("qubo", "polynomial", "exact")
        found = measure("sudoku", pairs, [*options, *["--steps"] * plays])
        moves = f"{found['moves']:.0f} moves, " if plays else ""
        ms = found["ms"] - start_ms / len(pairs)
        time = f"{ms:,.0f} ms" if ms >= 5 else "under 5 ms"
        cells.append(f"**{found['solved']:g}%**, {moves}{time}")
    return cells


def dqn_row(net: str, folder: Path, minutes: float, count: int) -> list[str]:
    run = folder / f"dqn-{net}"
    zerodojo(
        "train",
        *_QUIET,
        *_DQN,
        f"net={net}",
        f"stop.minutes={minutes}",
        f"run.dir={run}",
        quiet=True,
    )
    return method_row(f"DQN, `net={net}`", ("--method", "net", "--model", run), count)


def seconds_to_goal(options: Sequence[str], seed: int, folder: Path, limit: float) -> float:
    """The checkpoints are tested afterwards, so that testing takes no time from training."""
    run, game = Path(tempfile.mkdtemp(dir=folder)), make_game("sudoku")
    saving = "learner.checkpoint_seconds=1", "run.keep_checkpoints=1000", "evaluation.games=0"
    length = f"stop.minutes={limit / 60}", "learner.decay_share=0"
    own = f"seed={seed}", f"run.dir={run}"
    zerodojo("train", "game=sudoku", *_QUIET, *options, *saving, *length, *own, quiet=True)
    saved = [Checkpoint.from_bytes(file.read_bytes()) for file in sorted(run.glob("checkpoints/*"))]
    puzzles = game.reset(2, 50, np.random.default_rng(10**6))

    def reaches_goal(checkpoint: Checkpoint) -> bool:
        player = network_player(game, exact_backend(game, checkpoint.model()), 0)
        return bool(play_alone(game, puzzles, player, False)[1].mean() >= _GOAL)

    return next((one.counters.seconds for one in saved if reaches_goal(one)), float("inf"))


def part_rows(times: Iterator[float], limit: float) -> Iterator[list[str]]:
    yield ["Training", *(f"Seed {seed}" for seed in _SEEDS), "Median"]
    for name in _PARTS:
        own = [next(times) for _ in _SEEDS]
        own.append(statistics.median(own))
        yield [name, *(f"{one:.1f}" if one <= limit + 5 else f"over {limit:g}" for one in own)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--count", type=int, default=50, help="puzzles of each grade")
    parser.add_argument("--dqn-minutes", type=float, default=1.5)
    parser.add_argument("--limit", type=float, default=8, help="seconds of each training run")
    parser.add_argument("--keep-dqn", action="store_true", help="keep the page's rows of DQN")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("docs/ablation.md"))
    given = parser.parse_args()
    count, few, plain = given.count, max(1, given.count // 25), ("--model", given.model)
    methods: dict[str, tuple[tuple[str, ...], int]] = {
        "Logic only": (("logic",), count),
        f"Untrained network only ({few} puzzles)": (("net", "--model", "untrained"), few),
        f"Untrained search ({few} puzzles)": (("search", "--model", "untrained"), few),
        "Untrained hybrid": (("hybrid", "--model", "untrained"), count),
        "Network only": (("net", *plain), count),
        f"Search ({few} puzzles)": (("search", *plain), few),
        "Hybrid": (("hybrid", *plain), count),
        "QUBO, 1 s": (("qubo",), count),
        f"Polynomial, 1 s ({few} puzzles)": (("polynomial",), few),
        "Exact solver": (("exact",), count),
    }
    lines = given.out.read_text().splitlines() if given.keep_dqn else []
    kept = [line.strip("| ").split(" | ") for line in lines if line.startswith("| DQN")]
    with tempfile.TemporaryDirectory() as path, ThreadPoolExecutor(given.jobs) as pool:
        folder = Path(path)
        nets = () if given.keep_dqn else ("table", "mlp", "constraint")
        rows = [pool.submit(dqn_row, net, folder, given.dqn_minutes, count) for net in nets]
        for name, (options, size) in methods.items():
            rows.append(pool.submit(method_row, name, ("--method", *options), size))
        runs = [(options, seed) for options in _PARTS.values() for seed in _SEEDS]
        times = pool.map(lambda run: seconds_to_goal(run[0], run[1], folder, given.limit), runs)
        methods_table = table([["Method", *_GRADES], *kept, *(row.result() for row in rows)])
        parts_table = table(list(part_rows(times, given.limit)))
    page = _PAGE.format(**vars(given), goal=_GOAL, methods=methods_table, parts=parts_table)
    given.out.write_text(page)


if __name__ == "__main__":
    main()
