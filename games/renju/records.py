"""The part of the game that plays through records and writes them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.trees import RecordedMoves, RecordNode
from zerodojo.games.reading import sgf
from zerodojo.games.reading.sgf_records import SgfRecords, diagram_after, move_in, size_of, tree_of
from zerodojo.games.registry import make_game
from zerodojo.games.renju import notation
from zerodojo.games.renju.board import OVER, TURN, WHITE
from zerodojo.games.renju.notation import COLOURS, PASS_NAME, USUAL_SIZE, GameRecord, point_name

_RENJU_TYPES = ("1", "4", "5")


def _read(text: str, size: int) -> GameRecord | RecordNode:
    text = text.strip()
    is_sgf = sgf.GAME_START.match(text)
    return sgf.parse(text) if is_sgf else notation.record_of(text, size)


_read_cached = lru_cache(maxsize=1)(_read)
"""A record is asked in turn for its size, its position and its history. Do not edit the result."""


class StoneRecords(SgfRecords, RecordedMoves):
    record_suffixes = (".sgf", ".psq")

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
            return notation.text_of(self.diagram_of(state))
        # The stones alone do not show that a foul has ended the game.
        return notation.text_of(replace(self.diagram_of(start), moves=notation.points_of(moves)))

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """Stones that are already on the board become moves, if they can have been."""
        played = tuple(map(self.point_or_pass, moves))
        earlier = GameRecord(self.size, tuple(self.stones_in_order(start)))
        record = self.diagram_of(start)
        with suppress(InputError):
            replayed = self._replay(earlier)[-1]
            if self.diagram_of(replayed) == record and replayed[OVER] == start[OVER]:
                record = earlier
        record = replace(record, moves=record.moves + played)
        if suffix == ".psq":
            return notation.psq_of(record)
        return self.format_tree(self._tree_of(record))

    def read_tree(self, text: str) -> RecordNode:
        record = _read(text, self.size)
        return record if isinstance(record, RecordNode) else self._tree_of(record)

    def root_node(self, state: Array) -> RecordNode:
        return self._tree_of(self.diagram_of(state))

    def turn_of(self, state: Array) -> int:
        return int(state[TURN])

    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        start = self.set_up_by(node, state)
        state = state if start is None else start
        assert state is not None
        if not (found := move_in(node, self.size)) or (state[OVER] and not found[1]):
            return start, None  # Some programs close every game with a pass.
        colour, point = found
        if colour != state[TURN]:
            raise InputError(f"{COLOURS[colour].title()} moves twice")
        return start, self.move_name(self.move_of(point)) if point else PASS_NAME

    def _size_of(self, record: GameRecord | RecordNode) -> int:
        if isinstance(record, GameRecord):
            return record.size
        return size_of(record, _RENJU_TYPES, self.size, notation.SIZES)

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
            record = diagram_after(record, GameRecord(self.size))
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
        diagram = self.diagram_of(state)
        return self.position_winner(self.set_up(diagram.black, diagram.white, WHITE)) != WHITE

    def _tree_of(self, record: GameRecord) -> RecordNode:
        return tree_of(record, "4", self.rule.title())
