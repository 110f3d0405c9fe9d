"""The board as a controller tells it: either colour may move at any time, even after two passes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.base.errors import InputError
from zerodojo.games.game import Array
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.territory import Territory
from zerodojo.games.powers.trees import GameTrees
from zerodojo.games.reading import sgf
from zerodojo.games.reading.loader import load, naming_faults


class _Played(NamedTuple):
    state: Array
    is_over: bool = False
    passer: int | None = None
    """The colour whose pass has led to it."""


class ControllerBoard:
    def __init__(self, game: Territory, komi: float, handicap: Sequence[Point] = ()) -> None:
        self.game, self.komi = game, komi
        self._history = [_Played(game.set_up(handicap, [], int(bool(handicap))))]

    @property
    def turn(self) -> int:
        return int(self.game.to_move(self._history[-1].state[None])[0])

    @property
    def stones(self) -> Array:
        return self.game.stones(self._history[-1].state[None])[0]

    def has_just_passed(self, colour: int) -> bool:
        return self._history[-1].passer == colour

    def state(self, colour: int, with_pass: bool = False) -> Array:
        """With that colour to move. Only `with_pass` can one more pass end the game."""
        state, is_over, _ = self._history[-1]
        if is_over or colour != self.turn or not with_pass:
            state = self.game.with_turn(state, colour)
        return self.game.with_komi(state, self.komi)

    def play(self, colour: int, name: str) -> None:
        move = notation_of(self.game).parse_move(state := self.state(colour), name)
        after, _, done = self.game.step(state[None], np.array([move]))
        self._history.append(
            _Played(after[0], done[0], colour if move == self.game.pass_move else None)
        )

    def undo(self) -> None:
        if len(self._history) == 1:
            raise InputError("cannot undo")
        self._history.pop()

    def from_sgf(self, path: Path, before: float) -> "ControllerBoard":
        """The main line of the file's first game, up to the move with the number `before`."""
        with naming_faults(path):
            sheets = load(path, sgf.MAX_SIZE)
            texts = (one.value for _, rows in sheets for one in sgf.split_games(rows))
            if not isinstance(text := next(texts, None), str):
                raise text or InputError(f"{path} has no game in SGF")
        game, number = notation_of(self.game).variant_for(text), 0
        assert isinstance(game, Territory) and isinstance(game, GameTrees)
        board, state = ControllerBoard(game, self.komi), None
        for node in game.read_tree(text).main_line():
            start, name = game.enter_node(state, node)
            if start is not None:
                board.komi, board._history[-1] = game.komi_of(start), _Played(start)
            if name and (number := number + 1) >= before:
                break
            if name:
                board.play(board.turn, name)
            state = board._history[-1].state
        return board
