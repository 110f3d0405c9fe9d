"""Tests and times the GPU path within 10 minutes: python -m benchmarks.gpu --out gpu.json

Each part runs in a process of its own with a limit of time, so a fault in one spares the others.
Only the last needs Ray. With no card, small stand-ins for the presets run on the CPU.
"""

import argparse
import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch

from benchmarks import resident, serving
from benchmarks.commands import DATA, zerodojo
from benchmarks.connect4 import error_rates
from benchmarks.learning_steps import learning_steps
from benchmarks.peers.timing import SIMULATIONS
from benchmarks.presets import preset
from zerodojo.base.cuda import cuda_fault
from zerodojo.base.timing import usable_cores
from zerodojo.run.config.schema import Config

ROOT = Path(__file__).parent.parent
_TOTAL_SECONDS = 580
_EVERY_MOVE_SEARCHED = {"simulations": SIMULATIONS, "full_share": 1.0, "follow_forced": False}
Rows = Iterator[dict[str, Any]]


def _config(game: str, **sections: dict[str, Any]) -> Config:
    config = preset(f"{game}_gpu", **sections)
    if cuda_fault():
        config.inference.backend, config.actors.games = "torch", 32
        config.net.blocks, config.net.width, config.search.simulations = 1, 8, 4
    return config


def cuda_tests(seconds: float) -> Rows:
    options = ["-q", "--tb=short", "-p", "no:hydra_pytest", "-m", "cuda"]
    options += ["-n", str(min(8, usable_cores()))] * bool(find_spec("xdist"))
    done = _python("-m", "pytest", *options, "tests/actors", "tests/learner")
    lines = done.stdout.splitlines()
    yield {"passed": not done.returncode, "output": lines[-200:] if done.returncode else lines[-1:]}


def search_alone(seconds: float) -> Rows:
    """Connect Four with a constant evaluator. Of each side's numbers of games, the best counts."""
    for games in (64,) if cuda_fault() else (2**14, 2**16, 2**18):
        yield {"system": "zerodojo"} | resident.search_alone(games, seconds)
    for games in (64,) if cuda_fault() else (2**14, 2**16, 2**18):
        yield _mctx("constant", games, seconds)


def self_play(seconds: float) -> Rows:
    """The presets' actors; then the same ResNet and the same simulations on both sides."""
    for game in ("connect4", "renju"):
        yield {"preset": f"{game}_gpu"} | resident.self_play(_config(game), seconds)
    config = _config("connect4", search=_EVERY_MOVE_SEARCHED)
    yield {"system": "zerodojo"} | (ours := resident.self_play(config, seconds))
    yield _mctx("net", ours["games"], seconds, config.net.blocks, config.net.width)


def inference_server(seconds: float) -> Rows:
    """The same, with the searches on the CPU: a core for the server, and actors on the rest."""
    config = _config("connect4", inference={"servers": 1})
    yield serving.self_play(config, max(1, usable_cores() - 1), seconds)


def training(seconds: float) -> Rows:
    device, cores = "cpu" if cuda_fault() else "cuda", min(8, usable_cores())
    for name in ("connect4_conv",) if cuda_fault() else ("connect4_gpu", "renju_gpu"):
        yield learning_steps(name, seconds, cores, device=device)
    for name in ("connect4", "renju"):
        yield learning_steps(name, seconds, cores, device="auto")


def real_run(seconds: float) -> Rows:
    """`zerodojo train game=connect4_gpu` on Ray, and its share of wrong moves with no search."""
    if missing := [name for name in ("ray", "hydra") if not _is_installed(name)]:
        yield {"skipped": f"{', '.join(missing)} is not installed"}
        return
    small = "actors.device=cpu", "learner.device=cpu", "net.blocks=2", "net.width=32"
    with tempfile.TemporaryDirectory() as folder:
        run = "game=connect4_gpu", f"stop.minutes={seconds / 3}", f"run.dir={folder}"
        unwatched = "wandb.mode=disabled", "evaluation.final_games=0"
        (summary,) = zerodojo("train", *run, *unwatched, *small * bool(cuda_fault()))
        yield summary
        if (DATA / "connect4").is_dir():
            yield {"wrong_moves": error_rates(DATA, folder, 0)["mean"]}


_PARTS: dict[str, tuple[Callable[[float], Rows], float]] = {
    part.__name__: (part, share)
    for part, share in (
        (cuda_tests, 7),
        (search_alone, 4),
        (self_play, 5),
        (inference_server, 2),
        (training, 3),
        (real_run, 5),
    )
}
"""Each with its share of the time. What one does not use goes to the later ones."""


def _mctx(evaluator: str, games: int, seconds: float, *size: int) -> dict[str, Any]:
    if missing := [name for name in ("jax", "mctx", "pgx") if not _is_installed(name)]:
        return {"skipped": f"{', '.join(missing)} is not installed"}
    numbers = games, math.ceil(seconds), *size
    done = _python("-m", "benchmarks.peers.mctx_speed", evaluator, *map(str, numbers))
    done.check_returncode()
    rates = {f"{name}_per_second": rate for name, rate in json.loads(done.stdout).items()}
    return {"system": "mctx", "games": games} | rates


def _is_installed(name: str) -> bool:
    with suppress(ModuleNotFoundError):
        return find_spec(name) is not None
    return False


def _python(*arguments: str) -> "subprocess.CompletedProcess[str]":
    command = sys.executable, *arguments
    # JAX would take most of the card's memory at once, which this process may hold a part of.
    env = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    return subprocess.run(
        command, cwd=ROOT, env=env, text=True, stdout=subprocess.PIPE, check=False
    )


def _run_part(name: str, seconds: float, limit: float) -> list[dict[str, Any]]:
    """The rows that it had time for."""
    command = sys.executable, "-m", "benchmarks.gpu", "--part", name, "--seconds", str(seconds)
    part = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, start_new_session=True)
    try:
        out = part.communicate(timeout=limit)[0]
        fault = part.returncode and f"it ended with status {part.returncode}"
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError):
            os.killpg(part.pid, signal.SIGKILL)
        out, fault = part.communicate()[0], f"it was stopped after {limit:.0f} s"
    rows = [json.loads(line) for line in out.splitlines() if line.startswith(b"{")]
    return rows + [{"fault": fault}] * bool(fault)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("gpu.json"))
    parser.add_argument("--seconds", type=float, default=3, help="of each measurement")
    parser.add_argument("--part", choices=_PARTS, help="run only this one, and print its rows")
    options = parser.parse_args()
    if options.part:
        for row in _PARTS[options.part][0](options.seconds):
            print(json.dumps(row), flush=True)
        return
    deadline, shares = time.monotonic() + _TOTAL_SECONDS, sum(one[1] for one in _PARTS.values())
    device = f"cpu, as {cuda_fault()}" if cuda_fault() else torch.cuda.get_device_name()
    figures: dict[str, Any] = {
        "device": device,
        "cores": usable_cores(),
        "torch": torch.__version__,
    }
    for name, (_, share) in _PARTS.items():
        limit, shares = (deadline - time.monotonic()) * share / shares, shares - share
        figures[name] = _run_part(name, options.seconds, limit)
        options.out.write_text(json.dumps(figures, indent=1))
        print(name, json.dumps(figures[name]), file=sys.stderr)
    rows = [row for name in _PARTS for row in figures[name]]
    sys.exit(any("fault" in row or row.get("passed") is False for row in rows))


if __name__ == "__main__":
    main()
