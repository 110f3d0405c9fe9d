"""A ResNet over tile matrices, for a game with `CandidateMoves`. `onnx/graphs.py` has its twin."""

import torch
from torch import Tensor, nn

from zerodojo.games.powers import CandidateMoves
from zerodojo.learner.nets.network import Network, start_at_zero
from zerodojo.learner.nets.settings import NetSettings


class _TileBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.along = nn.Conv2d(width, width, (1, 3), padding=(0, 1))
        self.across = nn.Conv2d(width, width, 1)
        self.update = nn.Conv2d(width, width, 1)
        nn.init.kaiming_normal_(self.along.weight)
        start_at_zero(self.update)

    def forward(self, x: Tensor) -> Tensor:
        hidden = (self.along(x) + self.across(x.mean(dim=2, keepdim=True))).relu_()
        return self.update(hidden).add_(x).relu_()


class TileResNet(Network):
    """Looks along a row, where runs lie, and at the mean of the rows, where groups do.

    So it treats all colours alike, with no need to learn that. The last plane holds plain numbers.
    It gives a score for each cell and for the game's further features, and the viewer's value in
    each player's place.
    """

    def __init__(self, game: CandidateMoves, settings: NetSettings) -> None:
        super().__init__()
        planes, rows, columns = game.observation_shape
        width, head, self._players = settings.width, settings.head_width, game.players
        self.stem = nn.Conv2d(planes - 1, width, (1, 5), padding=(0, 2))
        nn.init.kaiming_normal_(self.stem.weight)
        self.counts = nn.Linear(rows * columns, width)
        self.blocks = nn.ModuleList(_TileBlock(width) for _ in range(settings.blocks))
        self.pooled = nn.Linear(width + rows * columns, 2 * head)
        self.value = nn.Linear(2 * head, 1)
        self.context = nn.Linear(2 * head, width)
        self.cells = nn.Conv2d(width, 1, 1)
        self.further = nn.Linear(2 * head, game.move_features - rows * columns)
        self.to(memory_format=torch.channels_last)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        planes, counts = observations[:, :-1], observations[:, -1].flatten(1)
        x = self.stem(planes.contiguous(memory_format=torch.channels_last))
        x = (x + self.counts(counts)[:, :, None, None]).relu_()
        for block in self.blocks:
            x = block(x)
        whole = self.pooled(torch.cat([x.mean(dim=2).sum(dim=2), counts], dim=1)).relu_()
        cells = self.cells((x + self.context(whole)[:, :, None, None]).relu_())
        scores = torch.cat([cells.flatten(1), self.further(whole)], dim=1)
        return scores, self.value(whole).float().tanh().expand(-1, self._players)
