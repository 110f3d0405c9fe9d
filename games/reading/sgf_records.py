"""What SGF means in a game of stones: the size, the moves, set-up stones and marks."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sized
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, product, takewhile
from unicodedata import normalize

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import Notation
from zerodojo.games.powers.stones import Point, StoneBoard
from zerodojo.games.powers.trees import FACTS, GameTrees, RecordNode, unescaped
from zerodojo.games.reading import sgf
from zerodojo.games.reading.sgf import MOVES

_SET_UP = {"AB": 0, "AW": 1, "AE": None}
_SIGNS = {"CR": "\u25cb", "MA": "\u2715", "SQ": "\u25a1", "TR": "\u25b3"}


@dataclass(frozen=True)
class GameRecord:
    """Stones that were set up, and then moves by turns, starting with the colour `first`."""

    size: int
    moves: tuple[Point | None, ...] = ()
    """None is a pass."""
    black: tuple[Point, ...] = ()
    white: tuple[Point, ...] = ()
    first: int = 0
    facts: Mapping[str, str] = field(default_factory=dict)
    """With keys of `trees.FACTS`."""


class SgfRecords(Notation, GameTrees, StoneBoard):
    tree_suffix = ".sgf"

    @abstractmethod
    def turn_of(self, state: Array) -> int:
        """What `to_move` gives, with no kernel to compile for each size."""

    def move_node(self, state: Array, move: int) -> RecordNode:
        return _move_node(self.turn_of(state), self.point_or_pass(move), self.size)

    def set_up_by(self, node: RecordNode, state: Array | None) -> Array | None:
        """The first result of `enter_node`."""
        if state is None or sets_up(node):
            before = GameRecord(self.size) if state is None else self.diagram_of(state)
            if (after := diagram_after(node, before)) != before or state is None:
                return self.set_up(after.black, after.white, after.first)
        return None

    def node_marks(self, node: RecordNode) -> dict[str, str]:
        """A mark that names no point stays in the record, and is not shown."""
        marks = [(at, _SIGNS[name]) for name in _SIGNS for at in node.properties.get(name, ())]
        marks += [(value[:2], unescaped(value[3:])) for value in node.properties.get("LB", ())]
        return {
            self.move_name(self.move_of(point)): label
            for value, label in marks
            if re.fullmatch("[a-z]{2}(:[a-z]{2})?", value)
            for point in _rectangle(value, self.size)
            if point.column < self.size and point.row >= 0
        }

    def format_tree(self, root: RecordNode) -> str:
        """Whatever the file was in when it was read, it is written in UTF-8."""
        root.properties.setdefault("SZ", [str(self.size)])
        root.set_text("CA", "UTF-8")
        return sgf.write(root)

    def diagram_of(self, state: Array) -> GameRecord:
        black, white = (tuple(self.points_of(state, colour)) for colour in range(2))
        return GameRecord(self.size, (), black, white, self.turn_of(state))

    def point_or_pass(self, move: int) -> Point | None:
        return self.point_of(move) if 0 <= move < self.size**2 else None

    def drawn(self, marks: Array, last: Point | None) -> str:
        """The board with a mark on each point, and brackets around the last move."""
        numbered = enumerate(marks.reshape(self.size, -1), 1)
        rows = [f"{number:>2} {' '.join(row)} " for number, row in numbered]
        if last:
            at, row = 3 + 2 * last.column, rows[last.row]
            rows[last.row] = f"{row[: at - 1]}({row[at]}){row[at + 2 :]}"
        letters = " ".join(self.move_name(column)[0] for column in range(self.size))
        return "\n".join([*map(str.rstrip, rows[::-1]), f"   {letters}"])


def size_of(root: RecordNode, kinds: tuple[str, ...], usual: int, sizes: range) -> int:
    """`kinds` are the game's numbers in GM, and `usual` is the size of a record that gives none."""
    if (kind := first_text(root, "GM")) and kind not in kinds:
        raise InputError(f"the SGF is of another game: GM is {shown(kind)}")
    columns, _, rows = normalize("NFKC", first_text(root, "SZ") or str(usual)).partition(":")
    return square_size(columns, rows or columns, sizes)


def square_size(columns: str, rows: str, sizes: range) -> int:
    if columns.lstrip("0") != rows.lstrip("0") or columns.lstrip("0") not in map(str, sizes):
        wanted = f"square, and {sizes[0]} to {sizes[-1]} wide"
        raise InputError(f"the board must be {wanted}, not {shown(f'{columns}x{rows}')}")
    return int(columns)


def move_in(node: RecordNode, size: int) -> tuple[int, Point | None] | None:
    """If the node has a move, its colour and its point, which is None for a pass."""
    if not (name := next(filter(node.properties.__contains__, MOVES), None)):
        return None
    value = node.text(name).strip()
    is_pass = value.lower() in ("", "pass") or (value == "tt" and size < 20)
    return MOVES.index(name), None if is_pass else _point(value, size)


def colour_to_move(black: Sized, white: Sized) -> int:
    """For a diagram that does not say."""
    return int(len(black) > len(white))


def first_text(root: RecordNode, name: str) -> str:
    texts = (node.text(name) for node in root.main_line() if name in node.properties)
    return next(texts, "").strip()


def sets_up(node: RecordNode) -> bool:
    return "PL" in node.properties or not node.properties.keys().isdisjoint(_SET_UP)


def diagram_after(node: RecordNode, before: GameRecord) -> GameRecord:
    """The next move tells whose turn it is. As it may be deleted, the node is made to say so."""
    board: dict[Point, int | None] = dict.fromkeys(before.black, 0)
    board.update(dict.fromkeys(before.white, 1))
    for name in filter(_SET_UP.__contains__, node.properties):
        for value in filter(str.strip, dict.fromkeys(node.properties[name])):
            board |= dict.fromkeys(_rectangle(value, before.size), _SET_UP[name])
    points = sorted(board, key=lambda point: (point.row, point.column))
    black, white = (tuple(point for point in points if board[point] == own) for own in (0, 1))
    said = before.first if before.black or before.white else colour_to_move(black, white)
    said = {"B": 0, "1": 0, "W": 1, "2": 1}.get(node.text("PL").strip().upper(), said)
    line = [node, *takewhile(lambda one: not sets_up(one), islice(node.main_line(), 1, None))]
    movers = (at for one in line for at, name in enumerate(MOVES) if name in one.properties)
    if (turn := next(movers, said)) != said:
        node.set_text("PL", MOVES[turn])
    return GameRecord(before.size, (), black, white, turn)


def tree_of(record: GameRecord, kind: str, rule: str) -> RecordNode:
    heading = {"GM": kind, "FF": "4", "CA": "UTF-8", "AP": "zerodojo", "SZ": str(record.size)}
    root = node = RecordNode({name: [value] for name, value in heading.items()})
    for key, text in {"rule": rule, **record.facts}.items():
        root.set_text(FACTS[key], text)
    for name, stones in (("AB", record.black), ("AW", record.white)):
        if stones:
            root.properties[name] = [value_of(point, record.size) for point in stones]
    if record.black or record.white or record.first:
        root.set_text("PL", MOVES[record.first])
    for turn, point in enumerate(record.moves, record.first):
        node.children.append(node := _move_node(turn % 2, point, record.size))
    return root


def _move_node(colour: int, point: Point | None, size: int) -> RecordNode:
    return RecordNode({MOVES[colour]: [value_of(point, size) if point else ""]})


def value_of(point: Point, size: int) -> str:
    return chr(ord("a") + point.column) + chr(ord("a") + size - 1 - point.row)


@lru_cache(maxsize=1024)
def _point(value: str, size: int) -> Point:
    if not re.fullmatch("[a-zA-Z]{2}", value):
        raise InputError(f"{shown(value)} is not an SGF point")
    column, from_top = (ord(letter) - ord("a") for letter in value.lower())
    return Point(column, size - 1 - from_top)


def _rectangle(value: str, size: int) -> list[Point]:
    one, _, other = value.strip().partition(":")
    corners = _point(one, size), _point(other or one, size)
    spans = (range(min(ends), max(ends) + 1) for ends in zip(*corners, strict=True))
    return [Point(*point) for point in product(*spans)]
