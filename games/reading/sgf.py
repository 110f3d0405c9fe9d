"""SGF's brackets, nodes and properties, apart from what they mean. Nothing here recurses."""

import re
from collections.abc import Iterable, Iterator

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.trees import RecordNode
from zerodojo.games.reading.rows import Row, UnreadFile, Value

GAME_START = re.compile(r"\(\s*(?:;|[A-Z]{1,2}\[)")
ROOT_WITH_CHARSET = re.compile(rb"(?=\(\s*;(?:\s*[A-Za-z]+\s*(?:\[[^\]]*+\]\s*)++)*?\s*CA\s*\[)")
MOVES = ("B", "W")
MAX_SIZE, _LARGEST_GAME, _LONGEST_LINE = 16_000_000, 3_000_000, 50_000
TOO_LARGE = f"is SGF of over {MAX_SIZE:,} characters; split it"
_LOST_MOVES = re.compile(r"[A-Z]\[|\b[a-t]\d\d?[\s,;-]*[a-t]\d", re.IGNORECASE)
_NAME = r"[A-Za-z][A-Za-z0-9]*+"
# Real comments hold brackets that are not escaped, so a value ends only where SGF can go on.
_GOES_ON = rf"\s*+(?:[;()\[]|{_NAME}\s*+\[|\Z)"
_VALUE = rf"\[(?:[^\\\]]++|\\.|\](?!{_GOES_ON}))*+(?:\]|(?P<cut>\\?\Z))"
_TOKEN = re.compile(
    rf"(?P<mark>[;()])|(?P<name>{_NAME})(?=\s*+\[)|(?P<value>{_VALUE})|(?P<junk>[^\s;()\[]+)", re.S
)
_STRAY = re.compile(r"(\\.)|\]", re.DOTALL)
_SWALLOWED = re.compile(r"(?<!\\)\][^\]]*?(?<![A-Za-z])A?[BW]\[(?:[a-z]{2})?(?:\]|\Z)")


def split_games(rows: Iterable[Row]) -> Iterator[Value]:
    """The text of each game. Words between games are passed over, but moves are not."""
    texts, size, line = [], 0, 0
    for row in rows:
        texts.append(row.text)
        if (size := size + len(row.text) + 1) > MAX_SIZE:
            raise UnreadFile(TOO_LARGE)
        line = line or row.line
    text, end = "\n".join(texts), 0
    while end < len(text):
        start = found.start() if (found := GAME_START.search(text, end)) else len(text)
        if lost := _LOST_MOVES.search(text, end, start):
            fault = InputError(f"{shown(text[lost.start() : start])} is outside of any SGF game")
            yield Value(line + text.count("\n", end, lost.start()), fault)
        line, end = line + text.count("\n", end, start), _game_end(text, start)
        yield from [Value(line, text[start:end])] if found else ()
        line += text.count("\n", start, end)


def _game_end(text: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`, or else the end of the text."""
    forks, depth = list[int](), 0
    for count, token in enumerate(_TOKEN.finditer(text, start)):
        if token["mark"] == "(":
            forks.append(depth)
        depth = forks.pop() if token["mark"] == ")" else depth + 1
        if not forks:
            return token.end()
        if depth > _LONGEST_LINE or count > _LARGEST_GAME:
            raise UnreadFile("has an SGF game with too many nodes or too long a variation")
    return len(text)


def parse(text: str) -> RecordNode:
    """One game. Each move gets a node of its own, as some programs leave out the `;`."""
    root = node = RecordNode()
    forks: list[RecordNode] = []
    name, is_open = "", False
    for token in _TOKEN.finditer(text):
        if token["cut"] is not None:
            break
        if token["junk"] or (token["value"] and not name):
            raise InputError(f"the SGF game is damaged at {shown(text[token.start() :])}")
        if token["value"]:
            node.properties.setdefault(name, []).append(_tidied(token["value"][1:-1]))
        elif token["name"]:
            # Old files spell out the names, with the code in capitals: AddBlack.
            name = re.sub("[a-z]", "", token["name"]) or token["name"].upper()
            is_full = node is root or not node.properties.keys().isdisjoint(MOVES)
            if (name in MOVES and is_full) or not is_open:
                node.children.append(node := RecordNode())
            is_open = True
        elif token["mark"] == "(":
            name, is_open = "", not forks
            forks.append(node)
        elif token["mark"] == ")":
            name, is_open, node = "", False, forks.pop()
            if not forks:
                return root
        else:
            if not (node is root and is_open and not root.properties):
                node.children.append(node := RecordNode())
            name, is_open = "", True
    raise InputError(f"the SGF game is cut short at {shown(text.rstrip()[-20:])}")


def _tidied(value: str) -> str:
    """With its stray brackets escaped."""
    if "]" not in value:
        return value
    if _SWALLOWED.search(value):
        raise InputError(f"the SGF game is damaged at {shown(value[value.index(']') :])}")
    return _STRAY.sub(lambda found: found[1] or "\\]", value)


def write(root: RecordNode) -> str:
    pieces: list[str] = []
    pending: list[RecordNode | str] = [")\n", root, "("]
    while pending:
        if isinstance(node := pending.pop(), str):
            pieces.append(node)
            continue
        pieces += [";", *(f"{name}[{']['.join(one)}]" for name, one in node.properties.items())]
        for child in reversed(node.children):
            pending += [")", child, "\n("] if node.children[1:] else [child]
    return "".join(pieces)
