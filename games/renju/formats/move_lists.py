"""Moves as people type them: with or without numbers, colours, comments and a result."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from zerodojo.base.errors import InputError, shown
from zerodojo.games.comments import HASH, without_comment
from zerodojo.games.renju.notation import COLOURS, GameRecord, colour_to_move, read_point
from zerodojo.games.stones import Point

_RESULTS = {
    "B+": r"1\s?[-:]\s?0|black\s(?:wins|won)",
    "W+": r"0\s?[-:]\s?1|white\s(?:wins|won)",
    "0": r"(?:1[/\u2044]2|0[.,]5|\u00bd)\s?[-:]\s?(?:1[/\u2044]2|0[.,]5|\u00bd)|drawn?",
    "B+R": r"white\sresign(?:s|ed)",
    "W+R": r"black\sresign(?:s|ed)",
    "": r"[bw]\+(?:[a-z]*+)|resign(?:s|ed)?",
}
_KINDS = {
    "comment": rf"\{{[^{{}}]*\}}|(?:{HASH}|//).*",
    "result": rf"\(?(?:{'|'.join(_RESULTS.values())})(?!\w)\)?",
    "point": r"[a-z]-?[0-9]{1,2}(?![0-9])",
    "passed": r"pass\b|--(?![->])",
    "colour": r"(?:black|white|b|w)\b:?",
    "swap": r"\(?swap\b\)?",
    "number": r"(?:move\s?)?[0-9]{1,9}(?![\w])[.):]*",
    "gap": r"""[-\s,;|/"'\[\]>\u2013\u2014\u2192\u2022\u3001!?+*]+?|\.(?!\S)""",
    "other": r"[^\s,;]+",
}
_TOKEN = re.compile("|".join(f"(?P<{kind}>{one})" for kind, one in _KINDS.items()), re.IGNORECASE)
_LABEL = re.compile(
    r"""(?im)^[ \t"']*(?!.{0,60}?(?:black|white|\b[a-t]\d|#).*:|[bwxo]\W|move\s?\d)"""
    r"[^\W\d][^:=\n]{1,60}[:=](?!//)"
)
"""One that names a colour, a point or a move's number is part of the game."""
_POINT = re.compile(r"(?<![^\W\d])(?<!_)[a-t][0-9]{1,2}(?![0-9])", re.IGNORECASE)
MOVES = ("point", "passed")
_NUMBER, _GAP = r"[-+\u2212]?\d{1,9}", r"""[\s,;"'\[\]()]"""
OFFSETS = re.compile(rf"{_GAP}*+{_NUMBER}(?:{_GAP}++{_NUMBER})++{_GAP}*+(?:{HASH}.*)?")
SIGNED = re.compile(r"[^#]*[-+\u2212]\d")
UNKNOWN_ORIGIN = (
    "points as numbers do not say where they are counted from; write them as h8 i9,"
    " or on one line as signed dx,dy from the centre: +0,+0, +1,-1"
)


class Token(NamedTuple):
    kind: str
    text: str

    @property
    def value(self) -> int:
        """Of a number or of a colour."""
        return int(re.sub(r"\D", "", self.text) or self.text[0] == "w")


def points_in(text: str) -> list[str]:
    """Whatever looks like a point, in any text."""
    return _POINT.findall(text.lower())


def tokens_of(text: str) -> list[Token]:
    """Only comments, gaps and labels such as `Game 1:` are left out."""
    found = _TOKEN.finditer(_LABEL.sub("", text))
    tokens = (Token(one.lastgroup or "", one[0].lower()) for one in found)
    return [token for token in tokens if token.kind not in ("gap", "comment")]


def result_in(text: str) -> str:
    """As SGF writes it. What is not known stays as it is."""
    known = (name for name, one in _RESULTS.items() if re.fullmatch(one, text.strip("() "), re.I))
    return next(known, "") or text.strip()


def read(text: str, size: int) -> GameRecord:
    """`-` is the empty board."""
    if OFFSETS.fullmatch(text):
        return _from_offsets(text, size)
    tokens = tokens_of(text)
    if without_comment(text).strip(" \t\n,;\"'") in ("-", ""):
        return GameRecord(size)
    if not any(token.kind in (*MOVES, "other") for token in tokens):
        raise InputError(f"{shown(text)} has no moves; the empty board is -")
    tokens = _without_choices(tokens)
    _check_numbers(tokens)
    moves: list[Point | None] = []
    colours, result = dict[int, int](), ""
    for token in tokens:
        if token.kind == "other" or (result and token.kind != "result"):
            hint = "; save variations as SGF" * token.text.startswith("(")
            fault = "comes after the result" if result else f"is not a point such as h8{hint}"
            raise InputError(f"move {len(moves) + 1}: {shown(token.text)} {fault}")
        if token.kind in MOVES:
            moves.append(read_point(token.text) if token.kind == "point" else None)
        colours |= {len(moves): token.value} if token.kind == "colour" else {}
        result = result_in(token.text) if token.kind == "result" else result
    facts = {"result": result} if result in _RESULTS else {}
    return _by_colour(GameRecord(size, tuple(moves), facts=facts), colours)


def numbers_in(text: str) -> list[int]:
    return [int(one.replace("\u2212", "-")) for one in re.findall(_NUMBER, without_comment(text))]


def _from_offsets(text: str, size: int) -> GameRecord:
    """Gomocup's openings: `dx,dy` from the centre, with y downwards."""
    numbers = numbers_in(text)
    # Counted from a corner, a game lies around size / 2; counted from the centre, around 0.
    if not SIGNED.match(text) and sum(numbers) > len(numbers) * size / 4:
        raise InputError(UNKNOWN_ORIGIN)
    if len(numbers) % 2 or re.search(r"\(\d+\)", text):
        raise InputError(f"{shown(text)} is not pairs of dx,dy from the centre")
    pairs = zip(numbers[::2], numbers[1::2], strict=True)
    return GameRecord(size, tuple(Point(size // 2 + x, (size - 1) // 2 - y) for x, y in pairs))


def choice_in(tokens: Sequence[Token]) -> tuple[int, int] | None:
    """PlayOK's choice of a colour, which stands in a move's place: that place, and the colour."""
    found, place = None, 0
    for token, after in pairwise([*tokens, Token("number", "")]):
        is_choice = token.kind == "colour" and len(token.text) == 5 and 3 <= place < 12
        if is_choice and (after.kind != "point" or Token("passed", "--") in tokens[:30]):
            found = place, token.value
            place += 1
        place += token.kind in MOVES
    return found


def _without_choices(tokens: list[Token]) -> list[Token]:
    """PlayOK has a column for each player, with `--` where one waits during the opening.

    In its Renju, two fifth moves are offered, and the one that is chosen is written again.
    """
    start = [token.text for token in tokens if token.kind in MOVES][:4]
    is_renju = start[1::2] in (["--"], ["--", "--"]) and tokens[0].kind == "number"
    if choice_in(tokens) is None and not (is_renju and len(start) > 3):
        return tokens
    places = [token for token in tokens if token.kind != "swap"]
    _check_numbers([Token("point", "") if one.kind == "colour" else one for one in places])
    places = [token for token in places if token.kind != "number"]
    opening = 14 if is_renju else 10
    kept = [one for one in places[:opening] if one.text != "--" and one.kind != "colour"]
    kept += places[opening:]
    if is_renju:
        offered = [token for token in kept[4:7] if token.kind == "point"]
        if len(offered) == 3 and offered[2] not in offered[:2]:
            raise InputError(f"move 5: {offered[2].text} is not one of the two that were offered")
        del kept[4 : 4 + len(offered[:2])]
    return kept


def _check_numbers(tokens: Sequence[Token]) -> None:
    """They count the moves or the pairs of moves, from 1 or 0. A single one may number the game."""
    counted = zip(accumulate(token.kind in MOVES for token in tokens), tokens, strict=True)
    numbered = [(at, token.value) for at, token in counted if token.kind == "number"]
    if tokens[-1].text.isdigit():
        raise InputError(f"{shown(tokens[-1].text)} is not a point such as h8")
    if numbered and not any(at for at, _ in numbered[:2]):
        del numbered[0]
    first = numbered[:1] != [(0, 0)]
    wrong = [[(at, said) for at, said in numbered if said != at // step + first] for step in (1, 2)]
    if all(wrong):
        at, said = max(wrong[0][0], wrong[1][0])
        raise InputError(f"move {at + 1} has the number {said}: moves are missing or out of order")


def _by_colour(game: GameRecord, colours: dict[int, int]) -> GameRecord:
    """Colours, by their places, either label moves or head each side's stones in a diagram."""
    places = [*colours, len(game.moves)]
    sides = {colours[at]: tuple(filter(None, game.moves[at:end])) for at, end in pairwise(places)}
    wrong = [at for at, colour in colours.items() if at % 2 != colour or at == len(game.moves)]
    if 0 in colours and len(sides) == len(colours) and (wrong or len(game.moves) > len(colours)):
        black, white = sides.get(0, ()), sides.get(1, ())
        return GameRecord(game.size, (), black, white, colour_to_move(black, white))
    for at in wrong:
        raise InputError(f"move {at + 1} is not {COLOURS[colours[at]].title()}'s, or is missing")
    return game
