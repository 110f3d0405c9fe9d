"""Runs a model in torch, on the CPU in fp32."""

import torch

from zerodojo.games.game import Array, Game
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.model import StoredModel
from zerodojo.learner.nets.settings import observer


class TorchBackend(Backend):
    def __init__(self, game: Game, model: StoredModel) -> None:
        self.observe = observer(game, model.net)
        self._net = build_net(game, model.net, code=model.code).eval()
        self._net.adopt(model.weights)

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        with torch.inference_mode():
            outputs = self._net.predict(observations)
        return outputs.logits.numpy(), outputs.values.numpy()
