"""Times self-play and training on this machine, one after the other, with no Ray and no Redis."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import torch

from zerodojo.learner.loop import Learner
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.inline import InlineGroup
from zerodojo.run.cluster.jobs import make_jobs
from zerodojo.run.config.schema import Config
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

_WARM_UP_ROUNDS, _WARM_UP_STEPS = 3, 5
_WITHOUT_END = 1e12


def time_config(
    config: Config, seconds: float, clock: Callable[[], float] = time.perf_counter
) -> Iterator[dict[str, Any]]:
    """A run's own actor and learner, with the whole untrained network, at the game's top level."""
    config.learner.half_width_steps, config.replay.samples_per_position = 0, _WITHOUT_END
    config.replay.min_positions = 1
    game, workers = config.game.make(), InlineGroup(config)
    with tempfile.TemporaryDirectory() as folder:
        address = StoreAddress("sqlite", f"{folder}/replay.sqlite", "bench")
        jobs = make_jobs(config, address, Duration(None, None), workers.learner_threads, False)
        with closing(Store(address)) as store:
            store.put_control(ControlState(game.levels, [0.0] * (game.levels - 1) + [1.0]))
            learner = Learner(game, jobs.learner, store)
            worker = workers.new_worker(game, jobs, store)
            rounds = 0
            while (rounds := rounds + 1) <= _WARM_UP_ROUNDS or not store.read_episodes(0, 1):
                worker.play_round(store.signals())
            worker.report()
            store.take_events()
            spent = _repeat(lambda: worker.play_round(store.signals()), seconds, clock)
            worker.report()
            reports = [event for event in store.take_events() if event["kind"] == "actor"]
            totals = sum((Counter(report["totals"]) for report in reports), Counter[str]())
            room = totals["leaf_room"]
            yield {
                "test": "self_play",
                "game": game.name,
                "device": _device_name(reports[-1]["backend"] == "torch-cuda"),
                "backend": reports[-1]["backend"],
                "moves_per_second": round(totals["searches"] / spent),
                "evaluations_per_second": round(totals["predictions"] / spent),
                "wave_fill": round(totals["leaves"] / room, 3) if room else None,
            }

            learner.sync()
            for _ in range(_WARM_UP_STEPS):
                learner.train_step()
            before, spent = learner.counters.steps, _repeat(learner.train_step, seconds, clock)
            steps = learner.counters.steps - before
            learner.threads.stop()
            yield {
                "test": "training",
                "game": game.name,
                "device": _device_name(learner.device == "cuda"),
                "steps_per_second": round(steps / spent, 1),
                "samples_per_second": round(steps * config.learner.batch_size / spent),
            }


def _repeat(work: Callable[[], None], seconds: float, clock: Callable[[], float]) -> float:
    started = clock()
    work()
    while clock() - started < seconds:
        work()
    return clock() - started


def _device_name(on_gpu: bool) -> str:
    return torch.cuda.get_device_name() if on_gpu else "cpu"
