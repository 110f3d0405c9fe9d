"""Makes torch networks from settings and from models."""

from collections.abc import Callable
from typing import Any

import torch

from zerodojo.base.errors import InputError
from zerodojo.games.game import Game
from zerodojo.games.rules_record import RulesRecord
from zerodojo.learner.nets.base import Net
from zerodojo.learner.nets.baselines import AfterstateMlp, QTable
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.conv import ConvResNet
from zerodojo.learner.nets.model import StoredModel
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


def build_net(game: Game, settings: NetSettings, seed: int = 0, in_numba: bool = False) -> Net:
    """A network with random weights that depend on `seed` alone.

    `in_numba` picks the form with kernels of its own for a CPU, where a network has one.
    """
    kind = _KINDS[settings.kind]
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        net = (CompiledSparseResNet if in_numba and kind is SparseResNet else kind)(game, settings)
    net.observe = observer(game, settings)
    return net


def untrained_model(game: Game, settings: NetSettings, seed: int = 0) -> StoredModel:
    weights = quantised(build_net(game, settings, seed).export())
    return StoredModel(game.name, settings, weights, {"steps": 0}, RulesRecord.of(game))


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a card."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("CUDA was asked for, but torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
