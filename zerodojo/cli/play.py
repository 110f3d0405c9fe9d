"""The commands that play move by move: against a person, or for an engine's manager."""

import io
import os
import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import zerodojo
from zerodojo.base.errors import InputError
from zerodojo.cli.command import GameName, command

if TYPE_CHECKING:
    from zerodojo.api.players import Who
    from zerodojo.api.playing import Table
    from zerodojo.interop.gomocup.yixin import YixinEngine

_GAME = "level size rule opening_rule players"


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
    seconds: Annotated[float, Option(min=0, max=3600, help="A move, until a limit is set.")] = 1.0,
    **options: Any,
) -> None:
    """Play five in a row for a Gomocup manager or Yixin-Board, on standard input and output."""
    from zerodojo.interop.process import read_lines

    lines = sys.stdin
    if isinstance(lines, io.TextIOWrapper):
        # Python aborts if it exits while a thread waits on its own standard input.
        lines = open(lines.fileno(), encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    served = gomocup_engine(options["player"], seconds, options.get("threads"))
    served.serve(read_lines(lines), partial(print, flush=True))
    if served.loader.is_busy and lines is not sys.stdin:
        # Python would wait for the compiler's thread. The kernels so far are on disk.
        os._exit(0)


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
