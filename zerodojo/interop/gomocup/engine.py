"""`engine`: answers a Gomocup manager. A command that is refused changes nothing."""

import re
import time
from collections.abc import Callable, Iterator

import numpy as np
import psutil

import zerodojo
from zerodojo.actors.model_player import Budget
from zerodojo.actors.players import Player, SearchPlayer
from zerodojo.actors.search.settings import MAX_SIMULATIONS
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.registry import make_game
from zerodojo.games.renju.notation import board_size
from zerodojo.games.stones import Point, StoneBoard
from zerodojo.interop.gomocup.limits import Limits

_MOST_BOARD_LINES = 1_000
_LEAST_SIMULATIONS, _NODE_BYTES = 2_000, 850
_WARM_UP_SECONDS = 0.05
Stones = dict[Point, bool]
"""In the order of play: true for our own."""


class Engine:
    def __init__(self, make_player: Callable[[Game, Budget], Player], seconds: float) -> None:
        """`seconds` a move hold until the manager sets a limit."""
        self._make_player = make_player
        self._limits = Limits(1000 * seconds)
        self._size = 0
        self._stones: Stones = {}
        self._prepared: tuple[tuple[int, str, int], StoneBoard, Player] | None = None
        self._own_bytes = 0
        self._asked_at = 0.0

    def serve(self, commands: Iterator[str], say: Callable[[str], None]) -> None:
        """Until END, or the end of the input."""
        handlers: dict[str, Callable[[str], str | None]] = {
            "START": lambda text: self._start(text, text),
            "RECTSTART": lambda text: self._start(*text.partition(",")[::2]),
            "RESTART": lambda _: self._start(*[str(self._started())] * 2),
            "INFO": self._inform,
            "BEGIN": self._begin,
            "TURN": lambda text: self._reply(self._with_stone(self._stones, text, False)),
            "BOARD": lambda _: self._board(_block(commands)),
            "PLAY": self._play,
            "TAKEBACK": self._take_back,
            "ABOUT": _about,
        }
        for line in commands:
            self._asked_at = time.monotonic()
            word, text = _first_word(line)
            if word.upper() == "END":
                return
            if word.upper() == "SWAP2BOARD":
                _block(commands)
            try:
                handler = handlers.get(word.upper())
                answer = handler(text) if handler else f"UNKNOWN command {shown(word)}"
            except InputError as error:
                answer = f"ERROR {error}"
            if answer is not None:
                say(answer.encode("ascii", "backslashreplace").decode())

    def _start(self, columns: str, rows: str) -> str:
        size = board_size(columns.strip(), rows.strip())
        self._prepare(size)
        self._size, self._stones = size, {}
        self._limits.new_game()
        return "OK"

    def _inform(self, text: str) -> None:
        key, value = _first_word(text)
        self._limits.set(key.lower(), value)

    def _begin(self, _text: str) -> str:
        if self._stones:
            raise InputError("BEGIN needs an empty board")
        return self._reply({})

    def _board(self, lines: list[str] | None) -> str | None:
        if lines is None:
            return None
        if len(lines) > _MOST_BOARD_LINES:
            raise InputError(f"BOARD has more than {_MOST_BOARD_LINES:,} lines")
        stones: Stones = {}
        for line in lines:
            place, _, owner = line.rpartition(",")
            if owner.strip() not in ("1", "2") or "," not in place:
                raise InputError(f"{shown(line)} is not x,y,1 or x,y,2")
            stones = self._with_stone(stones, place, owner.strip() == "1")
        return self._reply(stones)

    def _play(self, text: str) -> str:
        self._stones = self._with_stone(self._stones, text, True)
        return self._name(self._point(text))

    def _take_back(self, text: str) -> str:
        if self._stones.pop(self._point(text), None) is None:
            raise InputError(f"{text} is empty")
        return "OK"

    def _reply(self, stones: Stones) -> str:
        self._limits.check()
        game, player = self._prepare(self._started())
        state = _position(game, stones)
        if not game.legal(state[None]).any():
            raise InputError("the game is over")
        if isinstance(player, SearchPlayer):
            spent = time.monotonic() - self._asked_at
            player.seconds = max(0.0, self._limits.seconds_for_move() - spent)
        point = game.point_of(player.choose(state[None]).moves[0])
        self._stones = stones | {point: True}
        self._limits.spend(time.monotonic() - self._asked_at)
        return self._name(point)

    def _prepare(self, size: int) -> tuple[StoneBoard, Player]:
        """The first search loads the kernels, which must not happen on a move's clock."""
        rule, memory = self._limits.rule, self._limits.max_memory
        if self._prepared is None or self._prepared[0] != (size, rule, memory):
            game = (
                make_game("renju", size)
                if rule == "renju"
                else make_game("gomoku", size, rule=rule)
            )
            assert isinstance(game, StoneBoard)
            start = game.reset(1, 1, np.random.default_rng(0))
            # A tree that is kept between moves has room for two searches.
            room = (memory - self._own_bytes) // (2 * (start.nbytes + _NODE_BYTES))
            simulations = min(MAX_SIMULATIONS, max(_LEAST_SIMULATIONS, room) if memory else np.inf)
            player = self._make_player(game, Budget(int(simulations), _WARM_UP_SECONDS))
            if not self._own_bytes:
                _warm_up(game, player, start)
                self._own_bytes = psutil.Process().memory_info().rss
            self._prepared = (size, rule, memory), game, player
        return self._prepared[1:]

    def _started(self) -> int:
        if not self._size:
            raise InputError("START must come first")
        return self._size

    def _with_stone(self, stones: Stones, text: str, is_own: bool) -> Stones:
        if (point := self._point(text)) in stones:
            raise InputError(f"{self._name(point)} is taken")
        return stones | {point: is_own}

    def _point(self, text: str) -> Point:
        return read_coordinates(text, self._started())

    def _name(self, point: Point) -> str:
        return coordinates(point, self._size)


def coordinates(point: Point, size: int) -> str:
    """`x,y` from 0, with y from the top."""
    return f"{point.column},{size - 1 - point.row}"


def read_coordinates(text: str, size: int) -> Point:
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*,\s*([0-9]{1,9})\s*", text)
    if not found or max(map(int, found.groups())) >= size:
        raise InputError(f"{shown(text)} is not x,y with each from 0 to {size - 1}")
    return Point(int(found[1]), size - 1 - int(found[2]))


def _position(game: StoneBoard, stones: Stones) -> Array:
    """The manager is the referee, so an opponent's foul that it lets pass is a stone like any."""
    own, other = ([point for point in stones if stones[point] == side] for side in (True, False))
    lead = len(other) - len(own)
    is_black = not lead if lead in (0, 1) else next(iter(stones.values()))
    black, white = (own, other) if is_black else (other, own)
    return game.set_up(black, white, int(not is_black), next(reversed(stones), None))


def _warm_up(game: StoneBoard, player: Player, state: Array) -> None:
    game.set_up([], [], 0)
    for _ in range(3):
        state = game.step(state, player.choose(state).moves)[0]


def _block(commands: Iterator[str]) -> list[str] | None:
    """The lines up to DONE; None if the input ends first. END ends the engine even here."""
    lines: list[str] = []
    for line in commands:
        if line.upper() == "DONE":
            return lines
        if line.upper() == "END":
            raise SystemExit(0)
        if len(lines) <= _MOST_BOARD_LINES:
            lines.append(line)
    return None


def _first_word(text: str) -> tuple[str, str]:
    word, rest, *_ = [*text.split(maxsplit=1), "", ""]
    return word, rest


def _about(_text: str) -> str:
    return f'name="zerodojo", version="{zerodojo.__version__}", author="the zerodojo project"'
