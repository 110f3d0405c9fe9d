"""Commands for puzzles."""

from pathlib import Path
from typing import Annotated

import typer

import zerodojo
from zerodojo.base.errors import InputError
from zerodojo.cli.commands.options import (
    File,
    Force,
    GameName,
    Json,
    Level,
    ModelName,
    Seed,
    Simulations,
    Size,
    Trust,
    one_of,
)
from zerodojo.cli.output import emit, showing_faults

app = typer.Typer()


@app.command()
def solve(
    game: GameName,
    file: File,
    model: ModelName = None,
    method: Annotated[
        str, typer.Option(help="net, search, logic, hybrid, exact, qubo or polynomial.")
    ] = "hybrid",
    simulations: Simulations = 100,
    loops: Annotated[
        int | None, typer.Option(help="net: the most of a looped network, a move.")
    ] = None,
    steps: Annotated[bool, typer.Option("--steps", help="Give each move and its reason.")] = False,
    time_limit: Annotated[float, typer.Option(help="qubo, polynomial: seconds a puzzle.")] = 1.0,
    starts: Annotated[int | None, typer.Option(min=1, help="qubo, polynomial: at most.")] = None,
    plot: Annotated[Path | None, typer.Option(help="qubo, polynomial: energy by time.")] = None,
    sampler: Annotated[str | None, typer.Option(help="qubo: a dimod module:Class.")] = None,
    sampler_option: Annotated[list[str] | None, typer.Option(help="qubo: key=value.")] = None,
    form: Annotated[str, typer.Option(help="polynomial: or product-sum.")] = "power-sums",
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Solve the puzzles in a file."""
    from zerodojo.cli import puzzles

    with showing_faults(file) as on_error:
        for found in zerodojo.solve_all(
            game,
            Path(file),
            method=method,
            model=one_of(None, model),
            simulations=simulations,
            steps=steps,
            favourites=False,
            loops=loops,
            time_limit=time_limit,
            starts=starts,
            form=form,
            sampler=sampler,
            sampler_options=puzzles.key_values(sampler_option or []),
            plot=plot,
            seed=seed,
            on_error=on_error,
        ):
            puzzles.show_solution(found, steps, as_json)


@app.command()
def qubo(
    game: GameName,
    file: File,
    index: Annotated[int | None, typer.Option(min=1, help="Which puzzle of the file.")] = None,
    out: Annotated[Path | None, typer.Option(help="Write OUT.bqm and OUT.txt.")] = None,
    decode: Annotated[str | None, typer.Option(help="A file with a sample to read back.")] = None,
    as_json: Json = False,
    _force: Force = False,
) -> None:
    """Export a puzzle as a QUBO, or decode a sample of it."""
    from zerodojo.api.optimising import require_classical

    require_classical("qubo")
    from zerodojo.api import qubo as qubos
    from zerodojo.cli.puzzles import show_solution

    if out and decode:
        raise InputError("--out exports and --decode reads back; give one")
    found = qubos.read_qubo(game, Path(file), index)
    facts = {"puzzle": found.game.format(found.state), "variables": found.names}
    if decode:
        show_solution(qubos.decode(found, Path(decode)), False, as_json)
    elif out:
        files = qubos.write(found, out)
        text = f"{len(found.names)} variables: {' and '.join(files)}"
        emit(facts | {"files": files}, text, as_json)
    else:
        text = "\n".join(found.text_lines())
        emit(facts | {"model": found.model.to_serializable()}, text, as_json)


@app.command()
def generate(
    game: GameName,
    level: Level = "1",
    count: Annotated[int, typer.Option(min=0)] = 1,
    seed: Seed = 0,
    size: Size = None,
    rating: Annotated[float | None, typer.Option(help="With --level bred: the least.")] = None,
    run: Annotated[Path | None, typer.Option(help="With --level bred: this run's hardest.")] = None,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Make puzzles that have one solution."""
    for made in zerodojo.generate(
        game, level=level, count=count, size=size, seed=seed, rating=rating, run=run
    ):
        emit(made._asdict(), " ".join(map(str, made[:2] + made[3:])), as_json)
