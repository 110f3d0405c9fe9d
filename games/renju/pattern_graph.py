"""The patterns of `features.py` from the observations, as ONNX operations.

It reads only the stones, the colour to move and the forbidden points. Tensors are [N, points, K].
"""

import numpy as np

from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.game import Array
from zerodojo.games.renju import features, lines
from zerodojo.games.renju.board import RENJU, table_for
from zerodojo.games.renju.rules import COLOUR_PLANE, FORBIDDEN_PLANE

_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
_RING = np.array([(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across])
_WALL = 3


def write(observations: Symbol, size: int, rule: int) -> Symbol:
    """[N, points, 12], with -1 at a point that is no site."""
    planes, tables = observations.op("Reshape", [0, 0, -1, 1]).cast(np.int64), features.tables()
    own, other, colour = (planes.take(plane, axis=1) for plane in (0, 1, COLOUR_PLANE))
    forbidden = planes.take([FORBIDDEN_PLANE, FORBIDDEN_PLANE + 1], axis=1).sum(1)
    walls, is_white = colour.equals(0).choose(1, 0), colour.take([_centre(size)], axis=1).equals(1)
    turn = is_white.choose(1, 0)
    mine = _shapes(own, other + walls, turn, size, rule)
    theirs = _shapes(other, own + walls, is_white.choose(0, 1), size, rule)
    codes, digits = own + 2 * other + _WALL * walls, 4 ** np.arange(8)
    line = _look_up(tables.line, _around(codes, size, _along(4), digits, _WALL))
    ring = _look_up(tables.ring, _around(codes, size, _RING[None], digits, _WALL))
    own_mix, other_mix = (
        _look_up(tables.mix, _total(shapes * 16 ** np.arange(4)[::-1])) for shapes in (mine, theirs)
    )
    first_mix = features.FIRST_MIX + 2 * features.MIXES * turn
    flags = features.FIRST_FLAGS + 4 * turn + 2 * forbidden
    if rule == RENJU:
        flags = flags + _is_suspect(is_white.choose(theirs, mine)).choose(1, 0)
    parts = (
        ((2 * turn + np.arange(4) // 2) * features.SHAPES + mine) * features.SHAPES + theirs,
        features.FIRST_LINE + line,
        features.FIRST_RING + ring,
        first_mix + own_mix,
        first_mix + features.MIXES + other_mix,
        flags,
    )
    is_site = _is_worth_a_look(own + other, mine, theirs, size) & codes.equals(0)
    return is_site.choose(planes.graph.op("Concat", *parts, axis=2), -1)


def _shapes(stones: Symbol, blocked: Symbol, colour: Symbol, size: int, rule: int) -> Symbol:
    """What a player would make on each line."""
    tables = [lines.SHAPES[table_for(rule, one)] for one in range(2)]
    powers = 3 ** np.arange(2 * lines.REACH)
    codes = _around(stones + 2 * blocked, size, _along(lines.REACH), powers, outside=2)
    return _look_up(np.concatenate(tables).astype(np.int8), codes + len(tables[0]) * colour)


def _is_suspect(black: Symbol) -> Symbol:
    def count(worth: dict[int, int]) -> Symbol:
        return _total(_look_up([worth.get(shape, 0) for shape in range(features.SHAPES)], black))

    fours = count({lines.FOUR: 1, lines.OPEN_FOUR: 1, lines.TWO_FOURS: 2})
    fouls = (fours > 1) | (count({lines.OPEN_THREE: 1}) > 1) | (count({lines.OVERLINE: 1}) > 0)
    return fouls & count({lines.FIVE: 1}).equals(0)


def _is_worth_a_look(stones: Symbol, mine: Symbol, theirs: Symbol, size: int) -> Symbol:
    def has_stone(offsets: Array) -> Symbol:
        return _around(stones, size, offsets[None], np.array(1)) > 0

    count, square = stones.sum(1, keepdims=True), np.indices((5, 5)).reshape(2, -1).T - 2
    is_first = count.equals(0) & (np.arange(size**2) == _centre(size))[:, None]
    is_early = (has_stone(square) | is_first) & ~(count > features.FEW_STONES)
    near = is_early.choose(4, has_stone(_RING).choose(3, has_stone(2 * _RING).choose(2, 0)))
    promise = _total(_look_up(features.PROMISE, mine) + _look_up(features.PROMISE, theirs))
    return near + promise > features.ENOUGH - 1


def _around(x: Symbol, size: int, offsets: Array, weights: Array, outside: int = 0) -> Symbol:
    """For each group of `offsets` [K, points, 2], the weighted sum of `x` over them."""
    border = lines.REACH
    board = np.pad(np.arange(size**2).reshape(size, size), border, constant_values=size**2)
    row, column = np.divmod(np.arange(size**2).reshape(-1, 1, 1), size)
    places = board[row + border + offsets[..., 0], column + border + offsets[..., 1]]
    return (x.flatten().op("Pad", [0, 0, 0, 1], outside).take(places, axis=1) * weights).sum(3)


def _along(reach: int) -> Array:
    return _DIRECTIONS[:, None] * np.delete(np.arange(-reach, reach + 1), reach)[:, None]


def _centre(size: int) -> int:
    return size // 2 * (size + 1)


def _look_up(table: Array | list[int], x: Symbol) -> Symbol:
    return x.rows_of(table).cast(np.int64)


def _total(x: Symbol) -> Symbol:
    return x.sum(2, keepdims=True)
