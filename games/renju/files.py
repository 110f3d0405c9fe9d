"""Renju's and Gomoku's files. Each game becomes SGF, or the JSON of `notation.text_of`."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.notation import Record
from zerodojo.games.reading import keys
from zerodojo.games.reading.grids import Grid, find_grids
from zerodojo.games.reading.headings import Said, with_headings
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.pgn import PgnGame
from zerodojo.games.reading.rows import Row, UnreadFile, Value, is_words
from zerodojo.games.reading.sgf import GAME_START, MAX_SIZE
from zerodojo.games.renju.formats import boards, headings, move_lists, objects, passages, programs
from zerodojo.games.renju.formats.headings import said_in
from zerodojo.games.renju.formats.move_lists import points_in
from zerodojo.games.renju.notation import COLOURS, EXAMPLE, SIZES, GameRecord, text_of
from zerodojo.games.renju.recorded import RecordedStones

_OTHER_SIDE = {"black": "white", "black_rank": "white_rank", "B": "W"}
_OTHER_SIDE |= {other: one for one, other in _OTHER_SIDE.items()}


class StonesMapper(Mapper):
    keys = ("moves", "games", "position", "opening", "puzzle")
    example = f"h8 i9 g7, as SGF, or as {EXAMPLE}"
    formats = ("JSON", "XML", "PGN", "SGF")
    xml_items, line_limit = programs.RIF_ITEMS, MAX_SIZE

    def __init__(self, game: RecordedStones) -> None:
        super().__init__(game)
        self._size = game.size
        self._around: Said = {}
        """What the objects around this one say of all the games in them."""

    def text_of_binary(self, data: bytes, name: str) -> str | None:
        return programs.text_of_binary(data, name)

    def is_title(self, text: str) -> bool:
        is_format = programs.PSQ.match(text) or re.match(r"(?i)\W*(pass\b|row\W+col)", text)
        is_game = is_format or points_in(text) or said_in(text) or boards.is_drawn(Row(0, text))
        return is_words(text) and not is_game

    def is_header(self, headings: list[str]) -> bool:
        names = (*objects.NAMES, "move", "point", "ply")
        is_pair = sum(keys.name_of(one).startswith(COLOURS) for one in headings) > 1
        return not points_in(" ".join(headings)) and (is_pair or bool(keys.find(headings, names)))

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        head = [*islice(rows, 30)]
        rows, filled = chain(head, rows), [row for row in head if not row.is_empty]
        start = [row.text.strip(' \t,;"') for row in filled[:2]]
        if re.fullmatch(r"(?i)(\w+\W)?(x\W+y|row\W+col\w*)\b.*", "".join(start[:1])):
            raise UnreadFile(f"is not read, as {move_lists.UNKNOWN_ORIGIN}")
        is_sav = len(start) == 2 and all(side in map(str, SIZES) for side in start)
        if is_sav or programs.PSQ.match("".join(start[:1])):
            read = programs.read_sav if is_sav else programs.read_psq
            games = read(row for row in rows if not row.is_empty)
            yield from ((line, attempt(text_of, game)) for line, game in games)
            return
        items = find_grids(((row, boards.is_drawn(row)) for row in rows), boards.LAYOUT)
        for (line, found), said in with_headings(items, said_in, passages.games_in):
            yield line, attempt(partial(self._with_headings, said=said), found)

    def _with_headings(self, found: str | Grid, said: Said) -> str:
        if isinstance(found, Grid):
            return text_of(headings.completed(boards.read(found), said, True))
        record = move_lists.read(found, headings.size_in(said, self._size))
        return text_of(headings.completed(record, said))

    def read_value(self, value: Any) -> str | None:
        if isinstance(value, str) and GAME_START.match(value.lstrip()):
            has_stones = re.search(r"(?<![A-Z])A?[BW][a-z]*\s*\[|AP\[zerodojo", value)
            if not has_stones and re.search(r"(?<![A-Z])RE\[[BW]\+", value):
                raise InputError("the record has a result, but no moves")
            return value
        if objects.are_games(value):
            return None
        return self.read_object({"moves": value if isinstance(value, list) else str(value)})

    def read_object(self, facts: dict[str, Any]) -> str | None:
        views = objects.views_in(facts)
        if isinstance(moves := views.get("moves"), str) and GAME_START.match(moves.strip()):
            return self.read_value(moves)
        if not views:
            return super().read_object(facts)
        return text_of(objects.read(facts, self._around | objects.said_in(facts), self._size))

    def read_tree(self, value: Any, line: int, is_named: bool = True) -> list[Record]:
        """A size or a turn beside a list of games holds for each of them."""
        around = self._around
        said = objects.said_in(value) if isinstance(value, dict) else {}
        self._around = around | {key: said[key] for key in said.keys() & {"size", "to_move"}}
        records = super().read_tree(value, line, is_named or attempt(objects.are_games, value))
        self._around = around
        return records

    def joined(self, items: Iterator[Any], name: str) -> Iterator[Value | Row]:
        if name == "XML":
            return programs.read_rif(items)
        head = [*islice(items, 1)] if name == "a table" else []
        columns = head and isinstance(head[0][1], dict) and objects.move_columns(head[0][1])
        return objects.games_by_move(chain(head, items), columns) if columns else chain(head, items)

    def read_pgn(self, game: PgnGame) -> str:
        """As PlayOK and its forerunner Kurnik write it. Their `Time` is the hour of the day."""
        tags = {keys.name_of(name): text for name, text in game.tags.items() if name != "Time"}
        said = {headings.KEYS[name]: tags[name] for name in tags if name in headings.KEYS}
        kind, size, *_ = f"{game.tags.get('GameType', '')},".split(",")
        if kind.isdigit() and kind not in ("60", "61"):
            raise InputError(f"the PlayOK record is of another game: GameType is {shown(kind)}")
        said.setdefault("size", size)
        record = move_lists.read(game.movetext, headings.size_in(said, self._size))
        record = headings.completed(record, said)
        choice = move_lists.choice_in(move_lists.tokens_of(game.movetext))
        return text_of(_swapped(record) if choice and choice[0] % 2 != choice[1] else record)


def _swapped(record: GameRecord) -> GameRecord:
    """The tags and the result name the players by their seats, before any swap."""
    facts = {_OTHER_SIDE.get(key, key): text for key, text in record.facts.items()}
    if (result := facts.get("result", ""))[1:2] == "+":
        facts["result"] = _OTHER_SIDE.get(result[0], result[0]) + result[1:]
    return replace(record, facts=facts)


MAPPER = StonesMapper
