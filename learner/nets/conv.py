"""The convolutional ResNet, and its growth from half its width. `onnx/graphs.py` has its twin."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from zerodojo.base.cuda import fused_convolution
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import auxiliary_planes
from zerodojo.learner.nets.network import Arrays, Network, Tensors, bucket, start_at_zero
from zerodojo.learner.nets.settings import NetSettings, crop_boards, extra_moves, move_planes

_LEAST_WIDTH = 16
"""Below this a CPU's convolutions get no quicker."""


class _ConvBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1)
        self.second = nn.Conv2d(width, width, 3, padding=1)
        nn.init.kaiming_normal_(self.first.weight)
        start_at_zero(self.second)

    def forward(self, x: Tensor, board: Tensor | None) -> Tensor:
        return _activated(self.second, _activated(self.first, x, board), board, x)


def _activated(
    layer: nn.Conv2d, x: Tensor, board: Tensor | None, skip: Tensor | None = None
) -> Tensor:
    """The ReLU of the layer's output plus `skip`, and zero where `board` is."""
    if x.is_cuda and x.dtype == torch.float16 and not torch.is_grad_enabled():
        x = fused_convolution(layer, x, skip)
    else:
        x = (layer(x) if skip is None else layer(x).add_(skip)).relu_()
    return x if board is None else x * board.to(x.dtype)


def _at_each_cell(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """A 1x1 convolution of [N, rows, columns, channels]: several times quicker as a product."""
    return functional.linear(features, layer.weight.flatten(1), layer.bias)


class ConvResNet(Network):
    """Both heads see the whole board through global pooling.

    No weight depends on the board's size, unless the game's `move_layout` is flat. A smaller
    board is cut out of its border first, and so costs only its own area.
    """

    predicts_auxiliary = True

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__()
        planes, rows, columns = game.observation_shape
        width, head = settings.width, settings.head_width
        self._game, self._settings, self._layout = game, settings, game.move_layout
        self._move_planes = move_planes(game)
        self.stem = nn.Conv2d(settings.planes or planes, width, 3, padding=1)
        nn.init.kaiming_normal_(self.stem.weight)
        self.blocks = nn.ModuleList(_ConvBlock(width) for _ in range(settings.blocks))
        self.pooled = nn.Linear(width * (1 + settings.max_pooling), 2 * head)
        self.value = nn.Linear(2 * head, game.players)
        self.context = nn.Linear(2 * head, head)
        self.local = nn.Conv2d(width, head, 1)
        self.cells = nn.Conv2d(head, self._move_planes + auxiliary_planes(game), 1)
        if self._layout == "flat":
            self.moves = nn.Linear(self._move_planes * rows * columns, game.actions)
        self.extra = nn.Linear(2 * head, extra) if (extra := extra_moves(game)) else None
        self.to(memory_format=torch.channels_last)

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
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

    def inputs_of(self, planes: Tensor, margins: Tensor | None = None) -> Tensors:
        """A mask keeps the border of a smaller board at zero, which acts as cutting it off."""
        inputs = {"planes0": planes[:, : self._settings.planes]}
        if margins is not None:
            lines = (torch.arange(side, device=planes.device) for side in planes.shape[2:])
            rows, columns = (line.minimum(line.flip(0)) >= margins[:, None] for line in lines)
            inputs["mask"] = rows[:, None, :, None] & columns[:, None, None]
        return inputs

    def _trunk(self, planes: Tensor, mask: Tensor | None) -> tuple[Tensor, Tensor]:
        """The features of the whole board, and the output planes at their full size."""
        x = planes.to(self.stem.weight.dtype, memory_format=torch.channels_last)
        x = _activated(self.stem, x if mask is None else x * mask, mask)
        for block in self.blocks:
            x = block(x, mask)
        features = x.permute(0, 2, 3, 1)
        board = features.mean(dim=(1, 2))
        if mask is not None:
            board = board / mask.to(board.dtype).mean(dim=(2, 3))
        if self._settings.max_pooling:
            board = torch.cat([board, functional.max_pool2d(x, x.shape[2:]).flatten(1)], dim=1)
        board = getattr(functional, self._settings.dense_activation)(self.pooled(board))
        local = _at_each_cell(self.local, features).add_(self.context(board)[:, None, None])
        cells = _at_each_cell(self.cells, local.relu_()).permute(0, 3, 1, 2)
        cells = cells if mask is None else cells * mask
        margin = (self._game.observation_shape[1] - x.shape[2]) // 2
        return board, functional.pad(cells, (margin,) * 4) if margin else cells

    def forward(self, inputs: Tensors) -> Tensors:
        boards = [planes for name, planes in inputs.items() if name.startswith("planes")]
        sizes = [self._trunk(planes, inputs.get("mask")) for planes in boards]
        board, cells = sizes[0]
        if len(sizes) > 1:
            board, cells = (torch.cat(parts)[inputs["order"]] for parts in zip(*sizes, strict=True))
        logits = cells[:, : self._move_planes]
        if self._layout == "columns":
            logits = logits.sum(dim=2)
        logits = self.moves(logits.flatten(1)) if self._layout == "flat" else logits.flatten(1)
        if self.extra is not None:
            logits = torch.cat([logits, self.extra(board)], dim=1)
        values = self.value(board).float().tanh()
        return {"logits": logits, "values": values, "auxiliary": cells[:, self._move_planes :]}


def halved(net: NetSettings) -> NetSettings:
    """The same settings, if such a network cannot usefully be narrower."""
    if net.kind != "conv" or net.width <= _LEAST_WIDTH:
        return net
    return replace(net, width=max(_LEAST_WIDTH, net.width // 2))


def widened(narrow: Arrays, fresh: Arrays) -> Arrays:
    """The new channels take their inputs as in `fresh`. No old channel listens to them yet."""
    wide = {name: weight.copy() for name, weight in fresh.items()}
    for name, weight in narrow.items():
        source = _by_channel(name, narrow)
        wide[name][: len(weight)] = 0
        _by_channel(name, wide)[_corner(source)] = source
    return wide


def padded(narrow: Arrays, like: Arrays) -> Arrays:
    """A narrow network is stored as the wide one with zeros for the rest, which acts the same."""
    return widened(narrow, {name: np.zeros_like(weight) for name, weight in like.items()})


def unpadded(wide: Arrays, like: Arrays) -> Arrays | None:
    """The narrow weights that `padded` was given. None if the other channels are in use."""
    narrow = {
        name: _by_channel(name, wide)[_corner(_by_channel(name, like))].reshape(weight.shape)
        for name, weight in like.items()
    }
    again = padded(narrow, wide)
    return narrow if all(np.array_equal(again[name], wide[name]) for name in wide) else None


def _by_channel(name: str, weights: Arrays) -> Array:
    """A view. The pooled layer has all channels' means side by side with their peaks."""
    weight, width = weights[name], len(weights["stem.bias"])
    return weight.reshape(len(weight), -1, width) if name == "pooled.weight" else weight


def _corner(like: Array) -> tuple[slice, ...]:
    return tuple(map(slice, like.shape))
