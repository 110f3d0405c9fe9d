"""Where a run's next limit lies on clusters that are larger than this machine.

It measures what self-play, training and the intake of episodes cost here, and then simulates a run
with the real plan and rate limiter. A core is taken to be as fast as it is here, so contention for
memory is left out.

python -m benchmarks.scaling game=connect4 stop.minutes=480
"""

import cProfile
import json
import pstats
import sys
import time
from contextlib import closing
from typing import Any, NamedTuple

from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.base.dispatcher import Kernel
from zerodojo.learner.loop import Learner
from zerodojo.learner.replay.limiter import RateLimiter
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.capacity import Capacity, Plan
from zerodojo.run.cluster.jobs import make_jobs
from zerodojo.run.config.loading import load_config
from zerodojo.run.config.schema import Config
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

_CLUSTERS = (2, 2), (16, 16), (64, 64), (500, 64)
"""All the cores, and those of the largest node."""
_MEASURED_SECONDS, _TICK, _TICKS, _TICKS_A_MOVE = 3, 0.01, 30_000, 25


class Costs(NamedTuple):
    """In CPU seconds."""

    position: float
    intake: float
    """Of a position, in the learner's process."""
    step: float
    locked: float
    """The part of a step that is outside the kernels, and may hold Python's lock."""


def measure(config: Config) -> Costs:
    game, address = config.game.make(), StoreAddress("sqlite", ":memory:", "scaling")
    jobs = make_jobs(config, address, Duration(None, None), 1, False)
    with closing(Store(address)) as store:
        store.put_control(ControlState(game.levels, [0.0] * (game.levels - 1) + [1.0]))
        learner, worker = (
            Learner(game, jobs.learner, store),
            SelfPlayWorker(game, jobs.worker, store),
        )
        while not learner.can_train:
            worker.play_round(store.signals())
            learner.sync()
        learner.train_step()
        before, started = learner.counters.intake.positions, time.process_time()
        while (played := time.process_time() - started) < _MEASURED_SECONDS:
            worker.play_round(store.signals())
        learner.sync()
        taken, positions = time.process_time() - started - played, learner.counters.intake.positions
        with cProfile.Profile() as profile:
            before_steps, started = learner.counters.steps, time.process_time()
            while (trained := time.process_time() - started) < _MEASURED_SECONDS:
                learner.train_step()
    step = trained / (learner.counters.steps - before_steps)
    played, taken = (seconds / (positions - before) for seconds in (played, taken))
    return Costs(played, taken, step, step * _share_outside_kernels(profile))


def _share_outside_kernels(profile: cProfile.Profile) -> float:
    """An upper bound, as the profiler slows Python and NumPy frees the lock at times."""
    kernels = {
        (found.py_func.__code__.co_filename, found.py_func.__name__)
        for module in [*sys.modules.values()]
        if module.__name__.startswith("zerodojo")
        for found in vars(module).values()
        if isinstance(found, Kernel)
    }
    stats: Any = pstats.Stats(profile)
    inside = sum(one[2] for (file, _, name), one in stats.stats.items() if (file, name) in kernels)
    return 1 - inside / stats.total_tt


def simulate(config: Config, costs: Costs, cores: int, node: int) -> dict[str, Any]:
    capacity, size = Capacity(cores, 0, node), config.learner.batch_size
    plan = Plan(config, capacity)
    actors = len(plan.actors(capacity))
    limiter = RateLimiter(config.replay, size, most_cores=plan.most_learner_cores(actors, node))
    positions = samples = taken = 0.0
    resting, is_held = 0, False
    for tick in range(_TICKS):
        if not tick % _TICKS_A_MOVE or limiter.holds_learner():
            resting, is_held = limiter.cores, limiter.holds_actors
        threads = 0 if limiter.holds_learner() else max(1, resting)
        playing = 0 if is_held else min(actors - resting, cores - threads)
        new = min(playing / costs.position, 1 / costs.intake) * _TICK
        unlocked = max(0.0, _TICK - new * costs.intake)
        drawn = size * min(threads * _TICK / costs.step, unlocked / costs.locked)
        limiter.added(new)  # type: ignore[arg-type]
        limiter.sampled(drawn)  # type: ignore[arg-type]
        positions, samples, taken = positions + new, samples + drawn, taken + threads
    seconds = _TICK * _TICKS
    playing_cores, training_cores = positions * costs.position, samples / size * costs.step
    return {
        "cores": cores,
        "positions_per_second": round(positions / seconds),
        "samples_per_position": round(samples / positions, 1),
        "learner_threads": round(taken / _TICKS, 1),
        "busy_share": round((playing_cores + training_cores) / seconds / cores, 2),
        "lock_held_share": round(
            (samples / size * costs.locked + positions * costs.intake) / seconds, 2
        ),
    }


def main() -> None:
    for cores, node in _CLUSTERS:
        overrides = "game=connect4", "cluster=attach", "replay.url=redis://localhost", *sys.argv[1:]
        config = load_config([*overrides, f"cluster.cores={cores}", "learner.device=cpu"])
        print(json.dumps(simulate(config, measure(config), cores, node)), flush=True)


if __name__ == "__main__":
    main()
