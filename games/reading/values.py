"""Streams JSON, JSON Lines, the same as Python prints them, and XML, all as the values of JSON."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any
from xml.parsers import expat

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import MAX_LINE
from zerodojo.games.reading.rows import (
    MAX_DEPTH,
    MAX_DOCUMENT,
    Row,
    UnreadFile,
    Value,
    without_gaps,
)

_BRACKET = re.compile(r""""(?:[^"\\]|\\.)*+"?|'[^']*'|(?P<opens>[\[{])|(?P<closes>[\]}])""")
_VALUE_START = re.compile(r"[^\s,;\]]")
_CELL = re.compile(r".?|-?\d\d?(\.0)?|[A-Za-z.]{2}|None")


def read_json(rows: Iterator[Row]) -> Iterator[Value | Row]:
    """A line that is no value comes as a row. So does a list of cells, such as a grid's row."""
    for piece in _pieces(without_gaps(rows)):
        first, text = piece[0], "\n".join(row.text for row in piece)
        try:
            value = decode(text)
        except InputError as error:
            # NumPy and C print a grid with brackets too.
            is_json = text.startswith("{") or (text.startswith("[") and '"' in text)
            yield from [Value(first.line, error)] if is_json else piece
            continue
        cells = [*map(str, value)] if isinstance(value, list) and len(piece) == 1 else []
        if len(cells) > 2 and all(map(_CELL.fullmatch, cells)):
            yield first._replace(text=",".join(cells), cells=cells)
        elif value != []:
            yield Value(first.line, value)


def _pieces(rows: Iterator[Row]) -> Iterator[list[Row]]:
    """The lines of each value. A list of objects gives them one at a time, to save memory."""
    head = [*islice(rows, 2)]
    if is_list := re.match(r"\s*\[\s*\{", "".join(row.text[:200] for row in head)):
        head[0] = head[0]._replace(text=head[0].text.replace("[", " ", 1))
    piece: list[Row] = []
    depth = size = 0
    is_one_a_line = False
    for row in chain(head, rows):
        text, at = row.text, 0
        is_next = piece and (is_one_a_line or piece[-1].text.rstrip()[-1:] not in "[,:")
        if is_next and text.startswith("{"):
            # A broken object ends where the next one starts, and so costs no other.
            yield piece
            piece, depth = [], 0
        while found := _VALUE_START.search(text, at) if not depth else re.match("", text):
            start = found.start()
            is_value = depth or text[start] in "[{"
            depth, at = _scan(text, start, depth) if is_value else (0, len(text))
            if (size := size * bool(piece) + at - start) > MAX_DOCUMENT:
                raise UnreadFile(f"has a JSON value of over {MAX_DOCUMENT:,} characters; split it")
            piece.append(row._replace(text=text[start:at]))
            if depth:
                break
            yield piece
            piece, is_one_a_line = [], len(piece) == 1
        is_list = is_list if depth or "]" not in text[at:] else None
    yield from [piece] if piece else ()
    if is_list and not piece:
        raise UnreadFile("is a list of JSON that is cut short")


def _scan(text: str, start: int, depth: int) -> tuple[int, int]:
    """How many brackets are still open, and where the last one closed or the text ended."""
    for token in _BRACKET.finditer(text, start):
        depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
        if not depth:
            return 0, token.end()
        if depth > MAX_DEPTH:
            raise UnreadFile(f"is JSON that nests more than {MAX_DEPTH} deep")
    return depth, len(text)


def decode(text: str) -> Any:
    if not text.startswith(("{", "[")) or _scan(text, 0, 0)[0]:
        raise InputError("not valid JSON: it is cut short")
    try:
        # A word processor curls the quotes.
        straight = text if '"' in text else re.sub("[\u201c\u201d]", '"', text)
        return json.loads(straight, object_pairs_hook=_object, parse_int=_integer)
    except json.JSONDecodeError as error:
        fault = f"not valid JSON: {error.msg}, at character {error.pos + 1}"
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(json.dumps(ast.literal_eval(text[:MAX_LINE])))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(fault) from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    for key, value in pairs:
        if facts.setdefault(key, value) is not value and facts[key] != value:
            raise InputError(f"the key {shown(key)} is given twice")
    return facts


def _integer(digits: str) -> int | str:
    """A long number is a puzzle or a game, and Python would refuse a very long one."""
    return int(digits) if len(digits) < 16 else digits


_PIECE = 65_536


class Element(dict[str, Any]):
    """Its attributes, its children by their tags, and its `text`."""

    line = 0


def read_xml(rows: Iterable[Row], items: Collection[str] = ()) -> Iterator[Value]:
    """The root as `{tag: element}`. An element with neither attributes nor children is its text.

    With `items`, the elements with those tags come instead, each as soon as it ends.
    """
    parser, ready, first, size = expat.ParserCreate(), list[Value](), 0, 0
    stack: list[tuple[str, Element, dict[str, list[Any]], list[str]]] = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        if len(stack) == MAX_DEPTH:
            raise UnreadFile(f"is XML that nests more than {MAX_DEPTH} deep")
        stack.append((tag.rpartition(":")[2], element := Element(attributes), {}, []))
        element.line = first - 1 + parser.CurrentLineNumber

    def end(_: str) -> None:
        tag, element, children, texts = stack.pop()
        element.update({name: one if one[1:] else one[0] for name, one in children.items()})
        if (text := "".join(texts).strip()) and element:
            element["text"] = text
        if not stack or (tag in items and not any(parent[0] in items for parent in stack)):
            ready.append(Value(element.line, {tag: element or text}))
        else:
            stack[-1][2].setdefault(tag, []).append(element or text)

    def add_text(text: str) -> None:
        stack[-1][3].append(text)

    def refuse_entity(*declaration: object) -> None:
        raise UnreadFile("is XML that declares entities, which are not read; write them out")

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse_entity
    try:
        for row in rows:
            text, first = f"{row.text if first else row.text.lstrip()}\n", first or row.line
            for at in range(0, len(text), _PIECE):
                parser.Parse(piece := text[at : at + _PIECE])
                if (size := 0 if ready else size + len(piece)) > MAX_DOCUMENT:
                    raise UnreadFile(f"is XML of over {MAX_DOCUMENT:,} characters; split it")
                yield from ready
                ready.clear()
        parser.Parse("", True)
    except expat.ExpatError as error:
        cause = f"{expat.ErrorString(error.code)}, in line {first - 1 + error.lineno}"
        raise UnreadFile(f"is XML that is damaged or cut short: {cause}") from None
    yield from ready


def content_of(value: Any) -> Any:
    """An element's text, or its children of one kind, whatever attributes it has."""
    if not isinstance(value, Element):
        return value
    parts = [part for key, part in value.items() if key == "text" or isinstance(part, list)]
    return parts[0] if len(parts) == 1 else value
