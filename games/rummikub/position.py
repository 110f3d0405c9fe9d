"""A position as someone at a real table knows it, and the checks of what they may do."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array
from zerodojo.games.rummikub import tiles
from zerodojo.games.rummikub.tiles import (
    COPIES,
    KINDS,
    NAMES,
    Sets,
    count_sets,
    count_tiles,
    read_tile,
)

EXAMPLE = '{"rack": ["r7", "j"], "table": [["k1", "k2", "k3"]], "opened": true}'
_HAND = 14
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no")


@dataclass(frozen=True)
class Position:
    rack: Array
    table: Sets
    opened: bool
    opponents: list[int]
    """The size of each one's rack, in the order of play."""


def names_in(value: Any, key: str) -> list[str]:
    """A list of strings, or one string with spaces or commas between them."""
    if isinstance(value, str):
        return value.replace(",", " ").split()
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise InputError(f"{key} must be a list of strings")
    return value


def read_position(text: str) -> Position:
    try:
        facts = json.loads(text)
        held, sets = facts["rack"], [*facts.get("table", ())]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"a position is JSON with a rack, such as {EXAMPLE}") from None
    rack = count_tiles(map(read_tile, names_in(held, "rack")))
    table = [[*map(read_tile, names_in(names, "a set of the table"))] for names in sets]
    counts = rack + count_sets(table)
    if counts.max() > COPIES:
        raise InputError(f"there is a third copy of {NAMES[counts.argmax()]}; the game has two")
    table = [one for one in table if one]
    tiles.require_sets(table)
    opened = facts.get("opened")
    if opened is None and table:
        raise InputError("opened must say whether you have made your initial meld: true or false")
    if str(opened).lower() not in ("none", *_YES, *_NO):
        raise InputError(f"opened must be true or false, not {shown(str(opened))}")
    unseen = COPIES * KINDS - int(counts.sum())
    opponents = _opponents(facts.get("opponents"), min(int(rack.sum()), _HAND), unseen)
    return Position(rack, table, str(opened).lower() in _YES, opponents)


def _opponents(sizes: Any, guess: int, unseen: int) -> list[int]:
    if sizes is None:
        return [min(guess, unseen)]
    if isinstance(sizes, str):
        sizes = [
            int(one) if re.fullmatch("[0-9]{1,3}", one) else one
            for one in names_in(sizes, "opponents")
        ]
    sizes = sizes if isinstance(sizes, list) else [sizes]
    if not 1 <= len(sizes) <= 3 or not all(type(size) is int and size > 0 for size in sizes):
        raise InputError("opponents must be the sizes of 1 to 3 racks, such as [9, 12]")
    if sum(sizes) > unseen:
        raise InputError(f"the opponents hold {sum(sizes)} tiles, but only {unseen} are unseen")
    return sizes


def require_on_rack(play: Array, rack: Array) -> None:
    if (lacking := play > rack).any():
        tile = int(lacking.argmax())
        how_many = "no" if not rack[tile] else f"only {rack[tile]}"
        raise InputError(f"your rack has {how_many} {NAMES[tile]}")


def check_turn(before: Sets, after: Sets, rack: Array, meld: int, top: int) -> Array:
    """The tiles that a person has played, given the table as they leave it. None means a draw."""
    play = count_sets(after) - count_sets(before)
    if play.min() < 0:
        raise InputError(f"{NAMES[play.argmin()]} must stay on the table")
    require_on_rack(play, rack)
    tiles.require_sets(after, top)
    old, new = (Counter(tuple(sorted(one)) for one in sets) for sets in (before, after))
    if meld and old - new:
        raise InputError(
            "the initial meld comes from the rack alone, and leaves the table as it is"
        )
    points = sum(tiles.set_points(one, top) for one in (new - old).elements())
    if np.any(play) and points < meld:
        raise InputError(f"the initial meld needs {meld} points, and this has {points}")
    return play
