"""Measures Renju: strength, the solver, the speed of search and networks, and the engine's clock.

python -m benchmarks.renju strength vcf search networks doublings cores engine
"""

import json
import shlex
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.commands import Figures, match_scores, require_data, run_named_tests, zerodojo
from zerodojo.actors.arena.match import Match, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.inference.chooser import make_backend
from zerodojo.actors.play.players import Budget, calibration_states, network_player
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.search.search import TreeSearch
from zerodojo.api.players import load_player
from zerodojo.games.game import NO_MOVE, Array, MoveLists
from zerodojo.games.play.moves import forced_moves
from zerodojo.games.registry import make_game
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.model import dequantised
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.run.models import load_model, load_network

GAME = make_game("renju")
_REPEATS = 15


def strength(model: str, data: Path) -> Figures:
    require_data(data)
    book = _book(data)
    matches = {
        "patterns_vs_rollouts": ("patterns", "rollouts", "--games", 100),
        "vs_rollouts": (model, "rollouts", "--games", 100),
        "vs_patterns": (model, "patterns", "--games", 200, *book),
        "vs_untrained": (model, "untrained", "--games", 100),
        "alone_vs_patterns": (model, "patterns", "--games", 200, *book, "--simulations", 0),
        "untrained_vs_patterns": ("untrained", "patterns", "--games", 100, *book),
        "untrained_alone": ("untrained", "patterns", "--games", 200, *book, "--simulations", 0),
    }
    return match_scores("renju", matches)


def vcf(model: str, data: Path) -> Figures:
    """The share of puzzles with a listed first move."""
    require_data(data)
    path = data / "vcf_puzzles.jsonl"
    listed = [json.loads(line)["vcf_first_moves"] for line in path.read_text().splitlines()]
    figures = {}
    for name, player, simulations in (
        ("with_solver", model, 200),
        ("network_alone", model, 0),
        ("untrained_alone", "untrained", 0),
    ):
        found = zerodojo("analyze", "renju", path, "--model", player, "--simulations", simulations)
        hits = [one["best"] in moves for one, moves in zip(found, listed, strict=True)]
        figures[name] = round(float(np.mean(hits)), 3)
    return figures


def search(model: str, _data: Path) -> Figures:
    """Self-play's search, counting only the simulations that reach the evaluator."""
    states, settings = _positions(model, 128), SearchSettings(children=24, narrow=True)
    logits, values = np.zeros((128, GAME.actions), np.float32), np.zeros((128, 2), np.float32)

    def constant(rows: Array, lists: MoveLists | None = None) -> tuple[Array, Array]:
        return logits[: len(rows)], values[: len(rows)]

    forest = TreeSearch(GAME, constant, settings)
    count = int(forest.run(states, 64).evaluations.sum())
    return {"simulations_per_second": round(count / _median_time(lambda: forest.run(states, 64)))}


def networks(model: str, _data: Path) -> Figures:
    """Positions a second, for a table network and for that of `renju_conv`."""
    states, table = _positions(model, 2_000), load_model(GAME, model)
    conv = untrained_model(GAME, NetSettings("conv", blocks=3, width=32, max_pooling=True))
    calibration = GAME.observe(calibration_states(GAME, load_network(GAME, model)))
    rates = {}
    for name, kind, weights in (
        ("table_int8", "numba", table),
        ("table_fp32", "numba", replace(table, weights=dequantised(table.weights))),
        ("table_torch", "torch", table),
        ("conv_int8", "onnx-int8", conv),
        ("conv_fp32", "onnx", conv),
    ):
        backend = make_backend(kind, GAME, weights, calibration)
        batches = [*map(backend.observe, np.array_split(states, _REPEATS))]
        seconds = _median_time(partial(next, map(backend, batches)))
        rates[name] = round(len(states) / _REPEATS / seconds)
    return rates


def doublings(model: str, data: Path) -> Figures:
    """The Elo that twice the simulations gain, with its interval. Time is in proportion to them."""
    require_data(data)
    figures = {}
    for fewer in (50, 100, 200):
        sides = f"{model}@{2 * fewer}", f"{model}@{fewer}"
        (result,) = zerodojo("match", "renju", *sides, "--games", 100, *_book(data))
        figures[f"from_{fewer}"] = [result["elo"], *result["elo_interval"]]
    return figures


def cores(model: str, _data: Path) -> Figures:
    """One tree for a second, on positions that a short search does not settle."""
    states, rng = _positions(model, 60), np.random.default_rng(0)
    states = states[~load_player(GAME, model, Budget(400), rng).decisions(GAME, states).proven][:12]
    counts, seconds = np.zeros(2), np.zeros(2)
    for state in states:
        for index in range(2):
            player = load_player(GAME, model, Budget(100_000, 1.0, 1 + index), rng)
            started = time.perf_counter()
            counts[index] += player.decisions(GAME, state[None]).evaluations[0]
            seconds[index] += time.perf_counter() - started
    one, two = (counts / seconds).tolist()
    return {"one_core": round(one), "two_cores": round(two), "ratio": round(two / one, 2)}


def engine(model: str, _data: Path) -> Figures:
    command = shlex.join([sys.executable, "-m", "zerodojo", "engine", "--model", model])
    options = "--games", 20, "--seconds", 1
    (result,) = zerodojo("match", "renju", f"engine:{command}", "patterns", *options)
    return {key: result[key] for key in ("score", "forfeits", "slowest_move_seconds")}


def _book(data: Path) -> list[object]:
    return [word for path in sorted(data.glob("openings_*")) for word in ("--openings", path)]


def _positions(model: str, count: int) -> Array:
    """From the network's games against itself, less those with a forced move."""
    rng, player = np.random.default_rng(0), network_player(GAME, load_network(GAME, model), 4)
    openings, states = random_openings(GAME, 10 + count // 20, rng, 1), []
    games = scheduled(GAME, openings, 2 * len(openings))[::2]
    for played in Match(GAME, (player, player), (rng, rng)).play(games):
        state = played.start[None]
        for move in played.moves:
            if forced_moves(GAME, state)[0] == NO_MOVE:
                states.append(state[0])
            state = GAME.step(state, np.array([move]))[0]
    return rng.permutation(np.stack(states))[:count]


def _median_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_REPEATS):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return float(np.median(times))


if __name__ == "__main__":
    run_named_tests("renju", __doc__, strength, vcf, search, networks, doublings, cores, engine)
