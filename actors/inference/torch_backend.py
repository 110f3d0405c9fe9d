"""Runs a model in torch, on the CPU or on CUDA."""

import torch

from games.game import Array, Game
from learner.nets.build import build_net, pick_device
from learner.nets.model import Model


def has_cuda() -> bool:
    return torch.cuda.is_available()


class TorchBackend:
    def __init__(self, game: Game, model: Model, device: str = "cpu") -> None:
        self._net = build_net(game, model.net).to(pick_device(device)).eval()
        self._net.adopt(model.weights)

    def __call__(self, observations: Array) -> tuple[Array, Array]:
        with torch.inference_mode():
            outputs = self._net(observations)
        return outputs.logits.cpu().numpy(), outputs.values.cpu().numpy()
