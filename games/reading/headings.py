"""Gives each position the lines beside it that say something of it, such as `White to move`."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.games.reading.rows import Row, Value

Said = dict[str, str]


def with_headings(
    items: Iterable[Row | Value],
    said_in: Callable[[str], Said],
    games_in: Callable[[Any], Iterator[Value]],
) -> Iterator[tuple[Value, Said]]:
    """The grids among the items, and the games in the rows that are no headings.

    A heading belongs to the next position, unless it is directly under one that had none.
    A `result` may always follow its game, and a `name` never does. A `size` holds from there on.
    """
    position: Value | None = None
    said: Said = {}
    is_open = False
    runs = groupby(items, lambda item: isinstance(item, Row) and not said_in(item.text))
    for item in (one for are_moves, run in runs for one in (games_in(run) if are_moves else run)):
        more = said_in(item.text) if isinstance(item, Row) else {}
        is_under = isinstance(item, Row) and not item.is_apart and "name" not in more
        if position and not (is_under and (is_open or more.keys() == {"result"})):
            yield position, said
            position, said = None, {key: said[key] for key in said.keys() & {"size"}}
        said |= more
        if isinstance(item, Value):
            position, is_open = item, said.keys() <= {"name", "size", "first"}
    if position:
        yield position, said
    elif "to_move" in said:
        yield Value(item.line, InputError("no position follows this; put it before its own")), {}
