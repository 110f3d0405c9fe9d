"""A game as the columns played: `4453`, `4 4 5 3` or `1. 4 4 2. 5 3`, and then scores or words."""

import re
from itertools import takewhile

from zerodojo.base.errors import InputError, shown
from zerodojo.games.comments import without_comment
from zerodojo.games.connect4.bitboard import COLUMNS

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
