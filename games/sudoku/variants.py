"""Recognises a variant, whose givens alone would be solved as another puzzle."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading import keys
from zerodojo.games.sudoku.notation import BOXES, SIZE_OF_GRID

ONLY_CLASSIC = "but only classic Sudoku is solved"
_KEYS = (
    *("cages", "killercage", "killercages", "jigsaw", "diagonal", "diagonals", "thermometer"),
    *("thermometers", "thermos", "arrow", "arrows", "kropki", "antiknight", "antiking"),
)
_REGION_WORDS = frozenset(("region", "regions", "areas", "groups", "zones", "shapes", "layout"))
_NAMES = re.compile(r"^(?:(?:sudoku.?)?x\b|killer|diagonal$|jigsaw|irregular|hyper|windoku|thermo)")


def refuse_variant(key: str, value: Any) -> None:
    """If this key of an object makes its puzzle a variant."""
    words = keys.words_of(key)
    name, said = "".join(words), str(value).lower() if value else "no"
    is_jigsaw = not _REGION_WORDS.isdisjoint(words) and is_jigsaw_map(re.findall(r"\w", said))
    if is_jigsaw or (name in _KEYS and said not in ("no", "false", "0", "none")):
        raise InputError(f"{shown(key)} belongs to a variant, {ONLY_CLASSIC}")
    if name in ("variant", "type", "rules") and _NAMES.search(said):
        raise InputError(f"{shown(str(value))} is a variant, {ONLY_CLASSIC}")


def is_jigsaw_map(cells: Sequence[str]) -> bool:
    """Whether it gives each cell's region, and those are not the usual boxes."""
    size = SIZE_OF_GRID.get(len(cells), 0)
    # A solution has no digit twice in a row, and a puzzle has more blanks than `size`.
    if not size or len(set(cells[:size])) == size:
        return False
    if any(cells.count(symbol) != size for symbol in cells):
        return False
    grid, (height, width) = np.array(list(cells)).reshape(size, size), BOXES[size]
    same_neighbours = (grid[1:] == grid[:-1]).sum() + (grid[:, 1:] == grid[:, :-1]).sum()
    boxes = grid.reshape(width, height, height, width)
    return bool(same_neighbours >= size * (size - 1) and (boxes != boxes[:, :1, :, :1]).any())
