"""Records with tags, such as `[Black "Ann"]`, and then the moves: PGN's syntax, for any game."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zerodojo.base.errors import InputError
from zerodojo.games.notation import MAX_LINE
from zerodojo.games.reading.rows import Row, UnreadFile, Value

_TAG = re.compile(r'\[\s*([A-Za-z]\w*)\s+"((?:[^"\\\n]|\\.|"(?!\s*\])){0,2000}+)"\s*\]')
_RESULT = re.compile(r"(?<!\S)(?:\d+-\d+|1/2-1/2|\*)\s*\Z")
_NO_MOVE = re.compile(r"\{[^{}]*\}|;.*|\$\d+|(?<!\S)\d+\.+|[!?]+(?!\S)")


class PgnGame(NamedTuple):
    tags: dict[str, str]
    movetext: str

    def moves(self) -> list[str]:
        """The main line, less numbers, comments, annotations and the result."""
        kept, depth = [], 0
        for token in re.findall(r"[()]|[^\s()]+", _bare(self.movetext)):
            depth += token == "("
            kept += [token] * (depth <= 0)
            depth -= token == ")"
        if depth:
            raise InputError("a variation's brackets do not match")
        return kept


def _bare(movetext: str) -> str:
    return _RESULT.sub("", _NO_MOVE.sub(" ", movetext))


def split_games(rows: Iterable[Row]) -> Iterator[Value]:
    """A game ends with its result, or where tags follow its moves or are repeated."""
    start, size, tags, moves = 0, 0, dict[str, str](), list[str]()
    for row in (row for row in rows if not row.is_empty):
        found = {name: re.sub(r"\\(.)", r"\1", text) for name, text in _TAG.findall(row.text)}
        is_over = moves and (found or _RESULT.search(moves[-1]))
        if is_over or found.keys() & tags.keys():
            yield _game(start, tags, moves)
            start, size, tags, moves = 0, 0, {}, []
        if (size := size + len(row.text)) > MAX_LINE:
            raise UnreadFile(f"has a game of over {MAX_LINE:,} characters in line {row.line}")
        start, tags = start or row.line, tags | found
        moves += filter(None, [_TAG.sub("", row.text).strip()])
    yield _game(start, tags, moves)


def _game(line: int, tags: dict[str, str], moves: list[str]) -> Value:
    if "FEN" in tags:
        return Value(line, InputError("a record that starts from a FEN is not read"))
    if not _bare(movetext := "\n".join(moves)).strip():
        return Value(line, InputError("the record has tags, but no moves; save it with its moves"))
    return Value(line, PgnGame(tags, movetext))
