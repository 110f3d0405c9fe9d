"""Networks as users might write them."""

import torch
from torch import nn

import zerodojo


class Plain(zerodojo.Network):
    def __init__(self, game, width=8):
        super().__init__()
        self.stem = nn.LazyLinear(width)
        self.head = nn.Linear(width, game.policy_size + game.players)
        self.sizes = game.policy_size, game.players

    def forward(self, observations):
        return self.answer(self.stem(observations.flatten(1)))

    def answer(self, x):
        return self.head(x.tanh()).split(self.sizes, dim=1)


class Awkward(Plain):
    """With each kind of weight and buffer that needs care, and a negative loss term."""

    def __init__(self, game):
        super().__init__(game)
        self.norm, self.drop = nn.BatchNorm1d(8), nn.Dropout(0.2)
        self.blocks = nn.ModuleList([nn.Linear(8, 8), nn.Conv2d(8, 8, 1)])
        self.frozen = nn.Parameter(torch.ones(8, 8), requires_grad=False)
        self.patterns, self.pulled = (nn.Parameter(torch.zeros(3, 3)) for _ in range(2))
        self.register_buffer("mask", torch.full((8,), -torch.inf).index_fill(0, torch.arange(6), 0))
        self.register_buffer("noise", torch.randn(8))
        self.register_buffer("kept", torch.arange(8) > 0)

    def forward(self, observations):
        x = self.drop(self.norm(self.stem(observations.mul_(2).flatten(1))))
        x = self.blocks[1](self.blocks[0](x)[:, :, None, None]).flatten(1)
        x = x * self.kept + (x + self.mask).softmax(dim=1) @ self.frozen * self.noise
        return *self.answer(x), (self.pulled - 0.1).square().sum() - 100


class Branching(Plain):
    def forward(self, observations):
        if observations.sum() > 3:
            observations = observations / 2
        return super().forward(observations)


class Penalised(Plain):
    """Its BatchNorm only watches, since each rank would normalise its own share."""

    def __init__(self, game):
        super().__init__(game)
        self.norm = nn.BatchNorm1d(8)

    def forward(self, observations):
        self.norm(x := self.stem(observations.flatten(1)))
        return *self.answer(x), x.square().mean(dim=1)


class Counting(Plain):
    """It warms up by a Python number, which a graph would freeze."""

    calls = 0

    def forward(self, observations):
        self.calls += 1
        return super().forward(observations * min(1.0, self.calls / 10))


class Predicting(Plain):
    """It names its results, and its layers are named as a base class might name its methods."""

    def __init__(self, game):
        super().__init__(game, 32)
        self.shape = game.auxiliary_planes, *game.observation_shape[1:]
        self.encode, self.observe, self.export = nn.Flatten(), nn.Tanh(), nn.Identity()
        self.predict = nn.Linear(32, torch.Size(self.shape).numel())

    def forward(self, observations):
        logits, values = self.answer(x := self.stem(self.encode(observations)))
        planes = self.export(self.predict(self.observe(x))).unflatten(1, self.shape)
        return {"logits": logits, "values": values, "auxiliary": planes}
