"""Makes torch networks from their settings."""

from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch

from zerodojo.base.errors import InputError
from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Game
from zerodojo.games.versions import RulesRecord
from zerodojo.learner.nets.afterstates import AfterstateNet
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.conv import ConvResNet
from zerodojo.learner.nets.looped.network import LoopedConstraintNet
from zerodojo.learner.nets.mlp import Mlp, QTable, ValueMlp
from zerodojo.learner.nets.model import StoredModel, quantised
from zerodojo.learner.nets.network import Network, predict, sample_observations
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.tiles import TileResNet


def build_net(
    game: Game,
    settings: NetSettings,
    seed: int = 0,
    code: Plugin | None = None,
) -> Network:
    """A network with random weights that depend on `seed` alone. `code` is that of a user's."""
    classes: dict[str, Any] = {
        "afterstates": AfterstateNet,
        "constraint": LoopedConstraintNet if settings.loops else ConstraintResNet,
        "conv": ConvResNet,
        "mlp": Mlp,
        "sparse": SparseResNet,
        "table": QTable,
        "tiles": TileResNet,
        "value_mlp": ValueMlp,
    }
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if code:
            net = code.make(Network, game, params=deepcopy(settings.params))  # type: ignore[type-abstract]
        else:
            net = classes[settings.kind](game, settings)
        net.attach_to_game(game, settings, code)
    return net


def untrained_model(
    game: Game, settings: NetSettings, seed: int = 0, code: Plugin | None = None
) -> StoredModel:
    weights = quantised(build_net(game, settings, seed, code=code).export_weights())
    rules = replace(RulesRecord.of(game), behaviour=None)
    return StoredModel(game.name, settings, weights, {"steps": 0}, rules, code)


def try_network(game: Game, settings: NetSettings, code: Plugin, has_algo: bool = False) -> None:
    """Before a run, take a gradient as the learner does, and pass the weights on as to an actor."""
    learners, actors = (build_net(game, settings, seed, code=code) for seed in (0, 1))
    observations = sample_observations(game)
    with learners.blaming_forward():
        if not learners.dense_weights():
            raise InputError("the network has no parameters to train")
        outputs = predict(learners, observations)
        if bool(outputs.auxiliary.numel()) != learners.predicts_auxiliary:
            raise InputError("forward must give auxiliary both in training and in evaluation")
        for name in () if has_algo else outputs.extra:
            raise InputError(
                f"forward gives {name!r}, which is none of logits, values, loss, auxiliary;"
                " only an algo=FILE.py can use it"
            )
        torch.stack([one.sum() for one in outputs[:4] if one is not None]).sum().backward()
        actors.adopt_weights(learners.export_weights())
        answers = []
        for net in (learners, actors):
            with torch.random.fork_rng(devices=[]), torch.no_grad():
                answers.append(torch.cat(predict(net.eval(), observations[:1])[:2], dim=1))
        if not answers[0].isfinite().all():
            raise InputError("forward gives numbers that are not finite")
        if not torch.allclose(answers[0], answers[1], atol=1e-4):
            raise InputError(
                "a copy of the network gives other answers; keep all its numbers in parameters"
                " and buffers, and lists of layers in an nn.ModuleList"
            )
