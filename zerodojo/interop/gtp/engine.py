"""Our engine for Go, as a controller of GTP 2 sees it."""

import inspect
import math
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

import zerodojo
from zerodojo.actors.inference.ownership import Scorer
from zerodojo.actors.play.players import Player
from zerodojo.actors.search.analysis import Option
from zerodojo.base.errors import InputError, prefixed, shown
from zerodojo.games.powers.notation import Notation, notation_of
from zerodojo.games.powers.stones import Point
from zerodojo.games.powers.territory import Count, Territory
from zerodojo.games.registry import make_game
from zerodojo.interop.gtp.board import ControllerBoard
from zerodojo.interop.gtp.clock import GtpClock
from zerodojo.interop.serving import CommandQueue, number_in
from zerodojo.interop.thinking import Thinker
from zerodojo.learner.nets.model import StoredModel

_COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
_DISCARDED = re.compile(r"#.*|[\x00-\x08\x0a-\x1f\x7f]")
_MEGABYTES, _LEAST_MOVES_AHEAD, _HANDICAP_NODES, _ANALYSED_MOVES = 256, 15, 200, 10
_SURE_VALUE, _HOPELESS_VALUE = 0.75, -0.8
"""That of a sure win by the least margin, and of a sure loss by several points."""
_CLEANUP_COST = 1.0
"""A move that is this much worse than a pass throws the game away, as in a seki."""


class GtpEngine:
    """A command is the method `do_WORD`, which takes its arguments, and gives any answer."""

    def __init__(
        self,
        game: Territory,
        model: StoredModel,
        make_player: Callable[[Territory], Player],
        seconds: float,
    ) -> None:
        self._board, self._clock = ControllerBoard(game, game.komi), GtpClock()
        self._thinker = lru_cache(1)(lambda sized: Thinker(make_player(sized), _MEGABYTES))
        self._scorer, self._seconds = lru_cache(1)(lambda sized: Scorer(sized, model)), seconds
        self._methods = {
            re.sub("^(kgs|lz)_", r"\1-", name.removeprefix("do_")): getattr(self, name)
            for name in dir(self)
            if name.startswith("do_")
        }

    @property
    def _names(self) -> Notation:
        return notation_of(self._board.game)

    def serve(self, lines: Iterator[str], write: Callable[[str], None]) -> None:
        """Until `quit`, or the end of the lines, which another thread reads."""
        # `quit` has an answer, so the queue ends with a word that no line can hold.
        commands = filter(None, (_DISCARDED.sub("", line).strip() for line in lines))
        self._commands, word = CommandQueue(commands, (), (), "#"), ""
        with suppress(EOFError):
            while word != "quit":
                words = self._commands.line().split()
                number = words.pop(0) if re.fullmatch("[0-9]+", words[0]) else ""
                word = words.pop(0).lower() if words else ""
                try:
                    answer = self._answer(word, words)
                except InputError as error:
                    write(f"?{number} {error}\n")
                    continue
                if isinstance(answer, Iterator):
                    write(f"={number}")
                    for line in answer:
                        write(line)
                    write("")
                else:
                    write(f"={number} {answer or ''}\n")

    def _answer(self, word: str, arguments: list[str]) -> str | Iterator[str] | None:
        if not (do := self._methods.get(word)):
            raise InputError("unknown command")
        try:
            inspect.signature(do).bind(*arguments)
        except TypeError:
            wanted = " ".join(inspect.signature(do).parameters).upper() or "no arguments"
            raise InputError(f"syntax error: {word} takes {wanted}") from None
        return do(*arguments)

    def do_protocol_version(self) -> str:
        return "2"

    def do_name(self) -> str:
        return "zerodojo"

    def do_version(self) -> str:
        return zerodojo.__version__

    def do_known_command(self, name: str) -> str:
        return str(name.lower() in self._methods).lower()

    def do_list_commands(self) -> str:
        return "\n".join(self._methods)

    def do_quit(self) -> None:
        pass

    def do_boardsize(self, size: str) -> None:
        number = number_in(size, "the size")
        try:
            game = make_game(self._board.game.name, int(number) * number.is_integer())
        except InputError:
            raise InputError("unacceptable size") from None
        assert isinstance(game, Territory)
        self._start(ControllerBoard(game, self._board.komi))

    def do_clear_board(self) -> None:
        self._start(ControllerBoard(self._board.game, self._board.komi))

    def do_komi(self, komi: str) -> None:
        game = self._board.game
        state = game.with_komi(game.set_up([], [], 0), number_in(komi, "the komi"))
        self._board.komi = game.komi_of(state)

    def do_loadsgf(self, file: str, *move: str) -> None:
        *words, last = (file, *move) if move and move[-1].isdecimal() else (file, *move, "")
        before = number_in(last, "the move") if last else math.inf
        with prefixed("cannot load file"):
            self._start(self._board.from_sgf(Path(" ".join(words)).absolute(), before))

    def _start(self, board: ControllerBoard) -> None:
        self._board = board
        self._clock.new_game()
        self._get_ready()

    def _get_ready(self) -> None:
        """Only `genmove` runs on the clock, so the other commands take the time to compile."""
        if self._clock.is_set:
            # If the model does not fit this size, the first move will say so.
            with suppress(InputError):
                self._thinker(self._board.game)
                self._count()
                self._names.parse_move(self._board.state(0), "pass")

    def do_time_settings(self, main: str, period: str, stones: str) -> None:
        self.do_kgs_time_settings("canadian", main, period, stones)

    def do_kgs_time_settings(self, kind: str, *times: str) -> None:
        self._clock = GtpClock(kind.lower(), *(number_in(one, "a time") for one in times))
        self._get_ready()

    def do_time_left(self, colour: str, seconds: str, stones: str) -> None:
        self._clock.tell(_colour(colour), *(number_in(one, "a time") for one in (seconds, stones)))

    def do_fixed_handicap(self, stones: str) -> str:
        count = self._handicap_count(number_in(stones, "the handicap"))
        with prefixed("invalid number of stones"):
            return self._set_handicap(self._board.game.handicap_points(count))

    def do_place_free_handicap(self, stones: str) -> str:
        """The fixed points as far as they go, and then the search's own moves."""
        game, points = self._board.game, list[Point]()
        for fixed in range(count := self._handicap_count(number_in(stones, "the handicap")), 1, -1):
            with suppress(InputError):
                points = points or game.handicap_points(fixed)
        while len(points) < count:
            thinker, state = self._thinker(game), game.set_up(points, [], 0)
            barred = np.arange(game.actions) == game.pass_move
            list(thinker.think(state, lambda: math.inf, _HANDICAP_NODES, barred=barred))
            points.append(game.point_of(thinker.options(1)[0].line[0]))
        return self._set_handicap(points)

    def do_set_free_handicap(self, *vertices: str) -> None:
        game = self._board.game
        self._handicap_count(len(vertices))
        with prefixed("bad vertex list"):
            moves = [self._names.parse_move(self._board.state(0), name) for name in vertices]
            if game.pass_move in moves:
                raise InputError("a pass is no stone")
            self._set_handicap([*map(game.point_of, moves)])

    def _handicap_count(self, stones: float) -> int:
        if self._board.stones.any():
            raise InputError("board not empty")
        if stones not in range(2, self._board.stones.size):
            raise InputError("invalid number of stones")
        return int(stones)

    def _set_handicap(self, points: list[Point]) -> str:
        game = self._board.game
        self._board = ControllerBoard(game, self._board.komi, points)
        return " ".join(self._vertex(game.move_of(point)) for point in points)

    def do_play(self, colour: str, vertex: str) -> None:
        player = _colour(colour)
        with prefixed("illegal move"):
            self._board.play(player, vertex)

    def do_undo(self) -> None:
        self._board.undo()

    def do_genmove(self, colour: str) -> str:
        """It takes dead stones to be removed by agreement, as people do."""
        board, player = self._board, _colour(colour)
        self._start_clock(player)
        sign, after_pass, count = 1 - 2 * player, board.has_just_passed(1 - player), self._count()
        may_pass = self._scorer(board.game).should_pass(board.state(player), after_pass)
        if may_pass and sign * count.lead > 0:
            return self._move(player, board.game.pass_move)
        best = self._search(player, with_pass=False)[0]
        # The search has the last word on a game that the count takes for lost.
        if may_pass and after_pass and best.value <= 0:
            return self._move(player, board.game.pass_move)
        is_behind = sign * (count.ownership.sum() - board.komi) < 0
        # In a handicap game White starts far behind.
        is_late = 3 * np.count_nonzero(board.stones) > board.stones.size
        if best.value < _HOPELESS_VALUE and is_behind and is_late:
            return "resign"
        is_lost = may_pass and best.value <= 0
        return self._move(player, board.game.pass_move if is_lost else best.line[0])

    def do_kgs_genmove_cleanup(self, colour: str) -> str:
        """Every stone that is left on the board will count as alive."""
        board, player = self._board, _colour(colour)
        self._start_clock(player)
        best, *rest = self._search(player, with_pass=True)
        has_prey = not set(self._count().dead).isdisjoint(self._stones_of(1 - player))
        if best.line[0] == board.game.pass_move and has_prey:
            best = next((one for one in rest if one.value > best.value - _CLEANUP_COST), best)
        return self._move(player, best.line[0])

    def _start_clock(self, colour: int) -> None:
        self._asked_at, board = time.monotonic(), self._board
        moves = max(_LEAST_MOVES_AHEAD, int((board.stones == 0).sum()) // 2)
        self._allowed = self._clock.seconds(colour, moves)
        if self._allowed == math.inf:
            self._thinker(board.game)
            self._count()
            self._asked_at, self._allowed = time.monotonic(), self._seconds

    def _search(self, colour: int, with_pass: bool) -> list[Option]:
        def seconds_left() -> float:
            is_over = self._commands.must_answer(self._asked_at)
            return 0 if is_over else self._allowed - (time.monotonic() - self._asked_at)

        thinker, state = self._thinker(self._board.game), self._board.state(colour, with_pass)
        list(thinker.think(state, seconds_left, saves_time=True))
        return thinker.options(2)

    def _move(self, colour: int, move: int) -> str:
        self._board.play(colour, vertex := self._vertex(move))
        self._clock.spend(colour, time.monotonic() - self._asked_at)
        return vertex

    def do_lz_analyze(self, *words: str) -> Iterator[str]:
        """As in Leela Zero, it takes a colour and centiseconds, and runs until the next command."""
        given, board = [word.lower() for word in words if word != "interval"], self._board
        colour = _COLOURS[given.pop(0)] if given and given[0] in _COLOURS else board.turn
        seconds = number_in(" ".join(given) or "100", "the interval") / 100
        thinker, state = self._thinker(board.game), board.state(colour)

        def reports() -> Iterator[str]:
            def seconds_left() -> float:
                return 0 if self._commands.is_waiting else math.inf

            for _ in thinker.think(state, seconds_left, report_seconds=seconds):
                yield self._report(thinker)
            yield self._report(thinker)

        return reports()

    def _report(self, thinker: Thinker) -> str:
        return " ".join(
            f"info move {self._vertex(one.line[0])} visits {one.visits}"
            f" winrate {5_000 * (1 + np.clip(one.value / _SURE_VALUE, -1, 1)):.0f}"
            f" order {order} pv {' '.join(map(self._vertex, one.line))}"
            for order, one in enumerate(thinker.options(_ANALYSED_MOVES))
        )

    def do_final_score(self) -> str:
        return self._count().result

    def do_final_status_list(self, status: str) -> str:
        """Stones in seki are listed as alive."""
        dead, stones = self._count().dead, self._stones_of(0) + self._stones_of(1)
        listed = {"dead": dead, "alive": [one for one in stones if one not in dead], "seki": []}
        if status.lower() not in listed:
            raise InputError(f"syntax error: {shown(status)} is not alive, dead or seki")
        return " ".join(listed[status.lower()]).upper()

    def do_showboard(self) -> str:
        return "\n" + self._names.draw(self._board.state(self._board.turn))

    def _count(self) -> Count:
        return self._scorer(self._board.game).count(self._board.state(self._board.turn))

    def _stones_of(self, colour: int) -> list[str]:
        moves = np.flatnonzero(self._board.stones == 1 + colour).tolist()
        return [*map(self._names.move_name, moves)]

    def _vertex(self, move: int) -> str:
        name = self._names.move_name(move)
        return name if move == self._board.game.pass_move else name.upper()


def _colour(text: str) -> int:
    if text.lower() not in _COLOURS:
        raise InputError(f"syntax error: {shown(text)} is not black or white")
    return _COLOURS[text.lower()]
