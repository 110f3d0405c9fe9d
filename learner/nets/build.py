"""Makes torch networks from settings and from models."""

import torch

from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Game
from zerodojo.learner.nets.base import Net
from zerodojo.learner.nets.baselines import AfterstateMlp, QTable
from zerodojo.learner.nets.constraint import ConstraintResNet
from zerodojo.learner.nets.conv import ConvResNet
from zerodojo.learner.nets.model import Model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.nets.tiles import TileResNet


def build_net(game: Game, settings: NetSettings, seed: int = 0) -> Net:
    """A network with random weights that depend on `seed` alone."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        if settings.kind == "conv":
            return ConvResNet(game, settings)
        if settings.kind == "tiles":
            return TileResNet(game, settings)
        assert isinstance(game, ExactCoverPuzzle)
        kinds = {"constraint": ConstraintResNet, "mlp": AfterstateMlp, "table": QTable}
        net: Net = kinds[settings.kind](game, settings)
        return net


def untrained_model(game: Game, settings: NetSettings, seed: int = 0) -> Model:
    return Model(game.name, settings, build_net(game, settings, seed).export(), {"steps": 0})


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a card."""
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("CUDA was asked for, but torch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")
