"""Two classic Q-learning baselines for puzzles. They run in torch alone, with no ONNX twin."""

import zlib

import numpy as np
import torch
from torch import Tensor, nn

from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array
from zerodojo.learner.nets.base import Arrays, Net, Outputs, Tensors
from zerodojo.learner.nets.settings import NetSettings

_TABLE_ENTRIES = 2**19
_STRIDE = 40_503


class _MoveValues(Net):
    """A value for each legal move. A position is worth its best move."""

    def __init__(self, game: ExactCoverPuzzle) -> None:
        super().__init__()
        self._actions = game.actions

    def _wanted(self, observations: Array, moves: Array | None) -> tuple[Array, Array, Arrays]:
        """The position and the move of each value to compute, and where those values go."""
        count = len(observations)
        if moves is None:
            rows, moves = np.nonzero(observations.reshape(count, -1) == ExactCoverPuzzle.LIVE)
        else:
            rows = np.arange(count)
        floor = np.full((count, self._actions), -1, np.float32)
        return rows, moves, {"places": rows * self._actions + moves, "floor": floor}

    def _outputs(self, values: Tensor, inputs: Tensors) -> Outputs:
        floor = inputs["floor"]
        logits = floor.flatten().index_copy(0, inputs["places"], values.float()).view_as(floor)
        return Outputs(logits, logits.detach().amax(dim=1, keepdim=True).clamp(-1, 1), logits)


class AfterstateMlp(_MoveValues):
    """Sees the grid after a move, one number a cell, and gives that grid's value."""

    def __init__(self, game: ExactCoverPuzzle, settings: NetSettings) -> None:
        super().__init__(game)
        self._symbols, rows, columns = game.observation_shape
        widths = [rows * columns] + [settings.width] * settings.blocks
        self.blocks = nn.ModuleList(map(nn.Linear, widths, widths[1:]))
        self.value = nn.Linear(settings.width, 1)

    def encode(self, observations: Array, moves: Array | None = None) -> Arrays:
        rows, moves, inputs = self._wanted(observations, moves)
        chosen = (
            observations.reshape(len(observations), self._symbols, -1) == ExactCoverPuzzle.CHOSEN
        )
        grids = ((chosen.argmax(axis=1) + 1) * chosen.any(axis=1)).astype(np.float32)[rows]
        symbols, cells = np.divmod(moves, grids.shape[1])
        grids[np.arange(len(rows)), cells] = symbols + 1
        return inputs | {"grids": grids / self._symbols}

    def forward(self, inputs: Tensors) -> Outputs:
        x = inputs["grids"]
        for layer in self.blocks:
            x = nn.functional.leaky_relu(layer(x))
        return self._outputs(self.value(x)[:, 0].tanh(), inputs)


class QTable(_MoveValues):
    """One number for each position and move. They are hashed into a table of fixed size."""

    def __init__(self, game: ExactCoverPuzzle, _settings: NetSettings) -> None:
        super().__init__(game)
        self.entries = nn.Parameter(torch.zeros(_TABLE_ENTRIES))

    def encode(self, observations: Array, moves: Array | None = None) -> Arrays:
        rows, moves, inputs = self._wanted(observations, moves)
        hashes = np.array([zlib.crc32(seen.tobytes()) for seen in observations], np.int64)
        return inputs | {"entries": (hashes[rows] + _STRIDE * moves) % _TABLE_ENTRIES}

    def forward(self, inputs: Tensors) -> Outputs:
        return self._outputs(self.entries.index_select(0, inputs["entries"]), inputs)
