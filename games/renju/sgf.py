"""Reads and writes SGF. Of a game with variations it reads the first at each branch."""

import re
from collections.abc import Iterator
from itertools import product

from zerodojo.base.errors import BadRecord, InputError, shown
from zerodojo.games.notation import Record
from zerodojo.games.renju.notation import COLOURS, GameRecord, board_size, colour_to_move
from zerodojo.games.stones import Point

MAX_CHARACTERS = 16_000_000
# Real comments hold brackets that are not escaped, so a value ends only where SGF can go on.
_VALUE = r"\[(?:\\.|[^\\])*?\](?=\s*(?:[;()\[]|[A-Za-z]+\s*\[|\Z))"
_TOKEN = re.compile(rf"\s*(?:([;()])|([A-Za-z]+)|({_VALUE}))", re.DOTALL)
_GAME_START = re.compile(r"\(\s*;")
_RENJU_TYPES = ("1", "4", "5")


def split(text: str, first_line: int) -> Iterator[Record]:
    """The games of a collection."""
    end, line, counted = 0, first_line, 0
    while start := _GAME_START.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        depth, end = 0, start.start()
        while token := _TOKEN.match(text, end):
            depth, end = depth + (token[1] == "(") - (token[1] == ")"), token.end()
            if not depth:
                break
        if depth:
            cause = "is cut short" if "]" not in text[end:] else "is damaged"
            yield (
                line,
                InputError(f"the SGF game {cause} at {shown(text[end:].strip() or 'its end')}"),
            )
            if "]" not in text[end:]:
                return
            end += 1
        else:
            yield line, text[start.start() : end]


def _main_line(text: str) -> Iterator[tuple[str, str]]:
    """Properties in their order, as some programs leave out the `;` between moves."""
    name, end = "", 0
    while (token := _TOKEN.match(text, end)) and token[1] != ")":
        end = token.end()
        if token[2]:
            # Old files spell out the names, with the code in capitals: AddBlack.
            name = re.sub("[a-z]", "", token[2]) or token[2].upper()
        elif token[3]:
            yield name, token[3][1:-1].strip()
    if not token:
        raise BadRecord("the SGF game is cut short or damaged")


def read(text: str, size: int) -> GameRecord:
    properties = list(_main_line(text))
    facts = dict(reversed(properties))
    if facts.get("GM", "4") not in _RENJU_TYPES:
        raise BadRecord(f"the SGF is of another game: GM is {shown(facts['GM'])}")
    columns, _, rows = facts.get("SZ", str(size)).partition(":")
    size = board_size(columns, rows or columns)
    stones: dict[Point, str] = {}
    played: list[tuple[int, str]] = []
    for name, value in properties:
        if name in ("B", "W"):
            played.append(("BW".index(name), value))
        elif name in ("AB", "AW", "AE") and value:
            if played:
                raise BadRecord(f"stones are set up after move {len(played)}")
            stones |= dict.fromkeys(_rectangle(value, size), name)
    black, white = (tuple(p for p, name in stones.items() if name == own) for own in ("AB", "AW"))
    first = {"B": 0, "W": 1}.get(facts.get("PL", "").upper(), colour_to_move(black, white))
    first = played[0][0] if played else first
    while played and _is_pass(played[-1][1], size):
        played.pop()
    moves = []
    for number, (colour, value) in enumerate(played, 1):
        if colour != (first + number - 1) % 2:
            raise BadRecord(f"move {number}: {COLOURS[colour].title()} moves twice")
        if _is_pass(value, size):
            raise BadRecord(f"move {number}: these rules have no pass")
        moves.append(_point(value, size, f"move {number}: "))
    return GameRecord(size, tuple(moves), black, white, first)


def write(record: GameRecord, rule: str) -> str:
    def value(point: Point) -> str:
        return f"[{chr(ord('a') + point.column)}{chr(ord('a') + record.size - 1 - point.row)}]"

    text = f"(;GM[4]FF[4]CA[UTF-8]AP[zerodojo]SZ[{record.size}]RU[{rule.title()}]"
    for name, stones in (("AB", record.black), ("AW", record.white)):
        text += name * bool(stones) + "".join(map(value, stones))
    if record.black or record.white or record.first:
        text += f"PL[{'BW'[record.first]}]"
    moves = enumerate(record.moves, record.first)
    return text + "".join(f";{'BW'[turn % 2]}{value(point)}" for turn, point in moves) + ")\n"


def _is_pass(value: str, size: int) -> bool:
    return not value or (value == "tt" and size < 20)


def _point(value: str, size: int, place: str = "") -> Point:
    if not re.fullmatch("[a-zA-Z]{2}", value):
        raise BadRecord(f"{place}{shown(value)} is not an SGF point")
    column, from_top = (ord(letter) - ord("a") for letter in value.lower())
    return Point(column, size - 1 - from_top)


def _rectangle(value: str, size: int) -> list[Point]:
    one, _, other = value.partition(":")
    corners = _point(one, size), _point(other or one, size)
    spans = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
    return [Point(*point) for point in product(*spans)]
