"""`learner.workers=N`: Ray Train starts the ranks, and starts them all again if one dies."""

import os
import secrets
import tempfile
from dataclasses import dataclass
from typing import Any

import psutil
import ray.train
import torch
from ray.train.backend import Backend
from ray.train.torch import TorchConfig, TorchTrainer

from zerodojo.base.errors import RunFailed, one_line
from zerodojo.base.faults import blamed
from zerodojo.learner.loop import Learner
from zerodojo.learner.parallel import ParallelTrainer, PeerLost
from zerodojo.run.cluster.capacity import Needs
from zerodojo.run.cluster.jobs import Jobs
from zerodojo.run.hangs.guards import guarding_worker
from zerodojo.store.store import Store


class _FileBackend(Backend):
    share_cuda_visible_devices = True

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        meeting = f"file://{backend_config.folder}/{secrets.token_hex(8)}"
        worker_group.execute(_join_group, backend_config.backend, meeting)


def _join_group(backend: str, meeting: str) -> None:
    context = ray.train.get_context()
    torch.distributed.init_process_group(
        backend, meeting, world_size=context.get_world_size(), rank=context.get_world_rank()
    )


@dataclass
class _MeetInFile(TorchConfig):
    """torch's usual meeting point listens on every address, and asks DNS for its clients' names."""

    folder: str = ""

    @property
    def backend_cls(self) -> type[Backend]:
        return _FileBackend


@dataclass
class _MeetOnNetwork(TorchConfig):
    """gloo would bind the host name's address, which is 127.0.1.1 on Debian and Ubuntu."""

    @property
    def backend_cls(self) -> type[Backend]:
        class OnRaysInterface(super().backend_cls):  # type: ignore[misc]
            def on_start(self, worker_group: Any, backend_config: Any) -> None:
                worker_group.execute(_use_rays_interface)
                super().on_start(worker_group, backend_config)

        return OnRaysInterface


def _use_rays_interface() -> None:
    """The one by which the other nodes reach this one. Its name may differ from node to node."""
    address = ray.util.get_node_ip_address()
    for name, bound in psutil.net_if_addrs().items():
        if any(one.address == address for one in bound):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)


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
    backend = "nccl" if each_worker.gpus else "gloo"
    with tempfile.TemporaryDirectory(prefix="zd-train-") as scratch:
        restarts = ray.train.FailureConfig(max_failures=-1)
        TorchTrainer(
            _run_rank,
            train_loop_config={"jobs": jobs},
            torch_config=(
                _MeetInFile(backend, folder=scratch)
                if jobs.on_one_machine
                else _MeetOnNetwork(backend)
            ),
            scaling_config=scaling,
            run_config=ray.train.RunConfig(storage_path=scratch, failure_config=restarts),
        ).fit()


def _run_rank(arguments: dict[str, Any]) -> None:
    """Any exception restarts the group, so a fault that would only recur is sent to the driver."""
    jobs: Jobs = arguments["jobs"]
    game, store = jobs.make_game(), Store(jobs.store)
    try:
        with blamed("the learner", passing=PeerLost), guarding_worker(jobs.patience, jobs.store):
            trainer = ParallelTrainer(game, jobs.learner)
            if trainer.rank:
                trainer.follow()
            else:
                Learner(game, jobs.learner, store, trainer).run()
                trainer.dismiss()
    except PeerLost as error:
        rank = ray.train.get_context().get_world_rank()
        store.add_event("peer_lost", rank=rank, text=one_line(error, 300))
        raise
    except RunFailed as failure:
        store.add_event("failure", text=str(failure), notes=failure.__notes__)
        raise
