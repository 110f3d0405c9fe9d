"""The part of the game that names moves, and reads and writes records.

A position is a list of moves from the empty board, or a game in SGF.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, prefixed, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.go import board, features
from zerodojo.games.go.board import HEADER, MOVES, PASSES, TURN
from zerodojo.games.powers.notation import without_comment
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.territory import HANDICAP_KOMI, Territory
from zerodojo.games.powers.trees import RecordNode
from zerodojo.games.reading import sgf, sgf_records
from zerodojo.games.reading.sgf_records import SgfRecords, first_text, move_in
from zerodojo.games.registry import make_game

USUAL_SIZE, USUAL_KOMI = 9, 7.5
_SIZES, _COLUMNS, _PASS = range(5, 20), "abcdefghjklmnopqrstuvwxyz", "pass"
_RULES = "Chinese"
"""The usual name that comes nearest."""
_parsed = lru_cache(maxsize=1)(sgf.parse)
"""A record is asked in turn for its size, its position and its history."""


class GoRecords(SgfRecords, Territory):
    record_suffixes = (".sgf",)
    _points: Array
    """Where each move's point is on the board with its wall."""
    _history: int

    def turn_of(self, state: Array) -> int:
        return int(state[TURN])

    def move_name(self, move: int) -> str:
        row, column = divmod(move, self.size)
        return _PASS if move == self.pass_move else f"{_COLUMNS[column]}{row + 1}"

    def move_of(self, point: Point) -> int:
        if not (0 <= point.column < self.size and 0 <= point.row < self.size):
            is_named = 0 <= point.column < len(_COLUMNS) and point.row >= -1
            name = f"{_COLUMNS[point.column]}{point.row + 1}" if is_named else "a stone"
            raise InputError(f"{name} is off the {self.size}x{self.size} board")
        return point.row * self.size + point.column

    def parse_move(self, state: Array, name: str) -> int:
        self._after(state, [move := self._move_named(name)])
        return move

    def move_at(self, state: Array, point: Point) -> int:
        return self.parse_move(state, self.move_name(self.move_of(point)))

    def move_example(self, state: Array) -> str:
        return f"{super().move_example(state)}, or pass"

    def variant_for(self, text: str) -> Game:
        with suppress(InputError):
            if _is_sgf(text) and (size := _size_of(_parsed(text.strip()))) != self.size:
                return make_game(self.name, size, komi=self.komi)
        return self

    def parse(self, text: str) -> Array:
        return self._play_through(text)[2]

    def position_history(self, text: str, state: Array) -> tuple[Array, list[int]]:
        return self._play_through(text)[:2]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        """A move list has no room for another size or komi, or for stones that were set up."""
        usual = self.with_komi(self.set_up([], [], 0), USUAL_KOMI)
        if self.size == USUAL_SIZE and np.array_equal(start, usual):
            return super().position_text(state, start, moves)
        return self.format_record(start, [*map(self._move_named, moves)], ".sgf").strip()

    def format_record(self, start: Array, moves: Sequence[int], suffix: str) -> str:
        """If the start was reached from the empty board, its moves are written too."""
        if (side := int(start[board.SIDE])) < self.size:
            return self._on_its_own_board(side, start, moves)
        entries = start[self._history :][: start[MOVES]] & board.MOVE_MASK
        earlier = np.where(entries, entries - 1, self.pass_move).tolist()
        with suppress(InputError):
            empty = self.with_komi(self.set_up([], [], 0), self.komi_of(start))
            if np.array_equal(self._after(empty, earlier), start):
                start, moves = empty, [*earlier, *moves]
        root = self._tree_of(start, moves)
        if (final := self._after(start, moves))[PASSES] > 1:
            root.set_text("RE", self.count(final).result)
        return self.format_tree(root)

    def _on_its_own_board(self, side: int, start: Array, moves: Sequence[int]) -> str:
        """The record of a game at a lower level."""
        small, is_there = make_game(self.name, side), self.stones(start[None])[0] != board.WALL
        assert isinstance(small, GoRecords)
        numbers = np.append(is_there, True).cumsum() - 1
        black, white = (
            [small.point_of(numbers[self.move_of(at)]) for at in self.points_of(start, colour)]
            for colour in range(2)
        )
        state = small.with_komi(
            small.set_up(black, white, self.turn_of(start)), self.komi_of(start)
        )
        return small.format_record(state, numbers[list(moves)].tolist(), ".sgf")

    def read_tree(self, text: str) -> RecordNode:
        return sgf.parse(text.strip()) if _is_sgf(text) else self._tree_of(*self._read_list(text))

    def root_node(self, state: Array) -> RecordNode:
        return self._tree_of(state, [])

    def enter_node(self, state: Array | None, node: RecordNode) -> tuple[Array | None, str | None]:
        """A move out of turn, as of a free handicap, or after two passes, makes a new start."""
        komi = self._read_root(node) if state is None else self.komi_of(state)
        if (start := self.set_up_by(node, state)) is not None:
            start = state = self.with_komi(start, komi)
        assert state is not None
        if not (found := move_in(node, self.size)) or (state[PASSES] > 1 and not found[1]):
            return start, None
        colour, point = found
        if state[PASSES] > 1 or colour != state[TURN]:
            start = self.with_turn(state, colour)
        return start, self.move_name(self.move_of(point)) if point else _PASS

    def _read_root(self, root: RecordNode) -> float:
        """Gives the komi. A handicap that is only stated gets its stones."""
        if (size := _size_of(root)) != self.size:
            raise InputError(f"the record's board has size {size}, not {self.size}")
        handicap = int(text) if re.fullmatch("[0-9]{1,3}", text := first_text(root, "HA")) else 0
        if handicap > 1 and not first_text(root, "AB"):
            movers = (found[0] for one in root.main_line() if (found := move_in(one, size)))
            if next(movers, 1):
                points = self.handicap_points(handicap)
                root.properties["AB"] = [sgf_records.value_of(point, size) for point in points]
        if not (text := first_text(root, "KM")):
            return HANDICAP_KOMI if handicap > 1 else self.komi
        if not re.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+\.?", text[:20]):
            raise InputError(f"the komi {shown(text)} is not a number")
        komi = float(text.rstrip(".").replace(",", ".")[:20])
        # Fox writes hundredths, and Chinese records count stones, each of which is two points.
        if abs(komi) > 150 or (abs(komi) >= 50 and "foxwq" in first_text(root, "AP")):
            komi /= 100
        return 2 * komi if komi % 0.5 == 0.25 else komi

    def _play_through(self, text: str) -> tuple[Array, list[int], Array]:
        """The last state that was set up, the moves since then, and the state after them."""
        if not _is_sgf(text):
            start, moves = self._read_list(text)
            return start, moves, self._after(start, moves, 1)
        new = self.enter_node(None, root := _parsed(text.strip()))[0]
        assert new is not None
        start, moves, first = new, [], 1
        rules, turn, ending = root.text("RU").strip(), self.turn_of(start), [self.pass_move] * 2
        for node in islice(root.main_line(), 1, None):
            with prefixed(f"move {first + len(moves)}"):
                found = move_in(node, self.size)
                move = self.move_of(found[1]) if found and found[1] else self.pass_move
            if found and moves[-2:] == ending:
                # Players who disagree about the dead stones play on.
                if move == self.pass_move:
                    continue
                dropped = 2 - (turn + len(moves) + found[0]) % 2
                moves, first = moves[:-dropped], first + dropped
            if sgf_records.sets_up(node) or (found and found[0] != (turn + len(moves)) % 2):
                state, first = self._after(start, moves, first, rules), first + len(moves)
                with prefixed(f"move {first}"):
                    new = self.enter_node(state, node)[0]
                start, moves = state if new is None else new, []
                turn = self.turn_of(start)
            moves += [move] * bool(found)
        return start, moves, self._after(start, moves, first, rules)

    def _read_list(self, text: str) -> tuple[Array, list[int]]:
        moves = list[int]()
        for name in re.findall(r"[^\s,;]+", re.sub(r"\b\d+[.)]", " ", without_comment(text))):
            with prefixed(f"move {len(moves) + 1}"):
                moves += [self._move_named(name)] if name != "-" or moves else []
        return self.set_up([], [], 0), moves

    def _move_named(self, name: str) -> int:
        if (text := name.strip().lower()) == _PASS:
            return self.pass_move
        if not (found := re.fullmatch(r"([a-hj-z])([0-9]{1,2})", text)):
            hint = "; there is no column i" * bool(re.fullmatch(r"i[0-9]+", text))
            raise InputError(f"{shown(name)} is not a point such as c3, or pass{hint}")
        return self.move_of(Point(_COLUMNS.index(found[1]), int(found[2]) - 1))

    def _after(self, state: Array, moves: Sequence[int], first: int = 0, rules: str = "") -> Array:
        """A fault is told with its move's number, if the `first` move has one."""
        state, numbers = state.copy(), np.array(moves, np.int64)
        played = board.replay(state, numbers, np.zeros(2, np.float32), self._work())
        if played == len(moves):
            return state
        if state[PASSES] > 1:
            is_long = state[MOVES] == self.max_steps
            cause = "comes after the end of the game" + f", at {state[MOVES]} moves" * int(is_long)
        elif (cell := state[HEADER + self._points[moves[played]]]) & board.WALL:
            cause = "is off this level's board" if cell == board.WALL else "is occupied"
        else:
            cause = "would repeat a position, which the ko rule forbids" if cell else "is suicide"
            cause += f" here, whatever the record's rules {shown(rules)} allow" * bool(rules)
        number = f"move {first + played}: " * bool(first)
        raise InputError(f"{number}{self.move_name(moves[played])} {cause}")

    def _tree_of(self, start: Array, moves: Sequence[int]) -> RecordNode:
        record = replace(self.diagram_of(start), moves=tuple(map(self.point_or_pass, moves)))
        root = sgf_records.tree_of(record, "1", _RULES)
        root.set_text("KM", f"{self.komi_of(start):g}")
        if record.black[1:] and record.first and not record.white:
            root.set_text("HA", str(len(record.black)))
        return root

    @staticmethod
    def _work() -> Array:
        return np.empty(features.WORK, np.int16)


def _is_sgf(text: str) -> bool:
    return sgf.GAME_START.match(text.lstrip()) is not None


def _size_of(root: RecordNode) -> int:
    return sgf_records.size_of(root, ("1",), 19, _SIZES)
