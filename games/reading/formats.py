"""Tells the format of a text from its first lines, and parses it for a game's mapper."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from zerodojo.games.notation import MAX_LINE, Record
from zerodojo.games.reading import pgn, sgf, tables
from zerodojo.games.reading.json_values import read_json
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import Row, UnreadFile, Value, is_words, limited, without_gaps
from zerodojo.games.reading.xml_values import read_xml

_HEAD, _START = 200, 300
"""The lines that decide the format, and the characters of each."""
_XML = r"(?:<\?xml[^>]*>\s*)?"
_STARTS = {
    "RTF": r"\{\\rtf",
    "SVG": rf"{_XML}<(?i:(?:!doctype )?svg)\b",
    "HTML": rf"{_XML}<(?i:!doctype html|html|head|body|meta|table|div|pre)\b",
    "LaTeX": r"\\(documentclass|begin)\b",
    "YAML": r"%YAML|- (- )?[a-z_]{2,}: |- - \w+$|- \[|[a-z_]+:( [|>][-+]?$|\n- (\w+$|\[))",
    "TOML": r"\[\[[a-z_]{3,}\]\]$",
    "SGF": r"""\(\s*(;|[A-Z]{1,2}\[)|[^{\["#\n]{1,80}?\(\s*;\s*[A-Z]{1,2}\[""",
    "PGN": r'\[\s*[A-Za-z]\w*\s+"',
    "JSON": r"""\{\s*(["'\u201c}]|\w+\s*:|$)|\[\s*([-\d\[{\]"']|null|None|$)""",
    # A title may stand in angle brackets, but nothing closes it.
    "XML": r"<[?!a-zA-Z](?=[\s\S]*?(</|/>|=|>\s*<))",
}
_LIKELY = {
    "chess FEN": r"([\dpnbrqkPNBRQK]+/){7}",
    "a program": r"(import|from|def|class|function|package) \w",
    "a file of settings": r"\[\w+\]\n\w+ ?=|\w+ ?=.*\n\w+ ?=",
    "a table": r".*([\t;,]).*\n.*\1",
}
"""Formats that are read as plain text, and only named if that fails."""


def read_records(rows: Iterator[Row], mapper: Mapper) -> tuple[str, Iterator[Record]]:
    """The name of the format, and the positions. Any format may have lines of words above it."""
    head = [*islice(rows, _HEAD)]
    filled = [row for row in without_gaps(head) if not row.is_empty]
    texts = [row.text.strip()[:_START] for row in filled]
    for at, row in enumerate(filled):
        above = without_gaps(one for one in head if one.line < row.line)
        rest = chain((one for one in head if one.line >= row.line), rows)
        if mapper.is_own_notation(row.text):
            break
        if name := _format_of("\n".join(texts[at:]), _STARTS):
            if name not in mapper.formats:
                raise UnreadFile(f"is {name}, which is not read; save it as {mapper.example}")
            return name, mapper.read(chain(above, mapper.joined(_parsed(name, rest, mapper), name)))
        below = next((one for one in filled[at + 1 :] if not tables.RULE.fullmatch(one.text)), None)
        is_short = below and len(row.text) + len(below.text) <= MAX_LINE
        if below and is_short and (header := tables.header_of(row, below, mapper.is_header)):
            table = tables.read_table(header, limited(without_gaps(islice(rest, 1, None))))
            return "a table", mapper.read(chain(above, mapper.joined(table, "a table")))
        if not (is_words(row.text) or "".join(texts[at + 1 : at + 2]).startswith('{"')):
            break
    likely = _format_of("\n".join(texts), _LIKELY) or "plain text"
    return likely, mapper.read(without_gaps(chain(head, rows)))


def _parsed(name: str, rows: Iterator[Row], mapper: Mapper) -> Iterator[Row | Value]:
    """SGF and XML keep their very characters, for the sake of their names and comments."""
    if name in ("SGF", "XML"):
        return sgf.split_games(rows) if name == "SGF" else read_xml(rows, mapper.xml_items)
    return (read_json if name == "JSON" else pgn.split_games)(without_gaps(rows))


def _format_of(start: str, patterns: dict[str, str]) -> str | None:
    return next((name for name, one in patterns.items() if re.match(one, start, re.M)), None)
