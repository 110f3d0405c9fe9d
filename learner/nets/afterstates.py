"""A small network for a game with `Afterstates`. `onnx/graphs.py` has its twin."""

import math

import torch
from torch import Tensor, nn

from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.learner.nets.mlp import DenseBlock
from zerodojo.learner.nets.network import Network, Tensors, start_at_zero
from zerodojo.learner.nets.settings import CELLS_SCALE, VALUE_SCALE, NetSettings


class AfterstateNet(Network):
    """One layer that all cells share, and a residual MLP on their sum and the plain numbers.

    The MLP gives the value, and the weights by which each cell gets its score and auxiliary logits.
    """

    predicts_auxiliary = True

    def __init__(self, game: Afterstates, settings: NetSettings) -> None:
        super().__init__()
        (rows, columns), width, head = game.feature_shape, settings.width, settings.head_width
        self._cells, self._players = math.prod(game.observation_shape[1:]), game.players
        self.cells = nn.Linear(columns, width)
        self.stem = nn.Linear(width + (rows - self._cells) * columns, head)
        for layer in (self.cells, self.stem):
            nn.init.kaiming_normal_(layer.weight)
        self.blocks = nn.Sequential(*(DenseBlock(head) for _ in range(settings.blocks)))
        self.context = nn.Linear(head, (1 + game.auxiliary_planes) * width)
        self.further = nn.Linear(head, game.move_features - self._cells)
        self.value = nn.Linear(head, 1)
        start_at_zero(self.value)

    def forward(self, features: Tensor) -> Tensors:
        cells = self.cells(features[:, : self._cells].contiguous()).relu_()
        whole = torch.cat([CELLS_SCALE * cells.sum(1), features[:, self._cells :].flatten(1)], 1)
        whole = self.blocks(self.stem(whole).relu_())
        planes = CELLS_SCALE * self.context(whole).unflatten(1, (-1, cells.shape[2])) @ cells.mT
        return {
            "logits": torch.cat([planes[:, 0], self.further(whole)], dim=1),
            "values": (VALUE_SCALE * self.value(whole).float()).tanh().expand(-1, self._players),
            "auxiliary": planes[:, 1:],
        }
