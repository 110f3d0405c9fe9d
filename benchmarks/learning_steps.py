"""How fast a preset's learner trains, with no Ray, no Redis and no Hydra.

python -m benchmarks.learning_steps connect4_gpu renju_gpu --device cuda

It is a run's own learner, on positions from random play. `busy` is the share of the time in which
the card runs a kernel or a copy, by torch's profiler.
"""

import argparse
import json
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from benchmarks.presets import preset
from zerodojo.base.timing import usable_cores
from zerodojo.learner.loop import Learner
from zerodojo.learner.placement import random_episodes
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.jobs import make_jobs
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

_EPISODES, _COPIES, _WARM_UP_STEPS, _PROFILED_STEPS = 4_096, 25, 12, 30


def learning_steps(name: str, seconds: float, cores: int, **settings: Any) -> dict[str, Any]:
    """`settings` are those under `learner`."""
    config = preset(name, learner={"half_width_steps": 0} | settings)
    game, rng = config.game.make(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        address = StoreAddress("sqlite", f"{folder}/replay.sqlite", "steps")
        job = make_jobs(config, address, Duration(None, None), cores, False).learner
        with closing(Store(address)) as store:
            episodes = random_episodes(game, _EPISODES, rng)
            for copy in range(_COPIES):
                store.add_episodes(replace(episodes, ids=episodes.ids + copy))
            started = time.perf_counter()
            learner = Learner(game, job, store)
            _train(learner, _WARM_UP_STEPS)
            start_seconds = time.perf_counter() - started
            steps = max(1, int(seconds * _WARM_UP_STEPS / _train(learner, _WARM_UP_STEPS)))
            used = time.process_time()
            step_seconds = _train(learner, steps) / steps
            used = time.process_time() - used
            busy = _card_seconds(learner) / step_seconds if learner.device == "cuda" else None
            learner.finish()
            notices = [one["text"] for one in store.take_events() if one["kind"] == "notice"]
    return {
        "preset": name,
        "device": learner.device,
        "samples_per_second": round(job.learner.batch_size / step_seconds),
        "step_ms": round(1e3 * step_seconds, 2),
        "host_cpu_ms": round(1e3 * used / steps, 2),
        "busy": busy and round(busy, 3),
        "start_seconds": round(start_seconds, 1),
        "notices": notices,
    }


def _train(learner: Learner, steps: int) -> float:
    started = time.perf_counter()
    for _ in range(steps):
        learner.train_step()
    if learner.device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - started


def _card_seconds(learner: Learner) -> float:
    """For one step. The profiler slows the host, so these steps are not the ones that are timed."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        _train(learner, _PROFILED_STEPS)
    on_card = [one for one in profile.events() or () if one.device_type.name == "CUDA"]
    microseconds = reached = 0.0
    for start, end in sorted((one.time_range.start, one.time_range.end) for one in on_card):
        microseconds += max(0, end - max(start, reached))
        reached = max(reached, end)
    return microseconds / 1e6 / _PROFILED_STEPS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    parser.add_argument("--seconds", type=float, default=3.0)
    parser.add_argument("--cores", type=int, default=min(8, usable_cores()))
    parser.add_argument("--compile", action="store_true")
    options = parser.parse_args()
    for name in options.presets:
        settings = {"device": options.device, "compile": options.compile}
        row = learning_steps(name, options.seconds, options.cores, **settings)
        print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
