"""Connect Four's rules and its notation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.connect4 import bitboard, features, pattern_graph
from zerodojo.games.connect4.bitboard import COLUMNS, ROWS
from zerodojo.games.connect4.notation import columns_in
from zerodojo.games.game import Array
from zerodojo.games.notation import Notation
from zerodojo.games.patterns import PatternGraph
from zerodojo.games.rules.game import Rules


class ConnectFour(Rules, PatternGraph, Notation):
    name = "connect4"
    players = 2
    actions = COLUMNS
    max_steps = ROWS * COLUMNS
    observation_shape = (bitboard.PLANES, ROWS, COLUMNS)
    move_layout = "columns"
    typical_points = 0
    auxiliary_planes = 2
    pattern_rows, pattern_count = features.PATTERN_ROWS, features.PATTERN_COUNT
    move_symmetries = np.array([range(COLUMNS), range(COLUMNS)[::-1]])
    state_size, state_type, scratch_size = 2, np.int64, features.SCRATCH_SIZE

    player, is_over = staticmethod(bitboard.player), staticmethod(bitboard.is_over)
    list_moves, play = staticmethod(bitboard.list_moves), staticmethod(bitboard.play)
    encode = staticmethod(bitboard.encode)
    forced_move = staticmethod(bitboard.forced_move)
    apply_symmetry = staticmethod(bitboard.mirror)
    encode_targets = staticmethod(bitboard.encode_owners)
    list_patterns = staticmethod(features.list_patterns)

    @staticmethod
    def start(state: Array) -> None:
        """No stones."""

    def write_patterns(self, observations: Symbol) -> Symbol:
        return pattern_graph.write(observations)

    def parse(self, text: str) -> Array:
        """The columns played, such as `4453` or `4 4 5 3`, or `-`. Any scores are ignored."""
        columns = columns_in(text)
        state = np.zeros((1, 2), np.int64)
        if columns == "-":
            return state[0]
        for number, column in enumerate(columns, 1):
            legal = self.legal(state)[0]
            if not legal.any():
                raise InputError(f"move {number} comes after the end of the game")
            if not legal[int(column) - 1]:
                raise InputError(f"move {number}: column {column} is full")
            state = self.step(state, np.array([int(column) - 1]))[0]
        return state[0]

    def position_text(self, state: Array, start: Array, moves: Sequence[Any]) -> str:
        return "".join(moves) or "-"

    def position_history(self, text: str, state: Array) -> tuple[Array, list[str]]:
        return self.parse("-"), list(columns_in(text).strip("-"))

    def position_facts(self, state: Array) -> dict[str, Any]:
        return {"board": self.draw(state).replace(" ", "").splitlines()[:-1]}

    def move_name(self, move: int) -> str:
        return str(move + 1)

    def draw(self, state: Array) -> str:
        own, other = self.observe(state[None])[0, :2]
        marks = ".OX" if self.to_move(state[None])[0] else ".XO"
        rows = [" ".join(marks[cell] for cell in row) for row in own + 2 * other]
        return "\n".join([*rows, " ".join(map(self.move_name, range(COLUMNS)))])
