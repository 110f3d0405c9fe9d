"""The geometry of a board. Its cells are numbered row by row."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[Any]


def lines_of(grid: Array, length: int) -> Array:
    """[lines, length]: the cells of every straight line."""
    across, down = (sliding_window_view(one, length, axis=1) for one in (grid, grid.T))
    squares = sliding_window_view(grid, (length, length))
    diagonals = (one.diagonal(axis1=2, axis2=3) for one in (squares, squares[..., ::-1]))
    return np.concatenate([lines.reshape(-1, length) for lines in (across, down, *diagonals)])


def mirrors_of(grid: Array) -> Array:
    """[4, cells]: where each cell goes under each mirror, beginning with none."""
    return np.array([grid[::down, ::across].ravel() for down in (1, -1) for across in (1, -1)])
