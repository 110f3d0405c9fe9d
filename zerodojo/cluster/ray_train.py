"""`learner.workers=N`: Ray Train starts the ranks, and starts them all again if one dies."""

import os
import tempfile
from typing import Any

import ray.train
import torch
from ray.train.torch import TorchTrainer, get_device

from games.errors import RunFailed
from learner.loop import Learner
from learner.parallel import ParallelTrainer, PeerLost
from learner.replay.store import Store
from zerodojo.cluster.capacity import Needs
from zerodojo.cluster.team import Jobs, blamed


def train_in_parallel(jobs: Jobs, each_worker: Needs) -> None:
    # Checkpoints go through the store, so there is nothing to save when a node is to be preempted.
    os.environ["RAY_TRAIN_ENABLE_PREEMPTION_WATCHER"] = "0"
    resources = {"CPU": each_worker.cpus, "GPU": each_worker.gpus}
    resources = {name: amount for name, amount in resources.items() if amount}
    # A placement group must reserve something, if only a byte.
    scaling = ray.train.ScalingConfig(
        num_workers=jobs.learner.learner.workers,
        use_gpu=each_worker.gpus > 0,
        resources_per_worker=resources or {"CPU": 0, "memory": 1},
    )
    with tempfile.TemporaryDirectory(prefix="zd-train-") as scratch:
        restarts = ray.train.FailureConfig(max_failures=-1)
        TorchTrainer(
            _run_rank,
            train_loop_config={"jobs": jobs, "on_gpu": each_worker.gpus > 0},
            scaling_config=scaling,
            run_config=ray.train.RunConfig(storage_path=scratch, failure_config=restarts),
        ).fit()


def _run_rank(arguments: dict[str, Any]) -> None:
    """Any exception restarts the group, so a fault that would only recur is sent to the driver."""
    jobs: Jobs = arguments["jobs"]
    if arguments["on_gpu"]:
        torch.cuda.set_device(get_device())
    game, store = jobs.game.make(), Store(jobs.store)
    try:
        with blamed("the learner", passing=PeerLost):
            trainer = ParallelTrainer(game, jobs.learner)
            if trainer.rank:
                trainer.follow()
            else:
                Learner(game, jobs.learner, store, trainer).run()
                trainer.dismiss()
    except RunFailed as failure:
        store.add_event("failure", text=str(failure), notes=failure.__notes__)
        raise
