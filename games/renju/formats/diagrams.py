"""Boards drawn as text or as numbers, and what stands beside a game: players, size and turn."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.trees import FACTS
from zerodojo.games.reading.grids import CellGrid, GridStyle, cells_of, is_trim
from zerodojo.games.reading.keys import name_of
from zerodojo.games.reading.rows import Row, UnreadFile
from zerodojo.games.renju.formats.move_lists import OFFSETS, points_in, result_in
from zerodojo.games.renju.notation import COLOURS, SIZES, GameRecord, board_size, colour_to_move

_MARKS = {
    **dict.fromkeys(["", "0", *".+-_*\u00b7\u30fb\u5341"]),
    **dict.fromkeys(["1", "black", *"xb@\u25cf\u26ab\u00d7"], 0),
    **dict.fromkeys(["2", "-1", "white", *"ow\u25cb\u25ef\u26aa"], 1),
}
_CROSSINGS = dict.fromkeys(range(0x250C, 0x254C), ".") | dict.fromkeys([0x2500, 0x2501], "")
_ADVICE = "draw it with X for Black, O and ."
_NAMES = {
    **{key: key.replace("_", "") for key in FACTS},
    "size": "size boardsize gridsize sz sidelength width height boardwidth boardheight dimension",
    "to_move": "tomove toplay turn next nextplayer nextturn nexttomove sidetomove playertomove stm",
    **{colour: f"{colour} {colour}player player{colour} {colour}name" for colour in COLOURS},
    **{f"{colour}_rank": f"{colour}rank {colour}elo" for colour in COLOURS},
    **{"place": "place site", "rule": "rule rules", "event": "event tournament"},
    **{"time": "time timecontrol", "name": "name title", "result": "result winner"},
}
_KEYS = {name: key for key, names in _NAMES.items() for name in names.split()}
"""By a key's `name_of`, the fact that it gives."""
_TURN_KEY = re.compile("(active)?(player|side|colou?r)|mover|whoseturn")
SIDES = (*COLOURS, "b", "w")
NUMBERED_SIDES = {"0": "black", "1": "black", "2": "white", "-1": "white"}
_LONGEST_HEADING = 300
_PAIR = re.compile(r"""\W*([a-z][a-z _-]{1,20}?)["\s]*[:=,;\t]["\s]*(.*?)[\s,;"]*""", re.IGNORECASE)
_TURN = re.compile(
    r"\b(black|white|x|o)\b(?: \(.\))?(?: is)?(?: to (?:move|play|win)|'s (?:turn|move))", re.I
)
_SIZE = re.compile(r"(?<![\w.])(\d{1,2} ?[x\u00d7] ?\d{1,2})(?![\w])|\bsize (\d{1,2})\b", re.I)
_LEGEND = re.compile(r"(?i)\b[xo] ?([=:-]|is) ?(black|white)|(black|white) ?([=:(]|is) ?[xo]\b")
_HEADING = re.compile(r"\W*(?:game|round|position|opening|puzzle|problem)\W*\d+\b", re.IGNORECASE)


def _split(row: Row) -> list[str]:
    return cells_of(row._replace(text=row.text.translate(_CROSSINGS)))


def _are_marks(cells: list[str]) -> bool:
    """With a slip or a row's number among them."""
    filled = [cell.lower() for cell in cells if cell]
    others = sum(cell not in _MARKS for cell in filled)
    is_row = len(cells) >= SIZES[0] - 2 and max(map(len, cells)) < 6
    return is_row and others <= 1 + (len(filled) - others) // 6


STYLE = GridStyle({size: size for size in SIZES}, _are_marks, is_sparse=True, split=_split)


def is_drawn(row: Row) -> bool:
    """Also with a slip in it, so that the slip is reported and costs no other message."""
    cells = _split(row) if len(row.text) < 1_000 else []
    filled = [cell for cell in cells if cell]
    if is_trim(row) and (len(filled) >= SIZES[0] or re.fullmatch(r"\W{3,}|\s*\]\W*", row.text)):
        if "hj" in "".join(cells).lower():
            raise UnreadFile("has a board with no column i, as in Go; here the columns are a to o")
        return True
    # Pairs of dx,dy are small numbers too, but no pair comes twice.
    pairs = [*zip(filled[::2], filled[1::2], strict=False)]
    if filled[1:] and OFFSETS.fullmatch(row.text) and len(pairs) - len(set(pairs)) < 2:
        return False
    return _are_marks(cells) and not points_in(row.text)


def read_board(grid: CellGrid) -> GameRecord:
    """X, or 1, is Black. The first row is the top one, unless the rows' numbers say otherwise."""
    rows = [[*map(str.lower, row)] for row in grid.cells]
    stones: tuple[list[Point], list[Point]] = [], []
    for y, row in enumerate(rows if grid.labels[:1] == ("1",) else rows[::-1]):
        for x, cell in enumerate(row):
            if cell not in _MARKS:
                raise InputError(f"the board has {shown(cell)}; {_ADVICE}")
            if (colour := _MARKS[cell]) is not None:
                stones[colour].append(Point(x, y))
    used = {cell for row in rows for cell in row}
    if any(used >= both for both in ({"2", "-1"}, {"b", "x"}, {"w", "o"}, {"0", "."})):
        raise InputError(f"the board has too many kinds of marks; {_ADVICE}")
    return GameRecord(len(rows), (), tuple(stones[0]), tuple(stones[1]))


def said_in_line(line: str) -> dict[str, str]:
    """Nothing, unless the line is a heading. `first` is the mark of Black's stones."""
    if len(line := line.strip(' \t,;"')) > _LONGEST_HEADING:
        return {}
    pair, said = _PAIR.fullmatch(line), {"name": line} if _HEADING.match(line) else {}
    key = _KEYS.get(name_of(pair[1])) if pair and pair[2].lower() not in ("", "pass") else None
    if len(points_in(_SIZE.sub(" ", line))) > (key not in (None, *COLOURS)):
        return {}
    if pair and key:
        said[key] = pair[2]
    if size := _SIZE.search(line):
        said["size"] = size[1] or size[2]
    if turn := _TURN.search(line):
        said["to_move"] = turn[1]
    if legend := _LEGEND.search(line):
        is_x, is_black = (bool(re.search(one, legend[0], re.I)) for one in (r"\bx\b", "black"))
        said["first"] = "x" if is_x == is_black else "o"
    return said


def said_in_object(given: dict[str, Any]) -> dict[str, str]:
    """The facts that its keys give, as a heading's would be."""
    said: dict[str, str] = {}
    for key, value in given.items():
        name, text = name_of(key), str(value).strip("[] ")
        fact = "to_move" if _TURN_KEY.fullmatch(name) else _KEYS.get(name)
        fact = "size" if name == "board" and re.fullmatch(r"\d\d?( ?x ?\d+)?", text) else fact
        if side := re.fullmatch("(black|white)s?(tomove|toplay|turn)", name):
            is_black = (side[1] == "black") == (text.lower() in ("true", "1"))
            said["to_move"] = COLOURS[not is_black]
        elif fact == "to_move":
            # `turn` may be a move's number, and `player` a name.
            is_side = text.lower() in (*SIDES, *"xo", *NUMBERED_SIDES) or name == "tomove"
            said |= {fact: text} if is_side and value is not None else {}
        elif isinstance(value, dict) and re.search("board|settings|config", name):
            said = {
                key: text for key, text in said_in_object(value).items() if key == "size"
            } | said
        elif fact == "size" and value:
            said[fact] = text if said.get(fact, text) == text else f"{said[fact]}x{text}"
        elif fact and isinstance(value, str):
            said[fact] = value
    return said


def size_in(said: Mapping[str, str], otherwise: int) -> int:
    if not (text := said.get("size")):
        return otherwise
    sides = re.split(r"\s*[x\u00d7:,]\s*", text.lower().strip().removesuffix(".0"), maxsplit=1)
    return board_size(sides[0], sides[-1])


def completed(record: GameRecord, said: Mapping[str, str], is_drawn: bool = False) -> GameRecord:
    """With what was said beside it. A drawing's marks do not say which side is Black."""
    if size_in(said, record.size) != record.size:
        raise InputError(f"the board is {record.size} wide, and not {shown(said['size'])}")
    black, white, first = record.black, record.white, record.first
    is_x_white = said.get("first") == "o"
    if is_drawn and is_x_white:
        black, white = white, black
    sides = {"black": 0, "b": 0, "white": 1, "w": 1, "x": int(is_x_white), "o": int(not is_x_white)}
    if (turn := sides.get(side := said.get("to_move", "").strip().lower())) is None and side:
        raise InputError(f"to_move must be black or white, not {shown(side)}")
    if record.moves and not (black or white):
        if turn not in (None, len(record.moves) % 2):
            raise InputError(f"{COLOURS[turn or 0].title()} is said to move, but has just moved")
    elif turn is None and is_drawn and len(black) - len(white) not in (0, 1):
        raise InputError("the stones do not show whose turn it is; add such as: White to move")
    else:
        first = colour_to_move(black, white) if turn is None else turn
    facts = {key: said[key].strip() for key in FACTS if said.get(key, "").strip(" ?-*.")}
    if result := facts.get("result"):
        facts["result"] = {"black": "B+", "white": "W+"}.get(result.lower()) or result_in(result)
    if facts.get("result") and not (record.moves or black or white):
        raise InputError("the record has a result, but no moves")
    return replace(record, black=black, white=white, first=first, facts={**record.facts, **facts})
