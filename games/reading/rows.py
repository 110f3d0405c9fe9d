"""What a file is parsed into, whatever its format: rows of text or of cells, and values."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from zerodojo.base.errors import InputError
from zerodojo.games.powers.notation import MAX_LINE, is_comment

Item = TypeVar("Item")
MAX_DOCUMENT, MAX_DEPTH = 10_000_000, 30
"""The most characters of JSON or XML that are held at once, and the deepest that they may nest."""
LONGEST_RUN = 720
"""A longer run of lines is cut. The usual heights of grids divide this, so none is split."""
_DATE_OR_ADDRESS = re.compile(
    r"https?://\S+|\b\d{4}([-/.])\d\d?\1\d\d?(T[\d:.]+Z?)?|\b\d\d?([-/.])\d\d?\3\d{4}|\d\d?:\d\d\S*"
)
_WORD = re.compile(r"([^\W\d](?:['\u2019-]?[^\W\d]){2,}|[^\W\d\0-\x7f]+)\d*")


class UnreadFile(InputError):
    """The file as a whole is not read. The message goes on from the file's name."""


class Row(NamedTuple):
    """A line of text, or a row of a sheet, whose `text` is then its `cells` as CSV."""

    line: int
    text: str
    cells: list[str] | None = None
    after_blank: bool = False
    """It follows a blank line or a comment."""
    is_apart: bool = False
    """It follows one of those, or an empty row of a table."""

    @property
    def is_empty(self) -> bool:
        return not self.text.strip(' \t,;"')

    def fields(self, delimiter: str = "") -> list[str]:
        """A line is split at the delimiter, by default its commonest."""
        if self.cells is not None:
            return self.cells
        delimiter = delimiter or max("\t;,", key=self.text.count)
        text = re.sub("[\r\n]", " ", self.text)
        text = text.strip().strip("|") if delimiter == "|" else text
        fields = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        return [field.strip() for field in fields]


class Value(NamedTuple):
    """A value of JSON, an element of XML or a table's row by its headings; or why it is none."""

    line: int
    value: Any


def plain(text: str) -> str:
    """Word processors make an ellipsis of three dots, and some keyboards type wide digits."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def without_gaps(rows: Iterable[Row]) -> Iterator[Row]:
    """Less blank lines and comments. A run of spaces or of empty cells may be a row of a grid."""
    after_blank = is_apart = True
    for row in rows:
        text = plain(row.text)
        if is_comment(text) or (len(text) < 3 and row.is_empty):
            after_blank = is_apart = True
            continue
        cells = row.cells and [*map(plain, row.cells)]
        yield Row(row.line, text, cells, after_blank, is_apart)
        after_blank, is_apart = False, row.is_empty


def limited(rows: Iterable[Row], longest: int = MAX_LINE) -> Iterator[Row]:
    for row in rows:
        if len(row.text) > longest:
            raise UnreadFile(f"is longer than {longest:,} characters in line {row.line}")
        yield row


def runs(
    items: Iterable[Item], goes_on: Callable[[list[Item], Item], bool], longest: int = LONGEST_RUN
) -> Iterator[list[Item]]:
    """An item joins the run before it if it `goes_on` from that."""
    run: list[Item] = []
    for item in items:
        if run and not (len(run) < longest and goes_on(run, item)):
            yield run
            run = []
        run.append(item)
    yield from [run] if run else ()


def paragraphs(rows: Iterable[Row]) -> Iterator[list[Row]]:
    return runs(rows, lambda _, row: not row.after_blank)


def tokens_of(text: str) -> list[str]:
    """Less dates, addresses and punctuation."""
    pieces = re.split(r"[\s,;|]+", _DATE_OR_ADDRESS.sub(" ", text))
    return [token for piece in pieces if (token := piece.strip("\"'()<>[]:.!?*=_-"))]


def is_words(text: str) -> bool:
    """With at most a few numbers among them. A date alone counts too."""
    if len(text) > 500 or text.lstrip().startswith(("{", "#")):
        return False
    tokens = [token for token in tokens_of(text) if not (len(token) == 2 and token.isalpha())]
    words = sum(_WORD.fullmatch(token) is not None for token in tokens)
    is_date = not tokens and _DATE_OR_ADDRESS.search(text) is not None
    return is_date or (words > 0 and len(tokens) <= 2 * words + 1)
