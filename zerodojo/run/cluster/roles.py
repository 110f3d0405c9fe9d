"""The bodies of the Ray actors. Each takes its state from the store, so a restart needs no care."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any

import ray

from zerodojo.actors.arena.arena import Arena
from zerodojo.actors.inference.server import InferenceServer
from zerodojo.actors.selfplay.compiled import is_compiled
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.base.errors import NotForGpu
from zerodojo.base.faults import blamed
from zerodojo.base.timing import COMPILING, collect_seldom_at_start
from zerodojo.run import rehearsal
from zerodojo.run.cluster.capacity import Needs
from zerodojo.run.cluster.jobs import Jobs
from zerodojo.run.hangs.guards import guarding_worker
from zerodojo.run.signals import drop_shield
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store


class LearnerRole:
    def run(self, jobs: Jobs, each_worker: Needs) -> None:
        with _working_as("the learner", jobs):
            # Only this process needs torch at once, and only a parallel learner Ray Train.
            if jobs.learner.learner.workers > 1:
                from zerodojo.run.cluster.ray_train import train_in_parallel  # noqa: PLC0415

                train_in_parallel(jobs, each_worker)
            else:
                from zerodojo.learner.loop import Learner  # noqa: PLC0415

                game, store = jobs.make_game(), Store(jobs.store)
                Learner(game, jobs.learner, store).run()


class SelfPlayRole:
    def run(self, jobs: Jobs, index: int, has_gpu: bool, relay: Any) -> None:
        _settle(has_gpu)
        on_gpu = jobs.worker.resident == "cuda"
        with _working_as(f"actor {index}", jobs, "the GPU" if on_gpu else "self-play", NotForGpu):
            game, store = jobs.make_game(), Store(jobs.store)
            with COMPILING.counted() if on_gpu else nullcontext():
                fetch = partial(fetch_weights, relay, store)
                worker = SelfPlayWorker(game, jobs.worker, store, index, fetch)
            if is_compiled(game) and not (jobs.worker.resident or store.signals().weights_version):
                rehearsal.self_play(game, jobs)
            worker.run()


class ServerRole:
    def run(self, jobs: Jobs, index: int, has_gpu: bool, relay: Any) -> None:
        _settle(has_gpu)
        with _working_as(f"inference server {index}", jobs, "the network"):
            game, store, job = jobs.make_game(), Store(jobs.store), jobs.worker
            network = job.own_network(game, partial(fetch_weights, relay, store))
            host = ray.util.get_node_ip_address()
            InferenceServer(game, network, store, host, job.inference.max_batch, index).run()


@contextmanager
def _working_as(who: str, jobs: Jobs, part: str = "", *passed: type[Exception]) -> Iterator[None]:
    """Names the process in its faults. Tells the driver if it hangs, or compiles for that part."""
    collect_seldom_at_start()
    store = cache(lambda: Store(jobs.store))

    def tell(kernels: int) -> None:
        store().add_event("compiling", who=part or who, kernels=kernels)

    with blamed(who, *passed), COMPILING.reported(tell), guarding_worker(jobs.patience, jobs.store):
        yield


def _settle(has_gpu: bool) -> None:
    drop_shield()
    if not has_gpu:
        # Every actor of a node would otherwise try the card, and keep memory on it.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


class EvaluatorRole:
    _evaluator: Arena | None = None

    def run(self, jobs: Jobs) -> None:
        with _working_as("the evaluator", jobs):
            self._open(jobs).run()

    def finish(self, jobs: Jobs) -> None:
        with _working_as("the evaluator", jobs):
            self._open(jobs).finish()

    def _open(self, jobs: Jobs) -> Arena:
        if self._evaluator is None:
            drop_shield()
            reports = Store(jobs.store)
            self._evaluator = Arena(
                jobs.make_game(),
                jobs.evaluator,
                Store(jobs.store),
                lambda text, moves: reports.add_event("evaluating", text=text, moves=moves),
            )
        return self._evaluator


_PATIENCE_SECONDS = 30


class WeightsRelay:
    """Takes each version of the weights from the store once, to share it in Ray's object store."""

    def __init__(self, address: StoreAddress) -> None:
        drop_shield()
        self._store = Store(address)
        self._newest: tuple[int, Any] = 0, None

    def newest(self, wanted: int) -> tuple[int, Any]:
        """A version from `wanted` on, and a reference to its model."""
        if self._newest[0] < wanted:
            version, data = self._store.get_weights()
            self._newest = version, ray.put(data)
        return self._newest


def fetch_weights(relay: Any, store: Store, wanted: int) -> tuple[int, bytes]:
    """With no relay, or while it is being replaced, from the store itself."""
    if relay is not None:
        try:
            version, model = ray.get(relay.newest.remote(wanted), timeout=_PATIENCE_SECONDS)
            return version, ray.get(model, timeout=_PATIENCE_SECONDS)
        except ray.exceptions.RayError:
            pass
    return store.get_weights()
