"""Any engine that speaks the Go Text Protocol as a player. The game's first player is black."""

import math
import re
from collections.abc import Sequence
from numbers import Real
from pathlib import Path

import numpy as np

from zerodojo.actors.arena.match import Forfeit
from zerodojo.actors.arena.openings import Opening
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.powers import Chance
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.powers.territory import Territory
from zerodojo.games.versions import RulesRecord
from zerodojo.interop.process import START_SECONDS, EnginePlayer, forfeiting

_COLOURS = ("black", "white")
_VERTEX = re.compile(r"[a-hj-z](\d{1,2})", re.IGNORECASE)
_PASS, _CLEANUP = "pass", "kgs-genmove_cleanup"
_GNU_GO = "--mode", "gtp", "--chinese-rules", "--positional-superko"
"""GTP cannot tell it the rules, and by its own it would repeat positions."""


class GtpPlayer(EnginePlayer):
    """GTP cannot set a position up, so the engine is told every move from the game's start."""

    line_end, farewell = "\n", "quit"

    def __init__(self, game: Game, command: Sequence[str], seconds: float | None) -> None:
        if isinstance(game, Chance):
            raise InputError(f"GTP has no dice, and {game.name} has")
        self._game, self._seconds, self._size = notation_of(game), seconds, _board_size(game)
        self._start = _start_of(game)
        self._komi = _komi_of(game)
        self._has_dead_stones = isinstance(game, Territory)
        if self._has_dead_stones and Path(command[0]).stem == "gnugo":
            command = [command[0], *_GNU_GO, *command[1:]]
        super().__init__(command)

    def _greet(self) -> None:
        self._demand(f"boardsize {self._size}")
        self._can_clean_up = False
        if self._has_dead_stones:
            self._request("kgs-rules chinese")
            self._can_clean_up = self._request(f"known_command {_CLEANUP}").endswith("true")
        if self._seconds is not None:
            # An optional command, in whole seconds. So the clock is advice, and costs no game.
            self._request(f"time_settings 0 {math.ceil(self._seconds)} 1")
        self._clear_board()

    def _clear_board(self) -> None:
        self._demand("clear_board")
        # An engine's own default is seldom 0. One for a game that has no komi may refuse the word.
        (self._demand if self._komi else self._request)(f"komi {self._komi:g}")
        self._board, self._moves_known, self._due = self._start, 0, 0
        self._question = "genmove"

    def _ask(self, state: Array) -> int:
        for move in [*self._played.opening.moves, *self._played.moves][self._moves_known :]:
            self._demand(f"play {self._take_turn()} {self._game.move_name(move)}")
            self._note(move)
        colour = self._take_turn()
        if self._seconds is not None:
            self._request(f"time_left {colour} {math.ceil(self._seconds)} 1")
        answer = self._demand(f"{self._question} {colour}")
        if answer.lower() == _PASS and self._can_clean_up and self._question != _CLEANUP:
            # It may expect dead stones to be removed, but the rules count each one as alive.
            self._clear_board()
            self._question = _CLEANUP
            return self._ask(state)
        if answer.lower() == "resign":
            raise Forfeit("resign", "it resigns")
        with forfeiting("foul"):
            move = self._game.parse_move(state, answer)
        self._note(move)
        return move

    def _take_turn(self) -> str:
        """The colour to move. Where the rules have skipped the other's turn, it passes first."""
        player = int(self._game.to_move(self._board)[0])
        if player != self._due:
            # Some engines wait for this. Others have passed by themselves, and refuse it.
            self._request(f"play {_COLOURS[self._due]} {_PASS}")
        self._due = 1 - player
        return _COLOURS[player]

    def _note(self, move: int) -> None:
        self._board = self._game.step(self._board, np.array([move]))[0]
        self._moves_known += 1

    def _demand(self, command: str) -> str:
        if (answer := self._request(command)).startswith("?"):
            raise Forfeit("error", f"it answers {shown(command)} with {shown(answer, 200)}")
        return answer[1:].strip()

    def _request(self, command: str) -> str:
        self._send(command)
        return self._receive(START_SECONDS + (self._seconds or 0))

    def _is_answer(self, line: str) -> bool:
        return line.startswith(("=", "?"))


def can_be_told(game: Game, opening: Opening) -> bool:
    """Whether its moves lead to it. A symmetry that changes the starting position spoils that."""
    state = _start_of(game)
    for move in opening.moves:
        if not game.legal(state)[0, move]:
            return False
        state = game.step(state, np.array([move]))[0]
    return np.array_equal(state[0], opening.state)


def _komi_of(game: Game) -> float:
    """Its attribute `komi`, or else its parameter of that name."""
    komi = getattr(game, "komi", RulesRecord.of(game).params.get("komi")) or 0
    if not isinstance(komi, Real) or not math.isfinite(komi):
        raise InputError(f"the komi of {game.name} must be a number, not {shown(str(komi))}")
    return float(komi)


def _start_of(game: Game) -> Array:
    return game.reset(game.levels, 1, np.random.default_rng(0))


def _board_size(game: Game) -> int:
    if game.players != len(_COLOURS):
        raise InputError(f"GTP is for two players, and {game.name} has {game.players}")
    rows = []
    for name in map(notation_of(game).move_name, range(game.actions)):
        if vertex := _VERTEX.fullmatch(name):
            rows.append(int(vertex[1]))
        elif name.lower() != _PASS:
            raise InputError(
                f"{game.name} has the move {shown(name)}; GTP needs vertices such as d3,"
                " with no column i"
            )
    return max(rows)
