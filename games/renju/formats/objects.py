"""Games and diagrams as JSON, or as the rows of a table."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading import keys
from zerodojo.games.reading.grids import cell_of, grid_in
from zerodojo.games.reading.rows import LONGEST_PARAGRAPH, Row, Value
from zerodojo.games.renju.formats import boards, headings, move_lists
from zerodojo.games.renju.formats.move_lists import points_in
from zerodojo.games.renju.notation import COLOURS, EXAMPLE, GameRecord, points_of
from zerodojo.games.stones import Point

MOVES = ("moves", "history", "record", "sgf")
NAMES = (*MOVES, "sequence", "position", "game", "stones", "opening", "board", "grid", "diagram")
"""Those after `MOVES` hold a game or a board if they look like one, and else anything."""
_TURN = re.compile("(active)?(player|side|colou?r)|mover|whoseturn")
_SIDES = (*COLOURS, "b", "w")
_NUMBERED = {"0": "black", "1": "black", "2": "white", "-1": "white"}
_COUNT = re.compile("[0-9]{1,6}")
_COUNTERS = ("ply", "move", "moveno", "movenumber", "turn", "step", "n", "no", "nr", "number", "")


def views_in(given: dict[str, Any]) -> dict[str, Any]:
    """Those that it has of `moves`, `board`, `black` and `white`."""
    views: dict[str, Any] = {}
    for key in keys.find(given, NAMES):
        if board := grid_in(value := given[key], boards.LAYOUT):
            views.setdefault("board", board)
        elif isinstance(value, str | list) and not are_games(value):
            is_sure = keys.find([key], (*MOVES, "stones")) and not str(value).isdigit()
            if is_sure or len(points_in(str(value))) > 1:
                views.setdefault("moves", value)
    has_game = bool(views)
    for colour in COLOURS:
        for key in keys.find(given, (colour, f"{colour}stone", f"{colour}move")):
            # Beside the moves, `black` may be a player's name.
            is_stones = re.fullmatch(r"(?i)(\W*+[a-t]\d\d?)++\W*", str(given[key]))
            if is_stones or (not has_game and isinstance(given[key], str | list)):
                views.setdefault(colour, given[key])
    return views


def are_games(value: Any) -> bool:
    """As opposed to the moves of one."""
    if not isinstance(value, list) or grid_in(value, boards.LAYOUT):
        return False
    texts = [str(item) for item in value]
    objects = (item for item in value if isinstance(item, dict))
    has_views = any(keys.find(item, (*MOVES, "board", *COLOURS)) for item in objects)
    return has_views or any(points_in(one)[1:] or "(;" in one or "[[" in one for one in texts)


def said_in(given: dict[str, Any]) -> dict[str, str]:
    """The facts that its keys give, as a heading's would be."""
    said: dict[str, str] = {}
    for key, value in given.items():
        name, text = keys.name_of(key), str(value).strip("[] ")
        fact = "to_move" if _TURN.fullmatch(name) else headings.KEYS.get(name)
        fact = "size" if name == "board" and re.fullmatch(r"\d\d?( ?x ?\d+)?", text) else fact
        if side := re.fullmatch("(black|white)s?(tomove|toplay|turn)", name):
            is_black = (side[1] == "black") == (text.lower() in ("true", "1"))
            said["to_move"] = COLOURS[not is_black]
        elif fact == "to_move":
            # `turn` may be a move's number, and `player` a name.
            is_side = text.lower() in (*_SIDES, *"xo", *_NUMBERED) or name == "tomove"
            said |= {fact: text} if is_side and value is not None else {}
        elif isinstance(value, dict) and re.search("board|settings|config", name):
            said = {key: text for key, text in said_in(value).items() if key == "size"} | said
        elif fact == "size" and value:
            said[fact] = text if said.get(fact, text) == text else f"{said[fact]}x{text}"
        elif fact and isinstance(value, str):
            said[fact] = value
    return said


def read(given: dict[str, Any], said: dict[str, str], size: int) -> GameRecord:
    """Where an object gives the position in several ways, they must agree."""
    views, size = views_in(given), headings.size_in(said, size)
    _refuse_unread(given, {*views, *said})
    records = [move_lists.read(_text_of(views["moves"]), size)] if "moves" in views else []
    if views.keys() & COLOURS:
        placed = [_stones_of(views.get(colour, []), colour) for colour in COLOURS]
        records.append(GameRecord(size, (), placed[0], placed[1]))
    records += [boards.read(views["board"])] if "board" in views else []
    sides = [({*one.black, *one.moves[::2]}, {*one.white, *one.moves[1::2]}) for one in records]
    stones = [(black - {None}, white - {None}) for black, white in sides]
    if any(one != stones[0] for one in stones):
        raise InputError("its moves, stones or board disagree; give just one of them")
    said = {key: text for key, text in said.items() if key not in views}
    # Programs that count from 0 call White 1, so the stones must bear out that it is Black.
    if (turn := said.get("to_move", "")) != "1" or len(stones[0][0]) == len(stones[0][1]):
        said["to_move"] = _NUMBERED.get(turn, turn)
    record = replace(records[0], size=records[-1].size)
    record = headings.completed(record, said, is_drawn=[*views] == ["board"])
    return replace(record, moves=record.moves + points_of(_text_of(given.get("then", ""))))


def _refuse_unread(given: dict[str, Any], parts: set[str]) -> None:
    """An unknown key is ignored, unless it is misspelt, or gives stones or a first player."""
    unknown = {*map(str.lower, given)} - {*COLOURS, "size", "side", "site", "move", "to_move"}
    if misspelt := keys.misspelling(unknown, tuple({*COLOURS, "to_move", "size"} - parts)):
        raise misspelt
    for key, value in given.items():
        is_start = "moves" in parts and re.match("(?i)first.?(pl|col)|initial|start|setup", key)
        side = re.match("(?i)(black|white)(?!.*(forbid|foul))", key)
        is_lost = side and parts.isdisjoint((side[1].lower(), "moves", "board"))
        text = str(value).lower()
        if (is_start or is_lost) and (text in ("w", "white") or points_in(text)):
            raise InputError(f"{shown(key)} is not read; write the position as {EXAMPLE}")


def _text_of(moves: Any) -> str:
    """Of a text or a list of moves, each of which may be a pair of numbers or an object."""
    if isinstance(moves, list):
        return " ".join(map(_text_of, moves))
    if not isinstance(moves, dict):
        return str(moves)
    words = [str(one).lower() for one in moves.values()]
    points = [word for word in words if re.fullmatch(r"[a-z]\d\d?|pass", word)]
    if len(points) != 1:
        raise InputError(f"a move names one point such as h8, unlike {shown(str(moves))}")
    return " ".join([*(word for word in words if word in _SIDES), *points])


def _stones_of(value: str | list[Any], key: str) -> tuple[Point, ...]:
    names = re.findall(r"[a-zA-Z]-?\d+|[^\s,;]+", value) if isinstance(value, str) else value
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'{key} must be a list of points, such as ["h8", "i9"]')
    return tuple(filter(None, points_of(names)))


def move_columns(row: dict[str, Any]) -> list[str]:
    """Where a table's row is a move or a pair of moves, and not a game, the columns with them."""
    filled = [key for key, cell in row.items() if points_in(str(cell))]
    if any(points_in(str(row[key]))[1:] for key in filled) or keys.find(filled, NAMES):
        return []
    if len(sides := keys.find(row, COLOURS)) == 2 and filled and set(filled) <= set(sides):
        return [] if "to_move" in said_in(row) and "turn" not in map(str.lower, row) else sides
    return filled if len(filled) == 1 else []


def games_by_move(rows: Iterable[Value | Row], columns: list[str]) -> Iterator[Value]:
    """Each game as a list of moves, with the numbers and colours for its reader to check."""
    start, moves, last = 0, list[str](), ("", 0)
    for line, row, *_ in rows:
        given = row if isinstance(row, dict) else {}
        cells = {key: cell_of(cell or "") for key, cell in given.items()}
        game = next((cells[key] for key in cells if "game" in keys.words_of(key)), last[0])
        counts = [cells[key] for key in keys.find(cells, _COUNTERS) if _COUNT.fullmatch(cells[key])]
        count = int(counts[0]) if counts else last[1]
        is_new = count < last[1] or (game != last[0] and count < 2)
        if moves and (is_new or len(moves) > LONGEST_PARAGRAPH):
            yield Value(start, " ".join(moves))
            moves = []
        start, last = start if moves else line, (game, count)
        moves += [f"{count}."] if counts else []
        sides = COLOURS if columns[1:] else [one for one in cells.values() if one.lower() in _SIDES]
        for side, column in zip([*sides, ""], columns, strict=False):
            # Only a game's last pair may lack a move, which the numbers or colours will check.
            move = cells.get(column, "uneven row")
            moves += [side, move or "nothing"] if move or not columns[1:] else []
    yield Value(start, " ".join(moves))
