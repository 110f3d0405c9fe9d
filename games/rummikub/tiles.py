"""Tiles, their names, and what makes a set. A collection of tiles is a count for each kind."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array

COLOURS, VALUES, COPIES = 4, 13, 2
JOKER = COLOURS * VALUES
"""The other kinds are `colour * VALUES + value - 1`."""
KINDS = JOKER + 1
NAMES = (*(f"{colour}{value}" for colour in "kbor" for value in range(1, VALUES + 1)), "j")
FACE_VALUES = np.array([*range(1, VALUES + 1)] * COLOURS + [0])
PENALTIES = np.array([*FACE_VALUES[:JOKER], 30])
"""What a tile counts on a rack at the end."""
_SPELLED_OUT = {"black": "k", "blue": "b", "orange": "o", "yellow": "o", "red": "r", "joker": "j"}
Sets = list[list[int]]


def read_tile(name: str) -> int:
    found = re.fullmatch(r"([a-z]+)\s*0?([0-9]*)", name.strip().lower())
    short = _SPELLED_OUT.get(found[1], found[1]) + found[2] if found else ""
    if short not in NAMES:
        raise InputError(f"unknown tile {shown(name)}; a tile is k, b, o or r with 1-13, or j")
    return NAMES.index(short)


def names_of(tiles: Iterable[int]) -> list[str]:
    return [NAMES[tile] for tile in tiles]


def count_tiles(tiles: Iterable[int]) -> Array:
    return np.bincount(np.fromiter(tiles, np.int64), minlength=KINDS)


def count_sets(sets: Iterable[Iterable[int]]) -> Array:
    return count_tiles(tile for tiles in sets for tile in tiles)


def list_tiles(counts: Array) -> list[int]:
    return np.repeat(np.arange(KINDS), counts).tolist()


def set_points(tiles: Sequence[int], top: int = VALUES) -> int:
    """The most that tiles, in any order, are worth as a run or a group; 0 if they are neither."""
    real = [divmod(tile, VALUES) for tile in tiles if tile != JOKER]
    colours, values = {colour for colour, _ in real}, {value + 1 for _, value in real}
    length, points = len(tiles), 0
    if length < 3 or not real:
        return 0
    if len(values) == 1 and len(colours) == len(real) and length <= COLOURS:
        points = length * min(values)
    if len(colours) == 1 and len(values) == len(real) and max(values) - min(values) < length <= top:
        last = min(top, min(values) + length - 1)
        points = max(points, sum(range(last - length + 1, last + 1)))
    return points


def require_sets(sets: Sets, top: int = VALUES) -> None:
    for tiles in sets:
        if not set_points(tiles, top):
            raise InputError(f"{shown(' '.join(names_of(tiles)), 60)} is neither a run nor a group")
