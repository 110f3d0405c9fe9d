"""PGN's tags, comments and variations, apart from what the moves mean. Nothing here recurses."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from zerodojo.base.errors import InputError, shown
from zerodojo.games.powers.notation import MAX_LINE, is_comment
from zerodojo.games.powers.trees import RecordNode
from zerodojo.games.reading.mapper import attempt
from zerodojo.games.reading.rows import Row, UnreadFile, Value, plain

MOVE, _NOTES, _PREFACE, _COMMENT = "move", "notes", "preface", "C"
"""A node's properties. A preface is a comment at the start of a variation."""
_WIDTH = 80
_TAG = r'\[\s*([A-Za-z]\w*)\s+"((?:[^"\\\n]|\\.|"(?!\s*\])){0,2000}+)"\s*\]'
_TAG_OR_COMMENT = re.compile(rf"{_TAG}|\{{[^}}]*\}}?|;.*")
COMMENTS = re.compile(r"\{[^}]*\}|;.*")
_ENDS_GAME = re.compile(r"(?<!\S)(?:(?!0-0)\d+-\d+|1/2-1/2|\*)\s*\Z")
"""Not `0-0`, which is also castling."""
_RESULT = re.compile(r"(?<!\S)(?:\d+-\d+|1/2-1/2|\*)\s*\Z")
_NO_MOVE = re.compile(r"\{[^{}]*\}|;.*|\$\d+|(?<!\S)\d+\.+|[!?]+(?!\S)")
_TOKEN = re.compile(
    r"\{(?P<comment>[^}]*)\}|;(?P<remark>.*)|(?P<mark>[(){])|\d+ ?[.\u2026]+|[.\u2026,]+|e\.p\."
    r"|(?P<result>1[-\u2013]0|0[-\u2013]1|(?:1/2|\xbd)[-\u2013](?:1/2|\xbd)|\*)"
    r"|(?P<note>\$\d+|[!?]+|(?!--)[-+=/\xb1\u2213\u2a72\u2a71\u221e]+(?![^\s(){]))"
    r"|(?P<move>[^\s(){;$!?,]+|\S)"
)


class PgnGame(NamedTuple):
    """Tags such as `[Black "Ann"]`, and then the moves: PGN's syntax, for any game."""

    tags: dict[str, str]
    movetext: str

    @classmethod
    def of(cls, text: str) -> "PgnGame":
        tags = {}

        def without_tag(found: re.Match[str]) -> str:
            if not found[1]:
                return found[0]
            tags[found[1]] = re.sub(r'\\([\\"])', r"\1", found[2])
            return ""

        return cls(tags, _TAG_OR_COMMENT.sub(without_tag, text).strip())

    def main_line(self) -> str:
        """Less numbers, comments, annotations and the result."""
        kept, depth = [], 0
        for token in re.findall(r"[()]|[^\s()]+", _bare(self.movetext)):
            depth += token == "("
            kept += [token] * (depth <= 0)
            depth -= token == ")"
        if depth:
            raise InputError("a variation's brackets do not match")
        return " ".join(kept)

    def tree(self) -> tuple[RecordNode, str]:
        """For moves that are words, as in chess: the root, and the result after them, if any."""
        root = node = RecordNode()
        before: RecordNode | None = None
        forks, preface, result = list[tuple[RecordNode, RecordNode]](), list[str](), ""
        for token in _TOKEN.finditer(self.movetext):
            kind, text = token.lastgroup, token[token.lastindex or 0].strip()
            if kind == "move":
                if result:
                    raise InputError(f"{shown(text)} comes after the result")
                before, node = node, RecordNode({MOVE: [text]})
                before.children.append(node)
                if preface:
                    node.properties[_PREFACE], preface = preface, []
            elif kind in ("comment", "remark") and forks and not before:
                preface.append(text)
            elif kind in ("comment", "remark"):
                node.set_text(_COMMENT, f"{node.text(_COMMENT)} {text}".strip())
            elif kind == "note":
                node.properties.setdefault(_NOTES, []).append(text)
            elif kind == "result" and not forks:
                result = text.replace("\xbd", "1/2").replace("\u2013", "-")
            elif text == "(" and before:
                forks.append((before, node))
                node = before
                before = None
            elif text == ")" and forks:
                before, node = forks.pop()
            elif kind == "mark":
                raise InputError(
                    f"the bracket at {shown(self.movetext[token.start() :])} is astray"
                )
        if forks:
            raise InputError("a variation's brackets do not match")
        return root, result


def _bare(movetext: str) -> str:
    return _RESULT.sub("", _NO_MOVE.sub(" ", movetext))


def split_texts(rows: Iterable[Row]) -> Iterator[Value]:
    """A game ends with its result, or where tags follow its moves or are repeated."""
    start, size, names, lines, moves, is_open = 0, 0, set[str](), list[str](), "", False
    for row in rows:
        # A comment that is never closed must not swallow the games after it.
        is_open &= not row.text.startswith('[Event "')
        if not is_open and (row.is_empty or is_comment(row.text) or row.text.startswith("%")):
            continue
        parts = [*_TAG_OR_COMMENT.finditer(text := "{" * is_open + row.text)]
        found, bare = {one[1] for one in parts if one[1]}, _TAG_OR_COMMENT.sub(" ", text).strip()
        if found & names or (moves and (found or (bare and _ENDS_GAME.search(moves[-20:])))):
            yield Value(start, "\n".join(lines))
            start, size, names, lines, moves = 0, 0, set(), [], ""
        if (size := size + len(row.text) + 1) > MAX_LINE:
            raise UnreadFile(f"has a game of over {MAX_LINE:,} characters in line {row.line}")
        start, names, moves = start or row.line, names | found, bare or moves
        is_open = any(one[0][0] == "{" and one[0][-1] != "}" for one in parts[-1:])
        lines.append(row.text)
    yield Value(start, "\n".join(lines))


def split_pgn(rows: Iterable[Row]) -> Iterator[Value]:
    """The games of a record that starts from the game's own start."""
    for line, text in split_texts(rows):
        if "FEN" in (game := PgnGame.of(plain(text))).tags:
            yield Value(line, InputError("a record that starts from a FEN is not read"))
        elif not _bare(game.movetext).strip():
            yield Value(
                line, InputError("the record has tags, but no moves; save it with its moves")
            )
        else:
            yield Value(line, game)


def read_pgn(rows: Iterable[Row]) -> Iterator[Value]:
    return (Value(line, attempt(_with_result, game)) for line, game in split_pgn(rows))


def _with_result(game: PgnGame) -> dict[str, str]:
    found = _RESULT.search(game.movetext)
    result = game.tags.get("Result") or (found[0].strip() if found else "*")
    return {"moves": game.main_line(), "result": result}


def write(tags: dict[str, str], root: RecordNode, ply: int) -> str:
    """`ply` is that of the first move, from 0. The tags include the `Result`."""
    quoted = (re.sub(r'[\\"]', r"\\\g<0>", " ".join(text.split())) for text in tags.values())
    lines = [*(f'[{name} "{text}"]' for name, text in zip(tags, quoted, strict=True)), "", ""]
    for word in (*_words(root, ply), tags["Result"]):
        if lines[-1] and len(lines[-1]) + len(word) >= _WIDTH:
            lines.append("")
        lines[-1] += " " * bool(lines[-1]) + word
    return "\n".join([*lines, "", ""])


def _words(root: RecordNode, first_ply: int) -> Iterator[str]:
    yield from _braced(root.text(_COMMENT))
    pending: list[list[str] | tuple[RecordNode, int, bool]] = [(root, first_ply, True)]
    while pending:
        if isinstance(item := pending.pop(), list):
            yield from item
        elif item[0].children:
            (main, *others), ply = item[0].children, item[1]
            if MOVE not in main.properties:
                # PGN has no variation without a main move, so a comment keeps these.
                lost = (node.text(MOVE) for other in others for node in other.main_line())
                yield from _braced(" ".join(lost))
                continue
            yield from _spelled(main, ply, item[2])
            pending.append((main, ply + 1, bool(others) or _COMMENT in main.properties))
            for other in reversed(others):
                rest = other, ply + 1, _COMMENT in other.properties
                pending += [[")"], rest, ["(", *_spelled(other, ply, True)]]


def _spelled(node: RecordNode, ply: int, follows_a_break: bool) -> list[str]:
    preface, notes = (node.properties.get(name, []) for name in (_PREFACE, _NOTES))
    number = f"{ply // 2 + 1}{'...' if ply % 2 else '.'} "
    move = number * (follows_a_break or bool(preface) or not ply % 2) + node.text(MOVE)
    return [*_braced(" ".join(preface)), move, *notes, *_braced(node.text(_COMMENT))]


def _braced(comment: str) -> list[str]:
    """PGN cannot escape the brace that ends a comment."""
    return [f"{{ {comment.replace('{', '(').replace('}', ')')} }}"] * bool(comment)
