"""At a real table: what a person knows, the checks of their turn, and the steps of a play."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array
from zerodojo.games.rummikub.tiles import (
    COPIES,
    KINDS,
    NAMES,
    Sets,
    count_sets,
    count_tiles,
    list_tiles,
    names_of,
    read_tile,
    require_sets,
    set_points,
)

EXAMPLE = '{"rack": ["r7", "j"], "table": [["k1", "k2", "k3"]], "opened": true}'
_HAND = 14
_YES, _NO = ("true", "1", "yes"), ("false", "0", "no")
_RACK = -1


@dataclass(frozen=True)
class PlayerView:
    rack: Array
    table: Sets
    opened: bool
    opponents: list[int]
    """The size of each one's rack, in the order of play."""


def tiles_in(value: Any, key: str) -> list[int]:
    """From a list of names, or one string with spaces or commas between them."""
    names = value.replace(",", " ").split() if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{key} must be a list of strings")
    return [*map(read_tile, names)]


def read_position(text: str) -> PlayerView:
    try:
        facts = json.loads(text)
        held, sets = facts["rack"], [*facts.get("table", ())]
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"a position is JSON with a rack, such as {EXAMPLE}") from None
    rack = count_tiles(tiles_in(held, "rack"))
    table = [tiles_in(names, "a set of the table") for names in sets]
    counts = rack + count_sets(table)
    if counts.max() > COPIES:
        raise InputError(f"there is a third copy of {NAMES[counts.argmax()]}; the game has two")
    table = [one for one in table if one]
    require_sets(table)
    opened = facts.get("opened")
    if opened is None and table:
        raise InputError("opened must say whether you have made your initial meld: true or false")
    if str(opened).lower() not in ("none", *_YES, *_NO):
        raise InputError(f"opened must be true or false, not {shown(str(opened))}")
    unseen = COPIES * KINDS - int(counts.sum())
    opponents = _opponents(facts.get("opponents"), min(int(rack.sum()), _HAND), unseen)
    return PlayerView(rack, table, str(opened).lower() in _YES, opponents)


def _opponents(sizes: Any, guess: int, unseen: int) -> list[int]:
    if sizes is None:
        return [min(guess, unseen)]
    if isinstance(sizes, str):
        words = sizes.replace(",", " ").split()
        sizes = [int(one) if re.fullmatch("[0-9]{1,3}", one) else one for one in words]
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
    require_sets(after, top)
    old, new = (Counter(tuple(sorted(one)) for one in sets) for sets in (before, after))
    if meld and old - new:
        raise InputError(
            "the initial meld comes from the rack alone, and leaves the table as it is"
        )
    points = sum(set_points(one, top) for one in (new - old).elements())
    if np.any(play) and points < meld:
        raise InputError(f"the initial meld needs {meld} points, and this has {points}")
    return play


def steps_between(before: Sets, play: Array, after: Sets) -> list[str]:
    """A sentence for each set of `after` that is new, with where its tiles come from."""
    old, new = list(before), list[list[int]]()
    for tiles in after:
        if same := [one for one in old if sorted(one) == sorted(tiles)]:
            old.remove(same[0])
        else:
            new.append(tiles)
    return [_sentence(*pair, old) for pair in zip(new, _sources(old, play, new), strict=True)]


def _sources(old: Sets, play: Array, new: Sets) -> list[dict[int, list[int]]]:
    """For each new set, its tiles by the old set that gives them. Long pieces stay together."""
    spare = {index: Counter(tiles) for index, tiles in enumerate(old)}
    spare[_RACK], needed = Counter(list_tiles(play)), [Counter(tiles) for tiles in new]
    sources: list[dict[int, list[int]]] = [{} for _ in new]
    while any(needed):
        pairs = ((row, source) for row in range(len(new)) for source in spare)
        row, source = max(pairs, key=lambda at: (needed[at[0]] & spare[at[1]]).total())
        piece = needed[row] & spare[source]
        assert piece, "the new table has a tile that is neither the old one's nor played"
        sources[row][source] = sorted(piece.elements(), key=new[row].index)
        needed[row], spare[source] = needed[row] - piece, spare[source] - piece
    return sources


def _sentence(tiles: list[int], sources: dict[int, list[int]], old: Sets) -> str:
    if sources.keys() == {_RACK}:
        return f"Lay {_text(tiles)} from your rack."
    whole = [at for at, piece in sources.items() if at != _RACK and len(piece) == len(old[at])]
    parts = [
        f"{_text(piece)} from {'your rack' if at == _RACK else _text(old[at])}"
        for at, piece in sources.items()
        if at not in whole[:1]
    ]
    if whole:
        return f"Add {', and '.join(parts)}{',' * (len(parts) > 1)} to {_text(old[whole[0]])}."
    if len(parts) == 1:
        return f"Keep {_text(tiles)} of {_text(old[next(iter(sources))])} together."
    return f"Make {_text(tiles)} with {', and '.join(parts)}."


def _text(tiles: list[int]) -> str:
    return " ".join(names_of(tiles))
