"""What SGF's properties mean on a board of stones."""

import re
from collections.abc import Mapping
from itertools import product
from unicodedata import normalize

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading import sgf as syntax
from zerodojo.games.reading.sgf import MOVES
from zerodojo.games.renju.notation import GameRecord, board_size, colour_to_move
from zerodojo.games.stones import Point
from zerodojo.games.trees import FACTS, RecordNode, unescaped

_RENJU_TYPES = ("1", "4", "5")
_SET_UP = {"AB": 0, "AW": 1, "AE": None}
_SIGNS = {"CR": "\u25cb", "MA": "\u2715", "SQ": "\u25a1", "TR": "\u25b3"}


def size_of(root: RecordNode, size: int) -> int:
    """`size` is for a game that does not give its own."""
    if (kind := _first(root, "GM") or "4") not in _RENJU_TYPES:
        raise InputError(f"the SGF is of another game: GM is {shown(kind)}")
    columns, _, rows = (_first(root, "SZ") or str(size)).partition(":")
    return board_size(*(normalize("NFKC", side) for side in (columns, rows or columns)))


def _first(root: RecordNode, name: str) -> str:
    return next(
        (node.text(name).strip() for node in root.main_line() if name in node.properties), ""
    )


def move_in(node: RecordNode, size: int) -> tuple[int, Point | None] | None:
    """The colour and the point, which is None for a pass."""
    for colour, name in enumerate(MOVES):
        if name in node.properties:
            value = node.text(name).strip()
            is_pass = value.lower() in ("", "pass") or (value == "tt" and size < 20)
            return colour, None if is_pass else _point(value, size)
    return None


def sets_up(node: RecordNode) -> bool:
    return "PL" in node.properties or not node.properties.keys().isdisjoint(_SET_UP)


def set_up(node: RecordNode, size: int, stones: Mapping[Point, int], turn: int) -> GameRecord:
    """The diagram that a node makes of a board with these stones of each colour.

    The next move tells whose turn it is. As that move may be deleted, the node is made to say so.
    """
    board: dict[Point, int | None] = dict(stones)
    for name in filter(_SET_UP.__contains__, node.properties):
        for value in filter(str.strip, dict.fromkeys(node.properties[name])):
            board |= dict.fromkeys(_rectangle(value, size), _SET_UP[name])
    black, white = (tuple(point for point in board if board[point] == own) for own in (0, 1))
    by_itself = turn if stones else colour_to_move(black, white)
    by_itself = {"B": 0, "1": 0, "W": 1, "2": 1}.get(node.text("PL").strip().upper(), by_itself)
    if (turn := _next_colour(node, by_itself)) != by_itself:
        node.set_text("PL", MOVES[turn])
    return GameRecord(size, (), black, white, turn)


def _next_colour(node: RecordNode, otherwise: int) -> int:
    for later in node.main_line():
        if later is not node and sets_up(later):
            break
        for colour, name in enumerate(MOVES):
            if name in later.properties:
                return colour
    return otherwise


def marks_in(node: RecordNode, size: int) -> dict[Point, str]:
    """A mark that names no point stays in the record, and is not shown."""
    marks = [
        (value, sign) for name, sign in _SIGNS.items() for value in node.properties.get(name, ())
    ]
    marks += [(value[:2], unescaped(value[3:])) for value in node.properties.get("LB", ())]
    return {
        point: label
        for value, label in marks
        if re.fullmatch("[a-z]{2}(:[a-z]{2})?", value)
        for point in _rectangle(value, size)
        if point.column < size and point.row >= 0
    }


def tree_of(record: GameRecord, rule: str) -> RecordNode:
    heading = {"GM": "4", "FF": "4", "CA": "UTF-8", "AP": "zerodojo", "SZ": str(record.size)}
    root = node = RecordNode({name: [value] for name, value in heading.items()})
    for key, text in {"rule": rule.title(), **record.facts}.items():
        root.set_text(FACTS[key], text)
    for name, stones in (("AB", record.black), ("AW", record.white)):
        if stones:
            root.properties[name] = [_value(point, record.size) for point in stones]
    if record.black or record.white or record.first:
        root.set_text("PL", MOVES[record.first])
    for turn, point in enumerate(record.moves, record.first):
        node.children.append(node := move_node(turn % 2, point, record.size))
    return root


def move_node(colour: int, point: Point | None, size: int) -> RecordNode:
    return RecordNode({MOVES[colour]: [_value(point, size) if point else ""]})


def write(root: RecordNode) -> str:
    """Whatever the file was in when it was read, it is written in UTF-8."""
    root.set_text("CA", "UTF-8")
    return syntax.write(root)


def _value(point: Point, size: int) -> str:
    return chr(ord("a") + point.column) + chr(ord("a") + size - 1 - point.row)


def _point(value: str, size: int) -> Point:
    if not re.fullmatch("[a-zA-Z]{2}", value):
        raise InputError(f"{shown(value)} is not an SGF point")
    column, from_top = (ord(letter) - ord("a") for letter in value.lower())
    return Point(column, size - 1 - from_top)


def _rectangle(value: str, size: int) -> list[Point]:
    one, _, other = value.strip().partition(":")
    corners = _point(one, size), _point(other or one, size)
    spans = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
    return [Point(*point) for point in product(*spans)]
