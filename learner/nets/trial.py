"""Tries a user's network before a run starts, so that its faults need no cluster to show."""

import torch

from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Game
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.network import WrappedNetwork, sample_observations
from zerodojo.learner.nets.settings import NetSettings


def try_network(game: Game, settings: NetSettings, code: Plugin) -> None:
    """Take a gradient as the learner does, and pass the weights on as to an actor."""
    learners, actors = (build_net(game, settings, seed, code=code) for seed in (0, 1))
    assert isinstance(learners, WrappedNetwork)
    observations = sample_observations(game)
    with learners.blaming():
        if not learners.dense_weights():
            raise InputError("the network has no parameters to train")
        outputs = learners.predict(observations)
        torch.stack([output.sum() for output in outputs if output is not None]).sum().backward()
        actors.adopt(learners.export())
        answers = []
        for net in (learners, actors):
            with torch.random.fork_rng(devices=[]), torch.no_grad():
                answers.append(torch.cat(net.eval().predict(observations[:1])[:2], dim=1))
        if not answers[0].isfinite().all():
            raise InputError("forward gives numbers that are not finite")
        if not torch.allclose(answers[0], answers[1], atol=1e-4):
            raise InputError(
                "a copy of the network gives other answers; keep all its numbers in parameters"
                " and buffers, and lists of layers in an nn.ModuleList"
            )
