"""Scores a Connect Four model on solved positions, beside the untrained network.

python -m benchmarks.connect4 --model runs/connect4
python -m benchmarks.connect4 --seconds 0.01
"""

import argparse
import json
import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.commands import DATA, require_data, zerodojo
from zerodojo.actors.arena.match import warm_up
from zerodojo.api.players import budget_of, load_player
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.registry import make_game


def read_solved(path: Path) -> tuple[list[str], Array]:
    """A set's positions, and bool [N, 7]: the moves that keep the best outcome."""
    rows = [line.split() for line in path.read_text().splitlines()]
    outcomes = np.array([[-2 if x == "x" else np.sign(int(x)) for x in row[1:]] for row in rows])
    return [row[0] for row in rows], outcomes == outcomes.max(axis=1, keepdims=True)


def error_rates(data: Path, model: str, simulations: int) -> dict[str, float]:
    """The share of moves with a worse outcome than the best move's, in each set and on average."""
    typed = "\n".join(_positions(data))
    options = "--model", model, "--simulations", simulations
    answers = zerodojo("analyze", "connect4", "-", *options, typed=typed)
    return _rates(data, [int(one["best"]) - 1 for one in answers])


def timed_error_rates(data: Path, model: str, seconds: float) -> dict[str, float]:
    """One position at a time on one thread. What an easy position saves goes to no other."""
    game, rng = make_game("connect4"), np.random.default_rng(0)
    player = load_player(game, model, budget_of(None, seconds, threads=1), rng)
    warm_up(game, player, rng)
    states = [notation_of(game).parse(line)[None] for line in _positions(data)]
    started = time.process_time()
    moves = [player.choose(game, state, rng)[0] for state in states]
    spent = (time.process_time() - started) / len(states)
    return _rates(data, moves) | {"cpu_ms_per_position": round(1000 * spent, 2)}


def _sets(data: Path) -> dict[str, tuple[list[str], Array]]:
    return {path.stem: read_solved(path) for path in sorted((data / "connect4").glob("*.moves"))}


def _positions(data: Path) -> list[str]:
    return [line for lines, _ in _sets(data).values() for line in lines]


def _rates(data: Path, moves: Iterable[int]) -> dict[str, float]:
    remaining = iter(moves)
    rates = {
        name: round(100 * sum(not row[next(remaining)] for row in good) / len(good), 1)
        for name, (_, good) in _sets(data).items()
    }
    return {"mean": round(sum(rates.values()) / len(rates), 2), **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped")
    parser.add_argument("--simulations", type=int, default=0, help="0 is the network alone")
    parser.add_argument("--seconds", type=float, help="a position, in place of simulations")
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    require_data(options.data / "connect4")
    for model in (options.model, "untrained"):
        if options.seconds:
            rates = timed_error_rates(options.data, model, options.seconds)
        else:
            rates = error_rates(options.data, model, options.simulations)
        print(model, json.dumps(rates), flush=True)


if __name__ == "__main__":
    main()
