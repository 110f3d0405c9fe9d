"""A game as the columns played, such as `4453` or `1. 4 4 2. 5 3`, or as a board."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import takewhile

from zerodojo.base.errors import InputError, shown
from zerodojo.games.comments import without_comment
from zerodojo.games.connect4.bitboard import COLUMNS, ROWS, has_four

MOVE_NUMBER = re.compile(r"(?<![^\s,;])(\d{1,4})(?:[.):]+(?=\s)|\.(?=[1-7]\b))")
_LABEL = re.compile(r"(?i)^\s*(?:(?:game|position|puzzle|moves?)\b[ #]*\w*\s*[:=]|\S*[?&]pos=)")
_LINK = re.compile(r"(?<=\b[1-7]) ?(?:->|-) ?(?=[1-7]\b)(?<! -)")
_SCORE = re.compile(r"[-+]?[\d.]*\d%?|[x-]|[01]-[01]|1/2-1/2")


def tokens_in(text: str) -> list[str]:
    """Less a comment, a label, the moves' numbers and the dashes between moves."""
    text = _LINK.sub(" ", _LABEL.sub("", without_comment(text)))
    text = MOVE_NUMBER.sub(" ", text) if MOVE_NUMBER.match(text.lstrip()) else text
    # pandas saves a column of numbers that has a gap as floats.
    tokens = [token.removesuffix(".0") for token in re.findall(r"""[^\s,;|"'\[\]()]+""", text)]
    return tokens or [text.strip()]


def are_columns(token: str) -> bool:
    return re.fullmatch("[1-7]+", token) is not None


def has_scores(tokens: list[str]) -> bool:
    """Whether numbers follow a game that cannot be more of its columns."""
    game, *rest = tokens
    if not rest or not are_columns(game) or not all(map(_SCORE.fullmatch, rest)):
        return False
    if len(game) == 1:
        return rest[0][0] in "-+" or (len(rest) == COLUMNS and "".join(rest).count("-") > 1)
    return not are_columns(rest[0]) or (len(rest) == COLUMNS and not are_columns("".join(rest)))


def columns_in(text: str) -> str:
    """Such as `4453`, or `-` for the empty board."""
    first, *rest = tokens = tokens_in(text)
    if has_scores(tokens) or (first == "-" and not are_columns("".join(rest[:1]).strip("1"))):
        return first
    count = len([*takewhile(set("1234567").__contains__, tokens)]) or 1
    columns, rest = "".join(tokens[:count]), tokens[count:]
    # Spaced columns may end in a result or in words, but a lone mark or a number is a slip.
    has_slip = len(first) == 1 and any(re.fullmatch(r".|\w*\d\w*", one) for one in rest)
    if not are_columns(columns) or (has_slip and not are_columns(rest[0])):
        is_from_0 = re.fullmatch("[1-6]*0[0-6]*", "".join(tokens))
        advice = "; add 1 to each if they count from 0" if is_from_0 else ""
        raise InputError(f"{shown(text.strip())} is not a list of columns 1-7{advice}")
    has_more = re.search(r"^[1-7]+[.!?]*(?!\S)|\b[1-7]{3}", " ".join(rest))
    # The second of two may be the first move's score.
    if has_more or (len(tokens) == 2 and tokens[1] in "12"):
        advice = f"write {shown(''.join(filter(are_columns, tokens)))}, or head its column 'moves'"
        raise InputError(f"which part of {shown(text.strip())} is the game? If all, {advice}")
    return columns


_BLANKS = frozenset(["", *".0_-*\xb7\u26aa\u26ab\u2b1c\u2b1b"])
_SPELLINGS = {"red": "r", "yellow": "y", "black": "b", "\U0001f534": "r", "\U0001f7e1": "y"}
_PAIRS = ("x", "o"), ("1", "2"), ("1", "-1"), ("r", "y"), ("r", "b")
DISCS = frozenset(disc for pair in _PAIRS for disc in pair)
_USUAL_STARTERS = "x", "1"
"""Red and yellow each start in some sets, so neither is taken for granted."""
_ADVICE = "give the columns played, such as 4453"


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
    cells = {7 * x + y: cell for y, row in enumerate(rows[::-1]) for x, cell in enumerate(row)}
    discs = {bit: disc_of(cell) for bit, cell in sorted(cells.items()) if disc_of(cell)}
    if floating := [bit // 7 + 1 for bit in discs if bit % 7 and bit - 1 not in discs]:
        raise InputError(f"a disc floats in column {floating[0]}; put the board's top row first")
    if not discs:
        return "-"
    sides = _last_and_next([*discs.values()], mover)
    last, other = (sum(1 << bit for bit in discs if discs[bit] == side) for side in sides)
    if (moves := _order(last, other)) is None:
        raise InputError(f"no game leads to this board with {sides[1]} to move; {_ADVICE}")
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


def _order(last: int, other: int) -> str | None:
    """Takes the discs off the two sides' bitboards in turn. Only the last may have made a four."""

    @cache
    def before(side: int, waiting: int) -> str | None:
        for column in range(COLUMNS):
            top = side & ~((side | waiting) >> 1) & (2**ROWS - 1) << 7 * column
            may_be_last = top and not (has_four(side ^ top) or has_four(waiting))
            if may_be_last and (moves := before(waiting, side ^ top)) is not None:
                return f"{moves}{column + 1}"
        return None if side | waiting else ""

    return before(last, other)
