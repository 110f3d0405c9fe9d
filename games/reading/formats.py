"""Tells the format of a text from its first lines, and reads a table as an object for each row."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.games.powers.notation import MAX_LINE, Record
from zerodojo.games.reading import keys
from zerodojo.games.reading.mapper import Mapper
from zerodojo.games.reading.rows import Row, UnreadFile, Value, is_words, limited, without_gaps
from zerodojo.games.reading.values import decode

_HEAD, _START = 200, 300
"""The lines that decide the format, and the characters of each."""
_XML = r"(?:<\?xml[^>]*>\s*)?"
_SIGNATURES = {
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
_NUMBER = re.compile(r"(\W*\d){3}|.*\d{4}")
_RULE = re.compile(r"(?=.*\|)[-:|+= ]{3,}")
"""The line under the header of a Markdown table."""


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
        if name := _format_of("\n".join(texts[at:]), mapper.signatures | _SIGNATURES):
            if name not in mapper.parsers:
                raise UnreadFile(f"is {name}, which is not read; save it as {mapper.example}")
            return name, mapper.read(chain(above, mapper.parsers[name](rest)))
        below = next((one for one in filled[at + 1 :] if not _RULE.fullmatch(one.text)), None)
        is_short = below and len(row.text) + len(below.text) <= MAX_LINE
        if below and is_short and (header := _header_of(row, below, mapper)):
            table = _read_table(*header, limited(without_gaps(islice(rest, 1, None))))
            return "a table", mapper.read(chain(above, mapper.joined(table)))
        if not (is_words(row.text) or "".join(texts[at + 1 : at + 2]).startswith('{"')):
            break
    likely = _format_of("\n".join(texts), _LIKELY) or "plain text"
    return likely, mapper.read(without_gaps(chain(head, rows)))


def _format_of(start: str, patterns: dict[str, str]) -> str | None:
    return next((name for name, one in patterns.items() if re.match(one, start, re.M)), None)


def _header_of(row: Row, below: Row, mapper: Mapper) -> tuple[str, list[str]] | None:
    """The delimiter and the headings, if one is a key and the row below shows it is no title."""
    for delimiter in "\t;,|":
        headings, fields = row.fields(delimiter), below.fields(delimiter)
        named = [heading for heading in headings if heading]
        # pandas gives the column of row numbers no heading.
        are_several = len(named) > 1 or headings == ["", *named]
        if not are_several or not mapper.is_header(named) or any(map(_NUMBER.match, named)):
            continue
        fits = len(fields) == len(headings) and not any(fields[headings.index(named[-1]) + 1 :])
        if fits or below.text.count('"') % 2 or (keys.is_fact(named[0]) and len(fields) > 1):
            return delimiter, headings
    return None


def _read_table(delimiter: str, headings: list[str], rows: Iterator[Row]) -> Iterator[Value | Row]:
    """A line with no delimiter in it is no part of the table, and comes as it is."""
    for row in (row for row in rows if not row.is_empty and not _RULE.fullmatch(row.text)):
        try:
            fields = _fields(row, rows, delimiter)
        except csv.Error:
            yield Value(row.line, InputError("a quote that starts here is not closed"))
            continue
        if fields == headings:
            continue  # Tables that were joined have a header each.
        if len(fields) == 1:
            yield row
        elif len(fields) < len(headings) or any(fields[len(headings) :]):
            counts = f"this row has {len(fields)} fields, but its header {len(headings)}"
            yield Value(row.line, InputError(counts))
        else:
            pairs = [*zip(headings, map(_value, fields), strict=False)]
            yield Value(row.line, dict(pairs) | dict(reversed(pairs)))


def _fields(row: Row, following: Iterator[Row], delimiter: str) -> list[str]:
    """A quoted field may go on over the following lines."""
    if row.cells or row.text.count('"') % 2 == 0 or delimiter == "|":
        return row.fields(delimiter)
    texts = (f"{one.text}\n" for one in chain([row], following))
    fields = next(csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True))
    return [field.strip() for field in fields]


def _value(field: str) -> Any:
    with suppress(InputError):
        return decode(field)
    return field or None
