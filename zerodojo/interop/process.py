"""Another program as a player: starts it, talks to it line by line, meters it and ends it."""

import os
import queue
import shlex
import signal
import subprocess
import threading
import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, ClassVar

import numpy as np
import psutil

from zerodojo.actors.arena.match import Forfeit, PlayedGame
from zerodojo.actors.play.players import Player
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.interop.serving import read_lines

START_SECONDS, DEFAULT_SECONDS = 180.0, 1.0
TOLERANCE_SECONDS = 1.0
"""How far past its limit a move may be, as in Piskvork."""
_END_SECONDS = 1.0


def split_command(text: str) -> list[str]:
    """A program's path, or words as a shell would split them. No shell is involved."""
    try:
        return [text] if Path(text).is_file() else shlex.split(text) or [""]
    except (ValueError, OSError) as error:
        raise InputError(f"engine {shown(text)}: {error}") from None


@contextmanager
def forfeiting(kind: str) -> Iterator[None]:
    """An engine's answer that we refuse costs it the game."""
    try:
        yield
    except InputError as error:
        raise Forfeit(kind, str(error)) from None


class EnginePlayer(Player):
    """It plays one game at a time. An engine that has forfeited a game is started again."""

    line_end: ClassVar[str]
    farewell: ClassVar[str]

    def __init__(self, command: Sequence[str]) -> None:
        program = Path(command[0])
        # Not resolved: a virtual environment's Python is a link, and finds its packages by that.
        self._command = [str(program.absolute()), *command[1:]] if program.is_file() else command
        self._process: subprocess.Popen[str] | None = None
        self._cpu_offset, self._is_fresh = 0.0, True
        self.slowest_seconds = 0.0
        try:
            self._launch()
        except Forfeit as error:
            self.close()
            raise InputError(f"engine {shown(command[0])} does not start: {error}") from None

    @abstractmethod
    def _greet(self) -> None:
        """Set up a process that has just started."""

    @abstractmethod
    def _clear_board(self) -> None: ...

    @abstractmethod
    def _ask(self, state: Array) -> int:
        """Its move in `state` [S], which `self._played` leads to."""

    @abstractmethod
    def _is_answer(self, line: str) -> bool: ...

    def follow(self, played: PlayedGame) -> None:
        self._played, self._is_new_game = played, True

    def choose(self, game: Game, states: Array, rng: np.random.Generator) -> Array:
        (state,) = states
        try:
            if self._is_new_game:
                self._make_ready()
            asked = time.monotonic()
            move = self._ask(state)
        except Forfeit:
            self.close()
            raise
        self.slowest_seconds = max(self.slowest_seconds, time.monotonic() - asked)
        self._is_new_game = self._is_fresh = False
        return np.array([move])

    @property
    def cpu_seconds(self) -> float:
        """What it and its children have used, apart from starting and clearing the board.

        The system counts in ticks of about 10 ms, so only a total over many moves means much.
        """
        seconds = self._cpu_offset
        if self._process:
            engine = psutil.Process(self._process.pid)
            for process in (engine, *engine.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    seconds += sum(process.cpu_times()[:4])  # With its children that have ended.
        return seconds

    def close(self) -> None:
        if (process := self._process) is None:
            return
        self._cpu_offset = self.cpu_seconds
        self._send(self.farewell)
        with suppress(OSError):
            assert process.stdin is not None
            process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_END_SECONDS)
        # Its whole group, as an engine is often a script around the real program.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        self._process = None

    def _make_ready(self) -> None:
        """A running engine with an empty board."""
        if self._process and not self._is_fresh:
            with self._off_the_meter():
                self._clear_board()
        if self._process is None:
            self._launch()

    @contextmanager
    def _off_the_meter(self) -> Iterator[None]:
        before = self.cpu_seconds
        try:
            yield
        finally:
            self._cpu_offset -= self.cpu_seconds - before

    def _launch(self) -> None:
        with self._off_the_meter():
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
            ends = self._process.stdout, self._answers
            threading.Thread(target=self._listen, args=ends, daemon=True).start()
            self._greet()
        self._is_fresh = True

    def _listen(self, output: IO[str], answers: queue.SimpleQueue[str | None]) -> None:
        with output:
            for line in filter(self._is_answer, read_lines(output)):
                answers.put(line)
        answers.put(None)

    def _send(self, *lines: str) -> None:
        """To an engine that has died, in silence: `_receive` tells of that."""
        assert self._process is not None and self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write("".join(line + self.line_end for line in lines))
            self._process.stdin.flush()

    def _receive(self, seconds: float) -> str:
        try:
            answer = self._answers.get(timeout=seconds)
        except queue.Empty:
            raise Forfeit("time", f"no answer within {seconds:g} s") from None
        if answer is None:
            raise Forfeit("error", "it has exited")
        return answer
