"""Patterns for a game that has none of its own: short windows of cells over its observation."""

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.games.game import Array

ROWS_A_WINDOW = 256
_LEVELS = 16
"""A float is rounded to this fraction."""


def windows_of(planes: int, rows: int, columns: int) -> Array:
    """[K, length]: the cells of each window. Cells with more planes get shorter windows."""
    length = min(4 if planes <= 4 else 3 if planes <= 8 else 2, max(rows, columns))
    board = np.arange(rows * columns).reshape(rows, columns)
    slants = [side.diagonal(k) for side in (board, board[::-1]) for k in range(-rows, columns)]
    windows = [
        tuple(line[start : start + length])
        for line in (*board, *board.T, *slants)
        for start in _starts(len(line), length, max(1, length // 2))
    ]
    if length == 4:
        corners = [(r, c) for r in _starts(rows, 2, 2) for c in _starts(columns, 2, 2)]
        windows += [tuple(board[r : r + 2, c : c + 2].ravel()) for r, c in corners]
    return np.array(sorted(set(windows)), np.uint32)


def _starts(size: int, length: int, step: int) -> list[int]:
    """Steps along a line, with one window at each of its ends."""
    return [*range(0, size - length, step), size - length] if size >= length else []


def window_patterns(observations: Array, windows: Array) -> Array:
    """Int32 [N, K]."""
    flat = observations.reshape(len(observations), observations.shape[1], -1)
    if flat.dtype != np.uint8:
        rounded = np.rint(flat * _LEVELS).astype(np.int64)
        # So that a float plane of zeros and ones reads like one of bytes.
        flat = np.select([rounded == _LEVELS, rounded == 1], [1, _LEVELS], rounded)
    return _look_up(np.ascontiguousarray(flat), windows)


@kernel
def _look_up(planes: Array, windows: Array) -> Array:
    """A window is numbered exactly if each cell is empty or is 1 in just one of the first three
    planes. Any other is hashed, in its own way, so that no two cells look alike in all windows.
    """
    rows = np.empty((len(planes), len(windows)), np.int32)
    codes = np.empty(planes.shape[2], np.int64)
    for n in range(len(planes)):
        codes[:] = 0
        for plane in range(planes.shape[1]):
            weight = plane + 1 + (plane > 2) * (plane + 1) * 0x2545F4914F6CDD1D
            for cell in range(len(codes)):
                value = np.int64(planes[n, plane, cell])
                extra = (value != 0) & ((codes[cell] != 0) | (value != 1))
                codes[cell] = (
                    codes[cell] * (1 + extra * 0x1B873592) + value * weight + extra * 0x9E3779B1
                )
        for k in range(len(windows)):
            exact, mixed, seen = 0, k + 1, 0
            for along in range(windows.shape[1]):
                code = codes[windows[k, along]]
                exact, seen = 4 * exact + code, seen | code
                mixed = (mixed ^ mixed >> 29 ^ code) * 0x5851F42D4C957F2D
            rows[n, k] = k * ROWS_A_WINDOW + (mixed >> 56 & 255 if seen >> 2 else exact)
    return rows
