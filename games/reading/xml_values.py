"""Turns XML into the values that JSON would give, so that one mapper serves both."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any
from xml.parsers import expat

from zerodojo.games.reading.rows import MAX_DEPTH, MAX_DOCUMENT, Row, UnreadFile, Value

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
