"""The base of the games' mappers, which turn rows and values into a game's notation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, islice, takewhile
from typing import Any, ClassVar

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import MAX_LINE, Notation, Record
from zerodojo.games.reading import keys
from zerodojo.games.reading.rows import MAX_DOCUMENT, Row, UnreadFile, Value, is_words, limited
from zerodojo.games.reading.sgf import GAME_START
from zerodojo.games.reading.values import content_of, read_json, read_xml

_MOST_TITLES = 20
_OUTCOME = ("result", "winner", "outcome", "plycount", "plies")


class Mapper(ABC):
    """A built-in game's is `MAPPER` in the `files.py` beside its rules. It reads one file."""

    keys: tuple[str, ...]
    """The keys and headings that hold a position, the plainest first."""
    example: str
    """Completes "write it as ..."."""
    parsers: ClassVar[dict[str, Callable[..., Any]]] = {"JSON": read_json, "XML": read_xml}
    """From rows to values, for the formats that it reads beside plain text and tables."""
    signatures: ClassVar[dict[str, str]] = {}
    """How the text starts, for those formats that only this game has."""
    line_limit = MAX_DOCUMENT

    def __init__(self, game: Notation) -> None:
        self.game = game

    @abstractmethod
    def read_text(self, rows: Iterator[Row]) -> Iterator[Record]:
        """The positions of plain text, or of a table with no header."""

    def read_value(self, value: Any) -> str | None:
        """The position that a text, a number or a list is. None for a list of positions."""
        return None

    def read_object(self, facts: dict[str, Any]) -> str | None:
        """The position that several keys give together. None leaves it to one of `keys`."""
        move = keys.single_move(facts)
        if move and not keys.find(facts, self.keys) and len(str(facts[move])) < 5:
            raise UnreadFile("has one move in each row, which is not read; give a game one line")
        return None

    def resembles(self, value: Any) -> bool | None:
        """Whether a value is a position under any key. None if an id could pass for one."""
        return None

    def is_title(self, text: str) -> bool:
        """A line with the game's moves or cells in it is none, so that a slip is reported."""
        return is_words(text) and not self.resembles(text)

    def is_slip(self, title: str, position: str) -> bool:
        """Whether what looks like a title is too like the first position to be one."""
        return False

    def is_header(self, headings: list[str]) -> bool:
        facts = keys.with_numbered_joined(dict.fromkeys(headings), self.keys)
        # One `column` holds single moves, but `Col 1`, `Col 2` and so on stand above a grid.
        return bool(keys.find(facts, self.keys)) or len(keys.find(facts, keys.MOVE)) == 1

    def is_own_notation(self, text: str) -> bool:
        """Whether a line is a position as it stands, whatever format it looks like."""
        return False

    def text_of_binary(self, data: bytes, name: str) -> str | None:
        return self.game.text_of_binary(data, name)

    def screened(self, rows: Iterator[Row]) -> Iterator[Row]:
        """Sees the file's lines before they are parsed, and may refuse it."""
        return rows

    def joined(self, rows: Iterator[Any]) -> Iterator[Value | Row]:
        """Where a table spreads a position over several rows, joins them."""
        return rows

    def read(self, items: Iterable[Value | Row]) -> Iterator[Record]:
        """The positions of rows and values, in any mix. Titles may come before them."""
        for index, (are_rows, run) in enumerate(groupby(items, lambda one: isinstance(one, Row))):
            rest: Any = run
            if are_rows:
                yield from self.read_text(limited(rest) if index else self._untitled(limited(rest)))
            for line, value in () if are_rows else rest:
                yield from self.read_tree(value, line) or [(line, self._absence(value))]

    def _untitled(self, rows: Iterator[Row]) -> Iterator[Row]:
        head = [*islice(rows, _MOST_TITLES)]
        titles = [*takewhile(lambda row: row.is_empty or self.is_title(row.text), head)]
        first = "".join(row.text for row in head[len(titles) :][:1])
        # The empty rows under the last title may be a grid's own.
        end = max((at for at, row in enumerate(titles, 1) if not row.is_empty), default=0)
        return chain((row for row in head[:end] if self.is_slip(row.text, first)), head[end:], rows)

    def read_tree(self, value: Any, line: int, is_named: bool = True) -> list[Record]:
        """The positions at any depth. `is_named` where the value is known to hold some."""
        line = getattr(value, "line", line)
        if isinstance(value, dict):
            return self._in_object(value, line, is_named)
        is_position = value is not None and (is_named or attempt(self.resembles, value))
        is_long = isinstance(value, str) and len(value) > MAX_LINE
        if is_position and is_long and not ("SGF" in self.parsers and GAME_START.match(value)):
            return [(line, InputError(f"a position has at most {MAX_LINE:,} characters"))]
        if is_position and (text := attempt(self.read_value, value)) is not None:
            return [(line, text)]
        items = value if isinstance(value, list) else []
        parts = [self.read_tree(item, line, is_named) for item in items]
        records: list[Record] = []
        # Where one item has a position, each other item must have one too.
        for number, part in enumerate(parts if any(parts) else (), 1):
            for at, record in part or [(line, self._absence(items[number - 1]))]:
                is_lost = isinstance(record, InputError) and at == line and len(items) > 1
                records.append((at, InputError(f"item {number}: {record}") if is_lost else record))
        return records

    def _in_object(self, given: dict[str, Any], line: int, is_named: bool) -> list[Record]:
        facts = keys.with_numbered_joined(given, self.keys)
        if (text := attempt(self.read_object, facts)) is not None:
            return [(line, text)]
        named = sorted(keys.find(facts, self.keys), key=lambda key: self._is_an_id(facts[key]))
        if named and not self._is_an_id(facts[named[0]]):
            return self.read_key(facts, named[0], line)
        # pandas writes a column as an object, with the row numbers as its keys.
        inner = [*facts.values()] if "".join(facts).isdigit() else content_of(given)
        if is_named and inner is not given:
            return self.read_tree(inner, line)
        others = [key for key in facts if key not in named and keys.may_hold(key, facts[key])]
        found = [record for key in others for record in self.read_tree(facts[key], line, False)]
        if named and not found:
            return self.read_key(facts, named[0], line)
        misspelt = None if found else keys.misspelling(facts, self.keys[:1])
        return [(line, misspelt)] if misspelt else sorted(found, key=lambda record: record[0])

    def read_key(self, facts: dict[str, Any], key: str, line: int) -> list[Record]:
        records = self.read_tree(facts[key], line) or [(line, self._absence(facts[key]))]
        has_result = any(facts[one] not in (None, 0, "", "*") for one in keys.find(facts, _OUTCOME))
        if has_result and facts[key] in ("", []):
            return [(line, InputError("the record has a result, but no moves"))]
        return records

    def _is_an_id(self, value: Any) -> bool:
        """`puzzle` may be the number of the puzzle that `grid` holds."""
        is_unlike = not isinstance(value, dict | list) and self.resembles(value) is False
        return is_unlike or (isinstance(value, int) and value < 100)

    def _absence(self, value: Any) -> InputError:
        what = f"{'an empty field' if value is None else shown(str(value))} is not a position"
        if isinstance(value, dict):
            what = f"no key {self.keys[0]} among {shown(', '.join(value), 60)}"
        return InputError(f"{what}; write it as {self.example}")


def attempt(read: Callable[[Any], Any], value: Any) -> Any:
    """A fault costs only its own position, unless it is one of the whole file."""
    try:
        return value if isinstance(value, InputError) else read(value)
    except UnreadFile:
        raise
    except InputError as error:
        return error
