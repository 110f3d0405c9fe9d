"""Makes torch networks from settings and from models."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from typing import Any

import torch

from zerodojo.base.plugins import Plugin
from zerodojo.games.game import Game
from zerodojo.games.rules_record import RulesRecord
from zerodojo.learner.nets.base import Net
from zerodojo.learner.nets.baselines import AfterstateMlp, QTable
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.conv import ConvResNet
from zerodojo.learner.nets.looped.compiled import CompiledLoopedNet
from zerodojo.learner.nets.looped.network import LoopedConstraintNet
from zerodojo.learner.nets.mlp import Mlp
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.network import Network, WrappedNetwork
from zerodojo.learner.nets.settings import NetSettings, observer
from zerodojo.learner.nets.sparse.compiled import CompiledSparseResNet
from zerodojo.learner.nets.sparse.network import SparseResNet
from zerodojo.learner.nets.sparse.quantising import quantised
from zerodojo.learner.nets.tiles import TileResNet

_KINDS: dict[str, Callable[[Any, NetSettings], Net]] = {
    "constraint": ConstraintResNet,
    "conv": ConvResNet,
    "mlp": AfterstateMlp,
    "sparse": SparseResNet,
    "table": QTable,
    "tiles": TileResNet,
}
_IN_NUMBA: dict[Any, Any] = {
    SparseResNet: CompiledSparseResNet,
    LoopedConstraintNet: CompiledLoopedNet,
}


def build_net(
    game: Game,
    settings: NetSettings,
    seed: int = 0,
    in_numba: bool = False,
    code: Plugin | None = None,
) -> Net:
    """A network with random weights that depend on `seed` alone.

    `in_numba` picks the form with kernels of its own for a CPU, where a network has one.
    `code` is that of an own network.
    """
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        net = _make(game, settings, in_numba, code)
    net.observe = observer(game, settings)
    return net


def _make(game: Game, settings: NetSettings, in_numba: bool, code: Plugin | None) -> Net:
    if code is not None:
        network = code.make(Network, game, params=deepcopy(settings.params))  # type: ignore[type-abstract]
        return WrappedNetwork(game, network, code)
    if settings.kind == "mlp" and settings.policy_head:
        return WrappedNetwork(game, Mlp(game, settings.blocks, settings.width))
    kind: Any = LoopedConstraintNet if settings.loops else _KINDS[settings.kind]
    return (_IN_NUMBA.get(kind, kind) if in_numba else kind)(game, settings)


def untrained_model(
    game: Game, settings: NetSettings, seed: int = 0, code: Plugin | None = None
) -> StoredModel:
    weights = quantised(build_net(game, settings, seed, code=code).export())
    rules = replace(RulesRecord.of(game), behaviour=None)
    return StoredModel(game.name, settings, weights, {"steps": 0}, rules, code)
