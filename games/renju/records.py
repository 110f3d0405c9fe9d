"""The part of the game that plays through records and writes them, and what SGF means in it."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice, product, takewhile
from typing import Any
from unicodedata import normalize

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import Notation
from zerodojo.games.powers.stones import Point, StoneBoard
from zerodojo.games.powers.trees import FACTS, PASS, GameTrees, RecordedMoves, RecordNode, unescaped
from zerodojo.games.reading import sgf
from zerodojo.games.reading.sgf import MOVES
from zerodojo.games.registry import make_game
from zerodojo.games.renju import notation
from zerodojo.games.renju.board import BLACK, OVER, TURN, WHITE
from zerodojo.games.renju.notation import COLOURS, PASS_NAME, USUAL_SIZE, GameRecord, point_name

_RENJU_TYPES = ("1", "4", "5")
_SET_UP = {"AB": 0, "AW": 1, "AE": None}
_SIGNS = {"CR": "\u25cb", "MA": "\u2715", "SQ": "\u25a1", "TR": "\u25b3"}


def _read(text: str, size: int) -> GameRecord | RecordNode:
    text = text.strip()
    is_sgf = sgf.GAME_START.match(text)
    return sgf.parse(text) if is_sgf else notation.record_of(text, size)


_read_cached = lru_cache(maxsize=1)(_read)
"""A record is asked in turn for its size, its position and its history. Do not edit the result."""


class StoneRecords(Notation, GameTrees, RecordedMoves, StoneBoard):
    record_suffixes = (".sgf", ".psq")
    tree_suffix = ".sgf"

    def variant_for(self, text: str) -> Game:
        try:
            size = self._size_of(_read_cached(text, self.size))
        except InputError:
            return self
        rule = None if self.name == "renju" else self.rule
        return self if size == self.size else make_game(self.name, size, rule=rule)

    def parse(self, text: str) -> Array:
        """The last position of a move list, a line of JSON or a game in SGF."""
        return self._play_through(text)[-1]

    def position_history(self, text: str, state: Array) -> tuple[Array, list[str]]:
        return self._play_through(text)[:2]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        """A move list has no room for another size, or for stones that were set up."""
        if self.size == USUAL_SIZE and np.array_equal(start, self.parse("-")):
            return super().position_text(state, start, moves)
        if not self._is_lost_by_foul(state):
            return notation.text_of(self._diagram_of(state))
        # The stones alone do not show that a foul has ended the game.
        return notation.text_of(replace(self._diagram_of(start), moves=notation.points_of(moves)))

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """Stones that are already on the board become moves, if they can have been."""
        played = tuple(map(self._point_or_pass, moves))
        earlier = GameRecord(self.size, tuple(self.stones_in_order(start)))
        record = self._diagram_of(start)
        with suppress(InputError):
            replayed = self._replay(earlier)[-1]
            if self._diagram_of(replayed) == record and replayed[OVER] == start[OVER]:
                record = earlier
        record = replace(record, moves=record.moves + played)
        if suffix == ".psq":
            return notation.psq_of(record)
        return self.format_tree(_tree_of(record, self.rule))

    def read_tree(self, text: str) -> RecordNode:
        record = _read(text, self.size)
        return record if isinstance(record, RecordNode) else _tree_of(record, self.rule)

    def root_node(self, state: Array) -> RecordNode:
        return _tree_of(self._diagram_of(state), self.rule)

    def move_node(self, state: Array, move: int) -> RecordNode:
        return _move_node(int(state[TURN]), self._point_or_pass(move), self.size)

    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        start = None
        if state is None or _sets_up(node):
            before = GameRecord(self.size) if state is None else self._diagram_of(state)
            if (after := _diagram_after(node, before)) != before or state is None:
                start = state = self.set_up(after.black, after.white, after.first)
        return start, self._move_in(node, state)

    def node_marks(self, node: RecordNode) -> dict[str, str]:
        """A mark that names no point stays in the record, and is not shown."""
        marks = [(at, _SIGNS[name]) for name in _SIGNS for at in node.properties.get(name, ())]
        marks += [(value[:2], unescaped(value[3:])) for value in node.properties.get("LB", ())]
        return {
            point_name(point): label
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

    def _size_of(self, record: GameRecord | RecordNode) -> int:
        if isinstance(record, GameRecord):
            return record.size
        if (kind := _first(record, "GM") or "4") not in _RENJU_TYPES:
            raise InputError(f"the SGF is of another game: GM is {shown(kind)}")
        columns, _, rows = normalize("NFKC", _first(record, "SZ") or str(self.size)).partition(":")
        return notation.board_size(columns, rows or columns)

    def _play_through(self, text: str) -> tuple[Array, list[str], Array]:
        record = _read_cached(text, self.size)
        if (size := self._size_of(record)) != self.size:
            raise InputError(f"the record's board has size {size}, not {self.size}")
        return self._replay(record)

    def _replay(self, record: GameRecord | RecordNode) -> tuple[Array, list[str], Array]:
        """The last state that was set up, the moves since then, and the state after them."""
        if isinstance(record, GameRecord):
            steps: Iterable[str | RecordNode] = map(point_name, record.moves)
        else:
            steps = islice(record.main_line(), 1, None)
            record = _diagram_after(record, GameRecord(self.size))
        start = state = self.set_up(record.black, record.white, record.first)
        names, number = list[str](), 1
        for step in steps:
            try:
                new, name = (None, step) if isinstance(step, str) else self.enter_node(state, step)
                if new is not None:
                    start, names, state = new, [], new
                if name:
                    state, number = self._after(state, name), number + 1
                    names.append(name)
            except InputError as error:
                raise InputError(f"move {number}: {error}") from None
        return start, names, state

    def _move_in(self, node: RecordNode, state: Array) -> str | None:
        if not (name := next(filter(node.properties.__contains__, MOVES), None)):
            return None
        value = node.text(name).strip()
        is_pass = value.lower() in ("", "pass") or (value == "tt" and self.size < 20)
        if is_pass and state[OVER]:
            return None  # Some programs close every game with a pass.
        if name != MOVES[state[TURN]]:
            raise InputError(f"{COLOURS[MOVES.index(name)].title()} moves twice")
        return PASS_NAME if is_pass else self.move_name(self.move_of(_point(value, self.size)))

    def _after(self, state: Array, name: str) -> Array:
        if state[OVER]:
            cause = ", which Black has lost by a foul" * self._is_lost_by_foul(state)
            raise InputError(f"{name} comes after the end of the game{cause}")
        if recorded := self.recorded_move(state, name, allow_foul=True):
            return recorded.transition[0][0]
        return self.step(state[None], np.array([self.parse_move(state, name)]))[0][0]

    def _is_lost_by_foul(self, state: Array) -> bool:
        if self.position_winner(state) != WHITE or state[TURN] != WHITE:
            return False
        diagram = self._diagram_of(state)
        return self.position_winner(self.set_up(diagram.black, diagram.white, WHITE)) != WHITE

    def _diagram_of(self, state: Array) -> GameRecord:
        black, white = (tuple(self.points_of(state, colour)) for colour in (BLACK, WHITE))
        return GameRecord(self.size, (), black, white, int(state[TURN]))

    def _point_or_pass(self, move: int) -> Point | None:
        return None if move == PASS else self.point_of(move)


def _first(root: RecordNode, name: str) -> str:
    texts = (node.text(name) for node in root.main_line() if name in node.properties)
    return next(texts, "").strip()


def _sets_up(node: RecordNode) -> bool:
    return "PL" in node.properties or not node.properties.keys().isdisjoint(_SET_UP)


def _diagram_after(node: RecordNode, before: GameRecord) -> GameRecord:
    """The next move tells whose turn it is. As it may be deleted, the node is made to say so."""
    board: dict[Point, int | None] = dict.fromkeys(before.black, BLACK)
    board.update(dict.fromkeys(before.white, WHITE))
    for name in filter(_SET_UP.__contains__, node.properties):
        for value in filter(str.strip, dict.fromkeys(node.properties[name])):
            board |= dict.fromkeys(_rectangle(value, before.size), _SET_UP[name])
    points = sorted(board, key=lambda point: (point.row, point.column))
    black, white = (tuple(point for point in points if board[point] == own) for own in (0, 1))
    said = before.first if before.black or before.white else notation.colour_to_move(black, white)
    said = {"B": 0, "1": 0, "W": 1, "2": 1}.get(node.text("PL").strip().upper(), said)
    line = [node, *takewhile(lambda one: not _sets_up(one), islice(node.main_line(), 1, None))]
    movers = (at for one in line for at, name in enumerate(MOVES) if name in one.properties)
    if (turn := next(movers, said)) != said:
        node.set_text("PL", MOVES[turn])
    return GameRecord(before.size, (), black, white, turn)


def _tree_of(record: GameRecord, rule: str) -> RecordNode:
    heading = {"GM": "4", "FF": "4", "CA": "UTF-8", "AP": "zerodojo", "SZ": str(record.size)}
    root = node = RecordNode({name: [value] for name, value in heading.items()})
    for key, text in {"rule": rule.title(), **record.facts}.items():
        root.set_text(FACTS[key], text)
    for name, stones in (("AB", record.black), ("AW", record.white)):
        if stones:
            root.properties[name] = [_value(point, record.size) for point in stones]
    if record.black or record.white or record.first:
        root.set_text("PL", MOVES[record.first])
    for turn, point in enumerate(record.moves, record.first):
        node.children.append(node := _move_node(turn % 2, point, record.size))
    return root


def _move_node(colour: int, point: Point | None, size: int) -> RecordNode:
    return RecordNode({MOVES[colour]: [_value(point, size) if point else ""]})


def _value(point: Point, size: int) -> str:
    return chr(ord("a") + point.column) + chr(ord("a") + size - 1 - point.row)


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
