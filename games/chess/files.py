"""Chess's files: PGN, and a FEN, an EPD or the moves of a game on each line."""

import re
from collections.abc import Iterator
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.games.chess.records import HEAD, play_record, require_standard
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import Record
from zerodojo.games.reading import keys, pgn
from zerodojo.games.reading.mapper import Mapper, attempt
from zerodojo.games.reading.rows import Row, is_words, runs

_BOARD = re.compile(r'(?<![^\s,;|"])\w+(?:/\w+){7}(?![^\s,;|"])')
_MOVE = re.compile(r"(?:1 ?\.+\s*)?(?:[a-h][1-8]-?[a-h][1-8]|[a-h][34]|N[acfh]3)(?![^\s,;!?{])")
"""The first of a game."""
_NUMBERED = re.compile(r"\s*1 ?\.(?!\.)")
_REMARK = re.compile(r"\s#\s.*")


class ChessMapper(Mapper):
    keys = ("fen", "pgn", "epd", "position", "moves", "movetext", "uci", "san", "games")
    example = "a FEN or a game's moves on one line, or save the games as PGN"
    parsers = Mapper.parsers | {"PGN": pgn.split_texts}

    def resembles(self, value: Any) -> bool | None:
        text = str(value).strip(' \t,;"') if isinstance(value, str) else ""
        is_start = (head := HEAD.match(text)) and not head["fen"]
        return bool(is_start or _BOARD.search(text) or _MOVE.match(text))

    def is_title(self, text: str) -> bool:
        return is_words(text) and not self.resembles(text) and text.count("/") < 5

    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        for run in runs((row for row in rows if not row.is_empty), self._goes_on):
            yield run[0].line, attempt(_position_in, "\n".join(row.text for row in run))

    def _goes_on(self, run: list[Row], row: Row) -> bool:
        """A game with numbered moves may take several lines."""
        is_new = _NUMBERED.match(row.text) or _BOARD.search(row.text) or HEAD.match(row.text)
        is_game = _NUMBERED.match(run[0].text) and not _BOARD.search(run[0].text)
        return bool(is_game and not is_new and not row.is_apart)

    def read_value(self, value: Any) -> str | None:
        if not isinstance(value, list):
            return str(value).strip() or "-"
        names = keys.moves_in(value)
        return (
            None if any(re.search(r"\s|^[\[{]", one) for one in names) else " ".join(names) or "-"
        )

    def read_object(self, facts: dict[str, Any]) -> str | None:
        """As Lichess and chess.com give their games."""
        said = {keys.name_of(key): value for key, value in facts.items() if value}
        require_standard(str(said.get("variant", said.get("rules", ""))))
        if isinstance(said.get("pgn"), str):
            return said["pgn"]
        start = said.get("initialfen", said.get("startfen"))
        if start and (moves := self.read_value(said.get("moves", []))):
            return f"{start} moves {moves.strip('-')}"
        return None if keys.find(facts, self.keys) else super().read_object(facts)

    def read_game(self, text: str) -> tuple[Array, list[int], str | None]:
        """The start, the moves up to the end that the rules give, and the recorded result."""
        record = play_record(text)
        return record.start, record.moves[: record.length], record.result


def _position_in(line: str) -> str:
    """A label or other columns may stand beside a FEN."""
    boards = [*_BOARD.finditer(line)]
    if len(boards) > 1:
        raise InputError("the line has several FENs; give each its own, or head one column 'fen'")
    return _REMARK.sub("", line[boards[0].start() :] if boards else line).strip(' \t,"')


MAPPER = ChessMapper
