"""Our chess engine, as a GUI sees it."""

import gc
import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property

import numpy as np

from zerodojo.actors.play.players import Player
from zerodojo.actors.search.analysis import Option
from zerodojo.base.errors import InputError, shown
from zerodojo.base.timing import usable_cores
from zerodojo.games.chess.notation import START_FEN, is_in_check, move_name, play_words, read_fen
from zerodojo.games.chess.records import resumed
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.play.moves import forced_moves, random_moves
from zerodojo.games.powers.notation import notation_of
from zerodojo.interop.loading import FALLBACK_SECONDS, NO_SEARCH, BackgroundLoader, StillCompiling
from zerodojo.interop.serving import POLL_SECONDS, CommandQueue, split_word
from zerodojo.interop.thinking import Thinker
from zerodojo.interop.uci.limits import GoCommand, UciOptions, Who, depth_of

_READY_SECONDS = 5.0
"""For the compiler. GUIs give up on an `isready` after ten seconds."""
_SUREST, _NULL_MOVE = 0.999, "0000"


class UciEngine:
    """A command is the method `do_WORD`, which takes the rest of its line."""

    def __init__(
        self,
        game: Game,
        make_player: Callable[[Who, int], Player],
        options: UciOptions,
        seconds: float,
    ) -> None:
        """`make_player` takes a model and the threads."""
        self._game, self._options, self._seconds = notation_of(game), options, seconds
        self.loader = BackgroundLoader[tuple[Who, int, int], Thinker](
            lambda setting: Thinker(make_player(*setting[:2]), setting[2])
        )
        self._position, self._is_new_game = "startpos", True
        self._state: Array | None = None

    def serve(self, lines: Iterator[str], write: Callable[[str], None]) -> None:
        """Until `quit`, or the end of the lines, which another thread reads."""
        self._commands = CommandQueue(lines, ["go"], ["stop"], "quit", ["isready", "ponderhit"])
        self._write = write
        with suppress(EOFError):
            while line := self._commands.line():
                word, text = split_word(line)
                self._asked_at = time.monotonic()
                try:
                    if do := getattr(self, f"do_{word}", None):
                        do(text)
                    elif word not in ("stop", "ponderhit", "debug", "register"):
                        raise InputError(f"unknown command {shown(line)}")
                except InputError as error:
                    write(f"info string error: {error}")

    def do_uci(self, _: str) -> None:
        self._write(self._options.greeting)

    def do_setoption(self, text: str) -> None:
        self._options.set(text)

    def do_isready(self, _: str) -> None:
        try:
            self._thinker(lambda: time.monotonic() > self._asked_at + _READY_SECONDS)
        except StillCompiling as error:
            self._write(f"info string {error}")
        except InputError as error:
            self._write(f"info string error: {error}")
        self._write("readyok")

    def do_ucinewgame(self, _: str) -> None:
        self._is_new_game = True

    def do_position(self, text: str) -> None:
        """One that is refused leaves no position, as a move in the last one would mislead."""
        earlier, state = f"{self._position} ", self._state
        self._position, self._state = text, None
        if state is not None and "moves" in earlier and text.startswith(earlier):
            # Reading a long game again would take longer than a fast move does.
            self._state = resumed(play_words(state, text.removeprefix(earlier).split())[0])
        else:
            self._state = self._read_position()

    def do_go(self, text: str) -> None:
        """Whatever goes wrong, the GUI gets its `bestmove`, and not before it may."""
        self._held_by = {"infinite", "ponder"}.intersection(text.split())
        self._allowed, line = 0.0, list[int]()
        try:
            line = self._best_line(text)
        except InputError as error:
            self._write(f"info string error: {error}")
        while self._seconds_left() and self._held_by:
            time.sleep(POLL_SECONDS)
        self._write(f"bestmove {' ponder '.join(map(move_name, line[:2])) or _NULL_MOVE}")

    def _read_position(self) -> Array:
        start, _, moves = self._position.partition("moves")
        word, fen = split_word(start)
        if word not in ("startpos", "fen"):
            raise InputError("position needs startpos, or fen and a FEN")
        state, rest = read_fen(fen.strip()) if word == "fen" else (self._start, fen)
        if rest:
            raise InputError(f"position has {shown(rest)} where the word moves belongs")
        # The GUI is the referee, and play goes on after a draw that no one claims.
        return resumed(play_words(state, moves.split())[0])

    @cached_property
    def _start(self) -> Array:
        """Loads the rules' kernels too, which would else have to wait for the search's compiler."""
        state = read_fen(START_FEN)[0]
        for illegal in ("e2e5", "e1e3"):
            with suppress(InputError):
                play_words(state, [illegal])
        self._game.to_move(state[None])
        self._unsearched_move(state, self._game.legal(state[None])[0])
        is_in_check(state)
        gc.freeze()
        return state

    def _thinker(self, is_late: Callable[[], bool]) -> Thinker:
        options, _ = self._options, self._start
        self.loader.request(
            (options.model, min(options["Threads"], usable_cores()), options["Hash"])
        )
        return self.loader.wait(is_late)

    def _best_line(self, text: str) -> list[int]:
        game, state = self._game, self._read_position() if self._state is None else self._state
        turn, allowed = int(game.to_move(state[None])[0]), game.legal(state[None])[0]
        limits = GoCommand(text, turn, self._options["Move Overhead"], self._seconds)
        if not allowed.any():
            self._write(f"info depth 0 score {'mate' if is_in_check(state) else 'cp'} 0")
            return []
        if limits.moves:
            moves = [game.parse_move(state, name) for name in limits.moves]
            allowed = np.isin(range(game.actions), moves)
        self._allowed = limits.patience
        try:
            thinker = self._thinker(lambda: self._seconds_left(True) < FALLBACK_SECONDS)
        except StillCompiling:
            self._write(f"info string {NO_SEARCH}")
            return [self._unsearched_move(state, allowed)]
        if self._is_new_game:
            thinker.forget()
        self._allowed, self._is_new_game = limits.seconds, False
        if limits.seconds == math.inf or limits.patience > limits.seconds:
            # Any wait for the compiler has not come out of the move's own time.
            self._asked_at = time.monotonic()
        return self._search(thinker, state, limits, ~allowed if limits.moves else None)

    def _search(
        self, thinker: Thinker, state: Array, limits: GoCommand, barred: Array | None
    ) -> list[int]:
        def think() -> list[Option]:
            given = limits.nodes, count, barred, limits.has_clock
            for _ in thinker.think(state, self._seconds_left, *given):
                self._report(thinker, thinker.options(count), started)
            return thinker.options(count)

        started, count = time.monotonic(), self._options["MultiPV"]
        options = latest = think()
        # The first mate that is proven need not be the shortest.
        while _mate_in(latest[0]) > limits.mate and self._seconds_left():
            barred = ~self._game.legal(state[None])[0] if barred is None else barred
            barred[latest[0].line[0]] = True
            if barred.all():
                break
            if 0 < _mate_in((latest := think())[0]) < _mate_in(options[0]):
                options = latest
        self._report(thinker, options, started)
        return options[0].line

    def _unsearched_move(self, state: Array, allowed: Array) -> int:
        forced = forced_moves(self._game, state[None])[0]
        if forced != NO_MOVE and allowed[forced]:
            return int(forced)
        return int(random_moves(allowed[None], np.random.default_rng())[0])

    def _seconds_left(self, is_compiling: bool = False) -> float:
        """It also answers the commands that cannot wait for the search's end."""
        commands = self._commands
        while word := commands.take_urgent():
            if word == "isready":
                self._write("readyok")
            elif "ponder" in self._held_by:
                self._held_by.remove("ponder")
                self._asked_at = time.monotonic()
        is_over = commands.is_stopped if is_compiling else commands.must_answer
        if is_over(self._asked_at) or (self._held_by and commands.is_followed):
            return 0
        spent = time.monotonic() - self._asked_at
        return math.inf if self._held_by else max(0, self._allowed - spent)

    def _report(self, thinker: Thinker, options: list[Option], started: float) -> None:
        (best, *rivals), nodes, seconds = options, thinker.simulations, time.monotonic() - started
        for rank, one in enumerate([best, *sorted(rivals, key=lambda one: -one.value)], 1):
            self._write(
                f"info depth {depth_of(nodes)} seldepth {len(one.line)} multipv {rank}"
                f" score {_score(one)} nodes {nodes} nps {nodes / seconds:.0f}"
                f" hashfull {1000 * thinker.fullness:.0f} time {1000 * seconds:.0f}"
                f" pv {' '.join(map(move_name, one.line))}"
            )


def _mate_in(option: Option) -> int:
    """Moves: negative if it is mated, and 0 if neither side is known to be."""
    return int(np.sign(option.value)) * option.proven * ((len(option.line) + 1) // 2)


def _score(option: Option) -> str:
    """A lead of 400 centipawns stands for odds of ten to one, as with Elo."""
    if moves := _mate_in(option):
        return f"mate {moves}"
    return f"cp {round(800 * math.atanh(_SUREST * option.value) / math.log(10))}"
