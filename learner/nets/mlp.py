"""A residual MLP, for any game. `onnx/graphs.py` has its ONNX twin."""

import math

from torch import Tensor, nn

from zerodojo.games.game import Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.base import start_at_zero
from zerodojo.learner.nets.network import Network


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        nn.init.kaiming_normal_(self.first.weight)
        start_at_zero(self.second)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.second(self.first(x).relu())).relu()


class Mlp(Network):
    """It reads the observation as one vector, and so assumes no board."""

    def __init__(self, game: Game, blocks: int, width: int) -> None:
        super().__init__()
        self.stem = nn.Linear(math.prod(game.observation_shape), width)
        nn.init.kaiming_normal_(self.stem.weight)
        self.blocks = nn.Sequential(*(_Block(width) for _ in range(blocks)))
        self.policy = nn.Linear(width, policy_size(game))
        self.value = nn.Linear(width, game.players)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(self.stem(observations.flatten(1)).relu())
        return self.policy(x), self.value(x).tanh()
