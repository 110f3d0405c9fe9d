"""What the driver needs from a cluster, and the jobs that it hands out."""

import os
from dataclasses import dataclass, replace
from typing import Protocol

from actors.evaluator import EvaluatorJob
from actors.worker import WorkerJob
from games.errors import InputError
from games.registry import make_game
from learner.budget import Budget
from learner.replay.backend import StoreAddress
from learner.settings import LearnerJob
from zerodojo.config.schema import Config


@dataclass(frozen=True)
class Jobs:
    game: str
    store: StoreAddress
    learner: LearnerJob
    worker: WorkerJob
    evaluator: EvaluatorJob


class Team(Protocol):
    """The learner, the actors and the evaluator of one run."""

    learner_threads: int

    @property
    def actor_count(self) -> int: ...

    def start(self, jobs: Jobs) -> None: ...

    def advance(self) -> bool:
        """Work or wait for a moment. False once the learner has saved its last checkpoint."""

    def evaluate_final(self) -> bool:
        """After the order to stop: work or wait for a moment. False once the result is out."""

    def close(self) -> None: ...


def make_jobs(
    config: Config, store: StoreAddress, budget: Budget, threads: int, measure_untrained: bool
) -> Jobs:
    inline = config.cluster.kind == "inline"
    learner = LearnerJob(
        config.net,
        config.algo,
        config.learner,
        # In one process neither side can idle, so the ratio can be exact.
        replace(config.replay, url=None, tolerance=1.0 if inline else config.replay.tolerance),
        budget,
        min(config.search.children, make_game(config.game.name).actions),
        config.seed,
        threads,
        config.reproducible,
    )
    worker = WorkerJob(
        config.actors, config.search, config.inference, config.seed, config.reproducible
    )
    evaluator = EvaluatorJob(config.evaluation, config.seed, measure_untrained)
    return Jobs(config.game.name, store, learner, worker, evaluator)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def check_resources(config: Config, cores: int, gpus: int, memory_bytes: float) -> None:
    """Ray would wait for ever, and in silence, for what it does not have."""
    for key, wanted in (
        ("actors.count", config.actors.count),
        ("learner.threads", config.learner.threads),
    ):
        if wanted > cores:
            raise InputError(f"{key} is {wanted}, but the cluster has {cores} CPUs")
    if not gpus:
        if config.learner.device == "cuda":
            raise InputError("learner.device is cuda, but the cluster has no GPU")
        if config.inference.backend == "torch-cuda":
            raise InputError("inference.backend is torch-cuda, but the cluster has no GPU")
    if config.replay.max_mb * 2**20 > memory_bytes:
        raise InputError(
            f"replay.max_mb is {config.replay.max_mb:,.0f}, but no node has more than"
            f" {memory_bytes / 2**20:,.0f} MB of memory"
        )
