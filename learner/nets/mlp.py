"""The networks that assume no board: a residual MLP, and two classic baselines for DQN."""

import math
import zlib

import numpy as np
import torch
from torch import Tensor, nn

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import policy_size
from zerodojo.learner.nets.network import Arrays, Network, Tensors, start_at_zero
from zerodojo.learner.nets.settings import NetSettings

_TABLE_ENTRIES, _STRIDE = 2**19, 40_503


class DenseBlock(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        nn.init.kaiming_normal_(self.first.weight)
        start_at_zero(self.second)

    def forward(self, x: Tensor) -> Tensor:
        return (x + self.second(self.first(x).relu())).relu()


class Mlp(Network):
    """It reads the observation as one vector. `onnx/graphs.py` has its twin."""

    def __init__(self, game: Game, settings: NetSettings) -> None:
        super().__init__()
        self.stem = nn.Linear(math.prod(game.observation_shape), settings.width)
        nn.init.kaiming_normal_(self.stem.weight)
        self.blocks = nn.Sequential(*(DenseBlock(settings.width) for _ in range(settings.blocks)))
        self.policy = nn.Linear(settings.width, policy_size(game))
        self.value = nn.Linear(settings.width, game.players)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        x = self.blocks(self.stem(observations.flatten(1)).relu())
        return self.policy(x), self.value(x).tanh()


class ValueMlp(Network):
    """Sees a puzzle's grid after a move, one number a cell, and gives that grid's value."""

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__()
        widths = [math.prod(game.observation_shape[1:])] + [settings.width] * settings.blocks
        self.blocks = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.value = nn.Linear(settings.width, 1)

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
        rows, moves, inputs = _moves_to_value(observations, moves)
        chosen = observations.reshape(*observations.shape[:2], -1) == ExactCoverPuzzle.CHOSEN
        grids = ((chosen.argmax(axis=1) + 1) * chosen.any(axis=1)).astype(np.float32)[rows]
        symbols, cells = np.divmod(moves, grids.shape[1])
        grids[np.arange(len(rows)), cells] = symbols + 1
        return inputs | {"grids": grids / observations.shape[1]}

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        x = inputs["grids"]
        for layer in self.blocks:
            x = nn.functional.leaky_relu(layer(x))
        return _q_outputs(self.value(x)[:, 0].tanh(), inputs)


class QTable(Network):
    """One number for each position and move of a puzzle, hashed into a table of fixed size."""

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__()
        self.entries = nn.Parameter(torch.zeros(_TABLE_ENTRIES))

    def encode_observations(self, observations: Array, moves: Array | None = None) -> Arrays:
        rows, moves, inputs = _moves_to_value(observations, moves)
        hashes = np.array([zlib.crc32(seen.tobytes()) for seen in observations], np.int64)
        return inputs | {"entries": (hashes[rows] + _STRIDE * moves) % _TABLE_ENTRIES}

    def forward(self, inputs: Tensors) -> tuple[Tensor, Tensor]:
        return _q_outputs(self.entries.index_select(0, inputs["entries"]), inputs)


def _moves_to_value(observations: Array, moves: Array | None) -> tuple[Array, Array, Arrays]:
    """The position and the move of each value to compute, and where those values go."""
    is_live = observations.reshape(len(observations), -1) == ExactCoverPuzzle.LIVE
    rows, moves = np.nonzero(is_live) if moves is None else (np.arange(len(moves)), moves)
    floor = np.full(is_live.shape, -1, np.float32)
    return rows, moves, {"places": rows * floor.shape[1] + moves, "floor": floor}


def _q_outputs(values: Tensor, inputs: Tensors) -> tuple[Tensor, Tensor]:
    """The moves' values as logits. A position is worth its best move."""
    floor = inputs["floor"]
    logits = floor.flatten().index_copy(0, inputs["places"], values.float()).view_as(floor)
    return logits, logits.detach().amax(dim=1, keepdim=True).clamp(-1, 1)
