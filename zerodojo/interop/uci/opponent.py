"""Any engine that speaks UCI as a player of chess."""

import os
import re

from zerodojo.actors.arena.match import Forfeit
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.powers.notation import notation_of
from zerodojo.interop.process import (
    DEFAULT_SECONDS,
    START_SECONDS,
    TOLERANCE_SECONDS,
    EnginePlayer,
    forfeiting,
    split_command,
)
from zerodojo.interop.uci import GAME

_OPTION = re.compile(r"option\s+name\s+(.+?)\s+type\s+(\w+)(.*)")


class UciPlayer(EnginePlayer):
    line_end, farewell = "\n", "quit"

    def __init__(self, game: Game, text: str, seconds: float | None, threads: int | None) -> None:
        """`text` is the command, which may end in options such as `(Skill Level=3, Hash=64)`."""
        if game.name != GAME:
            raise InputError(f"a UCI engine plays {GAME}, not {game.name}")
        self._game, self._seconds = notation_of(game), seconds or DEFAULT_SECONDS
        self._threads, self._settings = threads, dict[str, str]()
        if not os.path.isfile(text) and (found := re.fullmatch(r"(.+?)\(([^()=]+=.*)\)", text)):
            settings = (one.partition("=") for one in re.split(r",(?=[^,=]+=)", found[2]))
            self._settings = {name.strip(): value.strip() for name, _, value in settings}
            text = found[1].strip()
        super().__init__(split_command(text))

    def _greet(self) -> None:
        self._send("uci")
        offered = {}
        while (line := self._receive(START_SECONDS)) != "uciok":
            if option := _OPTION.fullmatch(line):
                offered[option[1].lower()] = option
        if self._threads and "threads" in offered:
            self._send(f"setoption name Threads value {self._threads}")
        for name, value in self._settings.items():
            if not (option := offered.get(name.lower())):
                names = ", ".join(one[1] for one in offered.values())
                raise Forfeit("error", f"it has no option {shown(name)}, but {names:.300}")
            self._send(f"setoption name {option[1]} value {_checked(value, *option.groups())}")
        self._clear_board()

    def _clear_board(self) -> None:
        self._send("ucinewgame", "isready")
        while self._receive(START_SECONDS) != "readyok":
            pass

    def _ask(self, state: Array) -> int:
        fen = self._game.position_facts(self._played.start)["fen"]
        moves = "".join(f" {self._game.move_name(move)}" for move in self._played.moves)
        self._send(
            f"position fen {fen}{' moves' * bool(moves)}{moves}",
            f"go movetime {max(1, round(1000 * self._seconds))}",
        )
        _, name, *_ = *self._receive(self._seconds + TOLERANCE_SECONDS).split(), ""
        with forfeiting("foul"):
            return self._game.parse_move(state, name)

    def _is_answer(self, line: str) -> bool:
        return line.startswith(("option", "uciok", "readyok", "bestmove"))


def _checked(value: str, name: str, kind: str, rest: str) -> str:
    """Engines pass over a bad value in silence, and would then play at their full strength."""
    if kind == "spin" and (ends := re.search(r"min\s+(-?\d+)\s+max\s+(-?\d+)", rest)):
        if re.fullmatch(r"-?\d{1,18}", value) and int(ends[1]) <= int(value) <= int(ends[2]):
            return value
        raise Forfeit("error", f"its {name} is from {ends[1]} to {ends[2]}, not {shown(value)}")
    choices = ["true", "false"] if kind == "check" else re.split(r"\s+var\s+", rest)[1:]
    if found := [one for one in choices or [value] if one.lower() == value.lower()]:
        return found[0]
    raise Forfeit("error", f"its {name} is {' or '.join(choices)}, not {shown(value)}")
