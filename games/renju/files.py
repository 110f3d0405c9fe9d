"""Renju's and Gomoku's files: lines of moves, drawn boards, objects and the rows of a table.

Each game becomes SGF, or the JSON of `notation.text_of`.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import Record
from zerodojo.games.powers.stones import Point
from zerodojo.games.reading import grids, keys
from zerodojo.games.reading.grids import CellGrid, Headings, cell_of, grid_in, with_headings
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.pgn import PgnGame, split_pgn
from zerodojo.games.reading.rows import LONGEST_RUN, Row, Value, is_words
from zerodojo.games.reading.sgf import GAME_START, MAX_SIZE, split_games
from zerodojo.games.renju.formats import diagrams, move_lists, programs
from zerodojo.games.renju.formats.diagrams import SIDES, STYLE, said_in_line, said_in_object
from zerodojo.games.renju.formats.move_lists import points_in
from zerodojo.games.renju.notation import COLOURS, EXAMPLE, GameRecord, points_of, text_of
from zerodojo.games.renju.records import StoneRecords

_MOVES = ("moves", "history", "record", "sgf")
_NAMES = (*_MOVES, "sequence", "position", "game", "stones", "opening", "board", "grid", "diagram")
"""Those after `_MOVES` hold a game or a board if they look like one, and else anything."""
_COUNT = re.compile("[0-9]{1,6}")
_COUNTERS = ("ply", "move", "moveno", "movenumber", "turn", "step", "n", "no", "nr", "number", "")


class StonesMapper(Mapper):
    keys = ("moves", "games", "position", "opening", "puzzle")
    example = f"h8 i9 g7, as SGF, or as {EXAMPLE}"
    parsers = Mapper.parsers | {"XML": programs.read_rif, "PGN": split_pgn, "SGF": split_games}
    parsers |= {"PSQ": programs.read_psq, "SAV": programs.read_sav}
    signatures, line_limit = programs.SIGNATURES, MAX_SIZE
    text_of_binary = staticmethod(programs.text_of_binary)

    def __init__(self, game: StoneRecords) -> None:
        super().__init__(game)
        self._size = game.size
        self._around: Headings = {}
        """What the objects around this one say of all the games in them."""

    def is_title(self, text: str) -> bool:
        has_moves = re.match(r"(?i)\W*(pass\b|row\W+col)", text) or points_in(text)
        is_game = has_moves or said_in_line(text) or diagrams.is_drawn(Row(0, text))
        return is_words(text) and not is_game

    def is_header(self, headings: list[str]) -> bool:
        names = (*_NAMES, "move", "point", "ply")
        is_pair = sum(keys.name_of(one).startswith(COLOURS) for one in headings) > 1
        return not points_in(" ".join(headings)) and (is_pair or bool(keys.find(headings, names)))

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        items = grids.find_grids(((row, diagrams.is_drawn(row)) for row in rows), STYLE)
        for (line, found), said in with_headings(items, said_in_line, move_lists.games_in):
            yield line, attempt(partial(self._with_headings, said=said), found)

    def _with_headings(self, found: str | CellGrid, said: Headings) -> str:
        if isinstance(found, CellGrid):
            return text_of(diagrams.completed(diagrams.read_board(found), said, True))
        record = move_lists.read(found, diagrams.size_in(said, self._size))
        return text_of(diagrams.completed(record, said))

    def read_value(self, value: Any) -> str | None:
        if isinstance(value, str) and GAME_START.match(value.lstrip()):
            has_stones = re.search(r"(?<![A-Z])A?[BW][a-z]*\s*\[|AP\[zerodojo", value)
            if not has_stones and re.search(r"(?<![A-Z])RE\[[BW]\+", value):
                raise InputError("the record has a result, but no moves")
            return value
        if isinstance(value, PgnGame):
            value = programs.read_playok(value, self._size)
        if isinstance(value, GameRecord):
            return text_of(value)
        if _are_games(value):
            return None
        return self.read_object({"moves": value if isinstance(value, list) else str(value)})

    def read_object(self, facts: dict[str, Any]) -> str | None:
        views = _views_in(facts)
        if isinstance(moves := views.get("moves"), str) and GAME_START.match(moves.strip()):
            return self.read_value(moves)
        if not views:
            return super().read_object(facts)
        return text_of(_record_of(facts, self._around | said_in_object(facts), self._size))

    def read_tree(self, value: Any, line: int, is_named: bool = True) -> list[Record]:
        """A size or a turn beside a list of games holds for each of them."""
        around = self._around
        said = said_in_object(value) if isinstance(value, dict) else {}
        self._around = around | {key: said[key] for key in said.keys() & {"size", "to_move"}}
        records = super().read_tree(value, line, is_named or attempt(_are_games, value))
        self._around = around
        return records

    def joined(self, rows: Iterator[Any]) -> Iterator[Value | Row]:
        head = [*islice(rows, 1)]
        columns = head and isinstance(head[0][1], dict) and _move_columns(head[0][1])
        return _games_by_move(chain(head, rows), columns) if columns else chain(head, rows)


def _views_in(given: dict[str, Any]) -> dict[str, Any]:
    """Those that it has of `moves`, `board`, `black` and `white`."""
    views: dict[str, Any] = {}
    for key in keys.find(given, _NAMES):
        if board := grid_in(value := given[key], STYLE):
            views.setdefault("board", board)
        elif isinstance(value, str | list) and not _are_games(value):
            is_sure = keys.find([key], (*_MOVES, "stones")) and not str(value).isdigit()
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


def _are_games(value: Any) -> bool:
    """As opposed to the moves of one."""
    if not isinstance(value, list) or grid_in(value, STYLE):
        return False
    texts = [str(item) for item in value]
    objects = (item for item in value if isinstance(item, dict))
    has_views = any(keys.find(item, (*_MOVES, "board", *COLOURS)) for item in objects)
    return has_views or any(points_in(one)[1:] or "(;" in one or "[[" in one for one in texts)


def _record_of(given: dict[str, Any], said: dict[str, str], size: int) -> GameRecord:
    """Where an object gives the position in several ways, they must agree."""
    views, size = _views_in(given), diagrams.size_in(said, size)
    _refuse_unread(given, {*views, *said})
    records = [move_lists.read(_text_of(views["moves"]), size)] if "moves" in views else []
    if views.keys() & COLOURS:
        placed = [_stones_of(views.get(colour, []), colour) for colour in COLOURS]
        records.append(GameRecord(size, (), placed[0], placed[1]))
    records += [diagrams.read_board(views["board"])] if "board" in views else []
    sides = [({*one.black, *one.moves[::2]}, {*one.white, *one.moves[1::2]}) for one in records]
    stones = [(black - {None}, white - {None}) for black, white in sides]
    if any(one != stones[0] for one in stones):
        raise InputError("its moves, stones or board disagree; give just one of them")
    said = {key: text for key, text in said.items() if key not in views}
    # Programs that count from 0 call White 1, so the stones must bear out that it is Black.
    if (turn := said.get("to_move", "")) != "1" or len(stones[0][0]) == len(stones[0][1]):
        said["to_move"] = diagrams.NUMBERED_SIDES.get(turn, turn)
    record = replace(records[0], size=records[-1].size)
    record = diagrams.completed(record, said, is_drawn=[*views] == ["board"])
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
    return " ".join([*(word for word in words if word in SIDES), *points])


def _stones_of(value: str | list[Any], key: str) -> tuple[Point, ...]:
    names = re.findall(r"[a-zA-Z]-?\d+|[^\s,;]+", value) if isinstance(value, str) else value
    if not all(isinstance(name, str) for name in names):
        raise InputError(f'{key} must be a list of points, such as ["h8", "i9"]')
    return tuple(filter(None, points_of(names)))


def _move_columns(row: dict[str, Any]) -> list[str]:
    """Where a table's row is a move or a pair of moves, and not a game, the columns with them."""
    filled = [key for key, cell in row.items() if points_in(str(cell))]
    if any(points_in(str(row[key]))[1:] for key in filled) or keys.find(filled, _NAMES):
        return []
    if len(sides := keys.find(row, COLOURS)) == 2 and filled and set(filled) <= set(sides):
        is_diagram = "to_move" in said_in_object(row) and "turn" not in map(str.lower, row)
        return [] if is_diagram else sides
    return filled if len(filled) == 1 else []


def _games_by_move(rows: Iterable[Value | Row], columns: list[str]) -> Iterator[Value]:
    """Each game as a list of moves, with the numbers and colours for its reader to check."""
    start, moves, last = 0, list[str](), ("", 0)
    for line, row, *_ in rows:
        given = row if isinstance(row, dict) else {}
        cells = {key: cell_of(cell or "") for key, cell in given.items()}
        game = next((cells[key] for key in cells if "game" in keys.words_of(key)), last[0])
        counts = [cells[key] for key in keys.find(cells, _COUNTERS) if _COUNT.fullmatch(cells[key])]
        count = int(counts[0]) if counts else last[1]
        is_new = count < last[1] or (game != last[0] and count < 2)
        if moves and (is_new or len(moves) > LONGEST_RUN):
            yield Value(start, " ".join(moves))
            moves = []
        start, last = start if moves else line, (game, count)
        moves += [f"{count}."] if counts else []
        sides = COLOURS if columns[1:] else [one for one in cells.values() if one.lower() in SIDES]
        for side, column in zip([*sides, ""], columns, strict=False):
            # Only a game's last pair may lack a move, which the numbers or colours will check.
            move = cells.get(column, "uneven row")
            moves += [side, move or "nothing"] if move or not columns[1:] else []
    yield Value(start, " ".join(moves))


MAPPER = StonesMapper
