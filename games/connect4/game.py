"""Connect Four as a Game. A position is the columns played, and then perhaps scores or words."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.base.onnx_graph import Symbol
from zerodojo.games.connect4 import bitboard, features
from zerodojo.games.connect4.bitboard import COLUMNS, ROWS
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import Notation, without_comment
from zerodojo.games.powers.patterns import PatternGraph
from zerodojo.games.rules.game import Rules

MOVE_NUMBER = re.compile(r"(?<![^\s,;])(\d{1,4})(?:[.):]+(?=\s)|\.(?=[1-7]\b))")
_LABEL = re.compile(r"(?i)^\s*(?:(?:game|position|puzzle|moves?)\b[ #]*\w*\s*[:=]|\S*[?&]pos=)")
_LINK = re.compile(r"(?<=\b[1-7]) ?(?:->|-) ?(?=[1-7]\b)(?<! -)")
_SCORE = re.compile(r"[-+]?[\d.]*\d%?|[x-]|[01]-[01]|1/2-1/2")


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
        return features.write_patterns(observations)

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


def tokens_in(text: str) -> list[str]:
    """Less a comment, a label, the moves' numbers and the dashes between moves."""
    text = _LINK.sub(" ", _LABEL.sub("", without_comment(text)))
    text = MOVE_NUMBER.sub(" ", text) if MOVE_NUMBER.match(text.lstrip()) else text
    # pandas saves a column of numbers that has a gap as floats.
    tokens = [token.removesuffix(".0") for token in re.findall(r"""[^\s,;|"'\[\]()]+""", text)]
    return tokens or [text.strip()]


def are_columns(token: str) -> bool:
    return re.fullmatch("[1-7]+", token) is not None


def has_scores(tokens: list[str]) -> bool:
    """Whether numbers follow a game that cannot be more of its columns."""
    game, *rest = tokens
    if not rest or not are_columns(game) or not all(map(_SCORE.fullmatch, rest)):
        return False
    if len(game) == 1:
        return rest[0][0] in "-+" or (len(rest) == COLUMNS and "".join(rest).count("-") > 1)
    return not are_columns(rest[0]) or (len(rest) == COLUMNS and not are_columns("".join(rest)))


def columns_in(text: str) -> str:
    """Such as `4453`, or `-` for the empty board."""
    first, *rest = tokens = tokens_in(text)
    if has_scores(tokens) or (first == "-" and not are_columns("".join(rest[:1]).strip("1"))):
        return first
    count = len([*takewhile(set("1234567").__contains__, tokens)]) or 1
    columns, rest = "".join(tokens[:count]), tokens[count:]
    # Spaced columns may end in a result or in words, but a lone mark or a number is a slip.
    has_slip = len(first) == 1 and any(re.fullmatch(r".|\w*\d\w*", one) for one in rest)
    if not are_columns(columns) or (has_slip and not are_columns(rest[0])):
        is_from_0 = re.fullmatch("[1-6]*0[0-6]*", "".join(tokens))
        advice = "; add 1 to each if they count from 0" if is_from_0 else ""
        raise InputError(f"{shown(text.strip())} is not a list of columns 1-7{advice}")
    has_more = re.search(r"^[1-7]+[.!?]*(?!\S)|\b[1-7]{3}", " ".join(rest))
    # The second of two may be the first move's score.
    if has_more or (len(tokens) == 2 and tokens[1] in "12"):
        advice = f"write {shown(''.join(filter(are_columns, tokens)))}, or head its column 'moves'"
        raise InputError(f"which part of {shown(text.strip())} is the game? If all, {advice}")
    return columns
