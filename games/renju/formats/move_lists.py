"""Moves as people type them, perhaps with numbers, colours and a result; and where a game ends."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from typing import NamedTuple

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import HASH, without_comment
from zerodojo.games.powers.stones import Point
from zerodojo.games.reading.rows import LONGEST_RUN, Row, UnreadFile, Value, paragraphs, runs
from zerodojo.games.renju.notation import COLOURS, GameRecord, colour_to_move, read_point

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
_MOVES = ("point", "passed")
_NUMBER, _GAP = r"[-+\u2212]?\d{1,9}", r"""[\s,;"'\[\]()]"""
OFFSETS = re.compile(rf"{_GAP}*+{_NUMBER}(?:{_GAP}++{_NUMBER})++{_GAP}*+(?:{HASH}.*)?")
_SIGNED = re.compile(r"[^#]*[-+\u2212]\d")
_UNKNOWN_ORIGIN = (
    "points as numbers do not say where they are counted from; write them as h8 i9,"
    " or on one line as signed dx,dy from the centre: +0,+0, +1,-1"
)
_DOUBT = (
    "these lines may be one game or several; put a game on one line or number its moves,"
    " or put a blank line between games"
)
_SHORTEST_COLUMN = 5
_AXES = re.compile(r"""(?i)[\s,;"]*(\w+\W)?(x\W+y|row\W+col\w*)\b""")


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
    if not any(token.kind in (*_MOVES, "other") for token in tokens):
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
        if token.kind in _MOVES:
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
    if not _SIGNED.match(text) and sum(numbers) > len(numbers) * size / 4:
        raise InputError(_UNKNOWN_ORIGIN)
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
        place += token.kind in _MOVES
    return found


def _without_choices(tokens: list[Token]) -> list[Token]:
    """PlayOK has a column for each player, with `--` where one waits during the opening.

    In its Renju, two fifth moves are offered, and the one that is chosen is written again.
    """
    start = [token.text for token in tokens if token.kind in _MOVES][:4]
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
    counted = zip(accumulate(token.kind in _MOVES for token in tokens), tokens, strict=True)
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


class _Passage:
    def __init__(self, row: Row) -> None:
        if _AXES.match(row.text):
            raise UnreadFile(f"is not read, as {_UNKNOWN_ORIGIN}")
        self.row, self.lines, self.tokens = row, [row.text], tokens_of(row.text)
        self.moves = [token.text for token in self.tokens if token.kind in _MOVES]
        self.numbers = [token.value for token in self.tokens if token.kind == "number"]
        self.colours = [token.value for token in self.tokens if token.kind == "colour"]


def games_in(rows: Iterable[Row]) -> Iterator[Value]:
    """The text of each game. A line is a game, unless the lines show that they go on."""
    for is_offsets, run in groupby(rows, lambda row: bool(OFFSETS.fullmatch(row.text))):
        if is_offsets:
            yield from chain.from_iterable(map(_openings, paragraphs(run)))
        else:
            neighbours = runs(_joined(map(_Passage, run)), _is_next_bare)
            yield from chain.from_iterable(map(_bare_games, neighbours))


def _openings(rows: list[Row]) -> Iterator[Value]:
    if rows[1:] and all(len(numbers_in(row.text)) < 4 for row in rows):
        yield Value(rows[0].line, InputError(_UNKNOWN_ORIGIN))
        return
    # One signed opening shows that all of them are counted from the centre.
    sign = "+" * any(_SIGNED.match(row.text) for row in rows)
    for row in rows:
        text = row.text if _SIGNED.match(row.text) else sign + row.text.lstrip(" \t,;\"'[(")
        yield Value(row.line, text)


def _joined(lines: Iterable[_Passage]) -> Iterator[_Passage]:
    game = None
    for line in lines:
        if game and len(game.lines) < LONGEST_RUN and _goes_on(game, line):
            for name in ("lines", "tokens", "moves", "numbers", "colours"):
                getattr(game, name).extend(getattr(line, name))
        else:
            yield from [game] if game else ()
            game = line
    yield from [game] if game else ()


def _goes_on(game: _Passage, line: _Passage) -> bool:
    """Whether the line has the game's result, or its next numbers or colours."""
    kinds = [token.kind for token in line.tokens]
    if not (game.tokens and kinds) or game.tokens[-1].kind == "result":
        return False
    if kinds == ["result"] or line.moves[:1] == game.moves[:1] != []:
        return kinds == ["result"]
    if game.numbers and line.numbers:
        # A single number at the start of each line may count the moves, or the games.
        step, count = line.numbers[0] - game.numbers[0], len(game.moves)
        counts_moves = count <= 2 or game.numbers[1:] or step in (count, count / 2)
        return bool(step > 0 and counts_moves) or (step == 0 and count == 1)
    if game.numbers:
        return not line.row.is_apart and (len(game.numbers) > 1 or len(line.moves) < 2)
    is_coloured = game.tokens[0].kind == kinds[0] == "colour"
    return is_coloured and (not line.row.is_apart or line.colours[0] not in game.colours)


def _is_next_bare(run: list[_Passage], line: _Passage) -> bool:
    """Whether they are neighbours, of bare moves. A blank line parts them, unless each has one."""
    pair = run[-1], line
    is_spaced = all(len(one.moves) == 1 and one.row.is_apart for one in pair)
    are_bare = all(one.tokens and not (one.numbers or one.colours) for one in pair)
    is_over = any(token.kind == "result" for token in run[-1].tokens)
    return are_bare and not is_over and (is_spaced or not line.row.is_apart)


def _bare_games(lines: list[_Passage]) -> Iterator[Value]:
    """A long column of single moves or of pairs is one game. Other lines are a game each, but are
    refused if they could as well be one: if no point comes twice before the first comes again."""
    games: list[list[_Passage]] = []
    for line in lines:
        games += [[]] * (line.moves[:1] == lines[0].moves[:1])
        games[-1].append(line)
    longer = [[line.moves for line in game] for game in games if game[1:]]
    points = [[move for moves in game for move in moves if move[-1].isdigit()] for game in longer]
    are_distinct = all(len(set(one)) == len(one) for one in points)
    widest = max((len(line.moves) for line in lines), default=0)
    is_long = longer and min(map(len, longer)) >= _SHORTEST_COLUMN
    if not (is_long and (widest == 1 or (widest == 2 and are_distinct))):
        have_no_words = all(token.kind != "other" for line in lines for token in line.tokens)
        if longer and are_distinct and have_no_words and not lines[1].row.is_apart:
            yield Value(lines[0].row.line, InputError(_DOUBT))
            return
        games = [[line] for line in lines]
    for game in games:
        yield Value(game[0].row.line, "\n".join(text for line in game for text in line.lines))
