"""The patterns of `features.py` from the observations, as ONNX operations.

It reads only the stones, the colour to move and the forbidden points.
"""

from functools import reduce

import numpy as np

from zerodojo.games.game import Array
from zerodojo.games.patterns import Operations
from zerodojo.games.renju import features, lines
from zerodojo.games.renju.board import RENJU, table_for
from zerodojo.games.renju.rules import COLOUR_PLANE, FORBIDDEN_PLANE

_DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
_RING = np.array([(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across])
_WALL = 3


class _Writer:
    """Every tensor holds whole numbers [N, points, K]."""

    def __init__(self, graph: Operations, size: int, observations: str) -> None:
        self._graph, self._size = graph, size
        planes = graph.op("Reshape", observations, graph.constant([0, 0, -1, 1]))
        self._planes = graph.cast(planes, np.int64)
        self.own, self.other = self.plane(0), self.plane(1)
        self.walls = self.test("Equal", self.plane(COLOUR_PLANE), 0)
        centre = graph.take(self.plane(COLOUR_PLANE), [size // 2 * (size + 1)], axis=1)
        self.turn = self.of("Sub", 2, centre)

    def plane(self, number: int) -> str:
        return self._graph.take(self._planes, number, axis=1)

    def of(self, kind: str, *inputs: str | int | Array) -> str:
        names = [x if isinstance(x, str) else self._graph.constant(x) for x in inputs]
        return reduce(lambda one, other: self._graph.op(kind, one, other), names)

    def test(self, kind: str, x: str, number: int) -> str:
        return self._graph.cast(self.of(kind, x, number), np.int64)

    def either(self, flag: str, if_set: str, otherwise: str) -> str:
        return self.of("Add", otherwise, self.of("Mul", flag, self.of("Sub", if_set, otherwise)))

    def look_up(self, table: Array, x: str) -> str:
        return self._graph.cast(self.of("Gather", table, x), np.int64)

    def total(self, x: str, weights: Array | int = 1) -> str:
        return self._graph.op("ReduceSum", self.of("Mul", x, weights), self._graph.constant([2]))

    def count(self, x: str) -> str:
        """Over the whole board."""
        return self._graph.op("ReduceSum", x, self._graph.constant([1]))

    def around(self, x: str, offsets: Array, weights: Array | int, outside: int = 0) -> str:
        """For each group of `offsets` [K, points, 2], the weighted sum of `x` over them."""
        graph, size, border = self._graph, self._size, lines.REACH
        board = np.pad(np.arange(size**2).reshape(size, size), border, constant_values=size**2)
        row, column = np.divmod(np.arange(size**2).reshape(-1, 1, 1), size)
        places = board[row + border + offsets[..., 0], column + border + offsets[..., 1]]
        pads = graph.constant([0, 0, 0, 1]), graph.constant(outside)
        found = graph.take(graph.op("Pad", graph.op("Flatten", x), *pads), places, axis=1)
        return graph.total(self.of("Mul", found, weights), 3)


def write(graph: Operations, observations: str, size: int, rule: int) -> str:
    """[N, points, 12], with -1 at a point that is no site."""
    w, tables = _Writer(graph, size, observations), features.tables()
    mine, theirs = _shapes(w, rule)
    codes = w.of("Add", w.own, w.of("Mul", w.other, 2), w.of("Mul", w.walls, _WALL))
    digits, nibbles = 4 ** np.arange(8), 16 ** np.arange(4)[::-1]
    line = w.look_up(tables.line, w.around(codes, _along(4), digits, _WALL))
    ring = w.look_up(tables.ring, w.around(codes, _RING[None], digits, _WALL))
    kinds = w.of("Add", w.of("Mul", w.turn, 2), np.arange(4) // 2)
    kinds = w.of("Add", w.of("Mul", kinds, features.SHAPES), mine)
    kinds = w.of("Add", w.of("Mul", kinds, features.SHAPES), theirs)
    first_mix = w.of("Add", w.of("Mul", w.turn, 2 * features.MIXES), features.FIRST_MIX)
    own_mix, other_mix = (w.look_up(tables.mix, w.total(x, nibbles)) for x in (mine, theirs))
    forbidden = w.of("Add", w.plane(FORBIDDEN_PLANE), w.plane(FORBIDDEN_PLANE + 1))
    flags = w.of("Add", w.of("Mul", w.turn, 4), w.of("Mul", forbidden, 2), features.FIRST_FLAGS)
    if rule == RENJU:
        flags = w.of("Add", flags, _is_suspect(w, w.either(w.turn, theirs, mine)))
    parts = (
        kinds,
        w.of("Add", line, features.FIRST_LINE),
        w.of("Add", ring, features.FIRST_RING),
        w.of("Add", own_mix, first_mix),
        w.of("Add", other_mix, first_mix, features.MIXES),
        flags,
    )
    is_site = w.of("Mul", _is_worth_a_look(w, size, mine, theirs), w.test("Equal", codes, 0))
    return w.either(is_site, graph.op("Concat", *parts, axis=2), graph.constant(-1))


def _along(reach: int) -> Array:
    distances = np.delete(np.arange(-reach, reach + 1), reach)
    return _DIRECTIONS[:, None] * distances[:, None]


def _shapes(w: _Writer, rule: int) -> tuple[str, str]:
    """What the player to move, and the other, would make on each line."""
    tables = [lines.SHAPES[table_for(rule, colour)] for colour in range(2)]
    table, powers = np.concatenate(tables).astype(np.int8), 3 ** np.arange(2 * lines.REACH)

    def made(stones: str, others: str, colour: str) -> str:
        codes = w.of("Add", stones, w.of("Mul", w.of("Add", others, w.walls), 2))
        codes = w.around(codes, _along(lines.REACH), powers, outside=2)
        return w.look_up(table, w.of("Add", codes, w.of("Mul", colour, len(tables[0]))))

    return made(w.own, w.other, w.turn), made(w.other, w.own, w.of("Sub", 1, w.turn))


def _is_suspect(w: _Writer, black: str) -> str:
    def more_than(most: int, worth: dict[int, int]) -> str:
        table = np.array([worth.get(shape, 0) for shape in range(features.SHAPES)])
        return w.test("Greater", w.total(w.look_up(table, black)), most)

    fours = more_than(1, {lines.FOUR: 1, lines.OPEN_FOUR: 1, lines.TWO_FOURS: 2})
    fouls = fours, more_than(1, {lines.OPEN_THREE: 1}), more_than(0, {lines.OVERLINE: 1})
    return w.of("Mul", w.of("Max", *fouls), w.of("Sub", 1, more_than(0, {lines.FIVE: 1})))


def _is_worth_a_look(w: _Writer, size: int, mine: str, theirs: str) -> str:
    stones = w.of("Add", w.own, w.other)
    count = w.count(stones)

    def has_stone(offsets: Array) -> str:
        return w.test("Greater", w.around(stones, offsets[None], 1), 0)

    square = np.indices((5, 5)).reshape(2, -1).T - 2
    is_centre = (np.arange(size**2) == size // 2 * (size + 1)).astype(int)[:, None]
    early = w.of("Max", has_stone(square), w.of("Mul", w.test("Equal", count, 0), is_centre))
    early = w.of("Mul", early, w.test("LessOrEqual", count, features.FEW_STONES), 4)
    near = w.of(
        "Max", w.of("Mul", has_stone(_RING), 3), w.of("Mul", has_stone(2 * _RING), 2), early
    )
    promises = (w.total(w.look_up(features.PROMISE, shapes)) for shapes in (mine, theirs))
    return w.test("GreaterOrEqual", w.of("Add", near, *promises), features.ENOUGH)
