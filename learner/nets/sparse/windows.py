"""Patterns for a game that has none of its own: short windows of cells over its observation."""

import numpy as np

from zerodojo.base.jit import kernel
from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import Array

ROWS_A_WINDOW = 256
_PLANE_FACTOR, _CELL_FACTOR, _CELL_TERM = 0x2545F4914F6CDD1D, 0x1B873592, 0x9E3779B1
_WINDOW_FACTOR = 0x5851F42D4C957F2D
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
    return look_up(np.ascontiguousarray(flat), windows)


@kernel
def look_up(planes: Array, windows: Array) -> Array:
    """A window is numbered exactly if each cell is empty or is 1 in just one of the first three
    planes. Any other is hashed, in its own way, so that no two cells look alike in all windows.
    """
    rows = np.empty((len(planes), len(windows)), np.int32)
    codes = np.empty(planes.shape[2], np.int64)
    for n in range(len(planes)):
        codes[:] = 0
        for plane in range(planes.shape[1]):
            weight = plane + 1 + (plane > 2) * (plane + 1) * _PLANE_FACTOR
            for cell in range(len(codes)):
                value = np.int64(planes[n, plane, cell])
                extra = (value != 0) & ((codes[cell] != 0) | (value != 1))
                codes[cell] = (
                    codes[cell] * (1 + extra * _CELL_FACTOR) + value * weight + extra * _CELL_TERM
                )
        for k in range(len(windows)):
            exact, mixed, seen = 0, k + 1, 0
            for along in range(windows.shape[1]):
                code = codes[windows[k, along]]
                exact, seen = 4 * exact + code, seen | code
                mixed = (mixed ^ mixed >> 29 ^ code) * _WINDOW_FACTOR
            rows[n, k] = k * ROWS_A_WINDOW + (mixed >> 56 & 255 if seen >> 2 else exact)
    return rows


def write_window_patterns(observations: Symbol, sample: Array) -> Symbol:
    """`window_patterns` as ONNX operations, for observations like `sample`."""

    def shifted(x: Symbol, bits: int) -> Symbol:
        """ONNX shifts no signed number."""
        return x.op("BitwiseAnd", -(1 << bits)) / (1 << bits)

    flat = observations.op("Reshape", [0, 0, -1])
    if sample.dtype == np.uint8:
        flat = flat.cast(np.int64)
    else:
        flat = (flat * float(_LEVELS)).op("Round").cast(np.int64)
        flat = flat.equals(_LEVELS).choose(1, flat.equals(1).choose(_LEVELS, flat))
    codes = 0 * flat.take(0, axis=1)
    for plane in range(len(sample)):
        weight, value = (plane + 1) * (1 + (plane > 2) * _PLANE_FACTOR), flat.take(plane, axis=1)
        is_plain = value.equals(0) | (codes.equals(0) & value.equals(1))
        codes = is_plain.choose(codes, codes * (1 + _CELL_FACTOR) + _CELL_TERM)
        codes = codes + value * ((weight + 2**63) % 2**64 - 2**63)
    windows = windows_of(*sample.shape)
    exact = seen = 0 * codes.take(windows[:, 0], axis=1)
    mixed = exact + np.arange(1, len(windows) + 1)
    for cells in windows.T:
        code = codes.take(cells, axis=1)
        exact, seen = 4 * exact + code, seen.op("BitwiseOr", code)
        mixed = mixed.op("BitwiseXor", shifted(mixed, 29)).op("BitwiseXor", code) * _WINDOW_FACTOR
    rows = shifted(seen, 2).equals(0).choose(exact, shifted(mixed, 56).op("BitwiseAnd", 255))
    return rows + ROWS_A_WINDOW * np.arange(len(windows))
