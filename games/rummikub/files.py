"""Rummikub's files: objects or a table's rows, with the usual names for their parts and tiles."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import Record
from zerodojo.games.reading import keys
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import Row, is_words
from zerodojo.games.rummikub.position import EXAMPLE
from zerodojo.games.rummikub.tiles import JOKER, NAMES, count_tiles, read_tile

_NAMES = {
    "rack": "(player)?(rack|hand|tray)(tiles)?|(player)?tiles",
    "table": "(table|board)(sets|tiles|melds)?|melds|sets",
    "opened": "open(ed)?|melded|(made)?initialmeld(done|made|completed)?",
    "opponents": "(opponent|other|rival)s?(racks?|hands?|tiles?|players)?(sizes?|counts?)?",
}
_TILE = re.compile(r"\b(?:[kbor]|black|blue|orange|yellow|red) ?\d\d?\b", re.IGNORECASE)
_TILE_KEYS = ("colour", "color", "suit", "c", "number", "value", "num", "rank", "n")
_JOKERS = re.compile("(numberof|num|n|rack|hand)?jokers?(count|inrack|onrack|inhand)?")


class RummikubMapper(Mapper):
    keys, example = ("rack", "hand", "position"), EXAMPLE

    def is_title(self, text: str) -> bool:
        return is_words(text) and not _TILE.search(text)

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        for row in islice((row for row in rows if not row.is_empty), 1):
            yield row.line, InputError(f"a position is JSON, such as {EXAMPLE}")

    def read_object(self, given: dict[str, Any]) -> str | None:
        found = {fact: _keys_of(fact, given) for fact in _NAMES}
        if not found["rack"]:
            inner = (one for one in given.values() if isinstance(one, dict))
            if any(_keys_of("table", one) and not _keys_of("rack", one) for one in (given, *inner)):
                raise InputError(f"the rack and the table must be in one object, as in {EXAMPLE}")
            return None
        facts = {fact: given[names[0]] for fact, names in found.items() if names}
        for fact, other in ((name, key) for name in facts for key in found[name][1:]):
            if given[other] not in (facts[fact], [], None, "") and keys.name_of(other) != "tiles":
                raise InputError(f"{shown(other)} and another key both give the {fact}; keep one")
        facts["rack"] = _tile_names(facts["rack"], "rack")
        sets = [_tile_names(one, "a set of the table") for one in _sets_in(facts.get("table"))]
        tiles = count_tiles(read_tile(name) for names in (facts["rack"], *sets) for name in names)
        unknown = [key for key in given if not any(key in names for names in found.values())]
        if misspelt := keys.misspelling(unknown, tuple(_NAMES.keys() - facts.keys())):
            raise misspelt
        for key in unknown:
            _refuse_if_needed(key, given[key], facts)
            if (lacking := count_tiles(_tiles_apart(key, given[key])) > tiles).any():
                raise InputError(f"{shown(key)} adds {NAMES[lacking.argmax()]}; put it in rack")
        return json.dumps(facts | {"table": sets})


def _keys_of(fact: str, given: dict[str, Any]) -> list[str]:
    """A `board` may be just a number in a tournament."""
    found = [key for key in given if re.fullmatch(_NAMES[fact], keys.name_of(key))]
    is_tiles = fact in ("rack", "table")
    found = [key for key in found if key == fact or not (is_tiles and str(given[key]).isdigit())]
    return sorted(found, key=lambda key: (keys.name_of(key) != fact, keys.name_of(key) == "tiles"))


def _refuse_if_needed(key: str, value: Any, facts: dict[str, Any]) -> None:
    """An unknown key is ignored, unless it plainly gives a part that the position lacks."""
    has_sets = len(_TILE.findall(str(value))) > 2 or str(value).count("'colo") > 2
    if has_sets and "table" not in facts and not keys.is_answer(key) and not keys.is_fact(key):
        raise InputError(f"{shown(key)} has sets in it; if they are the table, call it table")
    is_about_opening = re.search("meld|first.?(move|turn)|initial", key, re.IGNORECASE)
    if is_about_opening and isinstance(value, bool) and "opened" not in facts:
        raise InputError(f"in place of {shown(key)}, say whether you have opened: true or false")


def _tiles_apart(key: str, value: Any) -> list[int]:
    """Jokers or a drawn tile under a key of their own, which the rack may or may not include."""
    if _JOKERS.fullmatch(keys.name_of(key)):
        count = str(len(value) if isinstance(value, list) else value).lower()
        return [JOKER] * {"true": 1, "yes": 1, "1": 1, "2": 2}.get(count, 0)
    if not {"drawn", "drew", "picked"}.isdisjoint(keys.words_of(key)):
        with suppress(InputError):
            names = _tile_names([value] if isinstance(value, dict) else value, key)
            return [*map(read_tile, names)]
    return []


def _sets_in(table: Any) -> list[Any]:
    """In one string, a bar, a slash or a semicolon stands between the sets."""
    if isinstance(table, str):
        return re.split(r"[|/;\n]", table)
    if table is not None and not isinstance(table, list):
        raise InputError('table must be a list of sets, such as [["k1", "k2", "k3"]]')
    return table or []


def _tile_names(value: Any, what: str) -> list[str]:
    """From a list of names or of objects, or from one string with spaces or commas in it."""
    if isinstance(value, str):
        value = re.findall(r"[^\W\d]{1,10} \d+\b|[^\s,;]+", value)
    if not isinstance(value, list):
        raise InputError(f'{what} must be a list of tiles, such as ["r7", "j"]')
    return [_tile_name(tile) for tile in value]


def _tile_name(tile: Any) -> str:
    """From such as `red 7`, `7r`, `["red", 7]` or `{"color": "red", "number": 7}`."""
    parts = tile
    if isinstance(tile, dict):
        says_joker = any(tile[key] is True for key in keys.find(tile, ("joker",)))
        is_joker = says_joker or "joker" in (str(value).lower() for value in tile.values())
        parts = "j" if is_joker else [tile[key] for key in keys.find(tile, _TILE_KEYS)]
    text = " ".join(map(str, parts)) if isinstance(parts, list) else parts
    if not isinstance(text, str):
        raise InputError(f"{shown(str(tile))} is not a tile; write one as r7, or j for a joker")
    text = re.sub(r"(?<=[a-zA-Z])[ _-]|\.0$", "", text.strip())
    return re.sub(r"^(\d+)[ _-]?([^\W\d]+)$", r"\2\1", text)


MAPPER = RummikubMapper
