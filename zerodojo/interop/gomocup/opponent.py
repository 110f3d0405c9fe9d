"""Any Gomocup engine as a player, with this process as its manager."""

import time
from collections.abc import Sequence

from zerodojo.actors.match import Forfeit
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.stones import StoneBoard
from zerodojo.interop.gomocup.coordinates import coordinates, read_coordinates
from zerodojo.interop.gomocup.limits import RULE_CODES
from zerodojo.interop.process import START_SECONDS, EnginePlayer

_DEFAULT_SECONDS = 1.0
_TOLERANCE_SECONDS = 1.0
"""How far past its limit a move may be, as in Piskvork."""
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
        self._game, self._seconds, self._info = game, seconds or _DEFAULT_SECONDS, info
        if threads:
            self._info = f"thread_num {threads}", *info
        super().__init__(command)

    def ask_afresh(self, *lines: str) -> str:
        """Its answer on a cleared board, within the time of a move."""
        self._make_ready()
        self._is_fresh = False
        self._send(*lines)
        answer = self._receive(self._seconds + _TOLERANCE_SECONDS)
        time.sleep(_PAUSE_SECONDS)
        return answer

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
        game = self._game
        self._send(*self._request(state))
        answer = self._receive(self._seconds + _TOLERANCE_SECONDS)
        time.sleep(_PAUSE_SECONDS)
        is_suggestion = answer.upper().startswith("SUGGEST")
        try:
            point = read_coordinates(answer[len("SUGGEST") * is_suggestion :], game.size)
        except InputError as error:
            raise Forfeit("error", str(error)) from None
        if is_suggestion:
            self._send(f"PLAY {coordinates(point, game.size)}")
            self._receive(START_SECONDS)
        try:
            return game.move_at(state, point)
        except InputError as error:
            raise Forfeit("foul", str(error)) from None

    def _request(self, state: Array) -> list[str]:
        game, stones = self._game, self._game.stones(state[None])[0]
        if not self._is_new_game:
            return [f"TURN {coordinates(game.point_of(self._played.moves[-1]), game.size)}"]
        own = 1 << int(game.to_move(state[None])[0])
        lines = [
            f"{coordinates(point, game.size)},{1 + (stones[game.move_of(point)] != own)}"
            for point in game.stones_in_order(state)
        ]
        return ["BOARD", *lines, "DONE"] if lines else ["BEGIN"]

    def _is_answer(self, line: str) -> bool:
        return not line.upper().startswith(("MESSAGE", "DEBUG"))
