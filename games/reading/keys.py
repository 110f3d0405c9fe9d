"""Matches keys and headings by their words, whatever their capitals, plurals and separators."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from zerodojo.base.errors import InputError, shown

_FILLERS = re.compile("string|str|text|list|array|data|my|game|all|is|has|current")
"""These add nothing to a name, as in `puzzle_string` and `game_moves`."""
_ANSWERS = re.compile(
    "(solution|solved|soln?|answer|completed|best|expected|example|legal|valid|possible|available"
    "|pv|policy|step|candidate|pencil|pencilmark|mark|mask|pool|stock)s?"
)
_FACTS = re.compile(
    "id|index|no|nr|number|key|uuid|hash|count|size|result|score|rating|difficulty|level|name|title"
    "|date|time|created|updated|source|author|comment|note|url|seed|version"
)
_NUMBERED = re.compile(r"(?i)(?:move|action|ply|(cell|pos))[ _]?([0-9]{1,3})")
_near_misses = lru_cache(4096)(get_close_matches)
MOVE = ("move", "action", "column", "col")
"""The keys of a single move."""


@lru_cache(4096)
def words_of(key: str) -> tuple[str, ...]:
    """`myRack_2` is `my` and `rack`."""
    return tuple(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", key[:60]).lower()))


@lru_cache(4096)
def name_of(key: str) -> str:
    words = words_of(re.sub("(?i)^moves?.?(list|history|sequence|played)$", "moves", key))
    return "".join(word for word in words if not _FILLERS.fullmatch(word)) or "".join(words[-1:])


def find(keys: Iterable[str], names: tuple[str, ...]) -> list[str]:
    """The keys that are one of `names` or its plural, in the order of the names."""
    ranks = {name + end: at for at, name in enumerate(names) for end in ("", "s", "zes")}
    found = {key: ranks[name_of(key)] for key in keys if name_of(key) in ranks}
    return sorted(found, key=found.__getitem__)


@lru_cache(4096)
def is_answer(key: str) -> bool:
    """Such as `solution`: it may look like a position, but was not asked about."""
    return any(map(_ANSWERS.fullmatch, words_of(key)))


@lru_cache(4096)
def is_fact(key: str) -> bool:
    """Such as an id or a date, which is no position even if it looks like one."""
    return any(map(_FACTS.fullmatch, words_of(key)))


def may_hold(key: str, value: Any) -> bool:
    """Whether a key with no known name may be searched. A grid's columns are not its rows."""
    is_other = is_answer(key) or name_of(key) in ("columns", "cols", "boxes")
    return not is_other and (isinstance(value, dict | list) or not is_fact(key))


def moves_in(items: list[Any]) -> list[str]:
    """As text, where each may be an object such as `{"move": 4}`."""
    return [str(one.get(single_move(one), one) if isinstance(one, dict) else one) for one in items]


def single_move(facts: Iterable[str]) -> str | None:
    return next((key for key in facts if name_of(key) in MOVE), None)


def with_numbered_joined(facts: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    """`move1`, `move2` and so on are one list, as are `cell0`, `cell1` and so on."""
    found = {int(one[2]): one for one in map(_NUMBERED.fullmatch, facts) if one}
    others = {key: facts[key] for key in facts if not _NUMBERED.fullmatch(key)}
    if len(found) < 2 or find(others, names):
        return facts
    places = range(min(found), max(found) + 1)
    items = [facts[found[at][0]] if at in found else "?" for at in places]
    # A game may end before the columns do.
    while items and items[-1] is None and not found[min(found)][1]:
        items.pop()
    return others | {names[0]: ["." if item is None else item for item in items]}


def misspelling(keys: Iterable[str], missing: tuple[str, ...]) -> InputError | None:
    """A near miss is not read, since `movies` is one of `moves`. Nor is it passed over."""
    for key in filterfalse(is_fact, keys):
        for name in _near_misses(key[:60].lower(), missing, 1, 0.8):
            return InputError(f"{shown(key)} is not a key; is it {name}?")
    return None
