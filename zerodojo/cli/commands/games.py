"""Commands that play, measure or export."""

import io
import os
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import zerodojo
from zerodojo.cli.commands.options import (
    RIVAL,
    File,
    Force,
    GameName,
    Json,
    ModelName,
    OpeningRule,
    OutPage,
    PlayerName,
    Players,
    Rule,
    Save,
    Seconds,
    SecondsOnOneCore,
    Seed,
    SimulationsOrDefault,
    Size,
    Threads,
    Trust,
    one_of,
)
from zerodojo.cli.output import emit, showing_faults

app = typer.Typer()


@app.command()
def analyze(
    game: GameName,
    file: File,
    player: PlayerName = None,
    model: ModelName = None,
    simulations: SimulationsOrDefault = None,
    seconds: Seconds = None,
    size: Size = None,
    rule: Rule = None,
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Give the best move and the value of each position in a file; 200 simulations by default."""
    from zerodojo.cli.judging import show_analysis

    with showing_faults(file) as on_error:
        for found in zerodojo.analyze_all(
            game,
            Path(file),
            player=one_of(player, model),
            simulations=simulations,
            seconds=seconds,
            size=size,
            rule=rule,
            seed=seed,
            on_error=on_error,
        ):
            show_analysis(found, as_json)


@app.command()
def match(
    game: GameName,
    a: Annotated[str, typer.Argument(help=RIVAL)],
    b: Annotated[str, typer.Argument(help="Another.")],
    games: Annotated[int, typer.Option(min=1, max=100_000)] = 100,
    simulations: SimulationsOrDefault = None,
    seconds: Seconds = None,
    threads: Threads = None,
    openings: Annotated[list[str] | None, typer.Option(help="A file of positions.")] = None,
    opening_rule: OpeningRule = None,
    save: Save = None,
    size: Size = None,
    rule: Rule = None,
    players: Players = None,
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Play A against B from varied openings, by default at 200 simulations; give A's result."""
    from zerodojo.cli.judging import show_match

    result = zerodojo.match(
        game,
        one_of(a),
        one_of(b),
        games=games,
        simulations=simulations,
        seconds=seconds,
        threads=threads,
        openings=openings or (),
        opening_rule=opening_rule,
        save=save,
        size=size,
        rule=rule,
        players=players,
        seed=seed,
    )
    show_match(a, b, result, as_json)


@app.command()
def tournament(
    game: GameName,
    entrants: Annotated[
        list[str], typer.Argument(metavar="PLAYERS...", help=f"{RIVAL} Or one run's checkpoints.")
    ],
    games: Annotated[int, typer.Option(min=1, max=100_000, help="For each pair.")] = 100,
    simulations: SimulationsOrDefault = None,
    seconds: SecondsOnOneCore = None,
    openings: Annotated[list[str] | None, typer.Option(help="A file of positions.")] = None,
    opening_rule: OpeningRule = None,
    out: OutPage = None,
    size: Size = None,
    rule: Rule = None,
    players: Players = None,
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Play each player against the others on all cores, and rate them."""
    from zerodojo.cli.judging import show_standings

    rows = zerodojo.tournament(
        game,
        *map(one_of, entrants),
        games=games,
        simulations=simulations,
        seconds=seconds,
        openings=openings or (),
        opening_rule=opening_rule,
        out=out,
        size=size,
        rule=rule,
        players=players,
        seed=seed,
    )
    show_standings(rows, as_json)


@app.command("eval")
def evaluate(
    game: GameName,
    model: ModelName = None,
    games: Annotated[
        int, typer.Option(min=1, max=100_000, help="Puzzles a level, or games an opponent.")
    ] = 100,
    simulations: SimulationsOrDefault = None,
    size: Size = None,
    rule: Rule = None,
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Measure a model beside the untrained network."""
    from zerodojo.cli.judging import show_evaluation

    source = one_of(None, model)
    for row in zerodojo.evaluate(
        game, model=source, games=games, simulations=simulations, size=size, rule=rule, seed=seed
    ):
        show_evaluation(row, as_json)


@app.command()
def export(
    game: GameName,
    out: Annotated[Path, typer.Option(help="The .onnx file to write.")],
    model: ModelName = None,
    size: Size = None,
    rule: Rule = None,
    players: Players = None,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Write a model as an ONNX file that runs without zerodojo."""
    source = one_of(None, model)
    path = zerodojo.export(game, out, model=source, size=size, rule=rule, players=players)
    emit({"file": str(path)}, str(path), as_json)


@app.command()
def play(
    game: GameName,
    player: PlayerName = None,
    model: ModelName = None,
    simulations: SimulationsOrDefault = None,
    seconds: Seconds = None,
    second: Annotated[bool, typer.Option("--second", help="Let the opponent start.")] = False,
    rounds: Annotated[int, typer.Option(min=1, max=1_000, help="Keep the score over these.")] = 1,
    level: Annotated[str | None, typer.Option(help="A number, or a name such as easy.")] = None,
    size: Size = None,
    rule: Rule = None,
    opening_rule: OpeningRule = None,
    players: Players = None,
    save: Save = None,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Play in the terminal, by default against 600 simulations."""
    from zerodojo.api.playing import Table
    from zerodojo.cli.play import play as play_game

    table = Table(
        game,
        player=one_of(player, model),
        simulations=simulations,
        seconds=seconds,
        second=second,
        level=level or None,
        size=size,
        rule=rule,
        opening_rule=opening_rule,
        players=players,
        save=save,
        seed=seed,
    )
    with closing(table):
        play_game(table, rounds)


@app.command()
def engine(
    player: PlayerName = None,
    model: ModelName = None,
    seconds: Annotated[
        float, typer.Option(min=0, max=3600, help="A move, until the manager sets a limit.")
    ] = 1.0,
    threads: Threads = None,
    _trust: Trust = False,
) -> None:
    """Play five in a row for a Gomocup manager or Yixin-Board, on standard input and output."""
    from zerodojo.api.playing import gomocup_engine
    from zerodojo.interop.process import read_lines

    lines = sys.stdin
    if isinstance(lines, io.TextIOWrapper):
        # Python aborts if it exits while a thread waits on its own standard input.
        lines = open(lines.fileno(), encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    brain = gomocup_engine(one_of(player, model), seconds, threads)
    brain.serve(read_lines(lines), partial(print, flush=True))
    if brain.is_preparing and lines is not sys.stdin:
        # Python would wait for the compiler's thread. The kernels so far are on disk.
        os._exit(0)


@app.command("check-game")
def check_game(
    game: GameName,
    seed: Seed = 0,
    gpu: Annotated[
        bool, typer.Option("--gpu", help="Also compile its self-play for CUDA. No GPU is needed.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that a game keeps the rules of the interface."""
    faults = zerodojo.check_game(game, seed=seed, gpu=gpu)
    emit({"game": game, "faults": faults}, "\n".join(faults) or f"{game} conforms.", as_json)
    raise typer.Exit(1 if faults else 0)
