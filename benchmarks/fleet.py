"""What many actors cost Redis, the driver and the learner's intake.

One real actor plays for a while and its traffic is recorded. Then up to 256 threads each play that
traffic back, at its real pace, to a real Redis and a real driver.

python -m benchmarks.fleet game=connect4
"""

import json
import multiprocessing
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import redirect_stderr
from dataclasses import replace
from io import StringIO
from pathlib import Path
from typing import Any

import psutil

from benchmarks.store import private_redis
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.learner.loop import Learner
from zerodojo.learner.settings import Duration
from zerodojo.run.callbacks import Callbacks
from zerodojo.run.cluster.capacity import exchange_seconds
from zerodojo.run.cluster.jobs import Jobs, make_jobs
from zerodojo.run.config.loading import load_config
from zerodojo.run.driver import Driver
from zerodojo.run.folder import RunFolder, RunState
from zerodojo.run.models import load_model
from zerodojo.run.signals import StopRequest
from zerodojo.run.tracking.trackers import Trackers
from zerodojo.run.watchdog import Watchdog
from zerodojo.store.backend import StoreAddress
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import ControlState, Store

FLEET, RECORDED_SECONDS, SECONDS = 1_000, 10, 20
_MOST_ACTORS, _MOST_POSITIONS_A_SECOND = 256, 1_000_000
"""What two cores can play back and take in. The figures for more actors are extrapolated."""
_DRIVER_WAIT_SECONDS = 0.25
Round = tuple[float, list[Episodes], list[dict[str, Any]]]


def record(jobs: Jobs, store: Store) -> list[Round]:
    """Each round of an actor with the shipped weights: its seconds, episodes and events."""
    game, rounds, cursor = jobs.game.make(), list[Round](), 0
    store.put_weights(1, load_model(game, "shipped").to_bytes())
    store.put_control(
        ControlState(
            game.levels,
            [0.0] * (game.levels - 1) + [1.0],
            exchange_seconds=exchange_seconds(FLEET),
        )
    )
    worker = SelfPlayWorker(game, jobs.worker, store)
    for _ in range(3):
        worker.play_round(store.signals())
    while sum(seconds for seconds, _, _ in rounds[1:]) < RECORDED_SECONDS:
        started = time.perf_counter()
        worker.play_round(store.signals())
        seconds, batches = time.perf_counter() - started, store.read_episodes(cursor)
        cursor = max([cursor, *(entry[0] for entry in batches)])
        rounds.append((seconds, [entry[1] for entry in batches], store.take_events()))
    store.erase()
    return rounds[1:]


def play_back(address: StoreAddress, rounds: list[Round], index: int) -> None:
    """As in a run, the first actor and the relay take the weights from Redis, and no other."""
    store, version, due, number = Store(address), 0, time.monotonic() + index % 16 / 16, index
    while not (signals := store.signals()).control.stop:
        if index < 2 and signals.weights_version != version:
            version = store.get_weights()[0]
        seconds, batches, events = rounds[(number := number + 1) % len(rounds)]
        due += seconds
        time.sleep(max(0, due - time.monotonic()))
        for batch in batches:
            store.add_episodes(replace(batch, ids=batch.ids + secrets.randbits(60)))
        for event in events:
            own: dict[str, Any] = event | {"index": index}
            store.add_event(**own)


def run_actors(address: StoreAddress, rounds: list[Round], actors: int) -> None:
    for index in range(actors):
        threading.Thread(target=play_back, args=(address, rounds, index)).start()


def run_intake(jobs: Jobs) -> None:
    """The real learner, with one step only: it reads, trims, and sends weights and checkpoints."""
    learner, syncs = Learner(jobs.game.make(), jobs.learner, Store(jobs.store)), 0
    with learner.reading_ahead():
        while not learner.finished:
            time.sleep(0.05)
            learner.sync()
            if learner.can_train and not learner.counters.steps:
                learner.train_step()
            if (syncs := syncs + 1) % 60 == 0:
                learner.finish()


class Stopwatch:
    """A worker group that only takes the CPU time of the others, once they are under way."""

    def __init__(self, store: Store, processes: dict[str, int], actors: int) -> None:
        self._store, self.actor_count = store, actors
        self._processes = {name: psutil.Process(pid) for name, pid in processes.items()}
        self._began: float | None = None
        self.cores: dict[str, float] = {}

    def advance(self) -> bool:
        time.sleep(_DRIVER_WAIT_SECONDS)
        used = {name: sum(one.cpu_times()[:4]) for name, one in self._processes.items()}
        if self._began is None:
            if (signals := self._store.signals()).weights_version > 2 and signals.progress.steps:
                self._began, self._used = time.monotonic(), used
            return True
        spent = time.monotonic() - self._began
        self.cores = {name: (used[name] - self._used[name]) / spent for name in used}
        return spent < SECONDS

    def direct(self, control: ControlState, totals: Mapping[str, float]) -> ControlState:
        return control

    def evaluate_final(self) -> bool:
        return False


def main() -> None:
    config = load_config(["game=connect4", "wandb.mode=disabled", *sys.argv[1:]])
    with private_redis() as server, tempfile.TemporaryDirectory() as path:
        address, state = StoreAddress("redis", server.url, "fleet"), RunState(Duration(None, None))
        jobs = make_jobs(config, address, state.duration, 1, False)
        rounds, store = record(jobs, Store(address)), Store(address)
        recorded = sum(len(batch.states) for _, batches, _ in rounds for batch in batches)
        speed = recorded / sum(seconds for seconds, _, _ in rounds)
        actors = min(_MOST_ACTORS, round(_MOST_POSITIONS_A_SECOND / speed))
        spawn = multiprocessing.get_context("spawn").Process
        others = (
            spawn(target=run_intake, args=(jobs,)),
            spawn(target=run_actors, args=(address, rounds, actors)),
        )
        folder, watchdog = RunFolder(Path(path)), Watchdog(config.run, print)
        pids = {"redis": server.pid, "driver": psutil.Process().pid}
        others[0].start()
        while not store.signals().weights_version:
            time.sleep(0.1)
        others[1].start()
        workers: Any = Stopwatch(store, pids | {"learner_intake": others[0].pid or 0}, actors)
        driver = Driver(config, folder, state, store, workers, watchdog)
        with redirect_stderr(StringIO()):
            trackers = Trackers(config, folder.path, "fleet", print)
            driver.run(trackers, StopRequest(folder.stop_file), Callbacks([]))
        for process in others:
            process.join()
        rates = [json.loads(line) for line in folder.metrics.read_text().splitlines()]
    figures = {
        "actors": actors,
        "positions_per_second_of_one_actor": round(speed),
        "positions_per_second_taken": round(rates[-2]["speed/positions_per_second"]),
        "cores_used": {name: round(cores, 3) for name, cores in workers.cores.items()},
        "actors_that_fill_a_core": {
            name: round(actors / one) for name, one in workers.cores.items()
        },
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
