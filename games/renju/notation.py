"""Points, and games as a list of moves or as JSON. Other forms are turned into these."""

import json
import re
from collections.abc import Iterable

from zerodojo.base.errors import InputError, prefixed, shown
from zerodojo.games.powers.stones import Point
from zerodojo.games.reading.sgf_records import GameRecord as GameRecord
from zerodojo.games.reading.sgf_records import colour_to_move as colour_to_move
from zerodojo.games.reading.sgf_records import square_size

COLOURS = ("black", "white")
SIZES = range(9, 21)
USUAL_SIZE = 15
PASS_NAME = "pass"
EXAMPLE = '{"black": ["h8"], "white": [], "to_move": "white"}'


def point_name(point: Point | None) -> str:
    if point is None:
        return PASS_NAME
    if 0 <= point.column < 26 and point.row >= -1:
        return f"{chr(ord('a') + point.column)}{point.row + 1}"
    return f"column {point.column + 1}, row {point.row + 1}"


def read_point(name: str) -> Point:
    if not (found := re.fullmatch(r"([a-z])-?([0-9]{1,2})", name.strip().lower())):
        raise InputError(f"{shown(name)} is not a point such as h8")
    return Point(ord(found[1]) - ord("a"), int(found[2]) - 1)


def points_of(names: Iterable[str] | str) -> tuple[Point | None, ...]:
    points: list[Point | None] = []
    for name in names.replace(",", " ").split() if isinstance(names, str) else names:
        with prefixed(f"move {len(points) + 1}"):
            points.append(None if name.lower() == PASS_NAME else read_point(name))
    return tuple(points)


def text_of(record: GameRecord) -> str:
    """JSON with the stones that are set up, and `then` the moves."""
    stones = {"black": record.black, "white": record.white, "then": record.moves}
    parts = {key: [*map(point_name, points)] for key, points in stones.items()}
    said = {"to_move": COLOURS[record.first], "size": record.size, "facts": record.facts}
    return json.dumps({key: one for key, one in (parts | said).items() if one or key in COLOURS})


def record_of(text: str, size: int) -> GameRecord:
    """What `text_of` writes, or moves such as `h8 i9`, or `-` for the empty board."""
    if not text.startswith("{"):
        return GameRecord(size, points_of(text) if text != "-" else ())
    try:
        parts = json.loads(text)
        black, white = (tuple(filter(None, points_of(parts.get(one, ())))) for one in COLOURS)
        first = COLOURS.index(parts.get("to_move", COLOURS[colour_to_move(black, white)]))
        moves = points_of(parts.get("then", parts.get("moves", ())))
        size = board_size(side := str(parts.get("size", size)), side)
        return GameRecord(size, moves, black, white, first, parts.get("facts", {}))
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"{shown(text)} is not a position such as {EXAMPLE}") from None


def psq_of(record: GameRecord) -> str:
    """Piskvork's record: a heading, then `x,y,ms` from 1, with y from the top."""
    if record.black or record.white or record.first:
        raise InputError("a .psq cannot hold stones that were set up; use .sgf")
    if None in record.moves:
        raise InputError("a .psq cannot hold a pass; use .sgf")
    moves = (f"{point.column + 1},{record.size - point.row},0" for point in record.moves if point)
    return "\r\n".join([f"Piskvorky {record.size}x{record.size}, 11:11, 0", *moves, "-1", ""])


def board_size(columns: str, rows: str) -> int:
    return square_size(columns, rows, SIZES)
