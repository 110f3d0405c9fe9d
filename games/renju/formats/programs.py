"""The records of Piskvork (`.psq`), Yixin-Board (`.pos`, `.sav`), RenjuNet (`.rif`) and PlayOK."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import PurePath
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.stones import Point
from zerodojo.games.reading.mapper import attempt
from zerodojo.games.reading.pgn import PgnGame
from zerodojo.games.reading.rows import Row, UnreadFile, Value, limited, runs, without_gaps
from zerodojo.games.reading.values import content_of, read_xml
from zerodojo.games.renju.formats import diagrams, move_lists
from zerodojo.games.renju.formats.move_lists import OFFSETS, numbers_in
from zerodojo.games.renju.notation import COLOURS, USUAL_SIZE, GameRecord, board_size, text_of

_PSQ = re.compile(r"""(?i)[\s,;"']*piskvork\w*\s*(\d+)\s*x\s*(\d+)""")
SIGNATURES = {"PSQ": _PSQ.pattern, "SAV": r'([,;"]*(9|1\d|20)[ \t,;"]*$\n?){2}'}
_MOVE = re.compile(r"(-?\d{1,9})[\s,;]+(-?\d{1,9})(?:[\s,;]+-?\d+)?")
_ANOTHER_FORMAT = re.compile(r"[;(][BW]\[|^\W*(?:\d+\W+)?[a-t]\d+\W*[a-t]\d+\b|^\{", re.IGNORECASE)
_MOST_LINES = 1_000
_RENLIB = "a RenLib library (.lib)"
_BINARY = {b"\xffRenLib": _RENLIB, b"\x04\x22\x4d\x18": "an engine's packed database (.db)"}
_SUFFIXES = {".lib": _RENLIB, ".bdt": "a RenjuBase database (.bdt)", ".wzq": "a .wzq record"}
_LOOKED_UP = ("tournament", "rule", "opening")
_RIF_ITEMS = ("game", "move", "player", *_LOOKED_UP, "city", "country")
_RESULTS = {"1": "B+", "0": "W+", "0.5": "0"}
_NOTES = {"swap": "Swaps", "alt": "Other fifth moves offered"}
_OTHER_SIDE = {"black": "white", "black_rank": "white_rank", "B": "W"}
_OTHER_SIDE |= {other: one for one, other in _OTHER_SIDE.items()}
_Tables = dict[str, dict[str, dict[str, Any]]]


def text_of_binary(data: bytes, name: str) -> str | None:
    """A `.pos` is a count, and then for each move 15 times its column plus its row from the top."""
    suffix, is_text = PurePath(name).suffix.lower(), re.fullmatch(rb"[\t\r\n -~]*", data)
    # It has no signature, so text must not pass for it.
    fits = data and data[0] == len(data) - 1 == len(set(data[1:])) and max(data) < USUAL_SIZE**2
    if fits and (suffix == ".pos" or not is_text):
        points = (Point(one // USUAL_SIZE, USUAL_SIZE - 1 - one % USUAL_SIZE) for one in data[1:])
        return text_of(GameRecord(USUAL_SIZE, tuple(points)))
    kinds = [kind for start, kind in _BINARY.items() if data.startswith(start)]
    if kind := next(iter(kinds), None if is_text and suffix == ".lib" else _SUFFIXES.get(suffix)):
        raise UnreadFile(f"is {kind}, which is not read; save the game as SGF, or copy its moves")
    if suffix == ".pos" and not is_text and not data.startswith((b"\xef\xbb", b"\xff\xfe")):
        raise UnreadFile("is a damaged .pos: that is a count, and then a byte for each move")
    return None


def read_psq(rows: Iterator[Row]) -> Iterator[Value]:
    """Each has a heading, then `x,y,ms` from 1 with y from the top, then names and a result."""
    for game in runs(_filled(rows), lambda _, row: not _PSQ.match(row.text), _MOST_LINES + 1):
        if len(game) > _MOST_LINES:
            raise UnreadFile(f"has a .psq game of over {_MOST_LINES:,} lines")
        yield Value(game[0].line, attempt(_psq_game, game))


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    """Less the quotes and the empty cells that a spreadsheet adds."""
    filled = (row for row in limited(without_gaps(rows)) if not row.is_empty)
    return (Row(row.line, row.text.replace('"', "").strip(" \t,;")) for row in filled)


def _psq_game(rows: list[Row]) -> GameRecord:
    heading, *lines = (row.text for row in rows)
    size, matches = board_size(*_PSQ.findall(heading)[0]), [*map(_MOVE.fullmatch, lines)]
    count = max((number for number, move in enumerate(matches, 1) if move), default=0)
    if count < len(lines) and re.match(r"\d[\d.E+]*\s*,\s*(\d|$)|\w+,\w+,\d+$", lines[count]):
        count += 1
    moves = []
    for number, move in enumerate(matches[:count], 1):
        if not move:
            raise InputError(f"move {number}: {shown(lines[number - 1])} is not x,y,time")
        moves.append(Point(int(move[1]) - 1, size - int(move[2])))
    for line in filter(_ANOTHER_FORMAT.search, lines[count:]):
        raise InputError(f"{shown(line)} follows the .psq game; give it a file of its own")
    # They are in the order of the seats, which need not be that of the colours.
    names = [line for line in lines[count : count + 2] if not re.match(r"-?\d+(,|$)", line)]
    return GameRecord(size, tuple(moves), facts={"about": " against ".join(names)})


def read_sav(rows: Iterator[Row]) -> Iterator[Value]:
    """The height, the width and the number of moves, and then `row column` from the top left."""
    lines = ((row.line, row.text) for row in _filled(rows))
    for start, height in lines:
        width, count, *_ = [line for _, line in islice(lines, 2)] + ["", ""]
        moves = islice(lines, int(count)) if re.fullmatch("[0-9]{1,3}", count) else ()
        pairs = [numbers_in(line) for _, line in moves if OFFSETS.fullmatch(line)]
        if str(len(pairs)) != count or any(len(pair) != 2 for pair in pairs):
            raise UnreadFile(f"is a Yixin .sav whose game in line {start} is damaged or cut short")
        size = board_size(width, height)
        yield Value(start, GameRecord(size, tuple(Point(x, size - 1 - y) for y, x in pairs)))


def read_rif(rows: Iterator[Row]) -> Iterator[Value]:
    """Tables of players, tournaments and rules come first. Each game becomes an object."""
    tables: _Tables = defaultdict(dict)
    for line, item in read_xml(rows, _RIF_ITEMS):
        ((tag, element),) = item.items()
        if tag == "game":
            yield Value(line, _rif_game(element if isinstance(element, dict) else {}, tables))
        elif tag == "move" or tag not in (*_RIF_ITEMS, "database", "games"):
            advice = "give RenjuNet's RIF database, or save the game as SGF"
            raise UnreadFile(f"is XML with {shown(tag)} outside of any game; {advice}")
        elif isinstance(element, dict):
            tables[tag][str(element.get("id"))] = element


def _rif_game(game: dict[str, Any], tables: _Tables) -> dict[str, Any] | InputError:
    if not isinstance(moves := content_of(game.get("move")), str):
        return InputError("a game of a RIF database has one <move>, which lists all of its moves")
    black, white = (tables["player"].get(str(game.get(key)), {}) for key in COLOURS)
    tournament, rule, opening = (tables[key].get(str(game.get(key)), {}) for key in _LOOKED_UP)
    notes = [f"{words}: {game[key]}" for key, words in _NOTES.items() if game.get(key)]
    return {
        "moves": moves,
        "size": USUAL_SIZE,
        "black_player": f"{black.get('name', '')} {black.get('surname', '')}",
        "white_player": f"{white.get('name', '')} {white.get('surname', '')}",
        "result": _RESULTS.get(str(game.get("bresult")), game.get("bresult")),
        "event": tournament.get("name"),
        "date": tournament.get("start") or tournament.get("year"),
        "place": tables["city"].get(str(tournament.get("city")), {}).get("name"),
        "round": game.get("round"),
        "rule": rule.get("name"),
        "opening": opening.get("name"),
        "source": game.get("id") and f"RenjuNet game {game['id']}",
        "about": "\n".join([*notes, str(game.get("info", ""))]),
    }


def read_playok(game: PgnGame, size: int) -> GameRecord:
    """Its `Time` is the hour of the day, and its `GameType` a number and the board's size."""
    said = diagrams.said_in_object({tag: text for tag, text in game.tags.items() if tag != "Time"})
    kind, side, *_ = f"{game.tags.get('GameType', '')},".split(",")
    if kind.isdigit() and kind not in ("60", "61"):
        raise InputError(f"the PlayOK record is of another game: GameType is {shown(kind)}")
    said.setdefault("size", side)
    record = diagrams.completed(move_lists.read(game.movetext, diagrams.size_in(said, size)), said)
    choice = move_lists.choice_in(move_lists.tokens_of(game.movetext))
    if not choice or choice[0] % 2 == choice[1]:
        return record
    # The tags and the result name the players by their seats, before the swap.
    facts = {_OTHER_SIDE.get(key, key): text for key, text in record.facts.items()}
    if (result := facts.get("result", ""))[1:2] == "+":
        facts["result"] = _OTHER_SIDE.get(result[0], result[0]) + result[1:]
    return replace(record, facts=facts)
