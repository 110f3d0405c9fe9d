"""Reads a table with a header, as CSV, TSV, Markdown or a sheet, into an object for each row."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.games.reading import keys
from zerodojo.games.reading.json_values import decode
from zerodojo.games.reading.rows import Row, Value

_NUMBER = re.compile(r"(\W*\d){3}|.*\d{4}")
RULE = re.compile(r"(?=.*\|)[-:|+= ]{3,}")
"""The line under the header of a Markdown table."""

Header = tuple[str, list[str]]
"""The delimiter and the headings."""


def header_of(row: Row, below: Row, has_key: Callable[[list[str]], bool]) -> Header | None:
    """The row as headings, if one is a key and the row below bears it out as more than a title."""
    for delimiter in "\t;,|":
        headings, fields = row.fields(delimiter), below.fields(delimiter)
        named = [heading for heading in headings if heading]
        # pandas gives the column of row numbers no heading.
        are_several = len(named) > 1 or headings == ["", *named]
        if not are_several or not has_key(named) or any(map(_NUMBER.match, named)):
            continue
        fits = len(fields) == len(headings) and not any(fields[headings.index(named[-1]) + 1 :])
        if fits or below.text.count('"') % 2 or (keys.is_fact(named[0]) and len(fields) > 1):
            return delimiter, headings
    return None


def read_table(header: Header, rows: Iterator[Row]) -> Iterator[Value | Row]:
    """A line with no delimiter in it is no part of the table, and comes as it is."""
    delimiter, headings = header
    for row in (row for row in rows if not row.is_empty and not RULE.fullmatch(row.text)):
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
