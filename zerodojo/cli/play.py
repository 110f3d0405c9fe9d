"""The commands that play move by move: against a person, or for an engine's manager."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import zerodojo
from zerodojo.base.errors import InputError, shown
from zerodojo.cli.command import GameName, command
from zerodojo.interop import uci

if TYPE_CHECKING:
    from zerodojo.actors.play.players import Player
    from zerodojo.api.players import Who
    from zerodojo.api.playing import Table
    from zerodojo.games.game import Game
    from zerodojo.interop.gomocup.yixin import YixinEngine
    from zerodojo.interop.gtp.engine import GtpEngine
    from zerodojo.interop.uci.engine import UciEngine
    from zerodojo.interop.uci.limits import UciOptions

_GAME = "level size rule opening_rule players komi handicap"
_SWITCH_SECONDS = 0.0005
"""Of Python's threads, so that a bullet move need not queue behind the compiler."""


@command(f"player model simulations seconds second {_GAME} save seed trust force")
def play(
    game: GameName,
    rounds: Annotated[int, Option(min=1, max=1_000, help="Keep the score over these.")] = 1,
    **options: Any,
) -> None:
    """Play in the terminal, by default against 600 simulations."""
    from zerodojo.api.playing import Table

    with closing(Table(game, **options)) as table:
        for number in range(1, rounds + 1):
            if number > 1:
                table.next_round()
            if not _play_round(table):
                return
            if rounds > 1:
                own, *others = (f"{total:+,g}" for total in table.totals)
                rivals = f", zerodojo {' and '.join(others)}" * bool(others)
                print(f"After round {number} of {rounds}: you {own}{rivals}.")


def _play_round(table: "Table") -> bool:
    """False if the person leaves."""
    is_told = is_open = False
    while not table.position.over:
        if table.position.to_move == zerodojo.CHANCE:
            print(f"Chance gives {table.throw()}")
            continue
        if not is_told:
            is_told = True
            asked = "what the opening asks for" if table.opening else table.example
            print(f"Type {asked}, or hint, undo or quit.")
        if is_open and not table.opening:
            print(f"The opening is over. You have {table.colour}.")
        is_open = table.opening is not None
        if not table.is_own_turn:
            print(f"zerodojo {table.negotiate() if is_open else f'plays {table.reply()}'}")
            continue
        print(f"\n{table.picture}")
        if opening := table.opening:
            if opening.kind == "offer" and opening.offers:
                print(f"You have offered {', '.join(opening.offers)}.")
            print(opening.prompt)
        if not _take_turn(table):
            return False
    print(f"\n{table.picture}\n{table.verdict}")
    return True


def _take_turn(table: "Table") -> bool:
    """Ask until something is played or undone. False if the person leaves."""
    from zerodojo.base.plugins import PluginError

    position, opening = table.position, table.opening
    while table.position is position and table.opening is opening:
        print("> ", end="", flush=True)
        line = sys.stdin.readline()
        word = line.strip().lower()
        if not line or word in ("q", "quit", "exit"):
            return False
        try:
            if word == "hint":
                print(f"Try {table.hint()}")
            elif word == "undo":
                table.undo()
            elif word:
                table.enter(line.strip())
        except PluginError:
            raise
        except InputError as error:
            print(f"{error}.")
    return True


@command("player model threads trust")
def engine(
    game: Annotated[str | None, Argument(metavar="[GAME]", help="Chess or Go.")] = None,
    seconds: Annotated[float, Option(min=0, max=3600, help="A move, until a limit is set.")] = 1.0,
    **options: Any,
) -> None:
    """Play for a GUI: chess by UCI, Go by GTP, and by default five in a row for Gomocup."""
    from zerodojo.interop.serving import read_lines
    from zerodojo.interop.uci.limits import UciOptions

    stream, who, threads = sys.stdin, options["player"], options.get("threads")
    if isinstance(stream, io.TextIOWrapper):
        # Python aborts if it exits while a thread waits on its own standard input.
        stream = open(stream.fileno(), encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    lines: Iterator[str] = read_lines(stream)
    served: UciEngine | GtpEngine | YixinEngine
    if game == uci.GAME:
        settings = UciOptions(who, threads)
        # A GUI waits only briefly for this answer, and the libraries take seconds to load.
        if (first := next(lines, "quit")) == "uci":
            _write(settings.greeting)
        else:
            lines = chain([first], lines)
        served = uci_engine(settings, seconds)
        if stream is not sys.stdin:
            sys.setswitchinterval(_SWITCH_SECONDS)
    else:
        served = _engine_for(game, who, seconds, threads)
    served.serve(lines, _write)
    if hasattr(served, "loader") and served.loader.is_busy and stream is not sys.stdin:
        # Python would wait for the compiler's thread. The kernels so far are on disk.
        os._exit(0)


def _write(line: str) -> None:
    print(line, flush=True)


def _engine_for(
    name: str | None, who: "Who", seconds: float, threads: int | None
) -> "GtpEngine | YixinEngine":
    from zerodojo.api.models import stored_model
    from zerodojo.api.players import model_of
    from zerodojo.games.powers.stones import StoneBoard
    from zerodojo.games.powers.territory import Territory
    from zerodojo.games.registry import game_names, make_game
    from zerodojo.interop.gtp.engine import GtpEngine

    game = make_game(name) if name in game_names() else None
    if isinstance(game, Territory):
        model = stored_model(game, model_of(who))
        return GtpEngine(game, model, lambda sized: _timed_player(sized, who, threads), seconds)
    if name is not None and not isinstance(game, StoneBoard):
        raise InputError(f"there is an engine for chess, go, gomoku and renju, not {shown(name)}")
    served = gomocup_engine(who, seconds, threads)
    served.limits.rule = game.rule if isinstance(game, StoneBoard) else served.limits.rule
    return served


def uci_engine(options: "UciOptions", seconds: float) -> "UciEngine":
    from zerodojo.api.models import stored_model
    from zerodojo.api.players import model_of
    from zerodojo.games.registry import make_game
    from zerodojo.interop.uci.engine import UciEngine

    game = make_game(uci.GAME)
    stored_model(game, model_of(options.model))
    return UciEngine(game, lambda who, threads: _timed_player(game, who, threads), options, seconds)


def _timed_player(game: "Game", who: "Who", threads: int | None) -> "Player":
    """The engine keeps the clock, but only a player that has one runs its fastest search."""
    from numpy.random import default_rng

    from zerodojo.api.players import budget_of, load_player

    return load_player(game, who, budget_of(None, 1, threads), default_rng(0), one_game=True)


def gomocup_engine(who: "Who", seconds: float, threads: int | None) -> "YixinEngine":
    from numpy.random import default_rng

    from zerodojo.api.players import budget_of, load_negotiator, load_player
    from zerodojo.interop.gomocup.loader import PlayerLoader
    from zerodojo.interop.gomocup.yixin import YixinEngine

    return YixinEngine(
        PlayerLoader(
            lambda game, budget: load_player(game, who, budget, default_rng([0])), threads
        ),
        # With no seed, or each game of a tournament would have the same opening.
        lambda game, player: load_negotiator(game, who, budget_of(None), default_rng(), player),
        seconds,
    )
