"""A network of your own: a transformer for Connect Four, with one token for each cell.

zerodojo train game=connect4 net=examples/transformer.py net.params.width=48 run.dir=runs/tf
zerodojo match connect4 runs/tf random
"""

import torch
from torch import Tensor, nn

import zerodojo


class Transformer(zerodojo.Network):
    def __init__(self, game: zerodojo.Game, width: int = 32, layers: int = 2, heads: int = 2):
        super().__init__()
        planes, self.rows, self.columns = game.observation_shape
        # Each token starts from the cells around it, which attention alone is slow to find.
        self.embed = nn.Sequential(nn.Conv2d(planes, width, 3, padding=1), nn.BatchNorm2d(width))
        self.places = nn.Parameter(0.1 * torch.randn(self.rows * self.columns, width))
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(width, heads, 2 * width, 0.0, batch_first=True)
            for _ in range(layers)
        )
        self.policy = nn.Linear(width, 1)
        self.value = nn.Linear(width, game.players)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        tokens = self.embed(observations).relu().flatten(2).transpose(1, 2) + self.places
        for block in self.blocks:
            tokens = block(tokens)
        # A move is a column, so its logit is the sum over that column's cells.
        logits = self.policy(tokens).view(-1, self.rows, self.columns).sum(dim=1)
        values = self.value(tokens.mean(dim=1)).tanh()
        # A third result is added to the loss. This one keeps the logits from drifting.
        return logits, values, 1e-4 * logits.logsumexp(dim=1).square()
