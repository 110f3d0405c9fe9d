"""The network in training, its optimizer, and the running average of its weights."""

import torch

from games.errors import RunFailed
from games.game import Array, Game
from learner.alphazero import AlphaZero
from learner.checkpoint import Checkpoint, Counters
from learner.nets.build import build_net, pick_device
from learner.nets.settings import NetSettings
from learner.optimizer import Optimizer
from learner.settings import LearnerSettings


class Diverged(RunFailed):
    """Training produced a number that is not finite."""


class Trainer:
    def __init__(
        self, game: Game, net: NetSettings, settings: LearnerSettings, algo: AlphaZero, seed: int
    ) -> None:
        self._game, self._net_settings, self._settings, self._algo = game, net, settings, algo
        self.device = pick_device(settings.device)
        self._net = build_net(game, net, seed).to(self.device)
        self._average = build_net(game, net, seed).to(self.device)
        self._weights: list[torch.Tensor] = list(self._net.parameters())
        self._averaged: list[torch.Tensor] = list(self._average.parameters())
        self._optimizer = Optimizer(self._net, settings.weight_decay, settings.optimizer == "muon")

    def step(self, positions: Array, importance: Array, learning_rate: float, steps: int) -> Array:
        """One update, after `steps` earlier ones. Gives the losses [3, N] from before it."""
        losses = torch.stack(self._algo.losses(self._net, positions))
        for weight in self._weights:
            weight.grad = None
        (losses.sum(dim=0) * self._net.tensor(importance)).mean().backward()
        most = self._settings.max_gradient_norm
        if not torch.nn.utils.clip_grad_norm_(self._weights, most, foreach=True).isfinite():
            raise Diverged(
                f"the gradient at step {steps} is not finite; lower learner.learning_rate"
            )
        self._optimizer.step(learning_rate)
        with torch.no_grad():
            # Early on the weights change too fast for a long average to be any good.
            span = min(self._settings.average_steps, 1 + steps / 10)
            torch._foreach_lerp_(self._averaged, self._weights, 1 / span)
        return losses.detach().cpu().numpy()

    def average_weights(self) -> dict[str, Array]:
        return self._average.export()

    def checkpoint(self, counters: Counters) -> Checkpoint:
        optimizer = {name: value.cpu().numpy() for name, value in self._optimizer.state.items()}
        weights, average = self._net.export(), self._average.export()
        return Checkpoint(
            self._game.name, self._net_settings, counters, weights, average, optimizer
        )

    def restore(self, checkpoint: Checkpoint) -> None:
        self._net.adopt(checkpoint.weights)
        self._average.adopt(checkpoint.average)
        for name, value in self._optimizer.state.items():
            value.copy_(torch.tensor(checkpoint.optimizer[name]))
