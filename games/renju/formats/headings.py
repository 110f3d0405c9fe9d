"""What people write beside a game: its players, its board's size, and whose turn it is."""

import re
from collections.abc import Mapping
from dataclasses import replace

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading.keys import name_of
from zerodojo.games.renju.formats.move_lists import points_in, result_in
from zerodojo.games.renju.notation import COLOURS, GameRecord, board_size, colour_to_move
from zerodojo.games.trees import FACTS

_NAMES = {
    **{key: key.replace("_", "") for key in FACTS},
    "size": "size boardsize gridsize sz sidelength width height boardwidth boardheight dimension",
    "to_move": "tomove toplay turn next nextplayer nextturn nexttomove sidetomove playertomove stm",
    **{colour: f"{colour} {colour}player player{colour} {colour}name" for colour in COLOURS},
    **{f"{colour}_rank": f"{colour}rank {colour}elo" for colour in COLOURS},
    **{"place": "place site", "rule": "rule rules", "event": "event tournament"},
    **{"time": "time timecontrol", "name": "name title", "result": "result winner"},
}
KEYS = {name: key for key, names in _NAMES.items() for name in names.split()}
"""By a key's `name_of`, the fact that it gives."""
_LONGEST_HEADING = 300
_PAIR = re.compile(r"""\W*([a-z][a-z _-]{1,20}?)["\s]*[:=,;\t]["\s]*(.*?)[\s,;"]*""", re.IGNORECASE)
_TURN = re.compile(
    r"\b(black|white|x|o)\b(?: \(.\))?(?: is)?(?: to (?:move|play|win)|'s (?:turn|move))", re.I
)
_SIZE = re.compile(r"(?<![\w.])(\d{1,2} ?[x\u00d7] ?\d{1,2})(?![\w])|\bsize (\d{1,2})\b", re.I)
_LEGEND = re.compile(r"(?i)\b[xo] ?([=:-]|is) ?(black|white)|(black|white) ?([=:(]|is) ?[xo]\b")
_HEADING = re.compile(r"\W*(?:game|round|position|opening|puzzle|problem)\W*\d+\b", re.IGNORECASE)


def said_in(line: str) -> dict[str, str]:
    """Nothing, unless the line is a heading. `first` is the mark of Black's stones."""
    if len(line := line.strip(' \t,;"')) > _LONGEST_HEADING:
        return {}
    pair, said = _PAIR.fullmatch(line), {"name": line} if _HEADING.match(line) else {}
    key = KEYS.get(name_of(pair[1])) if pair and pair[2].lower() not in ("", "pass") else None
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
