"""Helpers for the tests that load torch."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from tests.support import ROOT
from zerodojo.base.plugins import Plugin
from zerodojo.learner.nets.network import to_tensors
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import (
    AlgoSettings,
    Duration,
    LearnerJob,
    LearnerSettings,
    ReplaySettings,
)

_NO_CARD = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
cuda = [pytest.mark.cuda, _NO_CARD]

JOB = LearnerJob(
    NetSettings(blocks=1, width=8),
    AlgoSettings(),
    LearnerSettings(batch_size=16, device="cpu"),
    ReplaySettings(min_positions=10),
    Duration(steps=20, seconds=None),
    policy_width=7,
    seed=0,
)


def own_job(name):
    """With this one of `toy_networks.py`."""
    code = Plugin.find("network", f"{ROOT / 'tests' / 'toy_networks.py'}:{name}")
    return replace(JOB, net=NetSettings("own"), net_code=code)


def take_step(trainer, positions, steps, rate=5e-3):
    trainer.stage(positions, np.ones(len(positions), np.float32))
    trainer.launch(rate, steps)
    return trainer.collect()


def losses_of(algo, net, positions, average=None):
    groups = algo.prepare(net, positions).items()
    batch = {name: to_tensors(group, torch.device("cpu")) for name, group in groups}
    if "next" in batch:
        batch["next"] = {"logits": (average or net)(batch["next"]).logits.detach()}
    return algo.losses(algo.arranged(net(batch["inputs"]), batch), batch)
