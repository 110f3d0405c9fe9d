"""Any Gomocup engine as a player, with this process as its manager."""

import os
import queue
import shlex
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from zerodojo.actors.match import Forfeit
from zerodojo.actors.players import Choices
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.renju.game import FiveInARow
from zerodojo.interop.gomocup.engine import coordinates, read_commands, read_coordinates
from zerodojo.interop.gomocup.limits import RULE_CODES

_PREFIX = "engine:"
_START_SECONDS, _END_SECONDS = 180.0, 1.0
_TOLERANCE_SECONDS = 1.0
"""How far past its limit a move may be, as in Piskvork."""
_CHATTER = ("MESSAGE", "DEBUG")


def engine_command(name: str) -> list[str] | None:
    """`engine:COMMAND`, or a program whose name starts with `pbrain-`. No shell is involved."""
    if name.startswith(_PREFIX):
        command = name.removeprefix(_PREFIX)
        try:
            return [command] if Path(command).is_file() else shlex.split(command) or [""]
        except (ValueError, OSError) as error:
            raise InputError(f"{shown(name)}: {error}") from None
    path = Path(name).expanduser()
    return [str(path)] if path.name.startswith("pbrain-") and not path.is_dir() else None


class EnginePlayer:
    """It plays one game at a time. An engine that has forfeited a game is started again."""

    def __init__(self, game: Game, command: list[str], seconds: float) -> None:
        if not isinstance(game, FiveInARow):
            raise InputError(f"a Gomocup engine plays renju and gomoku, not {game.name}")
        program = Path(command[0])
        # Not resolved: a virtual environment's Python is a link, and finds its packages by that.
        self._command = [str(program.absolute()), *command[1:]] if program.is_file() else command
        self._game, self._seconds = game, seconds
        self._process: subprocess.Popen[str] | None = None
        self._known: Array | None = None
        self.slowest_seconds = 0.0
        try:
            self._launch()
        except Forfeit as error:
            self.close()
            raise InputError(f"engine {shown(command[0])} does not start: {error}") from None

    def choose(self, states: Array) -> Choices:
        (state,) = states
        try:
            move = self._ask(state)
        except Forfeit:
            self.close()
            raise
        moves = np.array([move])
        self._known = self._game.stones(self._game.step(states, moves)[0])[0]
        return Choices.plain(states, moves)

    def close(self) -> None:
        if (process := self._process) is not None:
            self._send("END")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_END_SECONDS)
            # Its whole group, as an engine is often a script around the real program.
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            with suppress(OSError):
                assert process.stdin is not None
                process.stdin.close()
        self._process = self._known = None

    def _ask(self, state: Array) -> int:
        game = self._game
        request = self._request(state)
        asked = time.monotonic()
        self._send(*request)
        answer = self._receive(self._seconds + _TOLERANCE_SECONDS)
        self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - asked)
        is_suggestion = answer.upper().startswith("SUGGEST")
        try:
            point = read_coordinates(answer[len("SUGGEST") * is_suggestion :], game.size)
        except InputError as error:
            raise Forfeit("error", str(error)) from None
        if is_suggestion:
            self._send(f"PLAY {coordinates(point, game.size)}")
            self._receive(_START_SECONDS)
        try:
            return game.move_at(state, point)
        except InputError as error:
            raise Forfeit("foul", str(error)) from None

    def _request(self, state: Array) -> list[str]:
        game, stones = self._game, self._game.stones(state[None])[0]
        own = 1 << int(game.to_move(state[None])[0])
        if self._known is not None:
            new = np.flatnonzero(stones != self._known)
            if len(new) == 1 and not self._known[new[0]] and stones[new[0]] != own:
                return [f"TURN {coordinates(game.point_of(new[0]), game.size)}"]
            self._send("RESTART")
            if self._receive(_START_SECONDS).upper() != "OK":
                self.close()
        if self._process is None:
            self._launch()
        lines = [
            f"{coordinates(point, game.size)},{1 + (stones[game.move_of(point)] != own)}"
            for point in game.stones_in_order(state)
        ]
        return ["BOARD", *lines, "DONE"] if lines else ["BEGIN"]

    def _launch(self) -> None:
        try:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            raise Forfeit("error", str(error.strerror)) from None
        self._answers: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        threading.Thread(target=_listen, args=(self._process, self._answers), daemon=True).start()
        self._send(f"START {self._game.size}")
        if (answer := self._receive(_START_SECONDS)).upper() != "OK":
            raise Forfeit("error", f"it answers START with {shown(answer, 200)}")
        self._send(
            f"INFO rule {RULE_CODES[self._game.rule]}",
            f"INFO timeout_turn {round(1000 * self._seconds)}",
            "INFO timeout_match 0",
            f"INFO time_left {2**31 - 1}",
            "INFO game_type 1",
        )

    def _send(self, *lines: str) -> None:
        """To an engine that has died, in silence: `_receive` tells of that."""
        assert self._process is not None and self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write("".join(f"{line}\r\n" for line in lines))
            self._process.stdin.flush()

    def _receive(self, seconds: float) -> str:
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            raise Forfeit("time", f"no answer within {seconds:g} s") from None
        if answer is None:
            raise Forfeit("error", "it has exited")
        return answer


def _listen(process: subprocess.Popen[str], answers: queue.SimpleQueue[str | None]) -> None:
    assert process.stdout is not None
    with process.stdout:
        for line in read_commands(process.stdout):
            if not line.upper().startswith(_CHATTER):
                answers.put(line)
    answers.put(None)
