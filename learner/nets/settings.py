"""The settings under `net`, and what a network and its ONNX twin must agree on."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from zerodojo.base.checks import OneOf, Range, check_declared, check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.exact_cover.sizes import JoinedSizes
from zerodojo.games.game import Array, Game
from zerodojo.games.patterns import CellPatterns, Patterns
from zerodojo.games.powers import BoardSizes, CandidateMoves
from zerodojo.learner.nets.sparse.layout import Layout

MOST_TABLE_WEIGHTS = 30_000_000
"""A checkpoint holds the table twice, and must fit in one value of Redis."""


@dataclass
class NetSettings:
    kind: Annotated[str, OneOf("conv", "sparse", "constraint", "tiles", "mlp", "table")] = "conv"
    blocks: Annotated[int, Range(1, 64)] = 3
    width: Annotated[int, Range(1, 512)] = 32
    head_width: Annotated[int, Range(1, 512)] = 32
    attention_heads: int = 0
    planes: int | None = None
    max_pooling: bool = False
    dense_activation: Annotated[str, OneOf("relu", "elu")] = "relu"

    @property
    def is_baseline(self) -> bool:
        return self.kind in ("mlp", "table")

    @property
    def has_onnx_twin(self) -> bool:
        return not (self.is_baseline or self.attention_heads or self.kind == "sparse")

    def check(self, game: Game) -> None:
        check_declared(self, "net")
        check_range("net.attention_heads", self.attention_heads, 0, self.width)
        check_range("net.planes", self.planes, 1, game.observation_shape[0])
        if (self.kind == "tiles") != isinstance(game, CandidateMoves):
            wanted = "cannot be" if self.kind == "tiles" else "must be"
            raise InputError(f"net.kind {wanted} tiles for {game.name}")
        if self.kind not in ("conv", "sparse", "tiles") and not isinstance(game, ExactCoverPuzzle):
            raise InputError(f"net.kind={self.kind} needs an exact-cover puzzle, not {game.name}")
        if self.kind != "constraint" and isinstance(game, JoinedSizes):
            raise InputError("only net=constraint can climb through sizes")
        if self.kind == "sparse":
            self._check_table(game)
        if self.attention_heads and (
            self.kind != "constraint" or self.width % self.attention_heads
        ):
            raise InputError("net.attention_heads needs net=constraint, and must divide net.width")

    def _check_table(self, game: Game) -> None:
        if self.planes is not None or self.max_pooling or self.dense_activation != "relu":
            raise InputError("net.planes, net.max_pooling and net.dense_activation need net=conv")
        layout = Layout(game, self.width)
        if layout.by_cell and game.move_layout != "cells":
            raise InputError(f"{game.name} has patterns by cell, so its move_layout must be cells")
        if layout.table_rows * layout.width > MOST_TABLE_WEIGHTS:
            raise InputError(
                f"a table of {layout.table_rows:,} patterns by net.width {self.width} has over"
                f" {MOST_TABLE_WEIGHTS:,} weights; lower net.width, or use net=conv"
            )


def observer(game: Game, settings: NetSettings) -> Callable[[Array], Array]:
    """States to what the network is given. A game picks its own patterns from whole states."""
    sees_states = settings.kind == "sparse" and isinstance(game, Patterns | CellPatterns)
    return np.ascontiguousarray if sees_states else game.observe


def move_planes(game: Game) -> int:
    """How many planes of the convolutional network's last layer make its policy."""
    _, rows, columns = game.observation_shape
    return {"cells": game.actions // (rows * columns), "columns": 1, "flat": 8}[game.move_layout]


def crop_boards(game: Game, observations: Array) -> Iterator[tuple[Array, Array]]:
    """For each size of board in a batch: its rows, and their planes without the unused border."""
    if not isinstance(game, BoardSizes):
        yield np.arange(len(observations)), observations
        return
    margins = game.board_margins(observations)
    for margin in np.unique(margins):
        rows, inside = np.flatnonzero(margins == margin), slice(margin, -margin or None)
        yield rows, observations[rows, :, inside, inside]
