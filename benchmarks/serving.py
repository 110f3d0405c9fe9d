"""Self-play in several processes, with no Ray and no Redis, and through a server if asked.

python -m benchmarks.serving --actors 4 --delay-ms 5

The command simulates a card, which takes a fixed time for a batch, and says how busy it is kept.
"""

import argparse
import json
import multiprocessing
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.presets import preset
from zerodojo.actors.inference.chooser import BackendChooser, LocalNetwork
from zerodojo.actors.inference.server import InferenceServer
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer
from zerodojo.learner.settings import Duration
from zerodojo.run.cluster.jobs import Jobs, make_jobs
from zerodojo.run.config.schema import Config
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Progress, Store

_POLL_SECONDS, _PUBLISH_SECONDS = 0.1, 3.0


class SimulatedCard(BackendChooser, Backend):
    """It takes one batch at a time, and uses no CPU meanwhile."""

    def __init__(self, game: Game, seconds: float) -> None:
        super().__init__(game, "simulated")
        self._seconds, self._card = seconds, threading.Lock()

    def load(self, model: StoredModel, states: Array) -> Backend:
        self.observe = observer(self._game, model.net)
        return self

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        with self._card:
            time.sleep(self._seconds)
        widths = policy_size(self._game), self._game.players
        logits, values = (np.zeros((len(observations), width), np.float32) for width in widths)
        return logits, values


def serve(jobs: Jobs, delay: float | None) -> None:
    game, store, job = jobs.make_game(), Store(jobs.store), jobs.worker
    network = job.own_network(game, lambda _: store.get_weights())
    if delay is not None:
        network = LocalNetwork(SimulatedCard(game, delay), lambda _: store.get_weights(), None)
    InferenceServer(game, network, store, "127.0.0.1", job.inference.max_batch, 0).run()


def play(jobs: Jobs, index: int) -> None:
    SelfPlayWorker(jobs.make_game(), jobs.worker, Store(jobs.store), index).run()


def self_play(
    config: Config, actors: int, seconds: float, delay: float | None = None
) -> dict[str, Any]:
    """Rates with the untrained network, sent out anew as in a run, once every actor is playing."""
    game, spawn = config.game.make(), multiprocessing.get_context("spawn").Process
    with tempfile.TemporaryDirectory() as folder:
        address = StoreAddress("sqlite", f"{folder}/replay.sqlite", "serving")
        jobs = make_jobs(config, address, Duration(None, None), 1, False)
        top = ControlState(game.levels, [0.0] * (game.levels - 1) + [1.0])
        with closing(Store(address)) as store:
            store.put_control(replace(top, servers=int(config.shares_inference)))
            # With no learner to read their episodes, the actors would soon wait for one.
            store.put_progress(Progress(cursor=2**62))
            workers = [spawn(target=play, args=(jobs, index)) for index in range(actors)]
            workers += [spawn(target=serve, args=(jobs, delay))] * config.shares_inference
            for process in workers:
                process.start()
            try:
                model = untrained_model(game, config.net).to_bytes()
                rates = _watch(store, model, workers, actors, seconds)
            finally:
                for process in workers:
                    process.kill()
                    process.join()
    figures: dict[str, float] = {
        "actors": actors,
        "moves_per_second": round(rates["searches"]),
        "evaluations_per_second": round(rates["predictions"]),
    }
    if rates["served_batches"]:
        figures["batch_size"] = round(rates["served"] / rates["served_batches"])
        figures["busy"] = round(
            rates["served_batches"] * delay if delay else rates["server_busy"], 3
        )
    return figures


def _watch(
    store: Store, model: bytes, workers: list[Any], actors: int, seconds: float
) -> dict[str, float]:
    """The sum over the processes of their totals a second."""
    totals: dict[Any, Counter[str]] = {}
    playing, began, version, published = set(), 0.0, 0, -_PUBLISH_SECONDS
    while not began or time.monotonic() - began < seconds or len(totals) < len(workers):
        if not all(process.is_alive() for process in workers):
            raise RuntimeError("an actor or the server has failed")
        if (now := time.monotonic()) - published >= _PUBLISH_SECONDS:
            store.put_weights(version := version + 1, model)
            published = now
        for event in filter(lambda event: "totals" in event, store.take_events()):
            who = event.get("index", "server")
            if event["totals"].get("searches"):
                playing.add(who)
            if began:
                totals.setdefault(who, Counter()).update(event["totals"])
        began = began or now * (len(playing) == actors)
        time.sleep(_POLL_SECONDS)
    rates = defaultdict[str, float](float)
    for own in totals.values():
        span = own["actor_seconds"] + own["server_seconds"]
        for name, total in own.items():
            rates[name] += total / span
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="connect4_conv")
    parser.add_argument("--actors", type=int, default=4)
    parser.add_argument("--delay-ms", type=float, default=5)
    parser.add_argument("--seconds", type=float, default=10)
    options = parser.parse_args()
    config = preset(options.game, inference={"servers": 1}, actors={"lanes": 2})
    print(json.dumps(self_play(config, options.actors, options.seconds, options.delay_ms / 1000)))


if __name__ == "__main__":
    main()
