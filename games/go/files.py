"""Go's files: SGF, and lists of moves in lines, tables and JSON."""

from typing import Any

from zerodojo.games.powers.notation import Notation
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.move_lists import MoveListMapper
from zerodojo.games.reading.sgf import GAME_START, MAX_SIZE, split_games


class GoMapper(MoveListMapper):
    keys = ("moves", "position", "history", "sequence", "sgf", "record", "game", "games")
    example = "e5 c3 pass, or as SGF"
    parsers = Mapper.parsers | {"SGF": split_games}

    def __init__(self, game: Notation) -> None:
        super().__init__(game)
        self.line_limit = MAX_SIZE

    def is_own_notation(self, text: str) -> bool:
        return not GAME_START.search(text) and super().is_own_notation(text)

    def read_value(self, value: Any) -> str | None:
        is_sgf = isinstance(value, str) and GAME_START.match(value.lstrip())
        return value if is_sgf else super().read_value(value)


MAPPER = GoMapper
