"""The convolutional policy-value ResNet. `actors/inference/graphs.py` has its ONNX twin."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from zerodojo.games.game import Array, Game
from zerodojo.games.powers import auxiliary_planes
from zerodojo.learner.nets.base import Arrays, Net, Outputs, Tensors, bucket, start_at_zero
from zerodojo.learner.nets.settings import NetSettings, crop_boards, move_planes


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        nn.init.kaiming_normal_(self.first.weight)
        start_at_zero(self.second)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x).relu_()


def _at_each_cell(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """A 1x1 convolution of [N, rows, columns, channels]: several times quicker as a product."""
    return functional.linear(features, layer.weight.flatten(1), layer.bias)


class ConvResNet(Net):
    """Both heads see the whole board through global pooling.

    No weight depends on the board's size, unless the game's `move_layout` is flat. A smaller
    board is cut out of its border first, and so costs only its own area.
    """

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__()
        planes, rows, columns = game.observation_shape
        width, head = settings.width, settings.head_width
        self._game, self._settings, self._layout = game, settings, game.move_layout
        self._move_planes = move_planes(game)
        self.stem = nn.Conv2d(settings.planes or planes, width, 3, padding=1)
        nn.init.kaiming_normal_(self.stem.weight)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(settings.blocks))
        self.pooled = nn.Linear(width * (1 + settings.max_pooling), 2 * head)
        self.value = nn.Linear(2 * head, game.players)
        self.context = nn.Linear(2 * head, head)
        self.local = nn.Conv2d(width, head, 1)
        self.cells = nn.Conv2d(head, self._move_planes + auxiliary_planes(game), 1)
        if self._layout == "flat":
            self.moves = nn.Linear(self._move_planes * rows * columns, game.actions)
        self.to(memory_format=torch.channels_last)

    def encode(self, observations: Array, moves: Array | None = None) -> Arrays:
        return self._encode(observations, lambda count: count)

    def encode_padded(self, observations: Array) -> Arrays:
        return self._encode(observations, bucket)

    def _encode(self, observations: Array, room: Callable[[int], int]) -> Arrays:
        """The planes of each size of board; with several, `order` puts the rows back."""
        inputs: Arrays = {}
        order, taken = np.zeros(room(len(observations)), np.int64), 0
        for rows, planes in crop_boards(self._game, observations):
            padded = np.arange(room(len(rows))) % len(rows)
            inputs[f"planes{len(inputs)}"] = planes[padded, : self._settings.planes]
            order[rows], taken = taken + np.arange(len(rows)), taken + len(padded)
        return inputs | {"order": order} if len(inputs) > 1 else inputs

    def _trunk(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        """The features of the whole board, and the output planes at their full size."""
        x = self.stem(planes.to(torch.float32, memory_format=torch.channels_last)).relu_()
        for block in self.blocks:
            x = block(x)
        features = x.permute(0, 2, 3, 1)
        board = features.mean(dim=(1, 2))
        if self._settings.max_pooling:
            board = torch.cat([board, functional.max_pool2d(x, x.shape[2:]).flatten(1)], dim=1)
        board = getattr(functional, self._settings.dense_activation)(self.pooled(board))
        local = _at_each_cell(self.local, features).add_(self.context(board)[:, None, None])
        cells = _at_each_cell(self.cells, local.relu_()).permute(0, 3, 1, 2)
        margin = (self._game.observation_shape[1] - x.shape[2]) // 2
        return board, functional.pad(cells, (margin,) * 4) if margin else cells

    def forward(self, inputs: Tensors) -> Outputs:
        sizes = [self._trunk(planes) for name, planes in inputs.items() if name != "order"]
        board, cells = sizes[0]
        if len(sizes) > 1:
            board, cells = (torch.cat(parts)[inputs["order"]] for parts in zip(*sizes, strict=True))
        logits = cells[:, : self._move_planes]
        if self._layout == "columns":
            logits = logits.sum(dim=2)
        logits = self.moves(logits.flatten(1)) if self._layout == "flat" else logits.flatten(1)
        auxiliary = cells[:, self._move_planes :].flatten(1)
        return Outputs(logits.float(), self.value(board).float().tanh(), auxiliary.float())
