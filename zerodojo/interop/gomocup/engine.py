"""Our engine, as a Gomocup manager sees it."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import zerodojo
from zerodojo.actors.arena.negotiators import Negotiator
from zerodojo.actors.play.players import Player, TreePlayer
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.play.opening_rules import BLACK, COLOURS, SWAP2, TWO, Negotiation
from zerodojo.games.powers.stones import Point
from zerodojo.games.renju.game import FiveInARow
from zerodojo.games.renju.notation import board_size
from zerodojo.interop.gomocup.board import ManagerBoard
from zerodojo.interop.gomocup.fallback import fallback_move
from zerodojo.interop.gomocup.limits import Limits
from zerodojo.interop.gomocup.loader import PlayerLoader, five_in_a_row
from zerodojo.interop.loading import FALLBACK_SECONDS, NO_SEARCH, StillCompiling
from zerodojo.interop.serving import CommandQueue, split_word

FIRST_OF_TWO = 0.4
"""The share of the time for a search that another may follow."""
_FALLBACK_OPENING = Point(1, 1), Point(2, 2), Point(1, 3)
"""In a corner, where Black's extra stone is worth little."""
_MOST_BLOCK_LINES = 1_000


class GomocupEngine:
    """A command is the method `do_WORD`, or `think_WORD` if it searches and so runs the clock.

    It takes the rest of its line, and gives any answer. One that is refused changes nothing.
    """

    def __init__(
        self, loader: PlayerLoader, negotiator: Callable[[Game, Player], Negotiator], seconds: float
    ) -> None:
        self.loader, self._make_negotiator, self.limits = loader, negotiator, Limits(seconds)
        self._negotiator_of: tuple[Player, Negotiator] | None = None
        """Made only under an opening rule, as it may have to load a model."""
        self.blocked: set[str] = set()
        """The points `x,y` that the manager has ruled out as our move."""

    @cached_property
    def board(self) -> ManagerBoard:
        raise InputError("START must come first")

    @property
    def game(self) -> FiveInARow:
        return five_in_a_row(self.board.size, self.limits.rule)

    def serve(self, lines: Iterator[str], write: Callable[[str], None]) -> None:
        """Until END, or the end of the lines, which another thread reads."""
        questions = [name.removeprefix("think_") for name in dir(self) if name.startswith("think_")]
        self.commands = CommandQueue(lines, questions, ("stop", "yxstop"), "end")
        self._write = write
        with suppress(EOFError):
            while line := self.commands.line():
                try:
                    answer = self.answer(line)
                except InputError as error:
                    answer = f"ERROR {error}"
                if answer:
                    self.say(answer)

    def answer(self, line: str) -> str | None:
        word, text = split_word(line)
        self._asked_at = time.monotonic()
        if think := getattr(self, f"think_{word}", None):
            answer = think(text)
            self.limits.spend(time.monotonic() - self._asked_at)
            return answer
        if do := getattr(self, f"do_{word}", None):
            return do(text)
        return f"UNKNOWN command {shown(line[: len(word)])}"

    def say(self, line: str) -> None:
        self._write(line.encode("ascii", "backslashreplace").decode())

    def block(self) -> list[str]:
        """The lines up to DONE. Read them before anything can be refused."""
        lines: list[str] = []
        while (line := self.commands.line()).lower() != "done":
            lines += [line] * (len(lines) <= _MOST_BLOCK_LINES)
        if len(lines) > _MOST_BLOCK_LINES:
            raise InputError(f"there are more than {_MOST_BLOCK_LINES:,} lines before DONE")
        return lines

    def do_about(self, _: str) -> str:
        return f'name="zerodojo", version="{zerodojo.__version__}", author="the zerodojo project"'

    def do_start(self, text: str) -> str:
        """Yixin-Board gives both sides, and does so before each position."""
        columns, *rows = text.replace(",", " ").split() or [""]
        self.loader.begin(size := board_size(columns, " ".join(rows) or columns), self.limits)
        with suppress(StillCompiling):
            self.loader.wait(is_late=lambda: True)
        self.board = ManagerBoard(size)
        self.limits.new_game()
        return "OK"

    do_rectstart = do_start

    def do_restart(self, _: str) -> str:
        return self.do_start(str(self.board.size))

    def do_info(self, text: str) -> None:
        key, value = split_word(text)
        self.limits.set(key, value)
        if key == "rule":
            with suppress(InputError):  # There is no board yet.
                self.loader.begin(self.board.size, self.limits)

    def do_play(self, text: str) -> str:
        return self._place(self.board, self.board.point(text))

    def do_takeback(self, text: str) -> str:
        self.board = self.board.without(self.board.point(text))
        return "OK"

    def think_begin(self, _: str) -> str:
        if self.board.stones:
            raise InputError("BEGIN needs an empty board")
        return self.reply(self.board)

    def think_turn(self, text: str) -> str:
        return self.reply(self.board.with_stone(self.board.point(text), False).for_our_move())

    def think_board(self, _: str) -> str:
        lines = self.block()
        return self.reply(self.board.from_lines(lines).for_our_move())

    def think_swap2board(self, _: str) -> str:
        points = self.read_points()
        _check_count(points, 0, 3, 5)
        try:
            self.player()
        except StillCompiling:
            if points:  # White is to move, and may always go on.
                return self.reply(self.board.from_moves(points, has_black=False))
            self.board = self.board.from_moves(_FALLBACK_OPENING, has_black=True)
        else:
            opening = self.opening(SWAP2, points, len(points))
            choice = self.action(opening, FIRST_OF_TWO) if points else None
            if choice == COLOURS[BLACK]:
                self.board = self.board.from_moves(points, has_black=True)
                return "SWAP"
            if choice in COLOURS:
                return self.reply(self.board.from_moves(points, has_black=False))
            self.place_stones(opening.after(TWO) if choice else opening)
        return " ".join(map(self.board.name, [*self.board.stones][len(points) :]))

    def seconds_left(self) -> float:
        """For the command in hand."""
        return max(0.0, self.limits.seconds_for_move() - (time.monotonic() - self._asked_at))

    def must_answer(self) -> bool:
        return self.commands.must_answer(self._asked_at)

    def player(self, share: float = 1.0) -> Player:
        """Set for a search that takes this share of the time that is left."""
        self.limits.check()
        was_ready = self.loader.begin(self.board.size, self.limits).done()
        try:
            player = self.loader.wait(self._is_late)
        finally:
            # INFO has no answer, so each move is refused for as long as the limit cannot be kept.
            self.loader.check_memory(self.limits["max_memory"])
        if not (self.limits.is_timed or was_ready):
            self._asked_at = time.monotonic()
        if isinstance(player, TreePlayer):
            player.seconds, player.must_answer = share * self.seconds_left(), self.must_answer
        return player

    def _is_late(self) -> bool:
        is_out_of_time = self.limits.is_timed and self.seconds_left() < FALLBACK_SECONDS
        return is_out_of_time or self.commands.is_stopped(self._asked_at)

    def reply(self, board: ManagerBoard, ranked: int = 0) -> str:
        """Our move on this board, which becomes the engine's. `ranked` is for `choose`."""
        try:
            player = self.player()
        except StillCompiling:
            point = fallback_move(board, self.limits.rule, self.blocked)
            self.say(f"MESSAGE {NO_SEARCH}")
        else:
            point = self.game.point_of(self.choose(player, self.unfinished(board), ranked))
        return self._place(board, point)

    def choose(self, player: Player, state: Array, ranked: int) -> int:
        return player.decisions(self.game, state[None]).moves[0]

    def unfinished(self, board: ManagerBoard) -> Array:
        if not self.game.legal((state := board.state(self.game))[None]).any():
            raise InputError("the game is over")
        return state

    def _place(self, board: ManagerBoard, point: Point) -> str:
        self.board = board.with_stone(point, True)
        return board.name(point)

    def read_points(self) -> list[Point]:
        """Some managers add an owner to each, as in BOARD, although the order says it all."""
        places = [at.rpartition(",")[0] if at.count(",") == 2 else at for at in self.block()]
        return list(self.board.from_moves(map(self.board.point, places), has_black=True).stones)

    def opening(self, rule: str, points: Sequence[Point] = (), count: int = 0) -> Negotiation:
        """After `count` stones, with each choice taken so that the next stone may follow."""
        _check_count(points, count)
        opening = Negotiation.start(self.game, rule)
        for point in points:
            if opening.kind == "choice":
                opening = opening.after(TWO if rule == SWAP2 else "stay")
            opening = opening.after(opening.name_of(opening.game.move_of(point)))
        return opening

    def action(self, opening: Negotiation, share: float = 1.0) -> str:
        player = self.player(share)
        if not self._negotiator_of or self._negotiator_of[0] is not player:
            self._negotiator_of = player, self._make_negotiator(self.game, player)
        return self._negotiator_of[1].action(opening)

    def place_stones(self, opening: Negotiation) -> None:
        """Those that are due, for the side that holds Black."""
        while opening.kind == "stone":
            opening = opening.after(self.action(opening))
        self.board = self.board.from_moves(map(self.game.point_of, opening.moves), has_black=True)


def _check_count(points: Sequence[Point], *counts: int) -> None:
    if len(points) not in counts:
        wanted = " or ".join(map(str, counts))
        raise InputError(f"this step needs {wanted} stones, not {len(points)}")
