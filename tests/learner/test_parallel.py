"""Two real processes in a gloo group on loopback, against one."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from torch import distributed

from tests.support import ROOT, joined, play_episodes
from tests.torch_support import JOB, own_job
from zerodojo import make_game
from zerodojo.base.plugins import Plugin
from zerodojo.learner.checkpoint import Checkpoint, Counters
from zerodojo.learner.parallel import ParallelTrainer, PeerLost
from zerodojo.learner.trainer import Trainer

LOOPBACK = "lo" if sys.platform == "linux" else "lo0"
GAME = make_game("connect4")
PARALLEL_JOB = replace(JOB, net=replace(JOB.net, width=16))
HINDSIGHT = Plugin.find("algorithm", f"{ROOT / 'tests' / 'toy_algorithms.py'}:Hindsight")
JOBS = {
    name: replace(job, learner=replace(JOB.learner, workers=2))
    for name, job in {
        "conv": PARALLEL_JOB,
        "own": own_job("Penalised"),
        "own_algorithm": replace(own_job("Plain"), algo_code=HINDSIGHT),
        "on_device": replace(PARALLEL_JOB, builds_on_device=True),
    }.items()
}


def train(trainer):
    """Uneven batches, uneven importance, and a rollback halfway. Gives losses and weights."""
    rng, losses = np.random.default_rng(0), []
    positions = trainer.algo.to_positions(joined(play_episodes(GAME)))
    for step in range(12):
        if step == 4:
            saved = trainer.checkpoint(Counters()).to_bytes()
        if step == 8:
            trainer.restore(Checkpoint.from_bytes(saved))
        trainer.stage(
            rng.choice(positions, 33), rng.random(33, np.float32), rng.integers(2, size=33)
        )
        trainer.launch(1e-3, step)
        losses.append(trainer.collect())
        trainer.idle()
    return {"losses": np.array(losses), **trainer.checkpoint(Counters()).weights}


def run_rank(rank, folder):
    distributed.init_process_group("gloo", f"file://{folder}/group", world_size=2, rank=rank)
    for name, job in JOBS.items():
        trainer = ParallelTrainer(GAME, job)
        if rank:
            trainer.follow()
            results = trainer.checkpoint(Counters()).weights
        else:
            results = train(trainer)
            trainer.dismiss()
        np.savez(f"{folder}/{name}{rank}.npz", **results)
    distributed.destroy_process_group()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("ranks"), os.environ | {"GLOO_SOCKET_IFNAME": LOOPBACK}
    command = sys.executable, "-m", "tests.learner.test_parallel", folder
    ranks = [subprocess.Popen([*command, str(rank)], cwd=ROOT, env=env) for rank in (0, 1)]
    try:
        assert [rank.wait(300) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    return folder


@pytest.mark.parametrize("net", JOBS)
@pytest.mark.slow
def test_two_workers_take_the_steps_that_one_takes(results, net):
    alone = train(Trainer(GAME, JOBS[net]))
    leader, follower = (np.load(results / f"{net}{rank}.npz") for rank in (0, 1))
    # The policy ignores a bias on all moves: its gradient is rounding noise, which Adam scales up.
    alone.pop("cells.bias", None)
    for name, expected in alone.items():
        if "running" in name:
            # Rank 0's share of each batch stands for the whole.
            np.testing.assert_allclose(leader[name], expected, atol=0.05, err_msg=name)
        else:
            np.testing.assert_allclose(leader[name], expected, atol=2e-4, err_msg=name)
            assert name == "losses" or (follower[name] == leader[name]).all()


@pytest.fixture
def lone_rank(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", LOOPBACK)
    distributed.init_process_group("gloo", f"file://{tmp_path}/group", world_size=1, rank=0)
    trainer = ParallelTrainer(GAME, PARALLEL_JOB)
    positions = trainer.algo.to_positions(joined(play_episodes(GAME)))[:8]
    trainer.stage(positions, np.ones(8, np.float32))
    yield trainer
    distributed.destroy_process_group()


def fail(*_):
    raise RuntimeError("broken")


@pytest.mark.filterwarnings("ignore:Grad strides")
def test_a_fault_in_the_exchange_of_gradients_is_a_lost_peer(lone_rank):
    lone_rank._replica.register_comm_hook(None, lambda state, bucket: fail())
    with pytest.raises(PeerLost, match="broken"):
        lone_rank.launch(1e-3, 0)


def test_a_fault_in_the_backward_pass_is_not_taken_for_a_lost_peer(lone_rank):
    next(lone_rank._net.parameters()).register_hook(fail)
    with pytest.raises(RuntimeError, match="broken"):
        lone_rank.launch(1e-3, 0)


if __name__ == "__main__":
    run_rank(int(sys.argv[2]), sys.argv[1])
