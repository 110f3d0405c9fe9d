"""Finds an order of moves that leads to a board."""

import re
from collections.abc import Sequence
from functools import cache

from zerodojo.base.errors import InputError, shown

_BLANKS = frozenset(["", *".0_-*\xb7\u26aa\u26ab\u2b1c\u2b1b"])
_SPELLINGS = {"red": "r", "yellow": "y", "black": "b", "\U0001f534": "r", "\U0001f7e1": "y"}
_PAIRS = ("x", "o"), ("1", "2"), ("1", "-1"), ("r", "y"), ("r", "b")
DISCS = frozenset(disc for pair in _PAIRS for disc in pair)
_USUAL_STARTERS = "x", "1"
"""Red and yellow each start in some sets, so neither is taken for granted."""
_ADVICE = "give the columns played, such as 4453"
Stacks = tuple[tuple[str, ...], ...]
"""Each column's discs, from the bottom up."""


def disc_of(cell: str) -> str:
    """Empty for a blank."""
    return "" if cell in _BLANKS else _SPELLINGS.get(cell.lower(), cell.lower())


def are_discs(cells: list[str]) -> bool:
    """With a cell that no list of columns could have, and at most one slip."""
    slips = sum(disc_of(cell) not in ("", *DISCS) for cell in cells)
    is_numbers = all(re.fullmatch("-?[1-7]|", cell) for cell in cells) and len("".join(cells)) > 0
    return slips < 2 and not is_numbers


def moves_to(rows: Sequence[Sequence[str]], mover: str | None = None) -> str:
    """Columns played that give the board, whose top row is first. `mover` is who is to move."""
    columns = [tuple(map(disc_of, column[::-1])) for column in zip(*rows, strict=True)]
    stacks = tuple(tuple(filter(None, column)) for column in columns)
    for number, (column, stack) in enumerate(zip(columns, stacks, strict=True), 1):
        if column[: len(stack)] != stack:
            raise InputError(f"a disc floats in column {number}; put the board's top row first")
    discs = [disc for stack in stacks for disc in stack]
    if not discs:
        return "-"
    last, other = _last_and_next(discs, mover)
    if (moves := _order(stacks, last, other)) is None:
        raise InputError(f"no game leads to this board with {other} to move; {_ADVICE}")
    return moves


def _last_and_next(discs: list[str], mover: str | None) -> tuple[str, str]:
    used = {*discs, *filter(None, [mover])}
    if not (pair := next((pair for pair in _PAIRS if used <= set(pair)), None)):
        names = shown(" ".join(sorted(used)))
        raise InputError(f"a board's sides are x and o, r and y, or 1 and 2, not {names}")
    fewer, more = sorted(pair, key=discs.count)
    lead = discs.count(more) - discs.count(fewer)
    if lead > 1 or (lead and mover == more):
        counts = f"{discs.count(more)} {more} and {discs.count(fewer)} {fewer}"
        raise InputError(f"this board has {counts}, so {more} has moved out of turn")
    if lead:
        return more, fewer
    if not mover and pair[0] not in _USUAL_STARTERS:
        raise InputError(f"say who is to move, as in '{pair[0]} to move', or {_ADVICE}")
    return pair if mover == pair[1] else pair[::-1]


def _order(stacks: Stacks, last: str, other: str) -> str | None:
    """Takes the discs off in turn. Only the very last may have made a four."""

    @cache
    def before(heights: tuple[int, ...], side: str, waiting: str) -> str | None:
        if not any(heights):
            return ""
        for column, height in enumerate(heights):
            if height and stacks[column][height - 1] == side:
                lower = (*heights[:column], height - 1, *heights[column + 1 :])
                if heights == top and _has_four(stacks, lower):
                    continue
                if (moves := before(lower, waiting, side)) is not None:
                    return f"{moves}{column + 1}"
        return None

    top = tuple(map(len, stacks))
    return before(top, last, other)


def _has_four(stacks: Stacks, heights: Sequence[int]) -> bool:
    discs = {(x, y): stacks[x][y] for x, height in enumerate(heights) for y in range(height)}
    return any(
        all(discs.get((x + step * dx, y + step * dy)) == disc for step in (1, 2, 3))
        for (x, y), disc in discs.items()
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1))
    )
