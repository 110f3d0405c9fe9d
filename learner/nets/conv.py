"""The convolutional policy-value ResNet. `actors/inference/graphs.py` has its ONNX twin."""

import torch
from torch import Tensor, nn

from games.game import Game
from learner.nets.base import Net, Outputs, Tensors, start_at_zero
from learner.nets.settings import NetSettings, move_planes


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        nn.init.kaiming_normal_(self.first.weight)
        start_at_zero(self.second)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x).relu_()


class ConvResNet(Net):
    """Both heads see the whole board through global pooling.

    No weight depends on the board's size, unless the game's `move_layout` is flat.
    """

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__()
        planes, rows, columns = game.observation_shape
        width, head = settings.width, settings.head_width
        self._layout = game.move_layout
        self._move_planes = move_planes(game)
        self.stem = nn.Conv2d(planes, width, 3, padding=1)
        nn.init.kaiming_normal_(self.stem.weight)
        self.blocks = nn.ModuleList(_Block(width) for _ in range(settings.blocks))
        self.pooled = nn.Linear(width, 2 * head)
        self.value = nn.Linear(2 * head, game.players)
        self.context = nn.Linear(2 * head, head)
        self.local = nn.Conv2d(width, head, 1)
        self.cells = nn.Conv2d(head, self._move_planes + game.auxiliary_planes, 1)
        if self._layout == "flat":
            self.moves = nn.Linear(self._move_planes * rows * columns, game.actions)
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Tensors) -> Outputs:
        x = inputs["planes"].to(torch.float32, memory_format=torch.channels_last)
        x = self.stem(x).relu_()
        for block in self.blocks:
            x = block(x)
        board = self.pooled(x.mean(dim=(2, 3))).relu_()
        cells = self.cells((self.local(x) + self.context(board)[:, :, None, None]).relu_())
        logits = cells[:, : self._move_planes]
        if self._layout == "columns":
            logits = logits.sum(dim=2)
        logits = self.moves(logits.flatten(1)) if self._layout == "flat" else logits.flatten(1)
        auxiliary = cells[:, self._move_planes :].flatten(1)
        return Outputs(logits.float(), self.value(board).float().tanh(), auxiliary.float())
