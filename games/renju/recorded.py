"""The part of the game that plays through records, and writes them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game
from zerodojo.games.notation import Notation
from zerodojo.games.reading import sgf as sgf_syntax
from zerodojo.games.registry import make_game
from zerodojo.games.renju import notation, sgf
from zerodojo.games.renju.board import BLACK, FORBIDDEN, HEADER, OVER, TURN, WHITE
from zerodojo.games.renju.notation import COLOURS, USUAL_SIZE, GameRecord, point_name
from zerodojo.games.stones import Point, StoneBoard
from zerodojo.games.trees import PASS, GameTrees, RecordedMoves, RecordNode


def _read(text: str, size: int) -> GameRecord | RecordNode:
    text = text.strip()
    is_sgf = sgf_syntax.GAME_START.match(text)
    return sgf_syntax.parse(text) if is_sgf else notation.record_of(text, size)


_read_cached = lru_cache(maxsize=1)(_read)
"""A record is asked in turn for its size, its position and its history. Do not edit the result."""


class RecordedStones(Notation, GameTrees, RecordedMoves, StoneBoard):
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
        start, points, _ = self._play_through(text)
        return start, [*map(point_name, points)]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        """A move list has no room for another size, or for stones that were set up."""
        if self.size == USUAL_SIZE and np.array_equal(start, self.parse("-")):
            return super().position_text(state, start, moves)
        # The stones alone do not show that a foul has ended the game.
        if self._is_lost_by_foul(state):
            return notation.text_of(
                replace(self._diagram_of(start), moves=notation.points_of(moves))
            )
        return notation.text_of(self._diagram_of(state))

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """Stones that are already on the board become moves, if they can have been."""
        played = tuple(map(self._point_or_pass, moves))
        earlier = GameRecord(self.size, tuple(self.stones_in_order(start)))
        try:
            replayed = self._replay(earlier)[-1]
            fits = np.array_equal(self.stones(replayed[None]), self.stones(start[None]))
            fits &= replayed[TURN] == start[TURN] and replayed[OVER] == start[OVER]
        except InputError:
            fits = False
        record = earlier if fits else self._diagram_of(start)
        record = replace(record, moves=record.moves + played)
        if suffix == ".psq":
            return notation.psq_of(record)
        return sgf.write(sgf.tree_of(record, self.rule))

    def read_tree(self, text: str) -> RecordNode:
        record = _read(text, self.size)
        return record if isinstance(record, RecordNode) else sgf.tree_of(record, self.rule)

    def root_node(self, state: Array) -> RecordNode:
        return sgf.tree_of(self._diagram_of(state), self.rule)

    def move_node(self, state: Array, move: int) -> RecordNode:
        return sgf.move_node(int(state[TURN]), self._point_or_pass(move), self.size)

    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        start = self._set_up_by(node, state)
        points = self._move_in(node, state if start is None else start)
        return start, point_name(points[0]) if points else None

    def node_marks(self, node: RecordNode) -> dict[str, str]:
        return {point_name(point): mark for point, mark in sgf.marks_in(node, self.size).items()}

    def format_tree(self, root: RecordNode) -> str:
        root.properties.setdefault("SZ", [str(self.size)])
        return sgf.write(root)

    def _size_of(self, record: GameRecord | RecordNode) -> int:
        return sgf.size_of(record, self.size) if isinstance(record, RecordNode) else record.size

    def _play_through(self, text: str) -> tuple[Array, list[Point | None], Array]:
        """The last state that was set up, the moves since then, and the state after them."""
        record = _read_cached(text, self.size)
        if (size := self._size_of(record)) != self.size:
            raise InputError(f"the record's board has size {size}, not {self.size}")
        return self._replay(record) if isinstance(record, GameRecord) else self._descend(record)

    def _replay(self, record: GameRecord) -> tuple[Array, list[Point | None], Array]:
        start = state = self.set_up(record.black, record.white, record.first)
        for number, point in enumerate(record.moves, 1):
            try:
                state = self._after(state, point)
            except InputError as error:
                raise InputError(f"move {number}: {error}") from None
        return start, list(record.moves), state

    def _descend(self, root: RecordNode) -> tuple[Array, list[Point | None], Array]:
        start = state = self._set_up_by(root, None)
        assert start is not None and state is not None
        points: list[Point | None] = []
        number = 1
        for node in root.main_line():
            try:
                if node is not root and (changed := self._set_up_by(node, state)) is not None:
                    start, points, state = changed, [], changed
                for point in self._move_in(node, state):
                    state, number = self._after(state, point), number + 1
                    points.append(point)
            except InputError as error:
                raise InputError(f"move {number}: {error}") from None
        return start, points, state

    def _set_up_by(self, node: RecordNode, state: Array | None) -> Array | None:
        """None where the node leaves the position as it is."""
        if state is None:
            diagram = sgf.set_up(node, self.size, {}, BLACK)
        elif sgf.sets_up(node):
            stones = {at: side for side in (BLACK, WHITE) for at in self.points_of(state, side)}
            diagram = sgf.set_up(node, self.size, stones, int(state[TURN]))
            is_same = [set(diagram.black), set(diagram.white), diagram.first] == [
                *(set(self.points_of(state, side)) for side in (BLACK, WHITE)),
                state[TURN],
            ]
            if is_same:
                return None
        else:
            return None
        return self.set_up(diagram.black, diagram.white, diagram.first)

    def _move_in(self, node: RecordNode, state: Array | None) -> list[Point | None]:
        """One move or none."""
        if state is None or not (move := sgf.move_in(node, self.size)):
            return []
        if move[1] is None and state[OVER]:
            return []  # Some programs close every game with a pass.
        if move[0] != state[TURN]:
            raise InputError(f"{COLOURS[move[0]].title()} moves twice")
        return [move[1]]

    def _after(self, state: Array, point: Point | None) -> Array:
        name = point_name(point)
        if state[OVER]:
            cause = ", which Black has lost by a foul" * self._is_lost_by_foul(state)
            raise InputError(f"{name} comes after the end of the game{cause}")
        may_be_extra = point is None or state[HEADER + self.move_of(point)] & FORBIDDEN
        if may_be_extra and (recorded := self.recorded_move(state, name, allow_foul=True)):
            return recorded.transition[0][0]
        assert point is not None
        return self.step(state[None], np.array([self.move_at(state, point)]))[0][0]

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
