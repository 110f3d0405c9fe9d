"""Chess as a Game. White is player 0, a move is named as in UCI, and a position is a FEN."""

from importlib.util import find_spec
from typing import Any

import numpy as np

from zerodojo.base.errors import InputError, shown
from zerodojo.games.chess import features, notation, rules
from zerodojo.games.chess.notation import SIDES
from zerodojo.games.chess.records import ChessRecords, san_of
from zerodojo.games.game import Array
from zerodojo.games.powers import Openings
from zerodojo.games.powers.score_sheets import ScoreSheets
from zerodojo.games.rules.game import Rules

_ENDINGS = {
    rules.CHECKMATE: "checkmate",
    rules.STALEMATE: "stalemate",
    rules.NO_MATERIAL: "insufficient material",
    rules.FIFTY_MOVES: "the fifty-move rule",
    rules.REPETITION: "threefold repetition",
}


class Chess(Rules, ChessRecords, ScoreSheets, Openings):
    name = "chess"
    players = 2
    actions = len(rules.MOVES)
    max_steps = 2_000
    """The rules allow some 12,000 plies, but even random games end within a thousand."""
    observation_shape = (features.PLANES, 8, 8)
    move_layout = "cells"
    typical_points = 0
    pattern_rows, pattern_count = features.PATTERN_ROWS, features.PATTERN_COUNT
    move_pattern_rows, move_pattern_count = features.MOVE_PATTERN_ROWS, features.MOVE_PATTERN_COUNT
    state_size, stored_size, state_type = rules.STATE_SIZE, rules.STORED_SIZE, np.int64

    start, play = staticmethod(rules.start), staticmethod(rules.play)
    player, is_over = staticmethod(rules.player), staticmethod(rules.is_over)
    list_moves, forced_move = staticmethod(rules.list_moves), staticmethod(rules.forced_move)
    store, restore = staticmethod(rules.store), staticmethod(rules.restore)
    encode = staticmethod(features.encode)
    list_patterns = staticmethod(features.list_patterns)
    list_move_patterns = staticmethod(features.list_move_patterns)

    def opening_moves(self, states: Array, rng: np.random.Generator) -> Array:
        """Any legal move, but far quicker than by a mask."""
        moves, counts = self.legal_lists(states)
        return moves[np.arange(len(states)), rng.integers(counts)].astype(np.int64)

    def move_name(self, move: int) -> str:
        return notation.move_name(move)

    def written_move(self, state: Array, move: int) -> str:
        return san_of(state, move) if find_spec("chess") else self.move_name(move)

    def parse_move(self, state: Array, name: str) -> int:
        """In UCI or in SAN."""
        if rules.is_over(state):
            raise InputError(f"move {shown(name)} comes after the end of the game")
        return notation.play_words(state, [name])[1][0]

    def move_example(self, state: Array) -> str:
        return "a move by its squares, such as e2e4, e1g1 or a7a8q" + " (or as in Nf3)" * bool(
            find_spec("chess")
        )

    def position_facts(self, state: Array) -> dict[str, Any]:
        return {
            "board": notation.ranks_of(state),
            "fen": notation.fen_of(state),
            "check": notation.is_in_check(state),
            "ending": _ENDINGS.get(int(state[rules.ENDING])),
        }

    def draw(self, state: Array) -> str:
        """As the side to move sees it. White's pieces are capitals."""
        turn = int(rules.player(state))
        way, ranks = -1 if turn else 1, zip("87654321", notation.ranks_of(state), strict=True)
        lines = [f"{number}  {' '.join(rank[::way])}" for number, rank in ranks][::way]
        status = f"{SIDES[turn]} to move{', in check' * notation.is_in_check(state)}"
        if ending := _ENDINGS.get(int(state[rules.ENDING])):
            is_won = self.position_winner(state) is not None
            status = f"{f'{SIDES[1 - turn]} wins' if is_won else 'Drawn'} by {ending}"
        return "\n".join([*lines, "", f"   {' '.join('abcdefgh'[::way])}   {status}"])
