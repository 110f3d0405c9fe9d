"""The settings under `net`, and what a network and its twins must agree on. Needs no torch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np

from zerodojo.base.checks import OneOf, Range, check_declared, check_range
from zerodojo.base.errors import InputError
from zerodojo.games.exact_cover.grids import JoinedSizes
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import BoardSizes, CandidateMoves
from zerodojo.games.powers.afterstates import Afterstates
from zerodojo.games.powers.patterns import CellPatterns, Patterns
from zerodojo.learner.nets.sparse.layout import TableLayout

MOST_TABLE_WEIGHTS = 30_000_000
"""A checkpoint holds the table twice, and must fit in one value of Redis."""
_KINDS = "conv", "sparse", "constraint", "tiles", "afterstates", "mlp", "value_mlp", "table", "own"
CELLS_SCALE, VALUE_SCALE = 0.125, 0.05
"""Of `net=afterstates`. Unscaled, one step of its optimizer would move the value by many points."""


@dataclass
class NetSettings:
    kind: Annotated[str, OneOf(*_KINDS)] = "conv"
    blocks: Annotated[int, Range(1, 64)] = 3
    width: Annotated[int, Range(1, 512)] = 32
    head_width: Annotated[int, Range(1, 512)] = 32
    attention_heads: int = 0
    planes: int | None = None
    max_pooling: bool = False
    dense_activation: Annotated[str, OneOf("relu", "elu")] = "relu"
    source: str | None = None
    """The code of an own network. Only a config sets it, as a model file must not name code."""
    params: dict[str, Any] = field(default_factory=dict)
    loops: Annotated[int, Range(0, 256)] = 0

    @property
    def backends(self) -> tuple[str, ...]:
        """The back ends that can run it, in the order of their usual speed."""
        torch = "torch", "torch-cuda"
        if self.is_baseline or self.attention_heads:
            return torch
        if self.loops:
            return "numba", "torch-cuda", "onnx", "onnx-int8", "torch"
        return {
            "sparse": ("numba", "torch-cuda", "torch"),
            "conv": ("onnx-int8", "onnx", *torch),
            "own": ("onnx", *torch),
        }.get(self.kind, ("onnx", "onnx-int8", *torch))

    @property
    def is_baseline(self) -> bool:
        """Of DQN on a puzzle: it values moves, and has no policy."""
        return self.kind in ("table", "value_mlp")

    @property
    def has_kernels(self) -> bool:
        """Numba kernels of its own, which run on one thread."""
        return self.kind == "sparse" or self.loops > 0

    @property
    def reads_planes(self) -> bool:
        """Whether it takes observations as they are, so that a device can make them itself."""
        return self.kind in ("conv", "mlp", "own")

    def check(self, game: Game) -> None:
        check_declared(self, "net")
        check_range("net.attention_heads", self.attention_heads, 0, self.width)
        check_range("net.planes", self.planes, 1, game.observation_shape[0])
        kind, heads = self.kind, self.attention_heads
        if kind != "own" and (self.params or self.source):
            raise InputError(f"net.params and net.source are for net=FILE.py, not net={kind}")
        if kind == "afterstates" and not isinstance(game, Afterstates):
            raise InputError(f"net.kind cannot be afterstates for {game.name}")
        fits_any = kind in ("own", "mlp", "afterstates")
        if not fits_any and (kind == "tiles") != isinstance(game, CandidateMoves):
            wanted = "cannot be" if kind == "tiles" else "must be"
            raise InputError(f"net.kind {wanted} tiles for {game.name}")
        if (self.is_baseline or kind == "constraint") and not isinstance(game, ExactCoverPuzzle):
            raise InputError(f"net.kind={kind} needs an exact-cover puzzle, not {game.name}")
        if kind != "constraint" and isinstance(game, JoinedSizes):
            raise InputError("only net=constraint can climb through sizes")
        if self.loops and (kind != "constraint" or heads):
            raise InputError("net.loops needs net=constraint, with no net.attention_heads")
        if heads and (kind != "constraint" or self.width % heads):
            raise InputError("net.attention_heads needs net=constraint, and must divide net.width")
        if kind == "sparse" and isinstance(game, CellPatterns) and game.move_layout != "cells":
            raise InputError(f"{game.name} has patterns by cell, so its move_layout must be cells")
        if kind == "sparse" and not table_fits(game, self.width):
            raise InputError(
                f"a table of {TableLayout(game, 1).table_rows:,} patterns by net.width"
                f" {self.width} has over {MOST_TABLE_WEIGHTS:,} weights; lower net.width, or use"
                " net=conv"
            )


def table_fits(game: Game, width: int) -> bool:
    layout = TableLayout(game, width)
    return layout.table_rows * layout.width <= MOST_TABLE_WEIGHTS


def has_board(game: Game) -> bool:
    """One row of numbers is no board, unless moves or patterns belong to its cells."""
    is_a_row = 1 in game.observation_shape[1:] and game.move_layout == "flat"
    return not is_a_row or isinstance(game, Patterns)


def observer(game: Game, settings: NetSettings) -> Callable[[Array], Array]:
    """States to what the network is given. A game picks its own patterns from whole states."""
    if settings.kind == "afterstates" and isinstance(game, Afterstates):
        return game.features
    sees_states = settings.kind == "sparse" and isinstance(game, Patterns | CellPatterns)
    return np.ascontiguousarray if sees_states else game.observe


def move_planes(game: Game) -> int:
    """How many planes of the convolutional network's last layer make its policy."""
    _, rows, columns = game.observation_shape
    return {"cells": game.actions // (rows * columns), "columns": 1, "flat": 8}[game.move_layout]


def extra_moves(game: Game) -> int:
    """How many moves, such as a pass, come after the whole planes of cells."""
    _, rows, columns = game.observation_shape
    return game.actions % (rows * columns) if game.move_layout == "cells" else 0


def crop_boards(game: Game, observations: Array) -> Iterator[tuple[Array, Array]]:
    """For each size of board in a batch: its rows, and their planes without the unused border."""
    if not isinstance(game, BoardSizes):
        yield np.arange(len(observations)), observations
        return
    margins = game.board_margins(observations)
    for margin in np.unique(margins):
        rows, inside = np.flatnonzero(margins == margin), slice(margin, -margin or None)
        yield rows, observations[rows, :, inside, inside]
