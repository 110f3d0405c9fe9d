"""Any Gomocup engine as a player, with this process as its manager."""

import time
from collections.abc import Sequence
from functools import reduce

from zerodojo.actors.arena.match import Forfeit
from zerodojo.actors.arena.negotiators import Negotiator
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.play.opening_rules import SWAP2, TWO, Negotiation
from zerodojo.games.powers.stones import Point, StoneBoard
from zerodojo.interop.gomocup.board import ManagerBoard
from zerodojo.interop.gomocup.limits import RULE_CODES
from zerodojo.interop.process import (
    DEFAULT_SECONDS,
    START_SECONDS,
    TOLERANCE_SECONDS,
    EnginePlayer,
    forfeiting,
)

_PAUSE_SECONDS = 0.005
"""Some engines drop a command that comes the instant after their move."""


class GomocupPlayer(EnginePlayer):
    line_end, farewell = "\r\n", "END"

    def __init__(
        self,
        game: Game,
        command: Sequence[str],
        seconds: float | None,
        info: Sequence[str] = (),
        threads: int | None = None,
    ) -> None:
        """`info` has further settings for the engine, such as `MAX_NODE 25000`."""
        if not isinstance(game, StoneBoard) or game.rule not in RULE_CODES:
            raise InputError(f"a Gomocup engine plays renju and gomoku, not {game.name}")
        self._game, self._board = game, ManagerBoard(game.size)
        self._seconds = seconds or DEFAULT_SECONDS
        self._info = [f"thread_num {threads}", *info] if threads else info
        super().__init__(command)

    def ask_swap2(self, opening: Negotiation) -> tuple[list[str], int | None]:
        """The actions that its answer to SWAP2BOARD stands for, and any move after them."""
        self._make_ready()
        self._is_fresh, game, stones = False, self._game, len(opening.moves)
        answer = self._exchange("SWAP2BOARD", *map(self._name, opening.moves), "DONE")
        if stones and answer.upper() == "SWAP":
            return ["swap"], None
        words = answer.replace(", ", ",").split()
        if len(words) not in {0: (3,), 3: (1, 2), 5: (1,)}[stones]:
            raise Forfeit("error", f"it answers SWAP2BOARD with {shown(answer, 200)}")
        points = [*map(self._point, words)]
        with forfeiting("foul"):
            if len(points) == 1:
                return ["stay"], game.move_at(opening.state, points[0])
            actions = [TWO] * bool(stones) + [opening.name_of(game.move_of(at)) for at in points]
            reduce(Negotiation.after, actions, opening)
        return actions, None

    def _greet(self) -> None:
        self._send(f"START {self._game.size}")
        if (answer := self._receive(START_SECONDS)).upper() != "OK":
            raise Forfeit("error", f"it answers START with {shown(answer, 200)}")
        self._send(
            f"INFO rule {RULE_CODES[self._game.rule]}",
            f"INFO timeout_turn {round(1000 * self._seconds)}",
            "INFO timeout_match 0",
            f"INFO time_left {2**31 - 1}",
            "INFO game_type 1",
            *(f"INFO {setting}" for setting in self._info),
        )

    def _clear_board(self) -> None:
        self._send("RESTART")
        if self._receive(START_SECONDS).upper() != "OK":
            self.close()

    def _ask(self, state: Array) -> int:
        answer = self._exchange(*self._request(state))
        is_suggestion = answer.upper().startswith("SUGGEST")
        point = self._point(answer[len("SUGGEST") * is_suggestion :])
        if is_suggestion:
            self._send(f"PLAY {self._board.name(point)}")
            self._receive(START_SECONDS)
        with forfeiting("foul"):
            return self._game.move_at(state, point)

    def _request(self, state: Array) -> list[str]:
        game, stones = self._game, self._game.stones(state[None])[0]
        if not self._is_new_game:
            return [f"TURN {self._name(self._played.moves[-1])}"]
        own = 1 << int(game.to_move(state[None])[0])
        lines = [
            f"{self._board.name(point)},{1 + (stones[game.move_of(point)] != own)}"
            for point in game.stones_in_order(state)
        ]
        return ["BOARD", *lines, "DONE"] if lines else ["BEGIN"]

    def _exchange(self, *lines: str) -> str:
        """Its answer, within the time of a move."""
        self._send(*lines)
        answer = self._receive(self._seconds + TOLERANCE_SECONDS)
        time.sleep(_PAUSE_SECONDS)
        return answer

    def _name(self, move: int) -> str:
        return self._board.name(self._game.point_of(move))

    def _point(self, text: str) -> Point:
        with forfeiting("error"):
            return self._board.point(text)

    def _is_answer(self, line: str) -> bool:
        return not line.upper().startswith(("MESSAGE", "DEBUG"))


class Swap2Negotiator:
    """An engine under Swap2. `stand_in` acts under other rules, or if it lacks SWAP2BOARD."""

    def __init__(self, engine: GomocupPlayer, stand_in: Negotiator) -> None:
        self._engine, self._stand_in = engine, stand_in
        self.speaks_it: bool | None = None
        self._actions: list[str] = []
        self._move: int | None = None

    def action(self, opening: Negotiation) -> str:
        if not self._actions and opening.rule == SWAP2 and self.speaks_it is not False:
            try:
                self._actions, self._move = self._engine.ask_swap2(opening)
                self.speaks_it = True
            except Forfeit as error:
                # It may yet answer each line of the question, so it starts anew.
                self._engine.close()
                self.speaks_it = self.speaks_it or error.kind == "foul"
                if self.speaks_it:
                    raise
        return self._actions.pop(0) if self._actions else self._stand_in.action(opening)

    def first_move(self) -> int | None:
        move, self._move = self._move, None
        return move
